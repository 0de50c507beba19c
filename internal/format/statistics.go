package format

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A description is what is known of some files before they are scanned.
type description struct {
	schema types.Schema
	rows   source.Count
}

// Cover returns bounds that hold of the rows of both.
func Cover(x, y source.Bounds) source.Bounds {
	both := source.Bounds{NoNulls: x.NoNulls && y.NoNulls, NoValues: x.NoValues && y.NoValues}
	switch {
	case x.NoValues:
		both.Min, both.Max = y.Min, y.Max
	case y.NoValues:
		both.Min, both.Max = x.Min, x.Max
	default:
		if !x.Min.IsZero() && !y.Min.IsZero() {
			both.Min = slices.MinFunc([]source.Value{x.Min, y.Min}, source.Compare)
		}
		if !x.Max.IsZero() && !y.Max.IsZero() {
			both.Max = slices.MaxFunc([]source.Value{x.Max, y.Max}, source.Compare)
		}
	}
	return both
}

// Merge returns the summary of the rows of both.
func Merge(x, y source.Summary) source.Summary {
	bounds := func(s source.Summary) source.Bounds {
		return source.Bounds{Min: s.Min, Max: s.Max, NoValues: s.Values == source.Exactly(0)}
	}
	both := Cover(bounds(x), bounds(y))
	return source.Summary{Values: x.Values.Add(y.Values), Min: both.Min, Max: both.Max}
}

// Span returns how many values some rows of integers or dates have room for, or 0.
func Span(b source.Bounds, rows int64) int64 {
	if kind := b.Min.Type().Kind(); b.Max.IsZero() || rows <= 0 || !kind.IsInteger() && kind != types.KindDate {
		return 0
	}
	low, high := native.Vector(b.Min).IntAt(0), native.Vector(b.Max).IntAt(0)
	return int64(min(uint64(high-low), uint64(rows-1)) + 1)
}

func (t *table) Rows() source.Count { return t.rows }

// Summarize leaves out text and given schemas, whose scans find errors and skip rows.
func (t *table) Summarize(columns []int) (source.Count, []source.Summary) {
	typed, ok := t.contents.(*typedFiles)
	if !ok || t.options.Schema != nil || len(typed.described) < len(t.files) {
		return source.Count{}, nil
	}
	all := slices.Repeat([]source.Summary{{Values: source.Exactly(0)}}, len(columns))
	for i, file := range typed.described {
		summarizer, ok := file.Statistics.(source.Summarizer)
		places, err := typed.placesIn(file)
		if !ok || err != nil {
			return source.Count{}, nil
		}
		var asked, askedFor []int // the file's columns, and their places among the table's
		for c, column := range columns {
			own := source.Summary{Values: source.Exactly(0)}
			switch from := t.origins[column]; {
			case from.ByFile != nil:
				if b := boundsAt(from.ByFile, i); b.NoNulls {
					own = source.Summary{Values: file.Rows(), Min: b.Min, Max: b.Max}
				}
			case places[from.Field] < 0:
			case file.schema[places[from.Field]].Type != t.schema[column].Type:
				own = source.Summary{}
			default:
				asked, askedFor = append(asked, places[from.Field]), append(askedFor, c)
			}
			all[c] = Merge(all[c], own)
		}
		_, summaries := summarizer.Summarize(asked)
		for k, c := range askedFor {
			all[c] = Merge(all[c], summaries[k])
		}
		if slices.Contains(all, source.Summary{}) { // no other file can mend that
			return t.rows, make([]source.Summary, len(columns))
		}
	}
	return t.rows, all
}

func (t *table) Distinct(column int) source.Count {
	from := t.origins[column]
	if from.ByFile != nil {
		values := lo.Times(len(t.files), func(file int) string { return string(vec.AppendIdentity(nil, from.ByFile, file)) })
		return source.Count{N: int64(len(lo.Uniq(values))), Certainty: source.AtMost}
	}
	if typed, ok := t.contents.(*typedFiles); ok {
		return typed.distinct(from.Field, t.rows.N)
	}
	return source.Count{}
}

// distinct estimates a column's values from those of some of the files, the first and the last
// among them. A file that repeats its values much is taken to have nearly all. Otherwise each
// file has its own, as far as the column's range has room for them.
func (t *typedFiles) distinct(field int, rows int64) source.Count {
	const manyRepeats = 8
	var most, sum, sampledRows int64
	bounds := source.Bounds{NoValues: true}
	for i, file := range t.described {
		if !isSampled(i, len(t.described)) {
			continue
		}
		column, found := NamesOf(file.schema).Find(t.schema[field].Name)
		if !found {
			continue
		}
		count := file.Distinct(column).N
		most, sum, sampledRows = max(most, count), sum+count, sampledRows+file.Rows().N
		var own source.Bounds
		if bounded, ok := file.Statistics.(source.Bounded); ok && file.schema[column].Type == t.schema[field].Type {
			own = bounded.Bounds(column)
		}
		bounds = Cover(bounds, own)
	}
	if sum == 0 {
		return source.Count{}
	}
	estimate := int64(float64(sum) / float64(sampledRows) * float64(rows))
	if span := Span(bounds, rows); span > 0 {
		estimate = min(estimate, span)
	} else if sum*manyRepeats < sampledRows {
		estimate = most
	}
	return source.About(max(estimate, most))
}
