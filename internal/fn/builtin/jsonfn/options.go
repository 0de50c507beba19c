package jsonfn

import (
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/calendar/pattern"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// TypeOf reads a constant argument as a type, or as the fields of a struct.
func TypeOf(arg function.Arg) (types.Type, error) {
	text, ok := function.ConstOf[string](arg, str)
	if !ok || arg.Type != str {
		return types.Type{}, fault.New("INVALID_SCHEMA", "the schema must be a constant string, such as 'a int, b string'")
	}
	t, err := types.Parse(text)
	if err == nil || isPastLimit(err) {
		return t, err
	}
	fields, err := types.ParseSchema(text)
	if isPastLimit(err) {
		return types.Type{}, err
	}
	if err != nil {
		return types.Type{}, fault.New("PARSE_SYNTAX_ERROR", "the schema is neither a type nor a list of fields: %w", err)
	}
	return types.StructType(fields...), nil
}

func isPastLimit(err error) bool {
	cause, ok := errors.AsType[*fault.Error](err)
	return ok && cause.Condition == "LIMIT_EXCEEDED"
}

// Options are the settings that a call gives in a constant map, by their keys in lower case.
type Options map[string]string

// sharedOptions are those of both JSON and CSV. Those of the second line concern only files, and change nothing.
const sharedOptions = `dateFormat timestampFormat timestampNTZFormat timeZone locale mode columnNameOfCorruptRecord
	multiLine lineSep encoding charset compression samplingRatio enableDateTimeParsingFallback`

// OptionsOf reads the map, if there is one, given the names of its format's flags and of its other options.
// It refuses a key that is not known, since ignoring a misspelt one would change the answer.
func OptionsOf(args []function.Arg, flags, others string) (Options, error) {
	o := Options{}
	if len(args) == 0 {
		return o, nil
	}
	var m *vec.Vector
	if args[0].Type.Kind() == types.KindMap {
		m = args[0].Const(types.MapType(str, str))
	}
	if m == nil {
		return nil, fault.New("INVALID_OPTIONS", "the options must be a constant map of strings")
	}
	m = vec.Flatten(nil, m)
	known := strings.Fields(flags + " " + others + " " + sharedOptions)
	for i, key := range vec.Values[string](m.Child(0)) {
		at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key) })
		if at < 0 {
			return nil, fault.New("UNSUPPORTED_FEATURE", "there is no option %q; there are %s", fault.Shorten(key, 40), strings.Join(known, ", "))
		}
		if m.Child(1).IsNull(i) {
			continue
		}
		value := vec.At[string](m.Child(1), i)
		if at < len(strings.Fields(flags)) && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
			return nil, fault.New("INVALID_OPTIONS", "the option %s is true or false, and not %q", known[at], fault.Shorten(value, 40))
		}
		o[strings.ToLower(key)] = value
	}
	if locale := o.Text("locale", "en"); !strings.EqualFold(locale, "en") && !strings.EqualFold(locale, "en-US") {
		return nil, fault.New("UNSUPPORTED_FEATURE", "the only locale is en-US, and not %q", fault.Shorten(locale, 40))
	}
	return o, nil
}

// Text returns an option's value, or the fallback if it isn't given.
func (o Options) Text(key, fallback string) string {
	return lo.ValueOr(o, strings.ToLower(key), fallback)
}

// Flag is [Options.Text] for true or false.
func (o Options) Flag(key string, fallback bool) bool {
	return strings.EqualFold(o.Text(key, strconv.FormatBool(fallback)), "true")
}

// FailsFast reports whether the mode makes a bad record an error.
func (o Options) FailsFast() (bool, error) {
	mode := strings.ToUpper(o.Text("mode", "PERMISSIVE"))
	if mode != "FAILFAST" && mode != "PERMISSIVE" {
		return false, fault.New("PARSE_MODE_UNSUPPORTED", "the mode is PERMISSIVE or FAILFAST, and not %q", fault.Shorten(mode, 40))
	}
	return mode == "FAILFAST", nil
}

