package types

import (
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

// Each distinct type has one descriptor, which is what makes == work. The table
// holds them weakly, so a server that infers many schemas doesn't grow.
var (
	interned sync.Map // identity → weak.Pointer[descriptor]
	lastID   atomic.Uint64
)

func intern(d descriptor) Type {
	key := d.identity()
	for {
		entry, found := interned.Load(key)
		if !found {
			fresh := d
			fresh.id = lastID.Add(1)
			if entry, found = interned.LoadOrStore(key, weak.Make(&fresh)); !found {
				runtime.AddCleanup(&fresh, func(key string) { interned.CompareAndDelete(key, entry) }, key)
				return Type{&fresh}
			}
		}
		if live := entry.(weak.Pointer[descriptor]).Value(); live != nil {
			return Type{live}
		}
		interned.CompareAndDelete(key, entry)
	}
}

func (d *descriptor) identity() string {
	key := []byte{byte(d.kind), byte(d.precision), byte(d.scale), byte(d.from), byte(d.to), 0}
	if d.trimmed {
		key[len(key)-1] = 1
	}
	key = d.elem.appendID(d.key.appendID(key))
	for _, f := range d.fields {
		key = append(binary.AppendUvarint(f.Type.appendID(key), uint64(len(f.Name))), f.Name...)
	}
	return string(key)
}

func (t Type) appendID(key []byte) []byte {
	if t.d == nil {
		return append(key, 0)
	}
	return binary.AppendUvarint(key, t.d.id)
}
