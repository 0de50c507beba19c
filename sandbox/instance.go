package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/sandbox/internal/meter"
	"github.com/weft/weft/sandbox/internal/wire"
	"github.com/weft/weft/udf"
)

// An instance is one running copy of a plugin, used by one goroutine at a time. Once it
// has been stopped, every call gives the cause.
type instance struct {
	plugin *plugin
	pool   *pool           // nil if it serves no query's calls
	life   context.Context // ends when it is stopped, and leads the imports here
	stop   context.CancelCauseFunc

	module        api.Module
	buffer, serve api.Function
	memory        linearMemory
	request       wire.Writer
	stack         [1]uint64

	clock    *time.Timer
	deadline time.Time

	handles  int
	kernels  map[*binding]int
	streams  map[int]*stream
	yield    func(*wire.Reader) error // set during a table function's call
	response wire.Writer              // to the guest's last request
}

type callerKey struct{}

func callerOf(ctx context.Context) *instance { return ctx.Value(callerKey{}).(*instance) }

// start returns a new instance, which has run its initialisers.
func (p *plugin) start(ctx context.Context, pool *pool, output io.Writer) (*instance, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	in := &instance{plugin: p, pool: pool, kernels: map[*binding]int{}, streams: map[int]*stream{}}
	in.life, in.stop = context.WithCancelCause(context.WithValue(context.Background(), callerKey{}, in))
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithStdout(output).WithStderr(output).
		WithSysWalltime().WithSysNanotime().WithNanosleep(in.sleep).WithRandSource(rand.Reader)
	var err error
	if in.module, err = p.runtime.InstantiateModule(experimental.WithMemoryAllocator(in.life, in), p.code, config); err != nil {
		return nil, errors.New(quote(err.Error()))
	}
	in.buffer, in.serve = in.module.ExportedFunction("weft_buffer"), in.module.ExportedFunction("weft_call")
	flag := in.module.ExportedGlobal(meter.Stop).(api.MutableGlobal)
	context.AfterFunc(in.life, func() { flag.Set(1) })
	in.clock = time.AfterFunc(p.timeLimit, func() {
		in.stop(fault.New("SANDBOX_TIME_LIMIT", "the plugin ran past its time limit of %v", p.timeLimit))
	})
	if err = in.watched(ctx, in.initialize); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *instance) initialize() error {
	if err := in.account(len(in.memory.bytes)); err != nil {
		return err
	}
	if f := in.module.ExportedFunction("_initialize"); f != nil {
		if _, err := f.Call(in.life); err != nil {
			return err
		}
	}
	version, err := in.invoke(in.module.ExportedFunction("weft_version"), 0)
	in.request.Micros, in.response.Micros = uint32(version) == 1, uint32(version) == 1
	if err == nil && (uint32(version) < 1 || uint32(version) > wire.Version) {
		in.stop(fmt.Errorf("it was built for version %d of the plugin interface, and this is version %d", uint32(version), wire.Version))
	}
	return err
}

// close may unmap the memory, so no call may be under way. To end one, use stop.
func (in *instance) close() {
	in.stop(errors.New("the query has ended"))
	for _, s := range in.streams {
		s.stop()
	}
	_ = in.module.Close(context.Background()) // it has no files whose closing could fail
}

func (in *instance) stopped() error { return context.Cause(in.life) }

// grace lets a cancelled call end by itself, so that the guest lives to run its clean-ups.
const grace = 200 * time.Millisecond

// watched runs the guest until ctx ends or the time is up. Any error stops the instance.
func (in *instance) watched(ctx context.Context, run func() error) error {
	if err := in.stopped(); err != nil {
		return err
	}
	returned := make(chan struct{})
	defer close(returned)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(grace):
			in.stop(context.Cause(ctx))
		}
	})()
	in.setClock(in.plugin.timeLimit)
	defer in.clock.Stop()
	if err := run(); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n") // a trace follows
		if strings.HasSuffix(reason, "stack overflow") {
			in.stop(fault.New("SANDBOX_MEMORY_LIMIT", "the plugin's calls nest too deeply for its stack"))
		}
		in.stop(fault.New("SANDBOX_CRASH", "%w: %s", errCrashed, quote(reason)))
	}
	return in.stopped()
}

var errCrashed = errors.New("the plugin crashed")

func (in *instance) setClock(left time.Duration) {
	in.deadline = time.Now().Add(left)
	in.clock.Reset(left)
}

// pause stops the clock until resume is called.
func (in *instance) pause() (resume func()) {
	in.clock.Stop()
	left := time.Until(in.deadline)
	return func() { in.setClock(left) }
}

func (in *instance) sleep(nanoseconds int64) {
	select {
	case <-time.After(time.Duration(nanoseconds)):
	case <-in.life.Done():
	}
}

func (in *instance) invoke(f api.Function, arg uint64) (uint64, error) {
	in.stack[0] = arg
	err := f.CallWithStack(in.life, in.stack[:])
	return in.stack[0], err
}

var errAddress = errors.New("it gave an address outside its memory")

// span lends some of the guest's memory, until the guest next runs.
func (in *instance) span(at, size uint32) ([]byte, error) {
	end := uint64(at) + uint64(size)
	if end > uint64(len(in.memory.bytes)) {
		return nil, errAddress
	}
	return in.memory.bytes[at:end], nil
}

// call sends a request, and has read take the whole of a good reply. Read may be nil.
func (in *instance) call(ctx context.Context, request *wire.Writer, read func(*wire.Reader)) error {
	size := uint64(len(request.Data))
	if size > min(uint64(in.plugin.memoryLimit), math.MaxInt32) {
		return in.plugin.outOfMemory()
	}
	r := wire.Reader{Micros: in.request.Micros}
	err := in.watched(ctx, func() error {
		at, err := in.invoke(in.buffer, size)
		if err != nil {
			return err
		}
		room, err := in.span(uint32(at), uint32(size))
		if err != nil {
			return err
		}
		copy(room, request.Data)
		if at, err = in.invoke(in.serve, size); err == nil {
			r.Data, err = in.span(uint32(at>>32), uint32(at))
		}
		return err
	})
	if err != nil {
		return err
	}
	switch r.Int(wire.NoMatch) {
	case wire.Failed:
		err = errors.New(quote(r.Text()))
	case wire.CallFailed:
		err = &udf.CallError{Args: quote(r.Text()), Err: errors.New(quote(r.Text()))}
	case wire.NoMatch:
		err = function.ErrNoMatch
	default:
		if read != nil {
			read(&r)
		}
	}
	if malformed := r.Done(); malformed != nil {
		return in.reject(malformed)
	}
	return err
}

// quote makes a guest's words fit for an error, which may reach a log or a terminal.
func quote(text string) string { return codec.Printable(fault.Shorten(text, 2000)) }

// reject stops a guest that has broken the rules of the interface.
func (in *instance) reject(reason error) error {
	in.stop(fault.New("SANDBOX_BAD_REPLY", "the plugin sent a bad message: %s", quote(reason.Error())))
	return in.stopped()
}