// CorruptField returns the number of the field of t that is to hold the text of a bad record, or -1.
func (o Options) CorruptField(t types.Type) (int, error) {
	name := o.Text("columnNameOfCorruptRecord", "_corrupt_record")
	at := slices.IndexFunc(t.Fields(), func(f types.Field) bool { return f.Name == name })
	if at >= 0 && t.Field(at).Type != str {
		return at, fault.New("INVALID_CORRUPT_RECORD_TYPE", "the field %s holds the text of bad records, so it must be a string", name)
	}
	return at, nil
}

// Times are how dates and timestamps are spelt.
type Times struct {
	Patterns map[types.Kind]*pattern.Pattern
	Zone     calendar.Zone // if not the call's
}

// TimesToRead returns the formats and the zone that are given.
func (o Options) TimesToRead() (Times, error) { return o.times(pattern.CompileParser) }

// TimesToWrite also has Spark's formats for the timestamps that are given none.
func (o Options) TimesToWrite() (Times, error) {
	return lo.Assign(Options{
		"timestampformat": "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "timestampntzformat": "yyyy-MM-dd'T'HH:mm:ss.SSS",
	}, o).times(pattern.Compile)
}

func (o Options) times(compile func(string) (*pattern.Pattern, error)) (t Times, err error) {
	name, isGiven := o["timezone"]
	zone, ok := calendar.LoadZone(name)
	if isGiven && !ok {
		return t, fault.New("INVALID_TIMEZONE", "the time zone %q is neither a region, such as Europe/Paris, nor an offset, such as +01:00", fault.Shorten(name, 64))
	}
	t = Times{make(map[types.Kind]*pattern.Pattern), zone}
	for key, kind := range map[string]types.Kind{
		"dateformat": types.KindDate, "timestampformat": types.KindTimestamp, "timestampntzformat": types.KindTimestampNTZ,
	} {
		if text, ok := o[key]; ok && err == nil {
			t.Patterns[kind], err = compile(text)
		}
	}
	return t, err
}

// Reads reports whether a text is a value of type t.
func (times Times) Reads(t types.Type, text string) bool {
	c := &scalar.Call{Query: new(function.Query), Zone: calendar.UTC}
	return !c.Try(times.Parser(t, c.Zone), vec.Scalar(str, text)).IsNull(0)
}

// Parser returns what reads values of type t from their texts.
func (times Times) Parser(t types.Type, zone calendar.Zone) scalar.Op {
	switch p, kind := times.Patterns[t.Kind()], t.Kind(); {
	case p != nil && vec.HasNanos(t):
		return scalar.Try1(str, t, func(s string) (decimal.Int128, error) {
			moment, ok := p.Parse(s)
			micros := lo.Ternary(kind == types.KindTimestamp, moment.In(zone), moment.Local)
			return scalar.Checked(calendar.JoinNanos(micros, moment.Nanos), ok, scalar.ErrNull)
		})
	case kind == types.KindTimestampNTZ && vec.HasNanos(t):
		return cast.WithNanosOfText(times.Parser(vec.InMicros(t), zone), t)
	case p != nil:
		return scalar.Try1(str, t, func(s string) (int64, error) {
			moment, ok := p.Parse(s)
			value := lo.Ternary(kind == types.KindTimestamp, moment.In(zone), moment.Local)
			return scalar.Checked(lo.Ternary(kind == types.KindDate, int64(moment.Date()), value), ok, scalar.ErrNull)
		})
	case kind == types.KindTimestampNTZ:
		return scalar.Try1(str, t, func(s string) (int64, error) {
			micros, hasZone, ok := calendar.ParseTimestamp(s, calendar.UTC)
			return scalar.Checked(micros, ok && !hasZone, scalar.ErrNull)
		})
	case kind == types.KindBinary:
		return scalar.Rewrite(str, t, func(dst []byte, s string) ([]byte, error) {
			return base64.StdEncoding.AppendDecode(dst, vec.BytesOf(s))
		})
	case kind == types.KindVariant:
		return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
			texts := scalar.Load[string](c.Arena, args[0])
			return scalar.EachText(c, t, func(dst []byte, row int) ([]byte, error) {
				return variant.Parse(c.Arena, dst, texts[row], variant.Strict)
			})
		}, t, str)
	}
	if op, ok := cast.Between(str, t); ok {
		return op
	}
	return scalar.Null(t, str)
}
