package frame

import (
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/plan"
)

// A JoinOption is given to [DataFrame.Join] among its keys.
type JoinOption struct {
	uniqueLeft, uniqueRight bool
	suffixes                [2]string
}

// ManyToOne fails a join if two rows of the other frame have the same key, so that none of this frame's is doubled.
func ManyToOne() JoinOption { return JoinOption{uniqueRight: true} }

// OneToMany is [ManyToOne] for the keys of this frame.
func OneToMany() JoinOption { return JoinOption{uniqueLeft: true} }

// OneToOne is [ManyToOne] for the keys of both frames.
func OneToOne() JoinOption { return JoinOption{uniqueLeft: true, uniqueRight: true} }

// Suffixes renames the columns that both frames of a join have, other than its keys. Either may be empty.
func Suffixes(left, right string) JoinOption { return JoinOption{suffixes: [2]string{left, right}} }

// joinOptions gathers the options among a join's arguments, and returns the rest.
func joinOptions(args []any) (all JoinOption, rest []any) {
	for _, arg := range args {
		o, ok := arg.(JoinOption)
		if !ok {
			rest = append(rest, arg)
			continue
		}
		all = all.with(o)
	}
	return all, rest
}

func (o JoinOption) with(later JoinOption) JoinOption {
	return JoinOption{o.uniqueLeft || later.uniqueLeft, o.uniqueRight || later.uniqueRight, lo.CoalesceOrEmpty(later.suffixes, o.suffixes)}
}

// suffixed renames the columns of a join that clash. Of each pair the left frame's comes first.
func (o JoinOption) suffixed(join *DataFrame) *DataFrame {
	if o.suffixes == [2]string{} {
		return join
	}
	return join.reshapeEach("Suffixes", nil, func(input plan.Node, cols columns) (plan.Node, error) {
		places := lo.GroupBy(lo.Range(len(cols)), func(i int) string { return strings.ToLower(cols[i].Column.Name) })
		items := cols.Exprs()
		for i, ref := range cols {
			same := places[strings.ToLower(ref.Column.Name)]
			suffix := lo.Ternary(i == same[0], o.suffixes[0], o.suffixes[1])
			if len(same) == 1 || suffix == "" {
				continue
			}
			name := ref.Column.Name + suffix
			if places[strings.ToLower(name)] != nil {
				return nil, fault.New("COLUMN_ALREADY_EXISTS", "with its suffix %q would be a second column named %q", ref.Column.Name, name)
			}
			places[strings.ToLower(name)], items[i] = []int{i}, aliased(ref, name)
		}
		return &plan.Select{From: input, Items: items}, nil
	})
}
