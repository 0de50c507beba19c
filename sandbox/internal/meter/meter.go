// Package meter rewrites a WebAssembly module so that it can be stopped.
//
// Go can't preempt compiled Wasm: a guest that spins would hold up the collector, and with
// it every goroutine, a timer's too. So each loop and function burns fuel, kept in a global.
// When that runs out the guest leaves for Go, through a memory.grow of nothing, and on its
// return it traps if the host has set the global named [Stop]. wazero's WithCloseOnContextDone
// would do that job too, but it made small functions 3 to 7 times slower, and fuel 1.2 to 1.8 times.
//
// What the rewriting adds goes at the end of each index space, so no index changes.
package meter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// Stop is the name of the exported i32 global that ends the guest once it is not 0.
const Stop = "weft_stop"

const header = "\x00asm\x01\x00\x00\x00"

// The sections, and the order that they must come in.
const (
	customSection = iota
	typeSection
	importSection
	functionSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elementSection
	codeSection
	dataSection
	dataCountSection
)

var order = []byte{
	typeSection, importSection, functionSection, tableSection, memorySection, globalSection, exportSection,
	elementSection, dataCountSection, codeSection, dataSection,
}

// A section is a count, and the bytes of that many entries.
type section struct {
	count   uint32
	entries []byte
}

func (s *section) add(entry ...byte) uint32 {
	s.entries = append(slices.Clip(s.entries), entry...)
	s.count++
	return s.count - 1
}

// Rewrite returns the module with its meter. It also refuses what would let a module take
// memory beyond its linear one, or hold up the compiler. Validation is left to the compiler.
func Rewrite(module []byte) ([]byte, error) {
	rest, ok := bytes.CutPrefix(module, []byte(header))
	if !ok {
		return nil, errors.New("it is not a WebAssembly module")
	}
	r := &reader{data: rest}
	sections := r.sections()
	if sections[typeSection].count > mostTypes {
		r.fail("it has more than %d types of function", mostTypes)
	}
	r.each(sections[typeSection], (*reader).functionType)
	r.each(sections[importSection], (*reader).functionImport)
	r.each(sections[tableSection], (*reader).table)
	r.each(sections[elementSection], (*reader).element)
	if sections[memorySection].count != 1 || sections[tableSection].count > 1 {
		r.fail("it must have one memory, and at most one table")
	}

	newGlobal := func() uint32 { return sections[globalSection].add(typeI32, 1, opI32Const, 0, opEnd) }
	m := meter{fuel: newGlobal(), stop: newGlobal(), length: newGlobal()}
	signature := sections[typeSection].add(typeFunction, 0, 0)
	m.refuel = sections[importSection].count + sections[functionSection].add(unsigned(nil, signature)...)
	sections[exportSection].add(unsigned(append(sized(nil, []byte(Stop)), kindGlobal), m.stop)...)

	code := &sections[codeSection]
	var body []byte
	bodies := make([]byte, 0, len(code.entries)+len(code.entries)/4)
	r.each(*code, func(r *reader) {
		r.within(r.vector(), func(r *reader) { body = m.rewrite(body[:0], r) })
		bodies = sized(bodies, body)
	})
	if r.err != nil {
		return nil, r.err
	}
	code.entries = bodies
	code.add(sized(nil, m.refuelBody())...)

	out := []byte(header)
	for _, id := range order {
		if s := sections[id]; s.count > 0 {
			out = sized(append(out, id), append(unsigned(nil, s.count), s.entries...))
		}
	}
	return out, nil
}

// sections drops the custom ones.
func (r *reader) sections() (all [dataCountSection + 1]section) {
	for remaining := order; len(r.data) > 0; {
		id, content := r.byte(), r.vector()
		switch at := bytes.IndexByte(remaining, id); {
		case id == customSection:
		case id == startSection:
			r.fail("it has a start function, where a plugin has _initialize")
		case at < 0:
			r.fail("its section %d is unknown or out of place", id)
		default:
			remaining = remaining[at+1:]
			r.within(content, func(r *reader) {
				all[id] = section{r.number(), r.data}
				if id != dataCountSection && int64(all[id].count) > int64(len(r.data)) || int64(all[id].count) > mostEntries {
					r.fail("its section %d has too many entries", id)
				}
				r.data = nil
			})
		}
	}
	return all
}

// The compiler allocates for the counts that it reads, so these walk past them first.

func (r *reader) functionType() {
	if r.byte() != typeFunction {
		r.fail("it has a type that is not a function's")
	}
	params, results := r.vector(), r.vector()
	if len(params) > mostParams || len(results) > mostResults {
		r.fail("a function has more than %d parameters or %d results", mostParams, mostResults)
	}
	for _, t := range slices.Concat(params, results) {
		r.numeric(t)
	}
}

func (r *reader) functionImport() {
	if module, name := r.vector(), r.vector(); r.byte() != kindFunction {
		r.fail("its import %.64q from %.64q is not a function", name, module)
	}
	r.number()
}

func (r *reader) table() {
	if element, limits := r.byte(), r.byte(); element != typeFuncRef || limits > 1 || r.number() > mostEntries {
		r.fail("its table is too large, or not of functions")
	} else if limits == 1 {
		r.number()
	}
}

func (r *reader) element() {
	active := r.number() == 0 && r.byte() == opI32Const
	r.skipNumber()
	if !active || r.byte() != opEnd {
		r.fail("its table is not filled at constant places")
	}
	r.repeat(r.number(), (*reader).skipNumber)
}

func unsigned(b []byte, n uint32) []byte { return binary.AppendUvarint(b, uint64(n)) }

// positive appends n as the operand of an i32.const.
func positive(b []byte, n uint32) []byte {
	for ; n >= 0x40; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n))
}

func sized(b, content []byte) []byte { return append(unsigned(b, uint32(len(content))), content...) }
