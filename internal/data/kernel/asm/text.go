package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
	"github.com/mmcloughlin/avo/reg"
)

func textLoops() {
	matchBytes()
	markJSON()
	bitPositions()
	plainNumbers()
	delimit()
	smallIntegers()
	inflate()
	concatenate()
}

func argument(name string) reg.Register { return Load(Param(name), GP64()) }

func matchBytes() {
	TEXT("matchBytes", NOSPLIT, "func(out *uint64, text, values *byte, blocks int)")
	Pragma("noescape")
	out, text, values, blocks := argument("out"), argument("text"), argument("values"), argument("blocks")
	wanted := []reg.VecVirtual{YMM(), YMM(), YMM()}
	for i, w := range wanted {
		VPBROADCASTB(Mem{Base: values, Disp: i}, w)
	}
	Label("block")
	for half := range 2 {
		bytes := YMM()
		VMOVDQU(Mem{Base: text, Disp: half * vectorBytes}, bytes)
		least := YMM()
		VPMINUB(wanted[2], bytes, least)
		for i, w := range append(wanted, least) {
			equal, mask := YMM(), GP32()
			VPCMPEQB(w, bytes, equal)
			VPMOVMSKB(equal, mask)
			MOVL(mask, Mem{Base: out, Disp: 8*i + 4*half})
		}
	}
	ADDQ(U8(2*vectorBytes), text)
	ADDQ(U8(8*(len(wanted)+1)), out)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	finish()
}

func markJSON() {
	begin("markJSON", "func(stops, nonDigits *uint64, text *byte, blocks int)")
	quotes, backslashes, lastControl := broadcast(0x22222222), broadcast(0x5c5c5c5c), broadcast(0x1f1f1f1f)
	zeroDigits, pastNine := broadcast(0x30303030), broadcast(0x76767676)
	stops, nonDigits, text, blocks := argument("stops"), argument("nonDigits"), argument("text"), argument("blocks")
	Label("block")
	for half := range 2 {
		bytes, found, equal, mask := YMM(), YMM(), YMM(), GP32()
		VMOVDQU(Mem{Base: text, Disp: half * vectorBytes}, bytes)
		VPMINUB(lastControl, bytes, found)
		VPCMPEQB(found, bytes, found)
		for _, wanted := range []reg.VecVirtual{quotes, backslashes} {
			VPCMPEQB(wanted, bytes, equal)
			VPOR(equal, found, found)
		}
		VPMOVMSKB(found, mask)
		MOVL(mask, Mem{Base: stops, Disp: 4 * half})
		VPXOR(zeroDigits, bytes, bytes)
		VPADDUSB(pastNine, bytes, bytes)
		VPMOVMSKB(bytes, mask)
		MOVL(mask, Mem{Base: nonDigits, Disp: 4 * half})
	}
	ADDQ(U8(2*vectorBytes), text)
	ADDQ(U8(8), stops)
	ADDQ(U8(8), nonDigits)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	finish()
}

// bitPositions writes in runs that go past the count, which spares a branch that is hard to predict.
func bitPositions() {
	const run = 8
	TEXT("bitPositions", NOSPLIT, "func(out *int32, words *uint64, base int32, count int) int")
	Pragma("noescape")
	out, words, count := argument("out"), argument("words"), argument("count")
	base, n, at, word, set := Load(Param("base"), GP32()), GP64(), GP64(), GP64(), GP64()
	XORQ(n, n)
	Label("word")
	MOVQ(Mem{Base: words}, word)
	LEAQ(Mem{Base: out, Index: n, Scale: 4}, at)
	POPCNTQ(word, set)
	ADDQ(set, n)
	Label("run")
	for i := range run {
		position := GP64()
		TZCNTQ(word, position)
		BLSRQ(word, word)
		ADDL(base, position.As32())
		MOVL(position.As32(), Mem{Base: at, Disp: 4 * i})
	}
	ADDQ(U8(4*run), at)
	TESTQ(word, word)
	JNZ(LabelRef("run"))
	ADDL(U8(64), base)
	ADDQ(U8(8), words)
	DECQ(count)
	JNZ(LabelRef("word"))
	Store(n, ReturnIndex(0))
	RET()
}

