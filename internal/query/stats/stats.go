// Package stats says how many rows a plan has, and how sure that is.
//
// [Bounds] are proven, so a rewrite may rest on them. An [Estimate] may be wrong by any
// factor, and only chooses among plans that have the same result. Both start from the
// counts that sources report. The package reads plans, and changes none.
package stats

import (
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// A Model holds the statistics of one query's plans. It is not safe for concurrent use.
type Model struct {
	rows    map[plan.Operator]Estimate
	origins map[plan.ColumnID]Origin
}

// New returns an empty model.
func New() *Model { return new(Model) }

// SourceRows returns what a scan's source says of all its rows.
func SourceRows(n *plan.Scan) source.Count {
	if s, ok := n.Source.(source.Statistics); ok {
		return s.Rows()
	}
	return source.Count{}
}
