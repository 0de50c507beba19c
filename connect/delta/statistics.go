package delta

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// countRows returns -1 if a file's statistics don't say. Writers put the count first, so the rest is seldom parsed.
func countRows(stats *string) int64 {
	if rest, ok := strings.CutPrefix(lo.FromPtr(stats), `{"numRecords":`); ok {
		if n, err := strconv.ParseInt(rest[:max(strings.IndexAny(rest, ",}"), 0)], 10, 64); err == nil {
			return max(n, -1)
		}
	}
	return max(lo.FromPtrOr(parseStatistics(stats).Rows, -1), -1)
}

type statistics struct {
	Rows  *int64                     `json:"numRecords"`
	Min   map[string]json.RawMessage `json:"minValues"`
	Max   map[string]json.RawMessage `json:"maxValues"`
	Nulls map[string]json.RawMessage `json:"nullCount"`
}

// parseStatistics gives none for those that are damaged, since a query can do without.
func parseStatistics(text *string) (s statistics) {
	if text == nil || json.Unmarshal([]byte(*text), &s) != nil {
		return statistics{}
	}
	return s
}

// boundsOf parses a file's statistics once a query asks for them.
func boundsOf(f *lake.File, text *string, columns []column) func(int) source.Bounds {
	parsed := sync.OnceValue(func() statistics { return parseStatistics(text) })
	return func(i int) source.Bounds {
		c := columns[i]
		switch kind := c.Type.Kind(); {
		case c.isPartition:
			return lake.Exactly(c.Type, f.Constants[c.Name])
		case kind.IsNested() || kind == types.KindVariant || kind == types.KindVoid:
			return source.Bounds{}
		}
		s := parsed()
		nulls, err := strconv.ParseInt(string(s.Nulls[c.stored]), 10, 64)
		return source.Bounds{
			Min: lake.Bound(c.Type, c.bound(s.Min)), Max: lake.Bound(c.Type, above(c.bound(s.Max))),
			NoNulls: err == nil && nulls == 0, NoValues: err == nil && nulls > 0 && nulls == f.Rows,
		}
	}
}

// bound returns nil for a figure that is absent, or that some writers get wrong.
func (c column) bound(figures map[string]json.RawMessage) any {
	const doubleDigits = 15 // decimals may have passed through a double
	text := string(figures[c.stored])
	if text == "" || text == "null" || c.Type.Kind() == types.KindBinary || c.Type.Precision() > doubleDigits {
		return nil
	}
	if c.isWidened && c.Type == types.DoubleType { // the shortest text of a float is another double
		return nil
	}
	if text[0] == '"' && json.Unmarshal(figures[c.stored], &text) != nil {
		return nil
	}
	value, err := lake.Parse(c.Type, text)
	if number, isFloat := value.(float64); err != nil || isFloat && math.IsNaN(number) {
		return nil
	}
	if text, isText := value.(string); isText { // it may have been cut within a character, or end in a mark that says it was cut
		value, _, _ = strings.Cut(text, string(utf8.RuneError))
	}
	return value
}

// above turns what the log calls a maximum into a bound.
func above(greatest any) any {
	switch v := greatest.(type) {
	case string: // may be only the start of the greatest
		return v + string(utf8.MaxRune)
	case time.Time: // is cut to milliseconds
		return v.Add(time.Millisecond)
	case float64: // may leave out NaN, which is greater
		return nil
	}
	return greatest
}
