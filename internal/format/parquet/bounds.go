package parquet

import (
	"math"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// doubtStatistics marks the leaves that a writer is known to describe wrongly. Until version 4,
// when it took Arrow's name, parquet-cpp compared the bytes of decimals as signed. Until version 12
// it took the bounds of an Arrow dictionary, such as a category of pandas, from only some of the
// values, and like Arrow2 it may have counted the NULLs among the entries and not the rows.
func doubtStatistics(leaves []*leaf, createdBy string) {
	isEarly := strings.HasPrefix(createdBy, "parquet-cpp version")
	failsCodes := isEarly || isBefore(createdBy, "parquet-cpp-arrow version %d.%d", 12, 0) || strings.HasPrefix(createdBy, "Arrow2")
	for _, l := range leaves {
		isBytes := l.physical == spec.ByteArray || l.physical == spec.FixedLenByteArray
		l.isMisdescribed = failsCodes && l.wasCoded || isEarly && isBytes && l.typ.Kind() == types.KindDecimal
	}
}

// bounds returns what a row group's statistics make certain of a column.
func (f *file) bounds(g *storedGroup, n *node) function.Range {
	l := n.leaf()
	if l == nil {
		return function.Range{}
	}
	c := f.hints(g, l)
	return f.boundsIn(&c.Meta.Statistics, g.Rows, n)
}

// boundsIn is bounds, for the statistics of any rows of a column that is not nested.
func (f *file) boundsIn(stats *statistics, rows int64, n *node) (r function.Range) {
	l := n.leaf()
	if l.isMisdescribed {
		return function.Range{NoNulls: n.def == 0}
	}
	declared := columnOrder{}
	if l.index < len(f.Orders) {
		declared = f.Orders[l.index]
	}
	switch {
	case l.order == unordered:
	case stats.Min.Valid && (declared.TypeDefined.Valid || l.order == signedOrder || declared.TotalFloat.Valid && l.order == floatOrder):
		r.Min, r.Max = l.bound(stats.Min), l.bound(stats.Max)
	case l.order == signedOrder: // old writers compared everything as signed
		r.Min, r.Max = l.bound(stats.SignedMin), l.bound(stats.SignedMax)
	}
	if r.Min == nil || r.Max == nil || isNaN(r.Min) || isNaN(r.Max) || vec.Compare(r.Min, 0, r.Max, 0) > 0 {
		r.Min, r.Max = nil, nil
	}
	if l.isRebased && r.Min != nil {
		if least, _ := r.Min.TimeAt(0); least < firstModernTime+calendar.MicrosPerDay {
			r.Min, r.Max = nil, nil // rebasing doesn't always keep times in order
		}
	}
	if len(n.leaves) == 2 && r.Max != nil { // the statistics leave out the remainders
		r.Max = vec.Scalar(l.typ, r.Max.DecimalAt(0).Add(decimal.FromInt64(calendar.NanosPerMicro-1)))
	}
	if l.order == floatOrder && (!stats.NaNs.Valid || stats.NaNs.V != 0) {
		r.Max = nil // NaN sorts last, and writers leave it out
	}
	r.NoNulls = n.def == 0 || stats.Nulls.Valid && stats.Nulls.V == 0 && n.typ.Kind() != types.KindVoid
	r.NoValues = n.def > 0 && stats.Nulls.Valid && stats.Nulls.V == rows && !stats.Min.Valid && !stats.SignedMin.Valid
	return r
}

// bound decodes one bound. That of a string may be truncated, and is a bound still.
func (l *leaf) bound(raw thrift.Null[string]) *vec.Vector {
	isVariable := l.width == 0
	if !raw.Valid || !isVariable && len(raw.V) != l.width || l.physical == spec.Boolean && raw.V[0] > 1 {
		return nil
	}
	p := newPhysical(nil, 1, l.width)
	copy(p.fixed, raw.V)
	if isVariable {
		p.text, p.offsets[1] = raw.V, len(raw.V)
	}
	v, err := l.convert(nil, l.typ, &p)
	if err != nil {
		return nil
	}
	return vec.Flatten(nil, v)
}

// floatOf returns the first value of a vector of floats, or 1 for any other.
func floatOf(v *vec.Vector) float64 {
	switch v.Layout() {
	case vec.Float32:
		return float64(vec.At[float32](v, 0))
	case vec.Float64:
		return vec.At[float64](v, 0)
	}
	return 1
}

func isNaN(v *vec.Vector) bool  { return math.IsNaN(floatOf(v)) }
func isZero(v *vec.Vector) bool { return floatOf(v) == 0 }

// summarize returns what the statistics say exactly of a column.
func (f *file) summarize(n *node) source.Summary {
	l := n.leaf()
	if l == nil || l.isMisdescribed || len(n.leaves) > 1 || len(f.deleted) > 0 || n.typ.Kind() == types.KindVoid {
		return source.Summary{}
	}
	all := source.Summary{Values: source.Exactly(0)}
	for i := range f.groups {
		g := &f.groups[i]
		stats := f.hints(g, l).Meta.Statistics
		r := f.boundsIn(&stats, g.Rows, n)
		var own source.Summary
		switch {
		case r.NoNulls || g.Rows == 0:
			own.Values = source.Exactly(g.Rows)
		case r.NoValues || stats.Nulls.Valid && 0 <= stats.Nulls.V && stats.Nulls.V < g.Rows:
			own.Values = source.Exactly(g.Rows - stats.Nulls.V)
		}
		if r.Max != nil { // or there may be NaN, which has misled writers
			own.Min, own.Max = l.exactBound(r.Min, stats.MinExact), l.exactBound(r.Max, stats.MaxExact)
		}
		all = format.Merge(all, own)
	}
	return all
}

// exactBound returns a bound if it is a value of the column. Only one of variable length may have
// been cut without a word, and the sign of a float's zero is the format's choice.
func (l *leaf) exactBound(bound *vec.Vector, isExact thrift.Null[bool]) source.Value {
	switch {
	case !isExact.V && (isExact.Valid || l.width == 0):
	case isZero(bound):
	default:
		return native.Value(bound)
	}
	return source.Value{}
}

// distinct estimates how many values a column has, or returns 0.
func (f *file) distinct(n *node) int64 {
	if n.numbers != nil {
		return f.Rows
	}
	if len(n.children) > 0 || f.Rows == 0 {
		return 0
	}
	span := format.Span(f.wholeBounds(n), f.Rows)
	first := &f.groups[0]
	count := f.hints(first, n.leaves[0]).Meta.Statistics.Distinct
	if count <= 0 && n.leaves[0].width == 0 && f.object == nil { // it costs a read, and bounds say nothing of strings
		count = f.dictionarySize(n.leaves[0], first)
	}
	switch {
	case count <= 0 || count > first.Rows:
		return span
	case count > first.Rows/8 && span > 0: // far from all of them have shown up yet
		return span
	case count > first.Rows/8:
		return int64(float64(count) / float64(first.Rows) * float64(f.Rows))
	}
	return count
}

// wholeBounds returns those of a column in all the row groups.
func (f *file) wholeBounds(n *node) source.Bounds {
	whole := source.Bounds{NoNulls: true, NoValues: true}
	for i := range f.groups {
		whole = format.Cover(whole, native.Bounds(f.bounds(&f.groups[i], n)))
	}
	return whole
}

// dictionarySize returns the entries of a chunk's dictionary, or 0 if it has none or
// one so large that its writer may have given it up.
func (f *file) dictionarySize(l *leaf, g *storedGroup) int64 {
	const usualLimit = 1 << 19
	r, err := f.newChunkReader(l, g)
	if err != nil || r.chunk.Meta.DictionaryOffset == 0 {
		return 0
	}
	defer r.close()
	h, err := r.pages.header()
	if err != nil || h.Bytes > usualLimit {
		return 0 // a scan reports the damage, if it needs this column
	}
	return int64(h.Dictionary.V.Values)
}
