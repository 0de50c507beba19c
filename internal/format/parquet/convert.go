package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A physical is a run of values as the file types them, none of them NULL.
type physical struct {
	n     int
	width int
	fixed []byte // aligned, in the arena; one byte for each boolean
	// Byte arrays have a width of 0, and value i is text[offsets[i]:offsets[i+1]].
	text    string
	offsets []int
	views   []string // unless nil, they stand in for text and offsets
}

func newPhysical(a *vec.Arena, n, width int) physical {
	if width == 0 {
		offsets := vec.Scratch[int](a, n+1)
		offsets[0] = 0
		return physical{n: n, offsets: offsets}
	}
	words := vec.Scratch[uint64](a, (n*width+7)/8)
	return physical{n: n, width: width, fixed: vec.Reinterpret[byte](words)[:n*width]}
}

// at returns the bytes of value i, for reading only.
func (p *physical) at(i int) []byte {
	if p.views != nil {
		return vec.BytesOf(p.views[i])
	}
	if p.width == 0 {
		return vec.BytesOf(p.text[p.offsets[i]:p.offsets[i+1]])
	}
	return p.fixed[i*p.width:][:p.width]
}

// int64s returns INT32 or INT64 values, in memory that the caller may change.
func (p *physical) int64s(a *vec.Arena) []int64 {
	if p.width == 8 {
		return vec.Reinterpret[int64](p.fixed)
	}
	out := vec.Scratch[int64](a, p.n)
	kernel.Convert(out, vec.Reinterpret[int32](p.fixed))
	return out
}

// A converter gives physical values the type t. It may reuse their memory.
type converter func(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error)

func same[T vec.Fixed](a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	return vec.Of(a, t, vec.Reinterpret[T](p.fixed), nil), nil
}

func toVoid(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	if p.n > 0 {
		return nil, errors.New("a column of NULLs has a value")
	}
	return vec.AllNull(a, t, 0), nil
}

func outOfRange(t types.Type) error { return fmt.Errorf("a value is out of the range of %v", t) }

func resize[From int32 | uint32, To int8 | int16 | int64](a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	v, out := vec.NewUnset[To](a, t, p.n)
	var lost From
	for i, value := range vec.Reinterpret[From](p.fixed)[:len(out)] {
		out[i] = To(value)
		lost |= From(To(value)) ^ value
	}
	if lost != 0 {
		return nil, outOfRange(t)
	}
	return v, nil
}

func fromUint64(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	v, out := vec.NewUnset[decimal.Int128](a, t, p.n)
	for i, value := range vec.Reinterpret[uint64](p.fixed) {
		out[i] = decimal.Int128{Lo: value}
	}
	return v, nil
}

func toStrings(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	if p.views != nil {
		return vec.Of(a, t, p.views, nil), nil
	}
	if p.width == 0 {
		return vec.NewPacked(a, t, p.text, p.offsets, nil), nil
	}
	v, out := vec.NewUnset[string](a, t, p.n)
	text := string(p.fixed)
	for i := range out {
		out[i] = text[i*p.width:][:p.width]
	}
	return v, nil
}

func fromUUID(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	v, out := vec.NewUnset[decimal.Int128](a, t, p.n)
	for i := range out {
		out[i] = uuid.FromBytes([16]byte(p.at(i)))
	}
	return v, nil
}

func fromFloat16(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	v, out := vec.NewUnset[float32](a, t, p.n)
	for i, half := range vec.Reinterpret[uint16](p.fixed) {
		out[i] = kernel.FromFloat16(half)
	}
	return v, nil
}

func fromMicros(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	return vec.Of(a, t, p.int64s(a), nil), nil
}

// scaled reads times that lie between two counts of a unit, which is so many of ours.
func scaled(unit, least, most int64) converter {
	return func(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
		values := p.int64s(a)
		for i, value := range values {
			if value < least || value > most {
				return nil, outOfRange(t)
			}
			values[i] = value * unit
		}
		return vec.Of(a, t, values, nil), nil
	}
}

// fromDateMillis reads Arrow's Date64, whose values are midnights.
func fromDateMillis(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	const millisPerDay = calendar.MicrosPerDay / 1000
	v, out := vec.NewUnset[int32](a, t, p.n)
	for i, millis := range p.int64s(a) {
		out[i] = int32(millis / millisPerDay)
		if int64(out[i])*millisPerDay != millis {
			return nil, errors.New("a date is out of range, or has a time of day")
		}
	}
	return v, nil
}

func toInt128(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	v, out := vec.NewUnset[decimal.Int128](a, t, p.n)
	kernel.Widen128(out, p.int64s(a))
	return v, nil
}

