package csv

import "encoding/binary"

// masks have one bit for each of 64 bytes of text.
type masks struct{ separators, lineEnds, quotes uint64 }

const ones, highs = 0x0101010101010101, 0x8080808080808080

// classifyGo fills each of out from the next 64 bytes of text.
func classifyGo(out []masks, text []byte, separator, lineEnd byte) {
	separators, lineEnds := uint64(separator)*ones, uint64(lineEnd)*ones
	for i := range out {
		var m masks
		block := (*[64]byte)(text[64*i:])
		for at := 0; at < 64; at += 8 {
			w := binary.LittleEndian.Uint64(block[at:])
			m.separators |= zeroBytes(w^separators) << at
			m.lineEnds |= zeroBytes(w^lineEnds) << at
			m.quotes |= zeroBytes(w^'"'*ones) << at
		}
		out[i] = m
	}
}

// zeroBytes returns a bit for each byte of w, set if that is zero.
func zeroBytes(w uint64) uint64 {
	const lows, gather = ^uint64(highs), 0x0002040810204081
	return ^(w&lows + lows | w | lows) * gather >> 56
}

func classify(out []masks, text []byte, separator, lineEnd byte) {
	classifyGo(out, text, separator, lineEnd)
}
