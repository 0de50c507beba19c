package cli

import (
	"os"
	"regexp"
	"testing"

	"github.com/spf13/pflag"
)

func TestTheManualHasEveryFlag(t *testing.T) {
	manual, err := os.ReadFile("../docs/command.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range newRoot(nil).Commands() {
		if cmd.Example == "" {
			t.Errorf("the help of %s has no example", cmd.Name())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !regexp.MustCompile("(?m)^\\|[^|]*`--" + flag.Name + "[` []").Match(manual) {
				t.Errorf("the manual has no row for %s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}