// fromInt96 reads nanoseconds of the day and a Julian day. The arithmetic wraps, which
// undoes the overflow with which Spark writes the farthest dates.
func fromInt96(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	const julianEpoch = 2440588
	out, rests := vec.Scratch[int64](a, p.n), vec.Scratch[int32](a, p.n)
	for i := range out {
		value := p.at(i)
		nanos, day := int64(binary.LittleEndian.Uint64(value)), int32(binary.LittleEndian.Uint32(value[8:]))
		out[i] = (int64(day)-julianEpoch)*calendar.MicrosPerDay + nanos/1000
		rests[i] = int32(nanos % 1000)
	}
	switch {
	case vec.HasNanos(t):
		return vec.JoinTimes(a, t, out, rests, nil), nil
	case vec.HasRemainders(rests):
		return nil, errors.New("a time has nanoseconds, though the metadata says that Spark wrote it")
	}
	return vec.Of(a, t, out, nil), nil
}

// fromInterval reads months, days and milliseconds.
func fromInterval(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	v, out := vec.NewUnset[int64](a, t, p.n)
	parts := vec.Reinterpret[uint32](p.fixed)
	for i := range out {
		months, days, millis := parts[3*i], int64(parts[3*i+1]), int64(parts[3*i+2])
		if months != 0 {
			return nil, errors.New("an interval has months, which have no length in days")
		}
		if days > (math.MaxInt64-millis*1000)/calendar.MicrosPerDay {
			return nil, outOfRange(t)
		}
		out[i] = days*calendar.MicrosPerDay + millis*1000
	}
	return v, nil
}

// fromMonths reads the first part of intervals, which is all that Arrow's YearMonth has.
func fromMonths(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	v, out := vec.NewUnset[int32](a, t, p.n)
	parts := vec.Reinterpret[int32](p.fixed)
	for i := range out {
		if parts[3*i+1]|parts[3*i+2] != 0 {
			return nil, outOfRange(t)
		}
		out[i] = parts[3*i]
	}
	return v, nil
}

func fromDecimalInts(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	if vec.LayoutOf(t) == vec.Int64 {
		return shortDecimals(a, t, p.int64s(a))
	}
	return toInt128(a, t, p)
}

// shortDecimals checks the precision, which arithmetic relies on to rule out overflow.
func shortDecimals(a *vec.Arena, t types.Type, values []int64) (*vec.Vector, error) {
	largest := decimal.Pow10(t.Precision()).Lo - 1
	for _, value := range values {
		if uint64(value)+largest > 2*largest {
			return nil, outOfRange(t)
		}
	}
	return vec.Of(a, t, values, nil), nil
}

func fromDecimalBytes(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	if vec.LayoutOf(t) == vec.Int128 {
		v, out := vec.NewUnset[decimal.Int128](a, t, p.n)
		for i := range out {
			var ok bool
			out[i], ok = bigEndian(p.at(i))
			if !ok || !decimal.Fits(out[i], t.Precision()) {
				return nil, outOfRange(t)
			}
		}
		return v, nil
	}
	out, i := vec.Scratch[int64](a, p.n), 0
	if p.width > 0 && p.width <= 8 {
		for shift := uint(64 - 8*p.width); i*p.width+8 <= len(p.fixed); i++ {
			out[i] = int64(binary.BigEndian.Uint64(p.fixed[i*p.width:])) >> shift
		}
	}
	for ; i < len(out); i++ {
		wide, ok := bigEndian(p.at(i))
		value, fits := wide.Int64()
		if !ok || !fits {
			return nil, outOfRange(t)
		}
		out[i] = value
	}
	return shortDecimals(a, t, out)
}

// bigEndian reads an integer in two's complement, and reports whether it fits.
func bigEndian(b []byte) (decimal.Int128, bool) {
	var full [16]byte
	var sign byte
	if len(b) > 0 && b[0] >= 0x80 {
		sign = 0xff
		binary.BigEndian.PutUint64(full[:], math.MaxUint64)
		binary.BigEndian.PutUint64(full[8:], math.MaxUint64)
	}
	for ; len(b) > len(full); b = b[1:] {
		if b[0] != sign || (b[1]^sign) >= 0x80 {
			return decimal.Int128{}, false
		}
	}
	copy(full[len(full)-len(b):], b)
	return decimal.Int128{Hi: int64(binary.BigEndian.Uint64(full[:])), Lo: binary.BigEndian.Uint64(full[8:])}, true
}

// maxWidePrecision is the most digits of a decimal that is read as text.
const maxWidePrecision = 1000

// fromWideDecimal gives the exact text of decimals that have too many digits for ours.
func fromWideDecimal(scale int) converter {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
		v, out := vec.NewUnset[string](a, t, p.n)
		for i := range out {
			b := p.at(i)
			unscaled := new(big.Int).SetBytes(b)
			if len(b) > 0 && b[0] >= 0x80 {
				unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
			}
			out[i] = new(big.Rat).SetFrac(unscaled, unit).FloatString(scale)
		}
		return v, nil
	}
}