// plainNumbers loads the bytes that end with a span. The digits before a point come from a second
// load, one byte earlier, which closes the gap.
func plainNumbers() {
	const reach, mostBytes = 33, 21 // as in package kernel
	begin("plainNumbers", "func(mantissas *int64, scales *int8, text *byte, spans *int32, lastBytes *byte, endings, count int) int")
	zeros, pastNine := broadcast(0x30303030), broadcast(0x76767676)
	tens, hundreds, myriads := broadcast(0x010a010a), broadcast(100|1<<16), broadcast(10000|1<<16)
	mantissas, scales, text, spans := argument("mantissas"), argument("scales"), argument("text"), argument("spans")
	lastBytes, count, endings := argument("lastBytes"), argument("count"), AllocLocal(8)
	at, size, negative, others, whole, scale, most := GP64(), GP64(), GP64(), GP64(), GP64(), GP64(), GP64()
	digits, more := YMM(), YMM()
	MOVQ(Load(Param("endings"), at), endings)
	XORQ(most, most)

	Label("span")
	MOVL(Mem{Base: spans}, at.As32())
	MOVL(Mem{Base: spans, Disp: 4}, size.As32())
	LEAQ(Mem{Base: size, Disp: -reach}, scale)
	CMPQ(scale, endings)
	JA(LabelRef("other"))
	SUBQ(at, size)
	JBE(LabelRef("other"))
	ADDQ(text, at)
	XORL(negative.As32(), negative.As32())
	CMPB(Mem{Base: at}, U8('-'))
	SETEQ(negative.As8())
	ADDQ(negative, at)
	SUBQ(negative, size)
	CMPQ(size, U8(mostBytes))
	JA(LabelRef("other"))

	Comment("Mark the bytes that aren't digits, and the end.")
	VPXOR(Mem{Base: at, Index: size, Scale: 1, Disp: -vectorBytes}, zeros, digits)
	VPADDUSB(pastNine, digits, more)
	VPMOVMSKB(more, others.As32())
	SHLXQ(size, others, others)
	SHRQ(U8(vectorBytes), others)
	BTSL(size.As32(), others.As32())
	TZCNTL(others.As32(), whole.As32())
	JEQ(LabelRef("other"))
	Comment("A zero can't be followed by a digit.")
	MOVBLZX(Mem{Base: at}, scale.As32())
	XORL(U8('0'), scale.As32())
	BTL(U8(1), others.As32())
	ADCL(U8(0), scale.As32())
	JEQ(LabelRef("other"))
	XORL(scale.As32(), scale.As32())
	CMPQ(whole, size)
	JEQ(LabelRef("convert"))
	Comment("The one byte that isn't a digit must be a point, and not the last.")
	CMPB(Mem{Base: at, Index: whole, Scale: 1}, U8('.'))
	JNE(LabelRef("other"))
	BLSRL(others.As32(), others.As32())
	TZCNTL(others.As32(), scale.As32())
	CMPQ(scale, size)
	JNE(LabelRef("other"))
	SUBQ(whole, scale)
	DECQ(scale)
	JEQ(LabelRef("other"))
	fraction := YMM()
	VPXOR(Mem{Base: at, Index: size, Scale: 1, Disp: -reach}, zeros, more)
	VMOVDQU(Mem{Base: lastBytes, Index: scale, Scale: 1}, fraction)
	VPBLENDVB(fraction, digits, more, digits)
	DECQ(size)

	Label("convert")
	MOVB(scale.As8(), Mem{Base: scales})
	VPAND(Mem{Base: lastBytes, Index: size, Scale: 1}, digits, digits)
	VPMADDUBSW(tens, digits, digits)
	VPMADDWD(hundreds, digits, digits)
	VPACKUSDW(digits, digits, digits)
	VPMADDWD(myriads, digits, digits)
	Comment("There are now three groups of eight digits. The first must leave room in an int64.")
	VPEXTRD(U8(1), digits.AsX(), at.As32())
	CMPL(at.As32(), U32(922))
	JA(LabelRef("other"))
	VEXTRACTI128(U8(1), digits, more.AsX())
	VMOVQ(more.AsX(), scale)
	IMUL3Q(U32(1e8), at, at)
	MOVL(scale.As32(), size.As32())
	ADDQ(size, at)
	SHRQ(U8(32), scale)
	IMUL3Q(U32(1e8), at, at)
	ADDQ(scale, at)
	CMPQ(at, negative)
	JLT(LabelRef("other"))
	NEGQ(negative)
	XORQ(negative, at)
	SUBQ(negative, at)
	MOVQ(at, Mem{Base: mantissas})
	CMPQ(whole, most)
	CMOVQGT(whole, most)

	Label("next")
	ADDQ(U8(8), spans)
	ADDQ(U8(8), mantissas)
	INCQ(scales)
	DECQ(count)
	JNZ(LabelRef("span"))
	Store(most, ReturnIndex(0))
	finish()

	Label("other")
	MOVB(U8(0xff), Mem{Base: scales})
	JMP(LabelRef("next"))
}

