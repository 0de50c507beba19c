package frame

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/query/plan"
)

// A Search is the direction in which [DataFrame.JoinAsOf] looks from each row's time.
type Search uint8

// The directions.
const (
	Backward = Search(plan.Backward) // for the last row at that time or before it
	Forward  = Search(plan.Forward)  // for the first at that time or after it
	Nearest  = Search(plan.Nearest)  // for the nearer of those, or the earlier if they are as near
)

// AsOf says how [DataFrame.JoinAsOf] matches rows. Both frames must have the columns.
type AsOf struct {
	On     string   // a time, or anything else that has an order
	By     []string // keys that must be equal
	Search Search
	// Strict passes over the rows whose time is equal. It doesn't go with [Nearest].
	Strict bool
	// Tolerance, unless nil, is the farthest that a match may be: a time.Duration, or a number.
	Tolerance any
}

// JoinAsOf pairs each row with the one row of another frame that is closest to it in time.
// Neither frame need be sorted. The kind is [Inner] or [Left], and the one option is [Suffixes].
// The keys and the time come first in the result, with this frame's values.
//
//	trades.JoinAsOf(quotes, frame.Left, frame.AsOf{On: "at", By: []string{"symbol"}, Tolerance: time.Minute})
//
// To see the other frame's time, copy it under another name first. A NULL key or time matches nothing.
func (df *DataFrame) JoinAsOf(other *DataFrame, kind JoinKind, how AsOf, opts ...JoinOption) *DataFrame {
	var options JoinOption
	for _, o := range opts {
		options = options.with(o)
	}
	switch {
	case kind > Left || options.uniqueLeft || options.uniqueRight:
		return df.combine(other, &plan.Invalid{Err: errors.New("an as-of join is Inner or Left, and its one option is Suffixes")})
	case how.On == "" || how.Search > Nearest || how.Search == Nearest && how.Strict:
		return df.combine(other, &plan.Invalid{Err: errors.New("an as-of join needs a column for On, and only Backward or Forward can be Strict")})
	}
	asOf := &plan.AsOf{Search: plan.Search(how.Search), Strict: how.Strict}
	if how.Tolerance != nil {
		asOf.Tolerance = plan.Operand(how.Tolerance)
	}
	using := append(slices.Clone(how.By), how.On)
	return options.suffixed(df.combine(other, &plan.JoinClause{Kind: joinKinds[kind], Left: df.input(), Right: other.scoped(), Using: using, AsOf: asOf}))
}

// Upsample adds rows to each group's series, a step apart, wherever the next row is more than a
// step away. They have the group's keys and their time, and NULL in the other columns. The step
// is a time.Duration, text such as "1 month", or an integer. No row is dropped, and the rows have no promised order.
//
//	readings.GroupBy("sensor").Upsample("at", time.Minute)
//
// A step of days or months keeps the time of day across changes of daylight time. One gap takes up to
// 16 million rows.
func (g *Groups) Upsample(time string, step any) *DataFrame {
	return g.df.derive(&plan.Upsample{Input: g.df.input(), Time: plan.Col(time), Step: plan.Operand(step), Keys: g.keys})
}
