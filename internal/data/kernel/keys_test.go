package kernel_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/data/kernel"
)

// eachShape gives check values of every length and alignment around a few blocks.
func eachShape[T any](draw func(r *rand.Rand) T, check func(values []T)) {
	r := rand.New(rand.NewPCG(5, 6))
	for trial := range 8 * 130 {
		values := make([]T, trial%130+trial/130)[trial/130:]
		for i := range values {
			values[i] = draw(r)
		}
		check(values)
	}
}

func anyInteger[T kernel.Integer](r *rand.Rand) T { return T(int64(r.Uint64()) >> (r.IntN(3) * 30)) }

func testLookUp[I int32 | uint64](t *testing.T, size int) {
	table := make([]int32, size)
	for i := range table {
		table[i] = int32(i*i - 2)
	}
	eachShape(func(r *rand.Rand) I { return I(r.IntN(len(table))) }, func(indexes []I) {
		got, want := make([]int32, len(indexes)), []int32{}
		for _, index := range indexes {
			want = append(want, table[index])
		}
		noneNegative := kernel.LookUp(got, table, indexes)
		if !slices.Equal(got, want) || noneNegative == slices.ContainsFunc(want, func(x int32) bool { return x < 0 }) {
			t.Fatalf("%v finds %v, %v; want %v", indexes, got, noneNegative, want)
		}
	})
	defer func() {
		if recover() == nil {
			t.Error("an index outside the table went unnoticed")
		}
	}()
	indexes := make([]I, 64)
	indexes[9] = I(len(table))
	kernel.LookUp(make([]int32, 64), table, indexes)
}

func TestLookUp(t *testing.T) {
	for _, size := range []int{1, 5, 8, 9, 300} {
		testLookUp[int32](t, size)
		testLookUp[uint64](t, size)
	}
}

func testPackAndSum[T kernel.Integer](t *testing.T) {
	eachShape(anyInteger[T], func(values []T) {
		const base, earlier = math.MaxUint64 - 5, 0b101
		words, shift := slices.Repeat([]uint64{earlier}, len(values)), len(values)%64
		all, wantAll, wantSum := kernel.Pack(words, values, base, shift), uint64(0), new(big.Int)
		doubles := make([]float64, len(values))
		kernel.Convert(doubles, values)
		for i, x := range values {
			if words[i] != earlier|(uint64(x)-base)<<shift || doubles[i] != float64(x) {
				t.Fatalf("row %d of %d: %d packs as %#x and converts to %v", i, len(values), x, words[i], doubles[i])
			}
			wantAll |= uint64(x) - base
			wantSum.Add(wantSum, big.NewInt(int64(x)))
		}
		high, low := kernel.SumHalves(values)
		sum := new(big.Int).Lsh(big.NewInt(high), 32)
		if sum.Add(sum, big.NewInt(low)); all != wantAll || sum.Cmp(wantSum) != 0 {
			t.Fatalf("%v has bits %#x and sum %v, want %#x and %v", values, all, sum, wantAll, wantSum)
		}
	})
}

func TestPackAndSum(t *testing.T) {
	testPackAndSum[int16](t)
	testPackAndSum[int32](t)
	testPackAndSum[int64](t)
}

func TestSumFloatsKeepsItsOrder(t *testing.T) {
	eachShape((*rand.Rand).NormFloat64, func(values []float64) {
		var l [8]float64
		whole := len(values) &^ 7
		for i, x := range values[:whole] {
			l[i%8] += x
		}
		want := l[0] + l[1] + (l[2] + l[3]) + (l[4] + l[5] + (l[6] + l[7]))
		for _, x := range values[whole:] {
			want += x
		}
		if got := kernel.SumFloats(values); got != want {
			t.Fatalf("%v sums to %v, want %v", values, got, want)
		}
	})
}

// The keys are scattered, or wander as those of a sorted table do. A few are far outside.
func testSelectSet[T int32 | int64 | uint64](t *testing.T, elements int, base int64) {
	r := rand.New(rand.NewPCG(7, uint64(elements)))
	bitmap, size, near := make([]uint32, elements), int64(32*elements), int64(0)
	for i := range bitmap {
		bitmap[i] = r.Uint32()
	}
	bitmap[elements-1] &^= 1 << 31
	for _, next := range []func() int64{
		func() int64 { return r.Int64N(size+64) - 32 + int64(r.IntN(8)/7)<<r.IntN(64) },
		func() int64 {
			near = (near + r.Int64N(16)) % (size + 300)
			return near - 20 + int64(r.IntN(200)/199)<<32
		},
	} {
		eachShape(func(*rand.Rand) T { return T(base + next()) }, func(values []T) {
			rows, want := make([]int32, len(values)), []int32{}
			for i, x := range values {
				if d := int64(x) - base; 0 <= d && d < size && bitmap[d/32]&(1<<(d%32)) != 0 {
					want = append(want, int32(i))
				}
			}
			if got := rows[:kernel.SelectSet(rows, bitmap, values, uint64(base))]; !slices.Equal(got, want) {
				t.Fatalf("%v from %d in %d bits selects %v, want %v", values, base, size, got, want)
			}
		})
	}
}

func TestSelectSet(t *testing.T) {
	for _, elements := range []int{1, 4, 8, 9, 37} {
		for _, base := range []int64{0, -70, math.MaxInt32 - 100} {
			testSelectSet[int32](t, elements, base)
			testSelectSet[int64](t, elements, base<<9)
			testSelectSet[uint64](t, elements, base)
		}
	}
}

func BenchmarkKeys(b *testing.B) {
	const n = 2048
	out, table, codes, words, bitmap := make([]int32, n), make([]int32, 1000), make([]int32, n), make([]uint64, n), make([]uint32, 32)
	for i := range codes {
		codes[i] = rand.Int32N(1000)
		words[i] = uint64(codes[i])
	}
	for name, loop := range map[string]func(){
		"LookUp":    func() { kernel.LookUp(out, table, codes) },
		"SelectSet": func() { kernel.SelectSet(out, bitmap, words, 0) },
		"Pack":      func() { kernel.Pack(words, codes, 0, 0) },
		"SumHalves": func() { kernel.SumHalves(codes) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				loop()
			}
		})
	}
}
