package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/sandbox/internal/wire"
	"github.com/weft/weft/types"
)

// readTypes learns the plugin's user-defined types. One that this program has too, with
// the same stored form, is the program's.
func (p *plugin) readTypes(r *wire.Reader) {
	printers := map[string]codec.Printer{}
	wire.ReadList(r, func() string {
		name := r.Text()
		if r.Flag() {
			printers[name] = p.print
		}
		return name
	})
	p.types = map[string]types.Type{}
	r.Named = func(name string, stored types.Type) (types.Type, error) {
		t, err := p.findType(name, stored)
		if codec.IsInferred(t) { // which is the same in every program
			return t, err
		}
		if t == stored {
			t, err = p.newType(name, stored, printers[name])
		}
		p.types[name] = t
		return t, err
	}
	wire.ReadList(r, r.Type)
}

var typeName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// newType returns a type whose Go type is in the plugin. Its name must be one that no built-in type begins with.
func (p *plugin) newType(name string, stored types.Type, printer codec.Printer) (types.Type, error) {
	known, err := types.Parse(name)
	refusal, _ := errors.AsType[*fault.Error](err)
	isFree := known.Name() != "" || known.Kind() == types.KindTime || known == types.UUIDType ||
		refusal != nil && refusal.Condition == "UNSUPPORTED_DATATYPE"
	if !typeName.MatchString(name) || !isFree {
		return types.Type{}, fmt.Errorf("%.64q can't be the name of a type", name)
	}
	return p.parcel.NewType(name, stored, printer), nil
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
			typedesc.ForeignNames.LoadOrStore(strings.ToLower(name), typedesc.Handle(t))
		}
		if known, _ := types.Parse(name); known != t {
			return fmt.Errorf("its type %s clashes with another of that name", name)
		}
	}
	return nil
}
