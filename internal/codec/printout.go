package codec

import (
	"context"
	"sync"

	"github.com/weft/weft/internal/vec"
)

// A Printout writes the values of one query, file or table as text. The String methods of
// foreign types run in another program, and whatever state they keep stays in one Printout.
// It is safe for concurrent use. A nil one keeps nothing, which is slow for such types.
type Printout struct {
	Ctx  context.Context // stops those methods; it may be nil
	Kept sync.Map        // by each Printer, under a key of its own
}

// A Printer appends the text of a row of a foreign type.
type Printer func(p *Printout, dst []byte, v *vec.Vector, row int) ([]byte, error)

// Append is [AppendText], and also returns the first failure of user code, which must end a query.
func (p *Printout) Append(dst []byte, v *vec.Vector, row int) ([]byte, error) {
	w := textWriter{printout: p}
	dst = w.append(dst, v, row)
	return dst, w.err
}

// Display returns a value as a table shows it, and the first failure of user code.
func (p *Printout) Display(v *vec.Vector, row int) (string, error) {
	w := textWriter{printout: p, display: true}
	text := w.append(nil, v, row)
	return string(text), w.err
}
