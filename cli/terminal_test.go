package cli

import (
	"strings"
	"testing"
)

func TestTerminalOutputIsHarmless(t *testing.T) {
	var screen strings.Builder
	out := &output{file: &screen, terminal: true}
	for _, b := range []byte("é\t\x1b[2J\r\u202e\nnext\n") {
		if _, err := out.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "é\t\\x1b[2J\\r\\u202e\nnext\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
