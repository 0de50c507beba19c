package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/types"
)

// hasHeader reports whether the table's first row holds names, or fails if that is in doubt.
func (s *sample) hasHeader(head *format.Block) (bool, error) {
	o, first := s.options, s.rows[s.first]
	if o.Header != nil {
		return *o.Header, nil
	}
	if len(first.cells) == 1 && first.startsWithHash() && o.Comment == 0 && s.first+1 < len(s.rows) {
		return false, head.Fail(first.from, "the line may be a comment or the header"+commentAdvice)
	}
	if s.hasRowNames(s.first) {
		return true, nil
	}
	if o.Schema != nil {
		return s.hasHeaderOver(o.Schema), nil
	}
	if s.isMarked(s.first) {
		return true, nil
	}
	switch s.judge(s.first) {
	case doubtful:
		return false, head.Fail(first.from, fmt.Sprintf("the first row, %q, may be the header or data; the header option says which", fault.Shorten(first.text, 60)))
	case data:
		o.Warnf("%s: its first row looks like data, so the columns are named _c0, _c1 and so on; the header option overrides this", head.File)
		return false, nil
	case names, unknown:
	}
	return true, nil
}

// hasHeaderOver is hasHeader with a given schema. A row that has none of its names is data
// only if something says so, since the columns are then matched by place.
func (s *sample) hasHeaderOver(schema types.Schema) bool {
	first := s.rows[s.first]
	places, err := format.Match(schema, s.options.Struct.Rename(first.cells))
	if err != nil || !slices.Contains(places, -1) {
		return true
	}
	verdict := s.judge(s.first)
	switch {
	case verdict == names, s.isMarked(s.first) && s.first+1 < len(s.rows):
		return true
	case slices.Max(places) >= 0:
		return verdict != data
	}
	return verdict == unknown && !s.hasValue(first) && !s.fitsTypes(first.cells, schema)
}

// fitsTypes reports whether a row, by place, fits a schema that isn't all text.
func (s *sample) fitsTypes(cells []string, schema types.Schema) bool {
	typed := false
	for i, f := range schema[:min(len(cells), len(schema))] {
		parser := infer.Parser{Type: f.Type, Readings: s.readings, Rules: &s.options.Rules}
		if !parser.Append(vec.NewBuilder(f.Type), cells[i]) {
			return false
		}
		typed = typed || vec.LayoutOf(f.Type) != vec.String
	}
	return typed
}

// nameColumns calls an untitled column _c2 by its place, and a repeated one a_1.
func (s *syntax) nameColumns(titles []string) {
	written := format.Names{}
	for i, title := range titles {
		written.Add(title, i)
	}
	s.names, s.byName = make([]string, len(titles)), format.Names{}
	repeats := map[string]int{}
	for i, title := range titles {
		base := strings.Clone(title)
		if title == "" {
			base = fmt.Sprint("_c", i)
		}
		for name := base; s.names[i] == ""; name = fmt.Sprint(base, "_", repeats[strings.ToLower(base)]) {
			_, taken := s.byName.Find(name)
			if _, wanted := written.Find(name); taken || wanted && name != title {
				repeats[strings.ToLower(base)]++
			} else {
				s.names[i] = name
				s.byName.Add(name, i)
			}
		}
	}
}

// fitSchema matches a given schema by name or, if the file has no header, by place.
func (s *syntax) fitSchema(file string) error {
	schema := s.options.Schema
	if len(schema) == 0 {
		return nil
	}
	places, err := format.Match(schema, s.options.Struct.Rename(s.names))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	missing := slices.Index(places, -1)
	switch {
	case missing < 0:
	case s.titles == nil && len(schema) == len(s.names):
		for i, f := range schema {
			s.names[i], places[i] = f.Name, i
		}
	case s.titles == nil:
		return fmt.Errorf("%s has no header, and %s where the schema has %d", file, numtext.Plural(len(s.names), "column"), len(schema))
	case slices.Max(places) < 0:
		return fmt.Errorf("%w; to match them by place, set the header option to false, and skip any header with the skip lines option",
			format.NoneMatch(file, schema, s.names))
	default:
		s.options.Warnf("%s has no column %q, which is read as NULL", file, schema[missing].Name)
	}
	// Decode asks for the schema's names exactly, and a miss must not fall back on another case.
	s.byName = format.Names{}
	for i, f := range schema {
		s.byName[f.Name] = places[i]
	}
	return nil
}
