package sandbox

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/weft/weft/internal/codec"
	"github.com/weft/weft/internal/usertype"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/sandbox/internal/wire"
	"github.com/weft/weft/types"
)

// readTypes learns the plugin's user-defined types. One that this program has too, with
// the same stored form, is the program's.
func (p *plugin) readTypes(r *wire.Reader) {
	printers := map[string]any{}
	wire.ReadList(r, func() string {
		name := r.Text()
		if r.Flag() {
			printers[name] = codec.Printer(p.print)
		}
		return name
	})
	p.types = map[string]types.Type{}
	r.Named = func(name string, stored types.Type) (types.Type, error) {
		t, err := p.findType(name, stored)
		if t == stored {
			var foreign fmt.Stringer
			foreign, err = usertype.NewForeign(name, stored, printers[name])
			t, _ = foreign.(types.Type)
		}
		p.types[name] = t
		return t, err
	}
	wire.ReadList(r, r.Type)
}

func (p *plugin) findType(name string, stored types.Type) (types.Type, error) {
	t, ok := p.types[name]
	if !ok {
		return wire.Known(name, stored), nil
	}
	if t.Stored() != stored {
		return t, fmt.Errorf("the type %s has two stored forms", name)
	}
	return t, nil
}

func (p *plugin) share() error {
	if !p.shareTypes {
		return nil
	}
	for name, t := range p.types {
		if usertype.Named(name) == nil {
			usertype.ForeignNames.LoadOrStore(strings.ToLower(name), t)
		}
		if known, _ := types.Parse(name); known != t {
			return fmt.Errorf("its type %s clashes with another of that name", name)
		}
	}
	return nil
}

// A printer is the instance that runs the String methods of a plugin's types. Values are
// printed outside queries too, so it belongs to none, and each query that calls the plugin
// discards it as it starts and ends.
type printer struct {
	sync.Mutex
	instance *instance
	broken   bool
}

func (p *printer) discard() {
	p.Lock()
	defer p.Unlock()
	if p.instance != nil {
		p.instance.close()
	}
	p.instance, p.broken = nil, false
}

// print fails if the guest does, which leaves the stored form to be printed.
func (p *plugin) print(dst []byte, v *vec.Vector, row int) ([]byte, bool) {
	ctx, pr := context.Background(), &p.printer
	pr.Lock()
	defer pr.Unlock()
	if pr.instance == nil && !pr.broken {
		var err error
		pr.instance, err = p.start(ctx, nil, io.Discard)
		pr.broken = err != nil
	}
	if pr.broken {
		return nil, false
	}
	request := pr.instance.request.Begin(wire.Print).Type(v.Type).Columns(nil, vec.Slice(nil, v, row, row+1))
	err := pr.instance.call(ctx, request, func(r *wire.Reader) { dst = append(dst, r.Text()...) })
	if pr.instance.stopped() != nil {
		pr.instance.close()
		pr.instance, pr.broken = nil, true
	}
	return dst, err == nil
}
