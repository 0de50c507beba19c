package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/fault"
)

type listedFunction struct{ Name, Kind, Description, Example string }

func newFunctions(opts []frame.Option) *cobra.Command {
	var plugins pluginFlags
	cmd := &cobra.Command{
		Use:   "functions [WORD]",
		Short: "List the functions, or show examples of those with a word in their name",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := plugins.load(cmd.Context(), nil)
			if err != nil {
				return err
			}
			listing := frame.NewSession(slices.Concat(opts, loaded)...).ListFunctions().Drop("builtin")
			functions, err := frame.ToStructs[listedFunction](cmd.Context(), listing)
			if err == nil && len(args) > 0 {
				functions, err = matching(functions, args[0])
			}
			if err != nil {
				return err
			}
			w := tabwriter.NewWriter(newOutput(), 0, 0, 2, ' ', 0)
			for _, f := range functions {
				fmt.Fprintf(w, "%s\t%s\t%s\n", f.Name, f.Kind, f.Description)
				if len(args) > 0 && f.Example != "" {
					fmt.Fprintf(w, "\t\t%s\n", f.Example)
				}
			}
			return w.Flush()
		},
	}
	plugins.register(cmd.Flags())
	return cmd
}

func matching(functions []listedFunction, word string) ([]listedFunction, error) {
	var names []string
	functions = slices.DeleteFunc(functions, func(f listedFunction) bool {
		names = append(names, f.Name)
		return !strings.Contains(f.Name, strings.ToLower(word))
	})
	if len(functions) == 0 {
		return nil, fmt.Errorf("no function has %q in its name%s", word, fault.Suggest(word, names))
	}
	return functions, nil
}
