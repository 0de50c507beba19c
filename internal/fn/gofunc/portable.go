package gofunc

// Invariant: a buffer is seen as bytes only if its type holds no pointers.

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A stateCodec serialises buffers: as bytes, or else through the type mapping.
type stateCodec struct {
	marshal   func(buf any) ([]byte, error)
	unmarshal func(buf any, data []byte) error
	encoder   *codec.Encoder
	decoder   *codec.Decoder
}

type binaryCoder interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// newStateCodec returns nil if a buffer would not come back exactly as it was.
func newStateCodec(g reflect.Type) *stateCodec {
	switch {
	case reflect.PointerTo(g).Implements(reflect.TypeFor[binaryCoder]()) && !borrowsMethods(g):
		return &stateCodec{
			marshal:   func(buf any) ([]byte, error) { return buf.(binaryCoder).MarshalBinary() },
			unmarshal: func(buf any, data []byte) error { return buf.(binaryCoder).UnmarshalBinary(data) },
		}
	case !usertype.HasPointers(g):
		return rawCodec(g)
	}
	encoder, err := codec.EncoderFor(g)
	if err != nil || !isExact(g) {
		return nil
	}
	decoder, err := codec.NewDecoder(g, encoder.Type)
	if err != nil {
		return nil
	}
	return &stateCodec{encoder: encoder, decoder: decoder}
}

// borrowsMethods reports whether g may have MarshalBinary only from an embedded field,
// such as a time.Time, which would leave the other fields behind.
func borrowsMethods(g reflect.Type) bool {
	if g.Kind() != reflect.Struct || g.NumField() == 1 {
		return false
	}
	marshaler := reflect.TypeFor[encoding.BinaryMarshaler]()
	for f := range g.Fields() {
		if f.Anonymous && (f.Type.Implements(marshaler) || reflect.PointerTo(f.Type).Implements(marshaler)) {
			return true
		}
	}
	return false
}

func rawCodec(g reflect.Type) *stateCodec {
	memory := func(buf any) []byte { return unsafe.Slice((*byte)(reflect.ValueOf(buf).UnsafePointer()), g.Size()) }
	return &stateCodec{
		marshal: func(buf any) ([]byte, error) { return memory(buf), nil },
		unmarshal: func(buf any, data []byte) error {
			if len(data) != int(g.Size()) {
				return fmt.Errorf("%d bytes are not a %v", len(data), g)
			}
			copy(memory(buf), data)
			return nil
		},
	}
}

// isExact reports whether the type mapping keeps all of a storable type's value.
func isExact(g reflect.Type) bool {
	if def := usertype.Of(g); def != nil && def.Conversion != nil {
		return (!def.Inferred || def.IsView() || def.Name == usertype.AddrName) && isExact(def.Stored) // marshalling may redact
	}
	switch g {
	case reflect.TypeFor[time.Time](), reflect.TypeFor[types.Decimal]():
		return false
	}
	switch g.Kind() {
	case reflect.Interface:
		return false
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return isExact(g.Elem())
	case reflect.Map:
		floating := g.Key().Kind() == reflect.Float32 || g.Key().Kind() == reflect.Float64 // NaN keys would collide
		return !floating && isExact(g.Key()) && isExact(g.Elem())
	case reflect.Struct:
		fields, _ := usertype.Fields(g)
		return codec.IsComplete(g) && lo.EveryBy(fields, func(f usertype.Field) bool { return isExact(f.Go) })
	}
	return true
}

// A portable is an accumulator whose buffers can be serialised.
type portable[Buf, R any] struct {
	*accumulator[Buf, R]
	state *stateCodec
	query *function.Query
}

func (p *portable[Buf, R]) StateType() types.Type { return p.state.stateType() }

func (s *stateCodec) stateType() types.Type {
	if s.encoder != nil {
		return s.encoder.Type
	}
	return types.BinaryType
}

func (p *portable[Buf, R]) Export(a *vec.Arena, groups []int32) (v *vec.Vector, err error) {
	err = p.step("serialising", func() (err error) {
		if p.state.encoder == nil {
			v, err = p.state.marshalAll(a, len(groups), func(i int) any { return p.buffer(groups[i]) })
		} else {
			buffers := make([]Buf, len(groups))
			for i, group := range groups {
				buffers[i] = *p.buffer(group)
			}
			v, err = p.state.encoder.NewWriter().Vector(a, codec.Lend(buffers), nil)
		}
		if err != nil {
			return err
		}
		const usualBytes = 2 << 20
		return checkSizes(v, cmp.Or(p.query.Settings.MaxBufferBytes, usualBytes))
	})
	return v, err
}

func (s *stateCodec) marshalAll(a *vec.Arena, n int, buffer func(i int) any) (*vec.Vector, error) {
	v, states := vec.NewUnset[string](a, types.BinaryType, n)
	for i := range states {
		data, err := s.marshal(buffer(i))
		if err != nil {
			return nil, err
		}
		states[i] = a.String(data)
	}
	return v, nil
}

func checkSizes(states *vec.Vector, limit int64) error {
	if limit <= 0 {
		return nil
	}
	for row := range states.Len {
		if size := sizeOf(states, row, row+1); size > limit {
			return fault.New("AGGREGATE_BUFFER_TOO_LARGE", "a buffer takes %d bytes, and the limit is %d", size, limit)
		}
	}
	return nil
}

// sizeOf counts the bytes of the values in rows lo up to hi of a flat vector.
func sizeOf(v *vec.Vector, lo, hi int) (size int64) {
	switch v.Layout() {
	case vec.String:
		for _, s := range vec.Values[string](v)[lo:hi] {
			size += int64(len(s))
		}
		return size
	case vec.List:
		lo, hi = int(v.Offsets()[lo]), int(v.Offsets()[hi])
	}
	for _, child := range v.Children() {
		size += sizeOf(child, lo, hi)
	}
	return size + int64((hi-lo)*v.Layout().Width())
}

func (p *portable[Buf, R]) Import(a *vec.Arena, into []int32, states *vec.Vector) error {
	var buffers []Buf
	err := p.step("deserialising", func() (err error) {
		if p.state.decoder != nil {
			buffers, err = codec.Append(buffers, p.state.decoder, a, states)
			return err
		}
		buffers = make([]Buf, states.Len)
		for i := range buffers {
			buffers[i] = p.user.NewBuffer()
			if err := p.state.unmarshal(&buffers[i], []byte(vec.At[string](states, i))); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return p.mergeEach(into, func(i int) *Buf { return &buffers[i] })
}
