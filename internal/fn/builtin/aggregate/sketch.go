package aggregate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func approxCountDistinct() udf.Function {
	return factory.Aggregate("approx_count_distinct", "value, [relative_error]", bindSketch,
		udf.Doc("Estimates the number of distinct values, within a relative standard deviation: 2% unless a smaller is given."),
		udf.Example("approx_count_distinct(s)"+words, "2"))
}

func bindSketch(req *function.Request) (*function.Bound, error) {
	const leastBits, mostBits = 12, 20
	indexBits := leastBits
	if len(req.Args) == 2 {
		deviation, err := constant[float64](req, 1, types.DoubleType)
		if err != nil {
			return nil, err
		}
		needed := math.Ceil(2 * math.Log2(1.04/deviation))
		if deviation <= 0 || math.IsNaN(needed) || needed > mostBits {
			return nil, fault.New("INVALID_PARAMETER_VALUE", "the deviation of %s must be at least 0.0011", req.Name)
		}
		indexBits = int(max(needed, leastBits))
	}
	b := bound(types.BigIntType, func() function.Accumulator { return &sketching{indexBits: indexBits} },
		req.Args[0].Type, types.DoubleType)
	b.Modes, b.Nullable = []function.Mode{function.Strict, function.Consumed}, false
	b.NewSlider = func() function.Slider { return &slidingSketch{indexBits: indexBits} }
	return b, nil
}

// A sketch lists a few hashes, which counts exactly, and becomes a HyperLogLog past that.
type sketch struct {
	hashes    []uint64 // by open addressing, with 0 in a free slot
	listed    int
	registers []uint8
	counts    *[65]int32 // of the registers that have each value, so that a running estimate is quick
}

const mostListed = 256

type sketching struct {
	indexBits int
	sketches  []sketch
	bytes     int64
}

func (s *sketching) Resize(groups int) error {
	for _, gone := range s.sketches[min(groups, len(s.sketches)):] {
		s.bytes -= int64(8*len(gone.hashes) + len(gone.registers))
	}
	s.sketches = resized(s.sketches, groups)
	return nil
}

func (s *sketching) Size() int64 { return s.bytes + 64*int64(cap(s.sketches)) }

func (s *sketching) Update(in *function.Input, groups []int32) error {
	hashes := sketchHashes(in)
	for i, group := range groupsOf(in, groups) {
		s.add(&s.sketches[group], hashes[i])
	}
	return nil
}

// sketchHashes mixes each once more, since runs of zeros must be truly rare. None is 0.
func sketchHashes(in *function.Input) []uint64 {
	hashes := vec.Hash(in.Arena, in.Len, in.Args[0])
	for i, hash := range hashes {
		hashes[i] = vec.Mix(hash, 1) | 1
	}
	return hashes
}

// cellOf returns the register that a hash goes to, and the value that it offers.
func cellOf(hash uint64, indexBits int) (register int, value uint8) {
	return int(hash >> (64 - indexBits)), uint8(bits.LeadingZeros64(hash<<indexBits|1) + 1)
}

func (s *sketching) add(k *sketch, hash uint64) {
	if k.registers != nil {
		k.raise(cellOf(hash, s.indexBits))
		return
	}
	if k.hashes == nil {
		s.resizeList(k, 4)
	}
	slot := k.slotOf(hash)
	if *slot != 0 {
		return
	}
	*slot, k.listed = hash, k.listed+1
	switch {
	case k.listed > mostListed:
		s.makeRegisters(k)
	case 2*k.listed > len(k.hashes):
		s.resizeList(k, 2*len(k.hashes))
	}
}

// slotOf returns the slot that has a hash, or else a free one for it.
func (k *sketch) slotOf(hash uint64) *uint64 {
	for at := hash >> 1; ; at++ {
		if slot := &k.hashes[at&uint64(len(k.hashes)-1)]; *slot == hash || *slot == 0 {
			return slot
		}
	}
}

func (s *sketching) resizeList(k *sketch, slots int) {
	earlier := k.hashes
	k.hashes = make([]uint64, slots)
	s.bytes += 8 * int64(slots-len(earlier))
	for _, hash := range earlier {
		*k.slotOf(hash) = hash
	}
}

func (s *sketching) addAll(k *sketch, slots []uint64) {
	for _, hash := range slots {
		if hash != 0 {
			s.add(k, hash)
		}
	}
}

func (k *sketch) raise(register int, value uint8) {
	if old := k.registers[register]; value > old {
		k.registers[register] = value
		k.counts[old]--
		k.counts[value]++
	}
}

func (s *sketching) makeRegisters(k *sketch) {
	listed := k.hashes
	*k = sketch{registers: make([]uint8, 1<<s.indexBits), counts: &[65]int32{1 << s.indexBits}}
	s.bytes += int64(len(k.registers) - 8*len(listed))
	s.addAll(k, listed)
}

func (s *sketching) Merge(into []int32, other function.Accumulator, from []int32) error {
	for i, group := range into {
		k, theirs := &s.sketches[group], other.(*sketching).sketches[from[i]]
		if theirs.listed > 0 && k.hashes == nil && k.registers == nil {
			*k, s.bytes = sketch{hashes: slices.Clone(theirs.hashes), listed: theirs.listed}, s.bytes+8*int64(len(theirs.hashes))
			continue
		}
		if theirs.registers != nil && k.registers == nil {
			s.bytes += int64(len(theirs.registers) - 8*len(k.hashes))
			*k, theirs = sketch{registers: slices.Clone(theirs.registers), counts: new(*theirs.counts)}, *k
		}
		for r, value := range theirs.registers {
			k.raise(r, value)
		}
		s.addAll(k, theirs.hashes)
	}
	return nil
}

func (s *sketching) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	return each(types.BigIntType, func(k *sketch) (int64, bool) { return k.estimate(), true })(a, s.sketches, groups)
}

func (k *sketch) estimate() int64 {
	if k.registers == nil {
		return int64(k.listed)
	}
	return estimate(k.counts, len(k.registers))
}

// estimate follows Ertl, whose correction for empty registers leaves no bias at any size.
func estimate(counts *[65]int32, registers int) int64 {
	m, empty, sum := float64(registers), float64(counts[0]), 0.0
	top := len(counts)
	for top > 1 && counts[top-1] == 0 {
		top--
	}
	for _, count := range slices.Backward(counts[1:top]) {
		sum = (sum + float64(count)) / 2
	}
	x := empty / m
	correction := x
	for weight := 1.0; x > 1e-18; weight *= 2 {
		x *= x
		correction += float64(x * weight)
	}
	return int64(math.Round(m * m / (2 * math.Ln2) / (sum + float64(m*correction))))
}
