package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// useSummaries answers the count, min and max of a whole source from what that knows exactly.
func (o *optimizer) useSummaries(n plan.Operator) plan.Operator {
	if aggregate, ok := n.(*plan.Aggregate); ok && len(aggregate.Keys) == 0 {
		if answer := summarized(aggregate); answer != nil {
			return answer
		}
	}
	return o.MapInputs(n, o.useSummaries)
}

// summarized returns nil unless every measure has an answer.
func summarized(n *plan.Aggregate) *plan.Values {
	input, defined := n.Input, substitution{}
	if project, ok := input.(*plan.Project); ok {
		input, defined = project.Input, definitions(project.Items)
	}
	scan, ok := input.(*plan.Scan)
	if !ok || len(scan.Applied) > 0 || !lo.EveryBy(n.Measures, isSummarized) {
		return nil
	}
	summarizer, ok := scan.Source.(source.Summarizer)
	if !ok {
		return nil
	}
	var columns []int
	for _, m := range n.Measures {
		for _, arg := range m.Args {
			tested, isColumn := scan.Tested(plan.Substitute(arg, defined))
			if !isColumn {
				return nil
			}
			columns = append(columns, tested.Column)
		}
	}
	rows, summaries := summarizer.Summarize(columns)
	if rows.Certainty != source.Exact {
		return nil
	}
	var answers []plan.Expr
	for _, m := range n.Measures {
		summary := source.Summary{Values: rows}
		if len(m.Args) > 0 {
			summary, summaries = summaries[0], summaries[1:]
		}
		answers = append(answers, answerOf(m, summary))
	}
	if slices.Contains(answers, nil) {
		return nil
	}
	return &plan.Values{Cols: n.Columns(), Rows: [][]plan.Expr{answers}, SummaryOf: scan.Source.String()}
}

func isSummarized(m plan.Measure) bool {
	f := m.Bound.Func
	return f.Builtin && slices.Contains([]string{"count", "min", "max"}, f.Name) &&
		len(m.Args) <= 1 && m.Phase == plan.Whole && !m.Distinct && m.Filter == nil && !plan.HasUserType(m.Type)
}

// answerOf returns nil if the summary doesn't say.
func answerOf(m plan.Measure, s source.Summary) plan.Expr {
	extreme := s.Min
	switch m.Bound.Func.Name {
	case "count":
		if s.Values.Certainty != source.Exact {
			return nil
		}
		return plan.Lit(types.BigIntType, s.Values.N)
	case "max":
		extreme = s.Max
	}
	switch {
	case s.Values == source.Exactly(0):
		return plan.Null(m.Type)
	case extreme.IsZero() || extreme.Type() != m.Type:
		return nil
	}
	return &plan.Literal{Value: native.Vector(extreme)}
}