// smallIntegers reads four spans at a time, for as long as each has one to eight digits and nothing else.
func smallIntegers() {
	begin("smallIntegers", "func(mantissas *int64, scales *int8, text *byte, spans *int32, lastStart, count int) (done int, lastDigit int)")
	word := func(value uint64) reg.VecVirtual {
		scalar := GP64()
		MOVQ(U64(value), scalar)
		return broadcastWord(scalar)
	}
	zeroDigits, pastNine, highBits := broadcast(0x30303030), broadcast(0x76767676), broadcast(0x80808080)
	tens, hundreds, myriad, seven := broadcast(0x010a010a), broadcast(100|1<<16), word(10000), word(7)
	lastStart, zero, most := broadcastWord(argument("lastStart")), zeros(), zeros()
	mantissas, scales, text, spans, count, done := argument("mantissas"), argument("scales"), argument("text"), argument("spans"), argument("count"), GP64()
	XORQ(done, done)

	Label("four")
	from, last, digits, flaws, scratch := YMM(), YMM(), YMM(), YMM(), YMM()
	VMOVDQU(Mem{Base: spans, Index: done, Scale: 8}, last)
	VPBLENDD(U8(0xaa), zero, last, from)
	VPSRLQ(U8(32), last, last)
	VPSUBQ(from, last, last)
	VPCMPEQD(scratch, scratch, scratch)
	VPADDQ(scratch, last, last) // the place of the last digit
	VPCMPGTQ(lastStart, from, flaws)
	VPANDN(last, seven, digits)
	VPOR(digits, flaws, flaws)
	VPTEST(flaws, flaws)
	JNZ(LabelRef("stop"))

	VPGATHERQQ(scratch, Mem{Base: text, Index: from, Scale: 1}, digits)
	VPXOR(zeroDigits, digits, digits)
	Comment("A zero can't be followed by a digit.")
	VPSLLQ(U8(56), digits, flaws)
	VPCMPEQQ(zero, flaws, flaws)
	VPAND(last, flaws, flaws)
	VPXOR(seven, last, scratch)
	VPSLLQ(U8(3), scratch, scratch)
	VPSLLVQ(scratch, digits, digits)
	VPADDUSB(pastNine, digits, scratch)
	VPAND(highBits, scratch, scratch)
	VPOR(scratch, flaws, flaws)
	VPTEST(flaws, flaws)
	JNZ(LabelRef("stop"))

	VPMADDUBSW(tens, digits, digits)
	VPMADDWD(hundreds, digits, digits)
	VPSRLQ(U8(32), digits, scratch)
	VPMULUDQ(myriad, digits, digits)
	VPADDQ(scratch, digits, digits)
	VMOVDQU(digits, Mem{Base: mantissas, Index: done, Scale: 8})
	MOVL(U32(0), Mem{Base: scales, Index: done, Scale: 1})
	VPMAXSD(last, most, most)
	ADDQ(U8(4), done)
	CMPQ(done, count)
	JLT(LabelRef("four"))

	Label("stop")
	Store(done, Return("done"))
	Store(fold(most, threeOperands(VPMAXSD)), Return("lastDigit"))
	finish()
}
