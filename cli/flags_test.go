package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "add new commands and flags to their record")

// promises lists, one to a line, what a script may rely on in a command and those below it.
func promises(name string, cmd *cobra.Command) []string {
	lines := []string{name}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s default=%q bare=%q", name, f.Name, f.Value.Type(), f.DefValue, f.NoOptDefVal))
		if f.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s -%s is --%s", name, f.Shorthand, f.Name))
		}
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, promises(name+" "+sub.Name(), sub)...)
	}
	return lines
}

func TestFlagsKeepTheirRecord(t *testing.T) {
	const record = "testdata/flags.txt"
	text, err := os.ReadFile(record)
	if err != nil {
		t.Fatal(err)
	}
	recorded := slices.Collect(strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }))
	current := promises("weft", newRoot(nil))
	switch lost, added := lo.Difference(recorded, current); {
	case len(lost) > 0:
		t.Errorf("users' scripts rely on these, which are gone or changed:\n%s", strings.Join(lost, "\n"))
	case *update:
		if err := os.WriteFile(record, []byte(strings.Join(current, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	case len(added) > 0:
		t.Errorf("run .ci/api -update to record these:\n%s", strings.Join(added, "\n"))
	}
}
