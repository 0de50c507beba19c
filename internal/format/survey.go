package format

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/weft/weft/internal/format/infer"
)

// A Projection is some columns, by their names in lower case. The nil one is all.
type Projection map[string]bool

// Has reports whether a column is among them.
func (s Projection) Has(name string) bool { return s == nil || s[strings.ToLower(name)] }

func (s Projection) covers(other Projection) bool {
	for name := range other {
		if !s.Has(name) {
			return false
		}
	}
	return s == nil || other != nil
}

// An Observation is what the pass of inference asks of one block, and what it learns.
type Observation struct {
	Projection Projection // the columns whose values matter
	Keeps      bool       // asks for Parsed

	Table  *infer.Shape // gets a field for every column
	Rows   int64
	Parsed []Parsed // the wanted columns of all the rows, or nil
}

// A survey is what passes of inference have learnt of one file. Runs share it, so it never changes.
type survey struct {
	table   *infer.Shape
	typed   Projection // the fields of the table that have all their evidence
	rows    int64
	quoting Quoting
	preface preface
	headed  bool // its syntax is [Headed]
	titles  []string
}

func (s *survey) covers(projection Projection) bool { return s != nil && s.typed.covers(projection) }

// survey makes a pass over a file, unless earlier runs have learnt all that is wanted.
func (t *textFiles) survey(ctx context.Context, file int, projection Projection, workers int) (*survey, error) {
	earlier := t.files[file].survey.Load()
	if earlier.covers(projection) {
		return earlier, nil
	}
	s, err := t.surveyQuoted(func(o *Options) (*survey, error) {
		p := &pass{textFiles: t, file: file, projection: projection, waiting: map[int]findings{}}
		return p.run(ctx, o, workers)
	})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if earlier != nil && projection != nil {
		s.inherit(earlier)
	}
	t.files[file].survey.Store(s)
	return s, nil
}

// inherit takes over the evidence of the columns that only an earlier survey has.
func (s *survey) inherit(earlier *survey) {
	table := infer.NewTable()
	for i, field := range s.table.Fields() {
		into, _ := table.Field(field.Name, i)
		if s.typed.Has(field.Name) {
			into.Merge(field)
		}
	}
	for i, field := range earlier.table.Fields() {
		if !s.typed.Has(field.Name) {
			into, _ := table.Field(field.Name, i)
			into.Merge(field)
		}
	}
	s.table, s.typed = table, maps.Clone(s.typed)
	maps.Copy(s.typed, earlier.typed)
}
