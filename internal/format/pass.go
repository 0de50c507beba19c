package format

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/parallel"
)

// A pass reads one file through. Workers observe blocks apart, and their findings are merged in
// the file's order, so that the order of the columns and the error reported don't depend on timing.
type pass struct {
	*textFiles
	file       int
	projection Projection
	found      survey

	reading sync.Mutex
	blocks  *blockReader
	taken   int

	// Decompressing takes longer than all the rest, so one worker does nothing else while the others keep up.
	ahead     chan turn // nil for plain text
	hasReader atomic.Bool

	merging sync.Mutex
	merged  int
	waiting map[int]findings
}

const mostAhead = 4

// A turn is the outcome of one read. The last has neither a block nor an error.
type turn struct {
	number int
	block  *Block
	err    error
}

type findings struct {
	Observation
	kept keptBlock
	err  error
}

func (p *pass) run(ctx context.Context, o *Options, workers int) (*survey, error) {
	err := sched.Work(ctx, func(context.Context, *sched.Worker) (err error) {
		p.blocks, err = openBlocks(ctx, p.format, p.files[p.file], o, nil, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer p.blocks.Close()
	p.found = survey{table: infer.NewTable(), typed: p.projection, quoting: o.Quoting, preface: p.blocks.preface}
	if h, ok := p.blocks.syntax.(Headed); ok {
		p.found.headed, p.found.titles = true, distinctTitles(h)
	}
	p.keeper.start(p.file, p.blocks)
	if p.blocks.packed && workers > 1 {
		p.ahead = make(chan turn, min(workers, mostAhead))
	}
	err = parallel.Workers(ctx, workers, func(ctx context.Context, _ int) error { return sched.Work(ctx, p.work) })
	if err != nil {
		p.keeper.forget(p.file)
		return nil, err
	}
	found := p.found // which holds on to nothing of the pass
	return &found, nil
}

func (p *pass) work(ctx context.Context, w *sched.Worker) error {
	readsAhead := p.ahead != nil && !p.hasReader.Swap(true)
	if readsAhead {
		defer close(p.ahead)
	}
	for {
		var t turn
		err := cmp.Or(ctx.Err(), w.Yield())
		switch {
		case err != nil:
		case readsAhead:
			t, err = p.readAhead(ctx, w)
		case p.ahead != nil:
			t, err = p.receive(w)
		default:
			t = p.read()
		}
		if err != nil {
			return err
		}
		if t.block == nil && t.err == nil {
			return nil
		}
		found := findings{err: t.err}
		if t.err == nil {
			found = p.observe(t.block)
		}
		// A block's own error is returned by whoever merges the earlier blocks.
		if err := p.merge(t.number, found); err != nil || found.err != nil {
			return err
		}
	}
}

func (p *pass) read() turn {
	p.reading.Lock()
	defer p.reading.Unlock()
	b, err := p.blocks.next()
	p.taken++
	return turn{p.taken - 1, b, err}
}

// readAhead passes blocks to the other workers, and returns the first that they have no room for.
func (p *pass) readAhead(ctx context.Context, w *sched.Worker) (turn, error) {
	for {
		t := p.read()
		if t.block == nil {
			return t, nil
		}
		select {
		case p.ahead <- t:
		default:
			return t, nil
		}
		if err := cmp.Or(ctx.Err(), w.Yield()); err != nil {
			return turn{}, err
		}
	}
}

func (p *pass) receive(w *sched.Worker) (t turn, err error) {
	err = w.Idle(func() error {
		t = <-p.ahead
		return nil
	})
	return t, err
}

func (p *pass) observe(b *Block) (f findings) {
	f.Observation = Observation{Projection: p.projection, Keeps: p.keeper.has(p.file), Table: infer.NewTable()}
	f.err = b.checkEncoding()
	if f.err == nil {
		f.err = p.blocks.syntax.Observe(b, &f.Observation)
	}
	f.kept = keptBlock{bytes: int64(len(b.Text)), parsed: f.Parsed, isWhole: f.Keeps && (f.Parsed != nil || f.Rows == 0)}
	if f.Keeps && !f.kept.isWhole && p.blocks.packed {
		f.kept.text, f.kept.isWhole = b, true
	} else {
		b.release()
	}
	return f
}

func (p *pass) merge(number int, found findings) error {
	p.merging.Lock()
	defer p.merging.Unlock()
	p.waiting[number] = found
	for ; ; p.merged++ {
		next, ready := p.waiting[p.merged]
		if !ready || next.err != nil {
			return next.err
		}
		delete(p.waiting, p.merged)
		p.found.table.Merge(next.Table)
		if err := checkWidth(p.files[p.file].name, p.found.table); err != nil {
			return err
		}
		p.found.rows += next.Rows
		p.keeper.add(p.file, next.kept)
	}
}

func checkWidth(name string, table *infer.Shape) error {
	if len(table.Fields()) > MaxColumns {
		return fmt.Errorf("%s has more than the limit of %d columns", name, MaxColumns)
	}
	return nil
}
