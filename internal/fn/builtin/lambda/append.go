package lambda

import (
	"cmp"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/function"
)

// appendAll is a fold whose step only adds to one end of a string or an array. Such a step gives
// what it adds if it is passed an empty state. So many steps run at once, and no state is copied.
func appendAll(in *function.Input, merge body, atStart bool) (*vec.Vector, error) {
	a, all := in.Arena, vec.Sequence(in.Arena, 0, in.Len)
	starts, err := body{arg: 1, result: merge.result}.run(in, all)
	if err != nil {
		return nil, err
	}
	empty := vec.AllNull(a, merge.result, 1)
	empty.Nulls = nil
	steps := additions{in: in, merge: merge, isReversed: atStart, starts: vec.Concat(a, merge.result, starts, empty)}
	results, err := steps.join(starts)
	if err != nil {
		return nil, err
	}
	offsets, from := in.Args[0].Offsets(), vec.Scratch[int32](a, in.Len)
	for _, row := range all {
		from[row] = row
		if offsets[row] == offsets[row+1] {
			from[row] += int32(in.Len)
		}
	}
	return vec.Take(a, vec.Concat(a, merge.result, results.vector(a), starts), from), nil
}

// additions are what the steps of a batch add.
type additions struct {
	in         *function.Input
	merge      body
	isReversed bool        // a row's last step is taken first
	starts     *vec.Vector // of each row, and then an empty state
}

// join puts each row's additions end to end. Large results are first measured, and made once they are known to be within the limits.
func (s additions) join(starts *vec.Vector) (*joined, error) {
	a := s.in.Arena
	results := newJoined(a, starts, vec.BatchBytes)
	err := s.addTo(results)
	if err != nil && s.isReversed { // an earlier step may have another error, or make the row NULL
		inOrder := s
		inOrder.isReversed = false
		results = newJoined(a, starts, -1)
		err = inOrder.addTo(results)
	}
	if err == nil && results.isMeasuredOnly() {
		results.restart()
		err = s.addTo(results)
	}
	return results, err
}

func (s additions) addTo(results *joined) error {
	a, offsets := s.in.Arena, s.in.Args[0].Offsets()
	pace, end := vec.Pace{Rows: 1, Bytes: vec.BatchBytes}, int(offsets[s.in.Len])
	for lo, row := 0, int32(0); lo < end; {
		if int(offsets[row+1]) <= lo || results.nulls[row] {
			row++
			lo = max(lo, int(offsets[row]))
			continue
		}
		scope, before := a.Open(), a.Used()
		rows := rowsFrom(a, offsets, row, lo, min(pace.Rows, vec.BatchRows, end-lo))
		made, err := s.make(lo, rows)
		switch {
		case limit.IsOfSize(err) && len(rows) > 1: // which single steps may not meet
			err = nil
			pace.Refused(len(rows))
		case err == nil:
			pace.Observe(len(rows), max(a.Used()-before, made.CopySize()))
			err = results.add(a, rows, made)
			lo += len(rows)
		}
		a.Release(scope)
		if err := cmp.Or(err, s.in.Ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// rowsFrom is [vec.Parents] for so many elements from the lo-th on, which is of the given row.
func rowsFrom(a *vec.Arena, offsets []int32, row int32, lo, n int) []int32 {
	rows := vec.Scratch[int32](a, n)
	for i := range rows {
		for int(offsets[row+1]) <= lo+i {
			row++
		}
		rows[i] = row
	}
	return rows
}

// make returns the additions from the batch's lo-th on. A row's first step has its start as well.
func (s additions) make(lo int, rows []int32) (*vec.Vector, error) {
	a, offsets := s.in.Arena, s.in.Args[0].Offsets()
	elements, states := vec.Sequence(a, lo, lo+len(rows)), vec.Scratch[int32](a, len(rows))
	for i, row := range rows {
		if s.isReversed {
			elements[i] = offsets[row] + offsets[row+1] - 1 - elements[i]
		}
		states[i] = int32(s.in.Len)
		if elements[i] == offsets[row] {
			states[i] = row
		}
	}
	return s.merge.run(s.in, rows, vec.Take(a, s.starts, states), vec.Take(a, s.in.Args[0].Child(0), elements))
}
