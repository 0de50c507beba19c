//go:build !purego

package kernel

import (
	"bytes"

	"golang.org/x/sys/cpu"
)

var hasTextLoops = hasAVX2 && cpu.X86.HasBMI1

func simdMatchBytes(out []Matches, text []byte, values [3]byte) bool {
	if hasTextLoops {
		matchBytes(&out[0][0], &text[0], &values[0], len(out))
	}
	return hasTextLoops
}

func simdMarkJSON(stops, nonDigits []uint64, text []byte) bool {
	if hasTextLoops {
		markJSON(&stops[0], &nonDigits[0], &text[0], len(stops))
	}
	return hasTextLoops
}

func simdBitPositions(out []int32, words []uint64, base int32) (int, bool) {
	if !hasTextLoops {
		return 0, false
	}
	return bitPositions(&out[0], &words[0], base, len(words)), true
}

var hasBitLoops = hasTextLoops && cpu.X86.HasBMI2 && cpu.X86.HasPCLMULQDQ

func simdInflate(z *Inflation, in, out []byte) (Code, bool) {
	if !hasBitLoops {
		return 0, false
	}
	state := [4]uint64{z.Bits, uint64(z.Count), uint64(z.In), uint64(z.Out)}
	stop := inflate(&state[0], (*uint32)(&z.Codes[0]), &in[0], &out[0], len(in)-InflateInSlack, len(out)-InflateOutSlack)
	z.Bits, z.Count, z.In, z.Out = state[0], int(state[1]), int(state[2]), int(state[3])
	return Code(stop), true
}

// lastBytes has, from each offset up to 32, a mask of so many of a vector's last bytes.
var lastBytes = append(make([]byte, 32), bytes.Repeat([]byte{0xff}, 32)...)

// The assembly checks that each span lies within the text.
func simdPlainNumbers(mantissas []int64, scales []int8, text []byte, spans []Span) (int, bool) {
	if !hasBitLoops || len(text) < plainReach {
		return 0, false
	}
	done, mostWhole := 0, 0
	if fours := len(spans) &^ 3; fours > 0 {
		done, mostWhole = smallIntegers(&mantissas[0], &scales[0], &text[0], &spans[0].From, len(text)-8, fours)
		mostWhole += int(bit(done > 0))
	}
	if done < len(spans) {
		whole := plainNumbers(&mantissas[done], &scales[done], &text[0], &spans[done].From, &lastBytes[0], len(text)-plainReach, len(spans)-done)
		mostWhole = max(mostWhole, whole)
	}
	return mostWhole, true
}

func simdDelimit(d *Delimiting, text []byte, from, words int) int {
	if !hasBitLoops {
		return 0
	}
	ends, lines := d.Ends[:len(d.Ends)+64*words+endsSlack], d.Lines[:len(d.Lines)+64*words+1]
	state := [...]uint64{d.Inside, d.AfterBreak, d.AfterClose, d.AfterLow, d.Dressed, d.DressedLast, d.Broken, uint64(len(d.Ends)), uint64(len(d.Lines))}
	_ = text[from+64*words]
	done := delimit(&state[0], &ends[0], &lines[0], &text[0], &d.Marks[0], from, from+64*words)
	d.Inside, d.AfterBreak, d.AfterClose, d.AfterLow = state[0], state[1], state[2], state[3]
	d.Dressed, d.DressedLast, d.Broken, d.Ends, d.Lines = state[4], state[5], state[6], ends[:state[7]], lines[:state[8]]
	return done - from
}

// simdConcatenate stops at the first string that it has no quick way to copy.
func simdConcatenate(dst []byte, strings []string) (done, bytes int) {
	if !hasAVX2 || len(dst) < vectorBytes || len(strings) == 0 {
		return 0, 0
	}
	return concatenate(&dst[0], len(dst), &strings[0], len(strings))
}
