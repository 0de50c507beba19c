package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/weft/weft/cli/internal/screen"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/query/sql"
)

type listedFunction struct {
	Name        string `weft:"name"`
	Kind        string `weft:"kind"`
	Builtin     bool   `weft:"builtin"`
	Description string `weft:"description"`
	Example     string `weft:"example"`
}

func (f listedFunction) name(int) string { return f.Name }

type functionsFlags struct {
	printFlags
	plugins pluginFlags
}

func newFunctions(opts []frame.Option) *cobra.Command {
	var f functionsFlags
	cmd := &cobra.Command{
		Use:   "functions [flags] [WORD]",
		Short: "List the functions, or tell how to call one",
		Long: `List the functions, or those with a word in their name, or failing that in their description.
A function that has the word for its name is described in full.`,
		Example: `  weft functions json
  weft functions split_part
  weft functions --plugin mine.wasm --format csv`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			names, _ := frame.ToStructs[string](cmd.Context(), frame.SQL("SHOW FUNCTIONS", opts...))
			names = slices.DeleteFunc(names, func(name string) bool { return len(args) > 0 || !strings.HasPrefix(name, typed) })
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := f.plugins.load(cmd.Context(), nil)
			if err != nil {
				return err
			}
			return f.run(cmd.Context(), frame.NewSession(slices.Concat(opts, loaded)...), strings.ToLower(lo.FirstOrEmpty(args)))
		},
	}
	cmd.Flags().SortFlags = false
	f.register(cmd.Flags())
	f.plugins.register(cmd.Flags())
	return cmd
}

func (f *functionsFlags) run(ctx context.Context, session *frame.Session, word string) error {
	functions, err := frame.ToStructs[listedFunction](ctx, session.ListFunctions())
	if err == nil {
		functions, err = matching(functions, word)
	}
	if err != nil {
		return err
	}
	if !f.format.isTable() {
		return f.print(ctx, frame.FromStructs(functions), listing, nil)
	}
	w := bufio.NewWriter(newOutput())
	if exact := slices.IndexFunc(functions, func(listed listedFunction) bool { return listed.Name == word }); exact >= 0 {
		if err := f.print(ctx, session.SQL("DESCRIBE FUNCTION "+sql.QuoteText(word)), prose, nil); err != nil {
			return err
		}
		functions = slices.Delete(functions, exact, exact+1)
		if len(functions) > 0 {
			fmt.Fprintln(w)
		}
	}
	const kindWidth = len("aggregate")
	nameWidth := lo.Max(lo.Map(functions, func(listed listedFunction, _ int) int { return codec.Width(listed.Name) }))
	width, _ := f.room()
	line := func(name, kind, text string) {
		text = screen.Pad(name, nameWidth, false) + "  " + screen.Pad(kind, kindWidth, false) + "  " + text
		fmt.Fprintln(w, screen.Cut(codec.Printable(strings.TrimRight(text, " ")), width))
	}
	for _, listed := range functions {
		line(listed.Name, listed.Kind, listed.Description)
		if word != "" && listed.Example != "" {
			line("", "", listed.Example)
		}
	}
	return w.Flush()
}

func matching(functions []listedFunction, word string) ([]listedFunction, error) {
	found := lo.Filter(functions, func(f listedFunction, _ int) bool { return strings.Contains(f.Name, word) })
	if len(found) == 0 {
		found = lo.Filter(functions, func(f listedFunction, _ int) bool { return strings.Contains(strings.ToLower(f.Description), word) })
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no function has %q in its name or description%s", word, fault.Suggest(word, lo.Map(functions, listedFunction.name)))
	}
	return found, nil
}
