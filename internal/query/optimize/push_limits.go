package optimize

import (
	"slices"

	"github.com/weft/weft/internal/query/plan"
)

// pushLimits moves a limit below what gives one row for each row, and copies it to
// inputs of which no more rows can matter. A sort that is limited keeps only its first rows.
func (o *optimizer) pushLimits(n plan.Operator) plan.Operator {
	if limit, ok := n.(*plan.Limit); ok {
		return limited(o.pushLimits(limit.Input), limit.Rows, limit.Offset)
	}
	return limitExistence(o.MapInputs(n, o.pushLimits))
}

// limitExistence reads one row of an EXISTS that asks nothing of the outer rows.
func limitExistence(n plan.Operator) plan.Operator {
	j, ok := n.(*plan.Join)
	if !ok || !j.Kind.IsExistence() || j.On != nil || j.Test != nil {
		return n
	}
	asked := *j
	asked.Right = limited(j.Right, 1, 0)
	return &asked
}

func limited(n plan.Operator, rows, offset int64) plan.Operator {
	switch {
	case rows == 0:
		return &plan.Values{Cols: n.Columns()}
	case rows == plan.NoLimit && offset == 0:
		return n
	}
	wanted := plan.AddRows(rows, offset)
	switch input := n.(type) {
	case *plan.Project:
		if offset == 0 || !isVolatile(input) {
			return plan.WithInput(input, limited(input.Input, rows, offset))
		}
	case *plan.Extend:
		if len(input.Tests) == 0 {
			return plan.WithInput(input, limited(input.Input, rows, offset))
		}
	case *plan.Limit:
		if input.Rows != plan.NoLimit {
			rows = fewer(rows, max(input.Rows-offset, 0))
		}
		return limited(input.Input, rows, plan.AddRows(input.Offset, offset))
	case *plan.Sort:
		n = (&plan.Sort{Input: input.Input, Keys: input.Keys, Limit: fewer(input.Limit, wanted)})
		if offset == 0 {
			return n
		}
	case *plan.Union:
		n = plan.MapInputs(input, func(branch plan.Operator) plan.Operator { return limited(branch, wanted, 0) })
	case *plan.Recursion:
		// A level that has as many rows as are wanted is the last to matter.
		if !input.Distinct && wanted != plan.NoLimit {
			ended := *input
			ended.Anchor, ended.Step, ended.MaxRows = limited(input.Anchor, wanted, 0), limited(input.Step, wanted, 0), plan.NoLimit
			ended.Wanted = wanted
			n = &ended
		}
	case *plan.Join:
		if input.Kind == plan.Left || input.Kind == plan.Single || input.Kind == plan.Mark {
			join := *input
			join.Left, n = limited(input.Left, wanted, 0), &join
		}
	}
	return &plan.Limit{Input: n, Rows: rows, Offset: offset}
}

// readerLimits has, for each shared result, the rows wanted by those of its readers that have a limit.
type readerLimits map[*plan.SharedResult][]int64

func (l readerLimits) note(n plan.Operator) {
	limit, ok := n.(*plan.Limit)
	if !ok || limit.Rows == plan.NoLimit {
		return
	}
	if reader, ok := limit.Input.(*plan.Shared); ok {
		l[reader.Result] = append(l[reader.Result], plan.AddRows(limit.Rows, limit.Offset))
	}
}

// cut returns a result's plan, ended after the last row that is wanted if all its readers have a limit.
func (l readerLimits) cut(r *plan.SharedResult, readers int) plan.Operator {
	if readers == 0 || len(l[r]) < readers {
		return r.Input
	}
	return &plan.Limit{Input: r.Input, Rows: slices.Max(l[r])}
}

func fewer(x, y int64) int64 {
	if x == plan.NoLimit || y == plan.NoLimit {
		return max(x, y)
	}
	return min(x, y)
}
