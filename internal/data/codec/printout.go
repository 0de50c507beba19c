package codec

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Printout writes the values of one query, file or table as text. The String methods of
// foreign types run in another program, and whatever state they keep stays in one Printout.
// It is safe for concurrent use. A nil one keeps nothing, which is slow for such types.
type Printout struct {
	Ctx  context.Context // stops those methods; it may be nil
	Zone calendar.Zone   // whose clocks show timestamps
	Kept sync.Map        // by each Printer, under a key of its own
}

// A Printer returns the text of each row of a foreign type, which is empty for a NULL.
// A [fault.Error] says that its program broke down, rather than failed on a value.
type Printer func(p *Printout, v *vec.Vector) ([]string, error)

// Prints implements [typedesc.Home].
func (f Printer) Prints() bool { return f != nil }

func (f Printer) printer() Printer { return f }

// PrinterOf returns nil unless t is foreign, and its home embeds a printer.
func PrinterOf(t types.Type) Printer {
	if user := typedesc.UserOf(t); user != nil && user.Home != nil && user.Home.Prints() {
		return user.Home.(interface{ printer() Printer }).printer()
	}
	return nil
}

// Prepare returns a vector that prints as v does. If v's own type is foreign, that is the
// text of all its rows, for which one visit to the other program is enough.
func (p *Printout) Prepare(a *vec.Arena, v *vec.Vector) (*vec.Vector, error) {
	printer := PrinterOf(v.Type)
	if printer == nil || v.Len == 1 {
		return v, nil
	}
	flat := vec.Flatten(a, v)
	texts, err := printer(p, flat)
	if _, broken := errors.AsType[*fault.Error](err); broken {
		return v, fmt.Errorf("printing %d values of the type %v: %w", v.Len, v.Type, err)
	}
	if err != nil {
		return v, nil //nolint:nilerr // printing it row by row finds the value to blame
	}
	return vec.Of(a, types.StringType, texts, flat.Nulls), nil
}

// Append is [AppendText], and also returns the first failure of user code, which must end a query.
func (p *Printout) Append(dst []byte, v *vec.Vector, row int) ([]byte, error) {
	return p.AppendIn(p.zone(), nil, dst, v, row)
}

func (p *Printout) zone() calendar.Zone {
	if p == nil {
		return calendar.Zone{}
	}
	return p.Zone
}

// AppendIn is [Printout.Append] in another zone. The arena, which may be nil, is told of long values by [vec.Arena.Writing].
func (p *Printout) AppendIn(zone calendar.Zone, a *vec.Arena, dst []byte, v *vec.Vector, row int) ([]byte, error) {
	w := textWriter{printout: p, arena: a, zone: zone}
	dst = w.append(dst, v, row)
	return dst, w.err
}

// Display returns a value as a table shows it, and the first failure of user code.
func (p *Printout) Display(v *vec.Vector, row int) (string, error) {
	w := textWriter{printout: p, zone: p.zone(), display: true}
	text := w.append(nil, v, row)
	return string(text), w.err
}
