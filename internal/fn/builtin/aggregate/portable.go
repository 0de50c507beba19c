package aggregate

// Invariant: a fold's state holds no pointers, so its memory is all of it.

import (
	"strconv"
	"unsafe"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// These make the accumulators whose states stay small [function.Portable].

func memoryOf[S any](state *S) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(state)), unsafe.Sizeof(*state))
}

func (*folding[S]) StateType() types.Type { return types.BinaryType }

func (f *folding[S]) Export(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	v, states := vec.NewUnset[string](a, types.BinaryType, len(groups))
	for i, group := range groups {
		states[i] = a.String(memoryOf(&f.states[group]))
	}
	return v, nil
}

func (f *folding[S]) Import(_ *vec.Arena, into []int32, states *vec.Vector) error {
	var state S
	for i, group := range into {
		copy(memoryOf(&state), vec.At[string](states, i))
		f.merge(&f.states[group], &state)
	}
	return nil
}

// StateType is the leading row, which is NULL if there is none.
func (p *picking) StateType() types.Type {
	fields := lo.Map(p.columns, func(t types.Type, i int) types.Field {
		return types.Field{Name: strconv.Itoa(i), Type: t}
	})
	return types.StructType(fields...)
}

func (p *picking) Export(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	rows, empty := vec.Scratch[int32](a, len(groups)), vec.Scratch[bool](a, len(groups))
	for i, group := range groups {
		rows[i], empty[i] = p.leaders[group]-1, p.leaders[group] == 0
	}
	fields := a.Vectors(len(p.columns))
	for i, held := range p.rows.Chunk().Cols {
		fields[i] = vec.Flatten(a, vec.TakeOrNull(a, held, rows))
	}
	return vec.NewStruct(a, p.StateType(), len(groups), empty, fields...), nil
}

func (p *picking) Import(a *vec.Arena, into []int32, states *vec.Vector) error {
	leaders := vec.NewBatch(a, states.Len, states.Children()...)
	if states.HasNulls() {
		present := vec.Where(a, states.Nulls, false)
		leaders, into = leaders.Take(present), vec.Pick(a, into, present)
	}
	if len(into) > 0 {
		p.offer(a, leaders, into)
	}
	return nil
}

// StateType is a sketch's hashes or, being longer than those can be, its registers.
func (*sketching) StateType() types.Type { return types.BinaryType }

func (s *sketching) Export(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	v, states := vec.NewUnset[string](a, types.BinaryType, len(groups))
	for i, group := range groups {
		if k := s.sketches[group]; k.registers != nil {
			states[i] = a.String(k.registers)
		} else {
			states[i] = a.String(vec.Reinterpret[byte](lo.Compact(k.hashes)))
		}
	}
	return v, nil
}

func (s *sketching) Import(a *vec.Arena, into []int32, states *vec.Vector) error {
	hashes := vec.Scratch[uint64](a, mostListed)
	for i, group := range into {
		state, k := vec.At[string](states, i), &s.sketches[group]
		if len(state) <= 8*mostListed {
			copy(vec.Reinterpret[byte](hashes), state)
			s.addAll(k, hashes[:len(state)/8])
			continue
		}
		if k.registers == nil {
			s.makeRegisters(k)
		}
		for r, value := range vec.BytesOf(state) {
			k.raise(r, value)
		}
	}
	return nil
}
