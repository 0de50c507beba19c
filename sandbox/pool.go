package sandbox

import (
	"cmp"
	"context"
	"sync"

	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/sandbox/internal/wire"
)

// A pool has the instances of one plugin in one query. A worker takes an idle one for
// each batch, so there are as many as run at once.
type pool struct {
	plugin  *plugin
	query   *function.Query
	printed transcript

	mu        sync.Mutex
	all, idle []*instance
	openers   map[*instance]*binding // the last to open a call in each, to blame for its end

	lanes lanes
}

func (p *plugin) poolOf(q *function.Query) *pool {
	shared, _ := function.Shared(q, p, func() (*pool, error) {
		p.printer.discard()
		fresh := &pool{plugin: p, query: q, openers: map[*instance]*binding{}}
		fresh.lanes.dealt = map[*binding]int{}
		q.OnClose(fresh.close)
		return fresh, nil
	})
	return shared
}

func (p *pool) take(ctx context.Context) (*instance, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		in := p.idle[last]
		p.idle = p.idle[:last]
		return in, nil
	}
	p.mu.Unlock()
	in, err := p.plugin.start(ctx, p.query, &p.printed)
	if err != nil {
		return nil, p.printed.explain(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all = append(p.all, in)
	return in, nil
}

func (p *pool) give(in *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in.stopped() == nil {
		p.idle = append(p.idle, in)
	}
}

func (p *pool) call(ctx context.Context, in *instance, request *wire.Writer, read func(*wire.Reader)) error {
	return p.printed.explain(in.call(ctx, request, read))
}

// open makes an instance of a function inside one of the plugin. It also reports whether
// an aggregate's buffers can move to another.
func (p *pool) open(ctx context.Context, in *instance, b *binding) (handle int, portable bool, err error) {
	p.mu.Lock()
	p.openers[in] = b
	p.mu.Unlock()
	in.handles++
	handle = in.handles
	err = p.call(ctx, in, in.request.Begin(wire.Open, handle).Raw(b.request), func(r *wire.Reader) { portable = r.Flag() })
	return handle, portable, b.blame("set-up", err)
}

// close lets the instances that still live run their clean-ups.
func (p *pool) close() (err error) {
	ctx := context.WithoutCancel(p.query.Ctx)
	for _, in := range p.all {
		if b := p.openers[in]; b != nil && in.stopped() == nil {
			err = cmp.Or(err, b.blame("clean-up", p.call(ctx, in, in.request.Begin(wire.End), nil)))
		}
		in.close()
	}
	p.plugin.printer.discard()
	p.plugin.writing.Lock()
	defer p.plugin.writing.Unlock()
	return cmp.Or(err, p.printed.flush(p.plugin.output))
}
