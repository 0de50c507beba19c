package mathfn

import "math"

// Powers and logarithms from tables, which leave so small a remainder that a short series
// does. The results are within a little over half a unit in the last place.

const (
	tableBits = 7
	tableSize = 1 << tableBits

	// The first part of ln 2 is so short that its product with an exponent is exact.
	ln2Hi = 0x1.62e42feep-1
	ln2Lo = math.Ln2 - ln2Hi

	// plainExponent is a bound within which e^x is a normal number.
	plainExponent = 700
)

// sum returns a + b exactly.
func sum(a, b float64) pair {
	hi := a + b
	share := hi - a
	return pair{hi, (a - (hi - share)) + (b - share)}
}

func (a pair) add(b pair) pair {
	s := sum(a.hi, b.hi)
	return sum(s.hi, s.lo+a.lo+b.lo)
}

func quotient(x, y float64) pair {
	hi := x / y
	return pair{hi, math.FMA(-hi, y, x) / y}
}

// powersOfTwo has 2^(i/tableSize).
var powersOfTwo = func() (powers [tableSize]pair) {
	root, term := pair{hi: 1}, pair{hi: 1}
	for n := 1.0; n < 12; n++ {
		term = term.mul(sum(ln2Hi/tableSize, ln2Lo/tableSize)).mul(quotient(1, n))
		root = root.add(term)
	}
	powers[0].hi = 1
	for i := 1; i < tableSize; i++ {
		power := powers[i-1].mul(root)
		powers[i] = sum(power.hi, power.lo)
	}
	return powers
}()

// expOf returns e^x, for an x within [plainExponent].
func expOf(x pair) float64 {
	const rounder = 0x1.8p52 // whose last place is 1
	rounded := float64(x.hi*(tableSize/math.Ln2)) + rounder
	steps, n := rounded-rounder, math.Float64bits(rounded)
	r := x.hi - float64(steps*(ln2Hi/tableSize)) - float64(steps*(ln2Lo/tableSize)) + x.lo
	square, power := r*r, powersOfTwo[n%tableSize]
	series := linear(r, square, linear(linear(1.0/2, r, 1.0/6), square, linear(1.0/24, r, 1.0/120)))
	return math.Float64frombits(math.Float64bits(power.hi+linear(power.lo, power.hi, series)) + n>>tableBits<<52)
}

// linear returns a + x*b, rounded twice.
func linear(a, x, b float64) float64 { return a + float64(x*b) }

// leastMantissa is the bits of a number just under the root of a half. Mantissas run from it to
// twice that, and 1 is where two of the table's intervals meet.
const leastMantissa = 0x3fe6a << 44

// A logEntry is for an interval of mantissas. Its inverse has so few bits that mantissa × inverse - 1 is exact.
type logEntry struct {
	inverse float64
	log     pair // of 1 / inverse
}

var logs = func() (entries [tableSize]logEntry) {
	for i := range entries {
		from := math.Float64frombits(leastMantissa + uint64(i)<<(52-tableBits))
		to := math.Float64frombits(leastMantissa + uint64(i+1)<<(52-tableBits))
		inverse, grid := 1.0, float64(tableSize)
		if from > 1 {
			grid *= 2
		}
		if from != 1 && to != 1 {
			inverse = math.Round(grid*2/(from+to)) / grid
		}
		// ln x is twice the inverse hyperbolic tangent of (x - 1) / (x + 1).
		power, half := quotient(1-inverse, 1+inverse), pair{}
		for square, n := power.mul(power), 1.0; n < 34; n += 2 {
			half, power = half.add(power.mul(quotient(1, n))), power.mul(square)
		}
		entries[i] = logEntry{inverse, pair{2 * half.hi, 2 * half.lo}}
	}
	return entries
}()

// logOf returns ln x to some 68 bits, for a normal and positive x.
func logOf(x float64) pair {
	bits := math.Float64bits(x)
	offset := int64(bits - leastMantissa)
	exponent, entry := offset>>52, &logs[offset>>(52-tableBits)&(tableSize-1)]
	r := math.FMA(math.Float64frombits(bits-uint64(exponent)<<52), entry.inverse, -1)
	square := float64(r * r)
	series := linear(linear(1.0/7, r, -1.0/8), square, 1.0/9)
	series = linear(linear(1.0/5, r, -1.0/6), square, series)
	series = linear(linear(1.0/3, r, -1.0/4), square, series)
	lost := math.FMA(r, r, -square)
	whole, near := sum(float64(float64(exponent)*ln2Hi), entry.log.hi), sum(r, float64(-square/2))
	total := sum(whole.hi, near.hi)
	small := linear(whole.lo+near.lo, float64(exponent), ln2Lo) + entry.log.lo - float64(lost/2)
	return sum(total.hi, total.lo+linear(small, square*r, series))
}
