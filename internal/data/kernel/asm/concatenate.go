package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // so that the code reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // likewise
)

// concatenate moves a whole vector for each short string, so no branch depends on its length. It
// may read past a string's end, but never past its page, and it writes only within dst.
func concatenate() {
	const pageBytes, longest = 4096, 512
	begin("concatenate", "func(dst *byte, room int, strings *string, n int) (done, bytes int)")
	dst, room, strings, n := argument("dst"), argument("room"), argument("strings"), argument("n")
	done, at, from, size, end, inPage, v := GP64(), GP64(), GP64(), GP64(), GP64(), GP64(), YMM()
	XORQ(done, done)
	XORQ(at, at)

	Label("string")
	MOVQ(Mem{Base: strings}, from)
	MOVQ(Mem{Base: strings, Disp: 8}, size)
	CMPQ(size, U8(vectorBytes))
	JA(LabelRef("long"))
	TESTQ(size, size)
	CMOVQEQ(dst, from) // an empty string may point anywhere
	LEAQ(Mem{Base: at, Disp: vectorBytes}, end)
	CMPQ(end, room)
	JA(LabelRef("stop"))
	MOVQ(from, inPage)
	ANDQ(U32(pageBytes-1), inPage)
	CMPQ(inPage, U32(pageBytes-vectorBytes))
	JA(LabelRef("stop"))
	VMOVDQU(Mem{Base: from}, v)
	VMOVDQU(v, Mem{Base: dst, Index: at, Scale: 1})
	ADDQ(size, at)

	Label("next")
	ADDQ(U8(16), strings)
	INCQ(done)
	CMPQ(done, n)
	JB(LabelRef("string"))

	Label("stop")
	Store(done, Return("done"))
	Store(at, Return("bytes"))
	finish()

	Label("long")
	CMPQ(size, U32(longest))
	JA(LabelRef("stop"))
	LEAQ(Mem{Base: at, Index: size, Scale: 1}, end)
	CMPQ(end, room)
	JA(LabelRef("stop"))
	VMOVDQU(Mem{Base: from, Index: size, Scale: 1, Disp: -vectorBytes}, v)
	VMOVDQU(v, Mem{Base: dst, Index: end, Scale: 1, Disp: -vectorBytes})
	Label("vector")
	VMOVDQU(Mem{Base: from}, v)
	VMOVDQU(v, Mem{Base: dst, Index: at, Scale: 1})
	ADDQ(U8(vectorBytes), from)
	ADDQ(U8(vectorBytes), at)
	SUBQ(U8(vectorBytes), size)
	CMPQ(size, U8(vectorBytes))
	JA(LabelRef("vector"))
	MOVQ(end, at)
	JMP(LabelRef("next"))
}
