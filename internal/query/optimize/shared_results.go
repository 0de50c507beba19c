package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// inlineShared puts each result that has one reader in that reader's place, where it
// streams and other rules can reach it. It returns those that are left, each after the
// ones that it reads, ending with the root. It changes the results, which
// [optimizer.unnestShared] has copied.
func inlineShared(root *plan.SharedResult) (results []*plan.SharedResult) {
	readers := map[*plan.SharedResult]int{}
	var count func(*plan.SharedResult)
	count = func(r *plan.SharedResult) {
		for n := range plan.Operators(r.Input) {
			if reader, ok := n.(*plan.Shared); ok {
				readers[reader.Result]++
				if readers[reader.Result] == 1 {
					count(reader.Result)
				}
			}
		}
		results = append(results, r)
	}
	count(root)
	if len(results) == 1 {
		return results
	}
	var inline func(plan.Operator) plan.Operator
	inline = func(n plan.Operator) plan.Operator {
		reader, ok := n.(*plan.Shared)
		if !ok || readers[reader.Result] > 1 {
			return plan.MapInputs(n, inline)
		}
		return inlined(reader)
	}
	for _, r := range results {
		r.Input = inline(r.Input)
	}
	return lo.Reject(results, func(r *plan.SharedResult, _ int) bool { return readers[r] == 1 })
}

func inlined(reader *plan.Shared) plan.Operator {
	stored := reader.Result.Input.Columns()
	return &plan.Project{Input: reader.Result.Input, Items: lo.Map(reader.Cols, func(c plan.Column, i int) plan.Item {
		return plan.Item{Column: c, Expr: plan.Ref(stored[reader.Fields[i]])}
	})}
}

// narrowShared returns the columns of a result that are read, and renumbers the readers'
// fields to match. The root, which has no readers, keeps all.
func narrowShared(r *plan.SharedResult, readers []*plan.Shared) []plan.Column {
	stored := r.Input.Columns()
	if len(readers) == 0 {
		return stored
	}
	fields := lo.Uniq(lo.FlatMap(readers, func(reader *plan.Shared, _ int) []int { return reader.Fields }))
	slices.Sort(fields)
	for _, reader := range readers {
		reader.Fields = lo.Map(reader.Fields, func(field, _ int) int {
			place, _ := slices.BinarySearch(fields, field)
			return place
		})
	}
	return at(stored, fields)
}

func readShared(r *plan.SharedResult, cols []plan.Column) *plan.Shared {
	return &plan.Shared{Result: r, Cols: cols, Fields: lo.Range(len(cols))}
}
