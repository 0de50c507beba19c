package meter

const (
	// A unit of fuel pays for this many bytes of code to run, or of memory to be moved.
	bytesPerUnit = 1 << unitShift
	unitShift    = 6
	// tank is the fuel between two visits to Go: about a millisecond's worth.
	tank = 1 << 20
)

// The compiler can't be stopped within a function, and takes time quadratic in its branches.
// These limits keep that to seconds. Large functions of Go's use a tenth of them or so.
const (
	mostEntries             = 1 << 20 // in a section
	mostTypes               = 1 << 12
	mostParams, mostResults = 64, 8
	mostCode                = 512 << 10 // bytes in a function
	mostLocals              = 1 << 12
	mostBranches            = 1 << 14
	mostLocalLoops          = 1 << 15 // locals times loops
	mostLocalBranches       = 1 << 21 // locals times branches
)

// The bytes of the binary format that are used here.
const (
	kindFunction, kindGlobal                 = 0x00, 0x03
	typeNone, typeFunction, typeFuncRef      = 0x40, 0x60, 0x70
	typeF64, typeI32                         = 0x7c, 0x7f
	opUnreachable, opNop, opBlock, opLoop    = 0x00, 0x01, 0x02, 0x03
	opIf, opElse, opEnd                      = 0x04, 0x05, 0x0b
	opBr, opBrIf, opBrTable, opReturn        = 0x0c, 0x0d, 0x0e, 0x0f
	opCall, opCallIndirect, opDrop, opSelect = 0x10, 0x11, 0x1a, 0x1b
	opLocalGet, opGlobalGet, opGlobalSet     = 0x20, 0x23, 0x24
	opFirstLoad, opLastStore                 = 0x28, 0x3e
	opMemorySize, opMemoryGrow               = 0x3f, 0x40
	opI32Const, opI64Const                   = 0x41, 0x42
	opF32Const, opF64Const                   = 0x43, 0x44
	opFirstNumeric, opLastNumeric            = 0x45, 0xc4
	opI32LtS, opI32Sub, opI32ShrU            = 0x48, 0x6b, 0x76
	opPrefix                                 = 0xfc
	opMemoryInit, opDataDrop, opCopy, opFill = 8, 9, 10, 11
)

// A meter has the indices of what was added. Its globals follow all the module's own.
type meter struct{ fuel, stop, length, refuel uint32 }

func get(b []byte, global uint32) []byte { return unsigned(append(b, opGlobalGet), global) }
func set(b []byte, global uint32) []byte { return unsigned(append(b, opGlobalSet), global) }

func (m meter) refuelBody() []byte {
	b := []byte{0, opI32Const, 0, opMemoryGrow, 0, opDrop}
	b = append(get(b, m.stop), opIf, typeNone, opUnreachable, opEnd)
	return append(set(positive(append(b, opI32Const), tank), m.fuel), opEnd)
}

// burn takes from the fuel the price that some code gives, and refuels if none is left.
func (m meter) burn(b, price []byte) []byte {
	b = set(append(append(get(b, m.fuel), price...), opI32Sub), m.fuel)
	b = append(get(b, m.fuel), opI32Const, 0, opI32LtS, opIf, typeNone, opCall)
	return append(unsigned(b, m.refuel), opEnd)
}

// rewrite appends a function's body, with a charge for all its code on entry and at the
// head of each loop. The charge on entry waits for the first branch or call, so that a
// function that begins with a loop, as most of Go's do, pays once.
func (m meter) rewrite(out []byte, r *reader) []byte {
	price := positive([]byte{opI32Const}, uint32(1+len(r.data)/bytesPerUnit))
	if len(r.data) > mostCode {
		r.fail("a function has more than %d KiB of code", mostCode>>10)
	}
	unwritten, locals, loops := r.data, int64(0), int64(0)
	flush := func(upTo []byte) {
		out, unwritten = append(out, unwritten[:len(unwritten)-len(upTo)]...), upTo
	}
	r.repeat(r.number(), func(r *reader) {
		locals += int64(r.number())
		if locals > mostLocals {
			r.fail("a function has more than %d locals", mostLocals)
		}
		r.numeric(r.byte())
	})
	for paid := false; len(r.data) > 0; {
		before := r.data
		op, moves := m.instruction(r)
		if moves || op == opBlock || op >= opIf && op <= opBrTable && op != opEnd {
			r.branches++
		}
		switch {
		case op == opLoop:
			loops++
			flush(r.data)
			out, paid = m.burn(out, price), true
		case moves: // its length is on top of the stack
			flush(before)
			out = m.burn(set(out, m.length), append(get(nil, m.length), opI32Const, unitShift, opI32ShrU))
			out = get(out, m.length)
		case !paid && op >= opIf && op <= opCallIndirect:
			flush(before)
			out, paid = m.burn(out, price), true
		}
	}
	if variables := locals + mostParams; r.branches > mostBranches || r.branches*variables > mostLocalBranches || loops*variables > mostLocalLoops {
		r.fail("a function is too complex to compile, with %d branches, %d loops and %d locals", r.branches, loops, locals)
	}
	flush(nil)
	return out
}

// instruction passes one, and reports whether it moves a range of memory.
func (m meter) instruction(r *reader) (op byte, moves bool) {
	op = r.byte()
	switch {
	case op >= opFirstNumeric && op <= opLastNumeric:
	case op <= opNop, op == opElse, op == opEnd, op == opReturn, op == opDrop, op == opSelect:
	case op >= opBlock && op <= opIf:
		if len(r.data) > 0 && r.data[0] > typeNone && r.data[0] < 0x80 {
			r.numeric(r.data[0])
		}
		r.skipNumber()
	case op == opGlobalGet, op == opGlobalSet:
		if r.number() >= m.fuel {
			r.fail("it uses a global that it doesn't have")
		}
	case op == opBr, op == opBrIf, op == opCall, op >= opLocalGet && op < opGlobalGet, op >= opMemorySize && op <= opI64Const:
		r.skipNumber()
	case op == opCallIndirect, op >= opFirstLoad && op <= opLastStore:
		r.repeat(2, (*reader).skipNumber)
	case op == opBrTable:
		targets := r.number()
		r.branches += int64(targets)
		r.repeat(targets, (*reader).skipNumber)
		r.skipNumber()
	case op == opF32Const:
		r.bytes(4)
	case op == opF64Const:
		r.bytes(8)
	case op == opPrefix:
		return op, r.prefixed()
	default:
		r.fail("it uses the instruction %#x, which the sandbox doesn't allow", op)
	}
	return op, false
}

func (r *reader) prefixed() (moves bool) {
	switch op := r.byte(); {
	case op < opMemoryInit: // a conversion
	case op == opDataDrop:
		r.skipNumber()
	case op == opFill:
		r.skipNumber()
		return true
	case op == opMemoryInit, op == opCopy:
		r.repeat(2, (*reader).skipNumber)
		return true
	default:
		r.fail("it uses the instruction %#x %d, which the sandbox doesn't allow", opPrefix, op)
	}
	return false
}
