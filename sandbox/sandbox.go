// Package sandbox runs functions that the host doesn't trust, as WebAssembly.
//
//	functions, err := sandbox.Load(ctx, "plugin.wasm")
//	df := frame.SQL("SELECT shout('hello')", frame.Functions(functions...))
//
// Package guest makes such a plugin. It has no files, network, processes, environment or
// arguments, its memory and time are limited, and all that it returns is checked. Each
// query starts it afresh. Whatever goes wrong in it ends that query with an error, and
// harms no other.
//
// Native functions are not confined: they can do all that the program can.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/tetratelabs/wazero"

	"github.com/weft/weft/sandbox/internal/meter"
	"github.com/weft/weft/udf"
)

// An Option changes what a plugin may do. Of two that set the same thing, the later wins.
type Option struct {
	name string
	set  func(*settings) error
}

type settings struct {
	memoryLimit int64
	timeLimit   time.Duration
	granted     []string
	output      io.Writer
	cacheDir    string
	shareTypes  bool
}

var errNotPositive = errors.New("the limit must be positive")

// MemoryLimit bounds the memory of each instance of the plugin. The default is 256 MiB,
// and WebAssembly has no more than 4 GiB. All the instances of a query may together take
// four times as much for each of its workers.
func MemoryLimit(bytes int64) Option {
	return Option{"MemoryLimit", func(s *settings) error {
		s.memoryLimit = min(bytes, 4<<30)
		if bytes < 1 {
			return errNotPositive
		}
		return nil
	}}
}

// TimeLimit bounds one call into the plugin, which takes a batch of up to 2,048 rows, and
// its start. The default is 10 seconds.
func TimeLimit(d time.Duration) Option {
	return Option{"TimeLimit", func(s *settings) error {
		s.timeLimit = d
		if d < 1 {
			return errNotPositive
		}
		return nil
	}}
}

// Grant lets the plugin read a query's file and table resources of these names. It can
// read no others. Several grants add up.
func Grant(resources ...string) Option {
	return Option{"Grant", func(s *settings) error { s.granted = append(s.granted, resources...); return nil }}
}

// Output gives w the first 20 KiB of what the plugin prints during a query, in one Write
// at the query's end. The bytes are the plugin's own, so escape them for a terminal.
// By default they are dropped.
func Output(w io.Writer) Option {
	return Option{"Output", func(s *settings) error {
		s.output = w
		if w == nil {
			return errors.New("the writer is nil")
		}
		return nil
	}}
}

// CacheDir keeps compiled code in a folder, for later runs of the program. What is there
// runs unchecked, so nobody else must be able to write to it.
func CacheDir(path string) Option {
	return Option{"CacheDir", func(s *settings) error { s.cacheDir = path; return nil }}
}

// ShareTypes makes the names of the plugin's types known to the whole program, as
// types.Define would, so that CAST and the files' readers find them. Without it, the types
// of two plugins can't clash.
func ShareTypes() Option {
	return Option{"ShareTypes", func(s *settings) error { s.shareTypes = true; return nil }}
}

// Load compiles the plugin in a file of at most 64 MiB, and returns its functions for
// frame.Functions. It gives up when ctx ends, or after two minutes of compiling.
//
// Any number of queries may use the functions at once. The compiled code is shared with
// other loads of the same module, and is freed when none is in use.
func Load(ctx context.Context, path string, opts ...Option) ([]udf.Function, error) {
	p := &plugin{settings: settings{memoryLimit: 256 << 20, timeLimit: 10 * time.Second, output: io.Discard}}
	for _, o := range opts {
		if o.set == nil {
			continue
		}
		if err := o.set(&p.settings); err != nil {
			return nil, fmt.Errorf("weft: plugin %s: the option %s: %w", path, o.name, err)
		}
	}
	functions, err := p.load(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("weft: plugin %s: %w", path, err)
	}
	return functions, nil
}

func (p *plugin) load(ctx context.Context, path string) ([]udf.Function, error) {
	module, err := readModule(path)
	if err != nil {
		return nil, err
	}
	return p.loadModule(ctx, module)
}

func (p *plugin) loadModule(ctx context.Context, module []byte) (_ []udf.Function, err error) {
	p.parcel = p.pack(module)
	if module, err = meter.Rewrite(module); err != nil {
		return nil, err
	}
	if p.runtime, err = runtimeFor(p.cacheDir); err != nil {
		return nil, err
	}
	p.code, err = compile(ctx, p.runtime, module)
	if isDamagedCache(err) {
		emptyCache(p.cacheDir)
		p.code, err = compile(ctx, p.runtime, module)
	}
	if err != nil {
		return nil, err
	}
	runtime.AddCleanup(p, func(code wazero.CompiledModule) { _ = code.Close(context.Background()) }, p.code)
	if err := p.checkExports(); err != nil {
		return nil, err
	}
	return p.describe(ctx)
}

func readModule(path string) ([]byte, error) {
	const most = 64 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // Load gives the path
	}
	defer file.Close()
	var module bytes.Buffer
	if info, err := file.Stat(); err == nil {
		module.Grow(int(min(info.Size(), most)) + 2*bytes.MinRead)
	}
	_, err = module.ReadFrom(io.LimitReader(file, most+1))
	if module.Len() > most {
		return nil, errors.New("it is larger than 64 MiB")
	}
	return module.Bytes(), errors.Unwrap(err)
}
