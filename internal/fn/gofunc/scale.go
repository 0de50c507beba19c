package gofunc

import (
	"maps"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/fn/function"
)

// A scale measures what buffers point to, by reflection.
//
// They may point to what is not theirs, such as a large table, or a map that other goroutines write
// and that it would be fatal to range over. So it follows nothing that two buffers point to, or that has
// a lock, and ranges only over maps that are known to be a buffer's own.
type scale struct {
	shared map[uintptr]bool
	// own are the fields in which NewBuffer puts something new each time.
	own        map[field]bool
	isLearning bool
	// argumentBytes is the usual size of a row, which stands for that of what can't be seen.
	argumentBytes float64
	kinds         map[reflect.Type]typeFacts
}

// A field is one of a struct type's. The zero value is the buffer itself.
type field struct {
	of    reflect.Type
	index int
	// depth counts the references followed from it, since a buffer's own slice may hold another's map.
	depth int
}

type typeFacts struct{ hasPointers, hasLock bool }

// learn compares two fresh buffers.
func (s *scale) learn(x, y reflect.Value) {
	s.shared, s.own, s.kinds = map[uintptr]bool{}, map[field]bool{{}: true}, map[reflect.Type]typeFacts{}
	s.isLearning = true
	s.weigh([]reflect.Value{x, y}, true)
	s.isLearning = false
}

func (s *scale) noteArguments(in *function.Input) {
	var bytes int64
	for _, arg := range in.Args {
		if arg != nil {
			bytes += arg.CopySize()
		}
	}
	s.argumentBytes = float64(bytes) / float64(in.Len)
}

// isForeign reports whether a struct is the standard library's own business.
func isForeign(t reflect.Type) bool {
	return slices.Contains([]string{"sync", "sync/atomic", "time", "context", "reflect", "os"}, t.PkgPath())
}

func (s *scale) factsOf(t reflect.Type) typeFacts {
	facts, ok := s.kinds[t]
	if ok {
		return facts
	}
	facts.hasPointers = usertype.HasPointers(t)
	if t.Kind() == reflect.Struct {
		facts.hasPointers, facts.hasLock = facts.hasPointers && !isForeign(t), t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic"
		for f := range t.Fields() {
			inner := f.Type
			if inner.Kind() == reflect.Pointer && inner.Elem().PkgPath() == "sync" {
				inner = inner.Elem()
			}
			facts.hasLock = facts.hasLock || s.factsOf(inner).hasLock
		}
	}
	s.kinds[t] = facts
	return facts
}

// A weighing is one walk over some buffers. It goes a level at a time, so that it knows what
// they share before it looks at that.
type weighing struct {
	*scale
	bytes  []float64 // by buffer
	next   []reference
	owners map[uintptr]int
	common map[uintptr]bool
	cost   int
}

// A route is how a value was reached.
type route struct {
	buffer int
	field  field
	copies float64 // that it stands for, as one of a sample
}

// within returns the route to what a value refers to.
func (r route) within() route {
	r.field.depth++
	return r
}

type reference struct {
	reflect.Value
	route
}

// weigh returns the bytes that each buffer points to, and how many values it looked at.
// It may remember what they share, for a time when it sees only one of them.
func (s *scale) weigh(buffers []reflect.Value, remember bool) (sizes []int64, cost int) {
	w := &weighing{scale: s, bytes: make([]float64, len(buffers)), owners: map[uintptr]int{}, common: map[uintptr]bool{}}
	w.walk(buffers)
	if remember {
		maps.Copy(s.shared, w.common)
	}
	for _, bytes := range w.bytes {
		sizes = append(sizes, int64(min(bytes, 1<<48)))
	}
	return sizes, w.cost
}

