package jsonfn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A reader converts JSON to values of one type, a level and a column at a time.
type reader struct {
	Times
	dialect
	result   types.Type
	failFast bool
	corrupt  int // the field for the text of a bad record, or -1
}

func chooseFromJSON(args []function.Arg) (op scalar.Op, err error) {
	var r reader
	if r.result, err = TypeOf(args[1]); err != nil {
		return op, err
	}
	if kind := r.result.Kind(); !kind.IsNested() && kind != types.KindVariant || !jsontext.Splittable(r.result) {
		return op, fault.New("DATATYPE_MISMATCH", "from_json makes a struct, array, variant, or map with strings for keys, and not %v", r.result)
	}
	o, err := OptionsOf(args[2:], flags, "")
	if err != nil {
		return op, err
	}
	var badMode, badField error
	r.dialect = dialectOf(o)
	r.failFast, badMode = o.FailsFast()
	r.corrupt, badField = o.CorruptField(r.result)
	r.Times, err = o.TimesToRead()
	op = scalar.New(r.run, r.result, str).OrNull()
	op.Fallible = r.failFast
	return op, cmp.Or(badMode, badField, err)
}

var errMalformed = fault.New("MALFORMED_RECORD_IN_PARSING", "the JSON is malformed or doesn't fit the schema, and the mode is FAILFAST")

func (r *reader) run(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	c.Zone = cmp.Or(r.Zone, c.Zone)
	texts, blank := r.strictAll(c.Arena, args[0]), vec.Scratch[bool](c.Arena, c.Len)
	takesOneRecord := r.result.Kind() == types.KindArray && r.result.Elem().Kind() == types.KindStruct
	for row, text := range texts {
		if text != "" && min(text[0], text[len(text)-1]) <= ' ' {
			text = strings.Trim(text, " \t\r\n")
		}
		texts[row], blank[row] = text, text == ""
		if takesOneRecord && jsontext.KindOf(text) == jsontext.Object {
			texts[row] = c.Arena.Seal(append(append(append(c.Arena.Text(len(text)+2), '['), text...), ']'))
		}
	}
	out, flawed := r.read(c, r.result, texts)
	for row := range flawed {
		flawed[row] = flawed[row] || out.IsNull(row) && !blank[row]
		if flawed[row] && r.failFast {
			c.Fail(row, errMalformed)
		}
	}
	if out.Layout() != vec.Struct {
		return out
	}
	fields := c.Arena.Vectors(r.result.NumFields())
	copy(fields, out.Children())
	if r.corrupt >= 0 {
		fields[r.corrupt] = vec.WithNulls(c.Arena, args[0], scalar.Not(c.Arena, flawed, c.Len))
	}
	return vec.NewStruct(c.Arena, r.result, c.Len, blank, fields...) // a bad record is a struct of NULLs
}

// read also marks the rows that have a flaw at any depth. A struct survives a field
// that doesn't fit, but an array or map doesn't survive such an element.
func (r *reader) read(c *scalar.Call, t types.Type, texts []string) (_ *vec.Vector, flawed []bool) {
	a := c.Arena
	if !t.Kind().IsNested() {
		out, flawed := r.readLeaves(c, t, texts), vec.Scratch[bool](a, len(texts))
		for row, text := range texts {
			flawed[row] = out.IsNull(row) && jsontext.KindOf(text) != jsontext.Null
		}
		return out, flawed
	}
	parts := jsontext.Split(a, t, texts)
	flawed, ruined := parts.Misfits, vec.Alloc[bool](a, len(texts))
	out := parts.Join(a, t, func(child types.Type, texts []string) *vec.Vector {
		values, inner := r.read(c, child, texts)
		if t.Kind() == types.KindStruct {
			flawed = vec.Or(a, flawed, inner)
			return values
		}
		for row := range flawed {
			for i := parts.Offsets[row]; i < parts.Offsets[row+1]; i++ {
				flawed[row], ruined[row] = flawed[row] || inner[i], ruined[row] || inner[i] && values.IsNull(int(i))
			}
		}
		return values
	})
	return vec.WithNulls(a, out, ruined), flawed
}

// readLeaves reads a user-defined type as to_json writes it.
func (r *reader) readLeaves(c *scalar.Call, t types.Type, texts []string) *vec.Vector {
	switch {
	case jsontext.IsRaw(t):
		nulls := vec.Scratch[bool](c.Arena, len(texts))
		for row, text := range texts {
			nulls[row] = jsontext.KindOf(text) == jsontext.Null
		}
		return vec.Of(c.Arena, t, texts, nulls)
	case codec.IsWrittenAsText(t):
		return c.Try(cast.Must(str, t), r.readScalars(c, str, texts))
	}
	return vec.Retype(c.Arena, r.readScalars(c, t.Stored(), texts), t)
}

// readScalars gives NULL for what doesn't fit.
func (r *reader) readScalars(c *scalar.Call, t types.Type, texts []string) *vec.Vector {
	contents, values := vec.New[string](c.Arena, str, len(texts))
	for row, text := range texts {
		c.Arena.Spend(1)
		var ok bool
		values[row], ok = r.content(c, t.Kind(), text)
		if !ok {
			contents.SetNull(c.Arena, row)
		}
	}
	return c.Try(r.Parser(t, c.Zone), contents)
}

// content returns the text to convert, if a value is of a sort that Spark reads as the target.
func (r *reader) content(c *scalar.Call, target types.Kind, value string) (string, bool) {
	a, kind := c.Arena, jsontext.KindOf(value)
	switch {
	case kind == jsontext.Null:
		return "", false
	case target == types.KindVariant:
		return value, true
	case target == types.KindString:
		return Plain(a, value), true
	case kind == jsontext.Bool:
		return value, target == types.KindBoolean
	case kind == jsontext.Number && target == types.KindTimestamp:
		seconds, ok := numtext.ParseInt(value)
		micros, moment := seconds*calendar.MicrosPerSecond, a.Text(scalar.TextRoom)
		if p := r.Patterns[target]; p != nil {
			moment = p.Append(moment, micros, 0, c.Zone)
		} else {
			moment = calendar.AppendInstant(moment, micros, 0, calendar.UTC)
		}
		return a.Seal(moment), ok && micros/calendar.MicrosPerSecond == seconds
	case kind != jsontext.String:
		return value, kind == jsontext.Number && target.IsNumber()
	}
	value = jsontext.Content(value)
	switch {
	case target.IsFloat():
		return value, !r.onlyFinite && slices.Contains(notFinite, value)
	case target == types.KindDecimal:
		return strings.ReplaceAll(value, ",", ""), true
	}
	return value, !target.IsInteger() && target != types.KindBoolean
}

var notFinite = []string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}
