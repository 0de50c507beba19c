package infer

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
)

// plainNumbers are what [kernel.PlainNumbers] makes of some cells. They tell how each is written too.
type plainNumbers struct {
	mantissas []int64
	scales    []int8 // -1 for the other cells
	mostWhole int
}

// WithNumbers reads the plain numbers among the cells, unless the first few have none. Observing the
// result doesn't read them again, and a copy of it holds them in place of their text.
func (c Cells) WithNumbers() Cells {
	const few = 16
	var mantissas [few]int64
	var scales [few]int8
	first := c.Spans[:min(few, len(c.Spans))]
	if kernel.PlainNumbers(mantissas[:], scales[:], c.Text, first) == 0 && !slices.Contains(first, kernel.Span{}) {
		return c
	}
	n := &plainNumbers{mantissas: make([]int64, len(c.Spans)), scales: make([]int8, len(c.Spans))}
	n.mostWhole = kernel.PlainNumbers(n.mantissas, n.scales, c.Text, c.Spans)
	c.numbers = n
	return c
}

// splitNumbers returns the cells that are left to copy, and their rows, if it pays to keep the numbers.
func (c Cells) splitNumbers() (rest Cells, rows []int32, pays bool) {
	if c.numbers == nil {
		return c, nil, false
	}
	rest.Text = c.Text
	scales := vec.Reinterpret[byte](c.numbers.scales)
	for row := 0; ; row++ {
		skipped := bytes.IndexByte(scales[row:], 0xff)
		if skipped < 0 {
			return rest, rows, true
		}
		row += skipped
		if c.Spans[row].To == 0 {
			continue
		}
		if 2*len(rows) > len(c.Spans) {
			return c, nil, false
		}
		rest.Spans, rows = append(rest.Spans, c.Spans[row]), append(rows, int32(row))
	}
}

// spelled returns t with its numbers as text again.
func (t *Texts) spelled(a *vec.Arena) *Texts {
	rest, count := t.cells(a), len(t.numbers.scales)
	all := &Texts{ends: make([]int32, count), nulls: make([]bool, count)}
	for row, scale := range t.numbers.scales {
		if scale >= 0 {
			all.text = decimal.Append(all.text, decimal.FromInt64(t.numbers.mantissas[row]), int(scale))
		} else {
			all.text, all.nulls[row] = append(all.text, rest.At(row)...), true
		}
		all.ends[row] = int32(len(all.text))
	}
	for _, row := range t.rows {
		all.nulls[row] = false
	}
	all.text = slices.Grow(all.text, Slack)
	return all
}

// alwaysKept is the least number that has too many digits for every double to keep them.
const alwaysKept = 1e15

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

var (
	tens       = [32]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}
	doubleTens = [32]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}
)

// nearestDouble returns that of a plain number that is not 0. Its quotient has over 60 bits, and the last
// says whether any more follow, so the conversion rounds correctly.
func nearestDouble(mantissa int64, scale int8) float64 {
	m, divisor := magnitude(mantissa), tens[scale&31]
	up, down := bits.LeadingZeros64(m|1), bits.LeadingZeros64(divisor|1)
	m <<= up
	quotient, remainder := bits.Div64(m>>2, m<<62, divisor<<down)
	unit := uint64(1023-62-up+down)<<52 | uint64(mantissa)&(1<<63)
	return float64(int64(quotient|min(remainder, 1))) * math.Float64frombits(unit)
}
