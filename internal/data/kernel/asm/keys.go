package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
	"github.com/mmcloughlin/avo/reg"
)

// keyLoops writes the loops under grouping, joining and summing.
func keyLoops() {
	lookUp("lookUpInt32", "int32", 4)
	lookUp("lookUpUint64", "uint64", 8)
	pack("packInt32", "int32", 4)
	pack("packInt64", "int64", 8)
	testBits("testBitsInt32", "int32", 4)
	testBits("testBitsInt64", "int64", 8)
	testBits("testBitsUint64", "uint64", 8)
	sumHalves("sumInt32", "int32", 4)
	sumHalves("sumInt64", "int64", 8)
	sumFloats()
	widenToFloats()
}

func begin(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func zeros() reg.VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

func ones() reg.VecVirtual {
	v := YMM()
	VPCMPEQD(v, v, v)
	return v
}

func broadcastWord(word reg.Register) reg.VecVirtual {
	v := YMM()
	VMOVQ(word, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

// A cursor is a pointer that moves on by a block of elements of some width.
type cursor struct {
	reg.Register
	width int
}

func (c cursor) at(row int) Mem { return Mem{Base: c.Register, Disp: row * c.width} }

// eachBlock calls body for every step rows of a block, and repeats that for the blocks.
func eachBlock(step int, body func(row int), cursors ...cursor) {
	eachBlockAt("block", step, body, cursors...)
}

// eachBlockAt is eachBlock for a function of several loops, which must each have a label.
func eachBlockAt(label string, step int, body func(row int), cursors ...cursor) {
	blocks := argument("blocks")
	Label(label)
	for row := 0; row < blockRows; row += step {
		body(row)
	}
	for _, c := range cursors {
		ADDQ(U32(blockRows*c.width), c.Register)
	}
	DECQ(blocks)
	JNZ(LabelRef(label))
}

// fourWords loads four integers, widening them if need be.
func fourWords(c cursor, row int) reg.VecVirtual {
	v := YMM()
	if c.width == 4 {
		VPMOVSXDQ(c.at(row), v)
	} else {
		VMOVDQU(c.at(row), v)
	}
	return v
}

// eightIndexes loads eight indexes. It keeps the low halves of words.
func eightIndexes(c cursor, row int) reg.VecVirtual {
	v := YMM()
	VMOVDQU(c.at(row), v)
	if c.width == 8 {
		VSHUFPS(U8(0x88), c.at(row+4), v, v)
		VPERMQ(U8(0xd8), v, v)
	}
	return v
}

func gather(table reg.Register, indexes reg.VecVirtual) reg.VecVirtual {
	found := zeros()
	VPGATHERDD(ones(), Mem{Base: table, Index: indexes, Scale: 4}, found)
	return found
}

// fold combines the four words of a vector.
func fold(v reg.VecVirtual, combine instruction) reg.Register {
	other, word := XMM(), GP64()
	VEXTRACTI128(U8(1), v, other)
	combine(other, v.AsX(), v.AsX())
	VPSHUFD(U8(0x4e), v.AsX(), other)
	combine(other, v.AsX(), v.AsX())
	VMOVQ(v.AsX(), word)
	return word
}

// lookUp holds each index to last, so that it never reads outside the table. A table that fits
// a register is permuted, which is several times as fast as a gather.
func lookUp(name, index string, width int) {
	begin(name, fmt.Sprintf("func(out, table *int32, indexes *%s, last uint32, blocks int) (signs uint32, strays uint64)", index))
	out, table, indexes := cursor{argument("out"), 4}, argument("table"), cursor{argument("indexes"), width}
	last, all, strays := YMM(), zeros(), zeros()
	lastIndex := Load(Param("last"), GP32())
	VMOVD(lastIndex, last.AsX())
	VPBROADCASTD(last.AsX(), last)
	loop := func(label string, find func(indexes reg.VecVirtual) reg.VecVirtual) {
		eachBlockAt(label, 8, func(row int) {
			given, held := eightIndexes(indexes, row), YMM()
			VPMINUD(last, given, held)
			VPXOR(held, given, given)
			VPOR(given, strays, strays)
			found := find(held)
			VMOVDQU(found, out.at(row))
			VPOR(found, all, all)
		}, out, indexes)
	}
	CMPL(lastIndex, U8(8))
	JB(LabelRef("small"))
	loop("gathering", func(held reg.VecVirtual) reg.VecVirtual { return gather(table, held) })
	JMP(LabelRef("done"))
	Label("small")
	loop("permuting", func(held reg.VecVirtual) reg.VecVirtual {
		VPERMD(Mem{Base: table}, held, held)
		return held
	})
	Label("done")
	signs := GP32()
	VMOVMSKPS(all, signs)
	Store(signs, Return("signs"))
	Store(fold(strays, VPOR), Return("strays"))
	finish()
}

func pack(name, operand string, width int) {
	begin(name, fmt.Sprintf("func(words *uint64, values *%s, base, shift uint64, blocks int) uint64", operand))
	words, values := cursor{argument("words"), 8}, cursor{argument("values"), width}
	base, shift, all := broadcastWord(argument("base")), broadcastWord(argument("shift")), zeros()
	eachBlock(4, func(row int) {
		v := fourWords(values, row)
		VPSUBQ(base, v, v)
		VPOR(v, all, all)
		VPSLLVQ(shift, v, v)
		VPOR(words.at(row), v, v)
		VMOVDQU(v, words.at(row))
	}, words, values)
	Store(fold(all, VPOR), ReturnIndex(0))
	finish()
}

// testBits holds each distance to last, which must be below 1<<32 and at least 255. A block whose
// keys lie close together, as those of a table in their order do, needs one load and no gathers.
func testBits(name, operand string, width int) {
	begin(name, fmt.Sprintf("func(rows *int32, bitmap *uint32, values *%s, base uint64, last uint32, positions *[256][8]uint8, blocks int) int", operand))
	rows, bitmap, values, positions, count := argument("rows"), argument("bitmap"), cursor{argument("values"), width}, argument("positions"), GP64()
	XORQ(count, count)
	base, last, first, eight, lowBits := broadcastWord(argument("base")), YMM(), zeros(), broadcast(8), broadcast(31)
	VMOVD(Load(Param("last"), GP32()), last.AsX())
	VPBROADCASTD(last.AsX(), last)
	lastWindow, beyondWindow := YMM(), broadcast(^uint32(255))
	VPADDD(beyondWindow, last, lastWindow)
	VPADDD(broadcast(1), lastWindow, lastWindow)

	// list adds the rows whose bit is set in their element of the bitmap.
	list := func(distances, elements reg.VecVirtual) {
		VPANDN(lowBits, distances, distances)
		VPSLLVD(distances, elements, elements) // the bit becomes the sign
		octet := GP64()
		VMOVMSKPS(elements, octet.As32())
		VPMOVZXBD(Mem{Base: positions, Index: octet, Scale: 8}, elements)
		VPADDD(first, elements, elements)
		VMOVDQU(elements, Mem{Base: rows, Index: count, Scale: 4})
		VPADDD(eight, first, first)
		POPCNTQ(octet, octet)
		ADDQ(octet, count)
	}
	eachBlock(blockRows, func(int) {
		var distances [blockRows / 8]reg.VecVirtual
		for i := range distances {
			distances[i] = eightDistances(values, 8*i, base, last)
		}
		window, spread := YMM(), zeros() // the number of its first bit
		VPBROADCASTD(distances[0].AsX(), window)
		VPANDN(window, lowBits, window)
		VPMINUD(lastWindow, window, window)
		for _, d := range distances {
			within := YMM()
			VPSUBD(window, d, within)
			VPOR(within, spread, spread)
		}
		VPTEST(beyondWindow, spread)
		JZ(LabelRef("close"))
		for _, d := range distances {
			indexes := YMM()
			VPSRLD(U8(5), d, indexes)
			list(d, gather(bitmap, indexes))
		}
		JMP(LabelRef("next"))
		Label("close")
		start := GP64()
		VMOVD(window.AsX(), start.As32())
		SHRQ(U8(5), start)
		for _, d := range distances {
			elements := YMM()
			VPSUBD(window, d, elements)
			VPSRLD(U8(5), elements, elements)
			VPERMD(Mem{Base: bitmap, Index: start, Scale: 4}, elements, elements)
			list(d, elements)
		}
		Label("next")
	}, values)
	Store(count, ReturnIndex(0))
	finish()
}

// eightDistances loads eight values, and gives their distances from base, or last where that is less.
func eightDistances(values cursor, row int, base, last reg.VecVirtual) reg.VecVirtual {
	x, y, low, zero := fourWords(values, row), fourWords(values, row+4), YMM(), zeros()
	VPSUBQ(base, x, x)
	VPSUBQ(base, y, y)
	VSHUFPS(U8(0x88), y, x, low)
	VSHUFPS(U8(0xdd), y, x, x)
	VPCMPEQD(zero, x, x)
	VPCMPEQD(zero, x, x) // all ones where the upper half is not zero
	VPOR(x, low, low)
	VPMINUD(last, low, low)
	VPERMQ(U8(0xd8), low, low)
	return low
}

// sumHalves adds up the values modulo 1<<64, and their upper halves with the sign bit flipped.
func sumHalves(name, operand string, width int) {
	begin(name, fmt.Sprintf("func(values *%s, blocks int) (whole, upper uint64)", operand))
	values, whole, upper, sign := cursor{argument("values"), width}, zeros(), zeros(), ones()
	VPSLLQ(U8(63), sign, sign)
	eachBlock(4, func(row int) {
		v := fourWords(values, row)
		VPADDQ(v, whole, whole)
		VPXOR(sign, v, v)
		VPSRLQ(U8(32), v, v)
		VPADDQ(v, upper, upper)
	}, values)
	Store(fold(whole, threeOperands(VPADDQ)), Return("whole"))
	Store(fold(upper, threeOperands(VPADDQ)), Return("upper"))
	finish()
}

func sumFloats() {
	begin("sumFloat64", "func(lanes *[8]float64, values *float64, blocks int)")
	lanes, values, sums := cursor{argument("lanes"), 8}, cursor{argument("values"), 8}, [2]reg.VecVirtual{zeros(), zeros()}
	eachBlock(4, func(row int) { VADDPD(values.at(row), sums[row/4%2], sums[row/4%2]) }, values)
	VMOVDQU(sums[0], lanes.at(0))
	VMOVDQU(sums[1], lanes.at(4))
	finish()
}

func widenToFloats() {
	begin("convertInt32", "func(out *float64, values *int32, blocks int)")
	out, values := cursor{argument("out"), 8}, cursor{argument("values"), 4}
	eachBlock(4, func(row int) {
		v := YMM()
		VCVTDQ2PD(values.at(row), v)
		VMOVDQU(v, out.at(row))
	}, out, values)
	finish()
}
