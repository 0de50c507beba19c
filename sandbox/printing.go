package sandbox

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/sandbox/internal/wire"
)

// printers has the instances that run the String methods of a plugin's types for one
// printout. A collected table's printout has no end, so the collector closes them.
type printers struct {
	idle    idlers
	printed *transcript

	mu     sync.Mutex
	broken error // why one was stopped: no more are started, lest each row wait out the time limit
}

// print is the [codec.Printer] of the plugin's types.
func (p *plugin) print(out *codec.Printout, v *vec.Vector) ([]string, error) {
	if out == nil {
		out = new(codec.Printout)
	}
	kept, ok := out.Kept.Load(p)
	if !ok {
		kept, _ = out.Kept.LoadOrStore(p, &printers{printed: new(transcript)})
	}
	ctx, all := cmp.Or(out.Ctx, context.Background()), kept.(*printers)
	in, err := all.take(ctx, p)
	if err != nil {
		return nil, err
	}
	defer all.idle.give(in)
	var texts []string
	err = inCalls(&function.Input{Len: v.Len, Args: []*vec.Vector{v}}, func(part *function.Input, _ int) error {
		request := in.request.Begin(wire.Print).Text(v.Type.Name()).Int(part.Len).Columns(nil, part.Args...)
		return in.call(ctx, request, func(r *wire.Reader) {
			for range part.Len {
				texts = append(texts, r.Text())
			}
		})
	})
	if in.stopped() != nil {
		in.close()
		return nil, all.fail(err)
	}
	return texts, err
}

func (all *printers) take(ctx context.Context, p *plugin) (*instance, error) {
	if in := all.idle.take(); in != nil {
		return in, nil
	}
	if err := all.fail(nil); err != nil {
		return nil, err
	}
	in, err := p.start(ctx, nil, all.printed)
	if err != nil {
		return nil, all.fail(err)
	}
	runtime.AddCleanup(all, (*instance).close, in)
	return in, nil
}

// fail records err if it is the first, and returns the first.
func (all *printers) fail(err error) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.broken == nil {
		all.broken = all.printed.explain(err)
	}
	return all.broken
}
