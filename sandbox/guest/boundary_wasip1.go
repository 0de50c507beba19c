package guest

// Invariant: the host uses an address only while request, the server or ask's caller
// still holds its memory.

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/weft/weft/sandbox/internal/serve"
	"github.com/weft/weft/sandbox/internal/wire"
)

var (
	server  = sync.OnceValue(func() *serve.Server { return serve.New(exported, ask) })
	request []byte
)

func start(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }

//go:wasmexport weft_version
func version() uint32 { return wire.Version }

//go:wasmexport weft_buffer
func buffer(size uint32) unsafe.Pointer {
	request = slices.Grow(request[:0], int(size))[:size]
	return start(request)
}

//go:wasmexport weft_call
func call(size uint32) uint64 {
	reply := server().Serve(request[:size])
	return uint64(uintptr(start(reply)))<<32 | uint64(len(reply))
}

//go:wasmimport weft ask
func hostAsk(request unsafe.Pointer, size uint32) (replySize uint32)

//go:wasmimport weft reply
func hostReply(into unsafe.Pointer)

func ask(request []byte) []byte {
	reply := make([]byte, hostAsk(start(request), uint32(len(request))))
	hostReply(start(reply))
	return reply
}
