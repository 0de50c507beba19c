package infer

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// ParseTexts returns a vector of any type that isn't nested, or reports false if a text is none of its values.
func (p *Parser) ParseTexts(a *vec.Arena, t *Texts) (v *vec.Vector, ok bool) {
	if t.numbers != nil && !p.takesWithoutText(t.numbers) {
		t = t.spelled(a)
	}
	if vec.LayoutOf(p.Type) != vec.String {
		ok = true
		v = p.ParseCells(a, t.cells(a), func(int) { ok = false })
		return v, ok
	}
	text, offsets, nulls := vec.StringOf(t.text), vec.Scratch[int](a, len(t.ends)+1), t.nulls
	offsets[0] = 0
	for row, end := range t.ends {
		offsets[row+1] = int(end)
	}
	if len(p.Rules.NullWords) > 0 {
		nulls = vec.Scratch[bool](a, len(t.ends))
		for row := range nulls {
			nulls[row] = t.nulls != nil && t.nulls[row] || p.Rules.IsMissing(text[offsets[row]:offsets[row+1]])
		}
	}
	return vec.NewOwnPacked(a, p.Type, text, offsets, nulls), true
}

// takesWithoutText reports whether the numbers are values as they stand.
func (p *Parser) takesWithoutText(n *plainNumbers) bool {
	if p.Readings&Point == 0 || p.Rules.hasNumericNull() {
		return false
	}
	return p.Type == types.DoubleType || p.Type == types.BigIntType && (allZero(n.scales) || slices.Max(n.scales) <= 0)
}

// ParseCells returns a vector of a type of fixed width. A cell that is none of its values is NULL, and is told to misfit.
func (p *Parser) ParseCells(a *vec.Arena, cells Cells, misfit func(row int)) *vec.Vector {
	c := conversion{Parser: p, Cells: cells, arena: a, misfit: misfit, isPlain: !p.Rules.hasNumericNull()}
	c.isZoned = p.Type.Kind() == types.KindTimestamp && !p.Rules.Zone.IsUTC()
	switch vec.LayoutOf(p.Type) {
	case vec.Bool, vec.Int8:
		return integers[int8](&c)
	case vec.Int16:
		return integers[int16](&c)
	case vec.Int32, vec.Float32:
		return integers[int32](&c)
	case vec.Int64:
		return integers[int64](&c)
	case vec.Float64:
		return c.doubles()
	}
	v, values := vec.NewUnset[decimal.Int128](a, p.Type, len(cells.Spans))
	var r isoReader
	takesTimes := c.takesISOTimes()
	for row, span := range cells.Spans {
		switch micros, ok := r.read(cells.Text, span); {
		case !ok || !takesTimes:
			values[row] = c.parse(v, row)
		case c.isZoned:
			values[row] = calendar.JoinNanos(c.inZone(micros, span), 0)
		default:
			values[row] = calendar.JoinNanos(micros, 0)
		}
	}
	return v
}

// A conversion makes one vector.
type conversion struct {
	*Parser
	Cells
	arena   *vec.Arena
	misfit  func(row int)
	isPlain bool // no number or date stands for NULL
	isZoned bool // timestamps with no offset are not in UTC
}

// inZone returns the instant of a cell that an [isoReader] has read.
func (c *conversion) inZone(micros int64, span kernel.Span) int64 {
	if c.Text[span.To-1] == 'Z' || c.Text[int(span.To)-len("+00:00")] == '+' {
		return micros
	}
	return c.Rules.Zone.ToUTC(micros)
}

func (c *conversion) takesPlainNumbers() bool {
	return c.isPlain && c.Type.Kind().IsNumber() && c.Type.Kind() != types.KindFloat && c.Readings&Point != 0
}

func (c *conversion) takesISOTimes() bool {
	return c.isPlain && c.Type.Kind().IsDatetime() && c.Readings&ISO != 0 && c.Rules.Pattern == nil
}

// plainNumbers returns those of the cells, or none if the type has no use for them. It may put them in room.
func (c *conversion) plainNumbers(room []int64) (mantissas []int64, scales []int8) {
	if c.numbers != nil && c.takesPlainNumbers() {
		return c.numbers.mantissas, c.numbers.scales
	}
	scales = vec.Scratch[int8](c.arena, len(c.Spans))
	if c.takesPlainNumbers() {
		kernel.PlainNumbers(room, scales, c.Text, c.Spans)
	} else {
		vec.Fill(scales, -1)
	}
	return room, scales
}

// integers makes a vector of any type whose values have the width of T.
func integers[T int8 | int16 | int32 | int64](c *conversion) *vec.Vector {
	v, values := vec.NewUnset[T](c.arena, c.Type, len(c.Spans))
	if c.takesISOTimes() {
		times(c, v, values)
		return v
	}
	room, inPlace := any(values).([]int64)
	if !inPlace {
		room = vec.Scratch[int64](c.arena, len(values))
	}
	mantissas, scales := c.plainNumbers(room)
	if c.Type == types.BigIntType && allZero(scales) {
		copy(room, mantissas)
		return v
	}
	want, most := c.Type.Scale(), uint64(math.MaxInt64)
	if c.Type.Kind() == types.KindDecimal {
		most = decimal.Pow10(c.Type.Precision()).Lo - 1
	}
	for row, scale := range scales {
		if n := mantissas[row]; int(scale) == want && int64(T(n)) == n && magnitude(n) <= most {
			values[row] = T(n)
		} else {
			values[row] = T(c.parse(v, row).Lo)
		}
	}
	return v
}

// times fills in dates, or timestamps in microseconds.
func times[T int8 | int16 | int32 | int64](c *conversion, v *vec.Vector, values []T) {
	var r isoReader
	isDate := c.Type.Kind() == types.KindDate
	for row, span := range c.Spans {
		switch micros, ok := r.read(c.Text, span); {
		case ok && c.isZoned:
			values[row] = T(c.inZone(micros, span))
		case ok && !isDate:
			values[row] = T(micros)
		case ok && micros == int64(r.days)*calendar.MicrosPerDay:
			values[row] = T(r.days)
		default:
			values[row] = T(c.parse(v, row).Lo)
		}
	}
}

func (c *conversion) doubles() *vec.Vector {
	v, values := vec.NewUnset[float64](c.arena, c.Type, len(c.Spans))
	mantissas, scales := c.plainNumbers(vec.Reinterpret[int64](values))
	for row, scale := range scales {
		switch n := mantissas[row]; {
		case scale < 0:
			values[row] = math.Float64frombits(c.parse(v, row).Lo)
		case magnitude(n) < alwaysKept: // both sides are exact, so the division rounds correctly
			values[row] = float64(n) / doubleTens[scale&31]
		default:
			values[row] = nearestDouble(n, scale)
		}
	}
	return v
}

// parse returns the bits of one value of v, or makes it NULL.
func (c *conversion) parse(v *vec.Vector, row int) decimal.Int128 {
	if text := c.At(row); text != "" && (c.Rules.NullWords == nil || !c.Rules.IsMissing(text)) {
		if bits, ok := c.Parse(text); ok {
			return bits
		}
		if !c.Rules.IsMissing(text) {
			c.misfit(row)
		}
	}
	v.SetNull(c.arena, row)
	return decimal.Int128{}
}
