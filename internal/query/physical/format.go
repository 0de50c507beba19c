package physical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// Format draws the plan as indented trees, a node to a line, with no last newline. Each line
// ends with how the node runs, and with what note says of it unless that is nil.
func (p *Plan) Format(note func(*Node) string) string {
	var lines []string
	describe, drawn := plan.Describer(), make([]bool, len(p.Nodes))
	var draw func(n *Node, indent string)
	draw = func(n *Node, indent string) {
		if drawn[n.ID] {
			return // a shared result stands under its first reader
		}
		drawn[n.ID] = true
		line, remarks := indent+describe(n.Op), n.remarks()
		if note != nil {
			remarks = append(remarks, note(n))
		}
		if remarks := lo.Compact(remarks); len(remarks) > 0 {
			line += "  (" + strings.Join(remarks, "; ") + ")"
		}
		lines = append(lines, line)
		for _, input := range n.Inputs {
			draw(input, indent+"  ")
		}
	}
	for _, root := range p.Roots {
		draw(root, "")
	}
	return strings.Join(lines, "\n")
}

// NoteAlternatives is a note for [Plan.Format], of the choices that are left until a node runs.
func NoteAlternatives(n *Node) string {
	if n.Alternatives == 0 {
		return ""
	}
	return "may use " + n.Alternatives.String()
}

// NoteTaken is the note of what a node chose when it ran.
func NoteTaken(taken Alternative) string {
	if taken == 0 {
		return ""
	}
	return "; used " + taken.String()
}

func (n *Node) remarks() []string {
	remarks, made := []string{string(n.Strategy)}, []int{n.RuntimeFilter}
	if aggregate, ok := n.Op.(*plan.Aggregate); ok {
		phases := lo.Map(aggregate.Measures, func(m plan.Measure, _ int) string { return string(m.Phase) })
		remarks = append(remarks, strings.Join(lo.Uniq(lo.Compact(phases)), " and "))
	}
	if n.Join != nil {
		var keys []string
		for _, key := range slices.Concat(n.Join.Conditions[0].Equalities, n.Join.Conditions[0].Bounds) {
			keys, made = append(keys, plan.FormatExpr(key.Build)), append(made, key.RuntimeFilter)
		}
		for _, value := range n.Join.Compared {
			made = append(made, value.RuntimeFilter)
		}
		if keys != nil {
			remarks[0] += " by " + strings.Join(keys, ", ")
		}
		remarks[0] += ", holding the " + lo.Ternary(n.Join.BuildLeft, "left", "right") + " side"
	}
	if n.Window.OrderStatistics {
		remarks = append(remarks, "order statistics")
	}
	if n.Window.Sliders {
		remarks = append(remarks, "sliding sketch")
	}
	for _, number := range lo.Compact(made) {
		remarks = append(remarks, fmt.Sprint("makes runtime filter ", number))
	}
	used := n.Guards
	if scan, ok := n.Op.(*plan.Scan); ok {
		used = scan.RuntimeFilters
	}
	for _, f := range used {
		remarks = append(remarks, fmt.Sprint("runtime filter ", f.Number, " on ", plan.FormatExpr(f.Key)))
	}
	return remarks
}
