package csvfn

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/jsonfn"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A reader splits records into a column of texts for each field, and then converts each column.
type reader struct {
	dialect
	jsonfn.Times
	result    types.Type
	failFast  bool
	corrupt   int // the field for the text of a bad record, or -1
	notFinite map[string]string
}

func newReader(options []function.Arg) (r reader, o jsonfn.Options, err error) {
	r.dialect, o, err = dialectOf(options, false)
	if err != nil {
		return r, o, err
	}
	r.notFinite = map[string]string{o.Text("nanValue", "NaN"): "NaN", o.Text("positiveInf", "Inf"): "Infinity", o.Text("negativeInf", "-Inf"): "-Infinity"}
	r.Times, err = o.TimesToRead()
	return r, o, err
}

func chooseFrom(args []function.Arg) (op scalar.Op, err error) {
	t, badSchema := jsonfn.TypeOf(args[1])
	r, o, err := newReader(args[2:])
	if err != nil || badSchema != nil {
		return op, cmp.Or(badSchema, err)
	}
	if t.Kind() != types.KindStruct {
		return op, fault.New("INVALID_SCHEMA", "from_csv makes a struct, and not %v", t)
	}
	for _, f := range t.Fields() {
		if kind := f.Type.Kind(); kind.IsNested() || kind == types.KindVariant {
			return op, fault.New("UNSUPPORTED_DATATYPE", "CSV can't hold the %v of field %s", f.Type, f.Name)
		}
	}
	var badMode error
	r.result = t
	r.failFast, badMode = o.FailsFast()
	r.corrupt, err = o.CorruptField(t)
	op = scalar.New(r.run, t, str)
	op.Fallible = r.failFast
	return op, cmp.Or(badMode, err)
}

var errMalformed = fault.New("MALFORMED_RECORD_IN_PARSING", "the CSV doesn't fit the schema, and the mode is FAILFAST")

func (r *reader) run(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	c.Zone = cmp.Or(r.Zone, c.Zone)
	a := c.Arena
	rests, more, flawed := vec.Clone(a, vec.Values[string](args[0])), vec.Scratch[bool](a, c.Len), vec.Alloc[bool](a, c.Len)
	for row := range more {
		more[row] = !c.IsNull(row) && r.hasRecord(rests[row])
	}
	fields := a.Vectors(r.result.NumFields())
	for i := range fields {
		if i == r.corrupt {
			continue
		}
		t := r.result.Field(i).Type
		column, texts := vec.New[string](a, str, c.Len)
		kind := t.Kind()
		for row := range texts {
			fits, field := more[row], r.null
			if fits {
				field, rests[row], more[row] = r.cut(a, rests[row])
			}
			if field != r.null {
				texts[row], fits = r.content(kind, field)
			}
			if field == r.null || !fits {
				column.SetNull(a, row)
			}
			flawed[row] = flawed[row] || !fits
		}
		if kind == types.KindBinary {
			fields[i] = c.Try(cast.Must(str, t), column)
		} else {
			fields[i] = c.Try(r.Parser(t, c.Zone), column)
		}
		for row, null := range fields[i].Nulls {
			flawed[row] = flawed[row] || null && !column.IsNull(row)
		}
	}
	for row := range flawed {
		flawed[row] = flawed[row] || more[row]
		if flawed[row] && r.failFast {
			c.Fail(row, errMalformed)
		}
	}
	if r.corrupt >= 0 {
		fields[r.corrupt] = vec.WithNulls(a, args[0], scalar.Not(a, flawed, c.Len))
	}
	return vec.NewStruct(a, r.result, c.Len, nil, fields...)
}

// content returns the text to convert. It refuses what a cast would take and Spark's reader doesn't.
func (r *reader) content(kind types.Kind, field string) (_ string, fits bool) {
	switch {
	case kind == types.KindString:
		return field, true
	case kind.IsInteger():
		return field, numtext.Trim(field) == field
	case kind == types.KindDecimal:
		return strings.ReplaceAll(field, ",", ""), numtext.Trim(field) == field
	case kind == types.KindBoolean:
		return field, strings.EqualFold(field, "true") || strings.EqualFold(field, "false")
	case kind.IsFloat():
		if name, ok := r.notFinite[field]; ok {
			return name, true
		}
		word, _ := numtext.CutSign(numtext.Trim(field))
		return field, word == "" || word[0] <= '9' || word == "NaN" || word == "Infinity"
	}
	return field, true
}

func chooseSchema(args []function.Arg) (op scalar.Op, err error) {
	record, badText := jsonfn.Sample(args[0])
	r, o, err := newReader(args[1:])
	if err != nil || badText != nil {
		return op, cmp.Or(badText, err)
	}
	candidates := []types.Type{types.IntType, types.BigIntType, types.DoubleType, types.DateType, types.TimestampNTZType, types.TimestampType, types.BooleanType}
	if !o.Flag("preferDate", true) {
		candidates = lo.Without(candidates, types.DateType)
	}
	var fields []string
	for more := true; more; {
		if len(fields) == typedesc.MaxFields {
			return op, fault.New("LIMIT_EXCEEDED", "a type may have %d fields at most", typedesc.MaxFields)
		}
		var field string
		field, record, more = r.cut(nil, record)
		fields = append(fields, field)
	}
	for i, field := range fields {
		fields[i] = fmt.Sprintf("_c%d: %s", i, strings.ToUpper(r.typeOf(field, candidates).String()))
	}
	return scalar.Constant(str, "STRUCT<"+strings.Join(fields, ", ")+">"), nil
}

func (r *reader) typeOf(field string, candidates []types.Type) types.Type {
	t, found := lo.Find(candidates, func(t types.Type) bool {
		if t == types.DateType && r.Patterns[t.Kind()] == nil && (len(field) != len("2000-01-01") || strings.Count(field, "-") != 2) {
			return false // a cast would drop a time
		}
		text, fits := r.content(t.Kind(), field)
		return fits && r.Reads(t, text)
	})
	unscaled, _, _, isDecimal := decimal.Parse(field)
	switch {
	case !found || field == r.null:
		return str
	case t == types.DoubleType && isDecimal && !strings.ContainsAny(field, ".eE "):
		return types.DecimalType(decimal.Digits(unscaled), 0)
	case t == types.TimestampNTZType:
		return types.TimestampType
	}
	return t
}