func (w *weighing) walk(buffers []reflect.Value) {
	// What another goroutine changes meanwhile may be torn, and is no reason to fail.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	for i, buffer := range buffers {
		w.scan(buffer, route{buffer: i, copies: 1})
	}
	for len(w.next) > 0 {
		level, repeated := w.next[:0], map[uintptr]bool{}
		for _, r := range w.next {
			switch owner, isKnown := w.owners[r.Pointer()]; {
			case !isKnown:
				w.owners[r.Pointer()], level = r.buffer, append(level, r)
			case owner != r.buffer:
				w.common[r.Pointer()] = true
			default:
				repeated[r.Pointer()] = true
			}
		}
		w.next = nil
		for _, r := range level {
			if repeated[r.Pointer()] {
				r.copies = 1
			}
			if !w.common[r.Pointer()] && !w.shared[r.Pointer()] {
				w.follow(r)
			}
		}
	}
}

// scan notes the references within a value.
func (w *weighing) scan(v reflect.Value, r route) {
	const longText = 256 // which is worth counting only once
	w.cost++
	switch kind := v.Kind(); {
	case kind == reflect.String && v.Len() < longText:
		w.add(r, float64(v.Len()))
	case kind == reflect.String, (kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice) && !v.IsNil():
		w.next = append(w.next, reference{v, r})
	case kind == reflect.Interface && !v.IsNil():
		if v.Elem().Kind() != reflect.Pointer {
			w.add(r, float64(v.Elem().Type().Size()))
		}
		w.scan(v.Elem(), r.within())
	case kind == reflect.Array:
		w.scanElements(v, r)
	case kind == reflect.Struct && w.factsOf(v.Type()).hasPointers:
		for i := range v.NumField() {
			r.field = field{of: v.Type(), index: i}
			w.scan(v.Field(i), r)
		}
	}
}

func (w *weighing) add(r route, bytes float64) { w.bytes[r.buffer] += bytes * r.copies }

// sampledElements are looked at, of a slice or a map.
const sampledElements = 8

func (w *weighing) scanElements(v reflect.Value, r route) {
	n := min(v.Len(), sampledElements)
	if n == 0 || !w.factsOf(v.Type().Elem()).hasPointers {
		return
	}
	r.copies *= float64(v.Len()) / float64(n)
	for i := range n {
		w.scan(v.Index((2*i+1)*v.Len()/(2*n)), r)
	}
}

func (w *weighing) follow(r reference) {
	if w.isLearning {
		w.own[r.field] = true
	}
	switch kind := r.Kind(); {
	case kind == reflect.String:
		w.add(r.route, float64(r.Len()))
	case kind == reflect.Slice:
		room := r.Cap()
		if !w.own[r.field] { // it may be a view of something far longer
			room = min(room, 2*r.Len())
		}
		w.add(r.route, float64(room)*float64(r.Type().Elem().Size()))
		w.scanElements(r.Value, r.within())
	case kind == reflect.Map:
		w.followMap(r)
	case w.own[r.field] || !w.factsOf(r.Type().Elem()).hasLock:
		w.followPointer(r)
	}
}

func (w *weighing) followPointer(r reference) {
	w.add(r.route, float64(r.Type().Elem().Size()))
	first := len(w.next)
	w.scan(r.Elem(), r.within())
	for i := first; i < len(w.next); i++ {
		if w.next[i].Type() == r.Type() && w.next[i].copies == r.copies { // a link, to what the sample stands for already
			w.next[i].copies = 1
		}
	}
}

func (w *weighing) followMap(r reference) {
	const header, fewestSlots, slotsPerEntry = 48, 8, 1.6
	t, entries := r.Type(), float64(r.Len())
	w.add(r.route, header+max(slotsPerEntry*entries, fewestSlots)*float64(t.Key().Size()+t.Elem().Size()+1))
	if !w.factsOf(t.Key()).hasPointers && !w.factsOf(t.Elem()).hasPointers {
		return
	}
	if !w.own[r.field] {
		w.add(r.route, entries*w.argumentBytes)
		return
	}
	r.copies *= max(entries/sampledElements, 1)
	for i, entry := 0, r.MapRange(); i < sampledElements && entry.Next(); i++ {
		w.scan(entry.Key(), r.within())
		w.scan(entry.Value(), r.within())
	}
}
