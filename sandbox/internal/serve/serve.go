// Package serve is the guest's side of the boundary: it answers a host's requests by
// running ordinary functions.
package serve

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/sandbox/internal/wire"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// A Server serves one query, a request at a time.
type Server struct {
	functions []*function.Function
	host      *host
	query     function.Query
	arena     *vec.Arena
	calls     map[int]*call
	reply     wire.Writer
}

// New returns a server that puts its own requests to the host through ask.
func New(functions []*function.Function, ask func(request []byte) []byte) *Server {
	h := &host{send: ask}
	return &Server{
		functions: functions, host: h, arena: new(vec.Arena), calls: map[int]*call{},
		query: function.Query{Ctx: context.Background(), Start: time.Now(), Resources: h},
	}
}

// Serve returns the reply to a request. It lasts until the next.
func (s *Server) Serve(request []byte) []byte {
	defer s.arena.Release(s.arena.Open())
	w := s.reply.Begin(wire.OK)
	err := s.answer(&wire.Reader{Data: request}, w)
	switch call, inCall := errors.AsType[*udf.CallError](err); {
	case errors.Is(err, function.ErrNoMatch):
		w.Begin(wire.NoMatch)
	case inCall:
		w.Begin(wire.CallFailed).Text(legible(call.Args)).Text(legible(call.Err.Error()))
	case err != nil:
		w.Begin(wire.Failed).Text(legible(err.Error()))
	}
	return w.Data
}

func legible(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// answer trusts the host: a malformed request only ends in a panic, which it recovers.
func (s *Server) answer(r *wire.Reader, w *wire.Writer) (err error) {
	defer usertype.Recover(&err)
	switch op := r.Number(); op {
	case wire.Describe:
		return s.describe(w)
	case wire.Bind:
		b, err := s.bind(r)
		if err == nil {
			writeBound(w, b)
		}
		return err
	case wire.Open:
		return s.open(r, w)
	case wire.Print:
		return s.print(r, w)
	case wire.End:
		return s.query.Close()
	default:
		return s.run(op, r, w)
	}
}

func (s *Server) print(r *wire.Reader, w *wire.Writer) error {
	t, err := types.FromGo(usertype.Named(r.Text()).Go)
	if err != nil {
		return err
	}
	v := r.Columns(s.arena, r.Number(), t)[0]
	var text []byte
	for row := range v.Len {
		text = text[:0]
		if !v.IsNull(row) {
			if text, err = s.query.Printout().Append(text, v, row); err != nil {
				return errors.Unwrap(err) // the host says which value it was
			}
		}
		w.Text(legible(string(text)))
	}
	return nil
}

func (s *Server) describe(w *wire.Writer) error {
	var defined []*usertype.Definition
	for _, d := range usertype.All() {
		if _, err := types.FromGo(d.Go); err == nil { // a bad one is an error where it is used
			defined = append(defined, d)
		}
	}
	wire.WriteList(w, defined, func(d *usertype.Definition) *wire.Writer {
		stringer := reflect.TypeFor[fmt.Stringer]()
		return w.Text(d.Name).Flag(d.Go.Implements(stringer) || reflect.PointerTo(d.Go).Implements(stringer))
	})
	wire.WriteList(w, defined, func(d *usertype.Definition) *wire.Writer { return w.Type(types.Type(d.Type)) })
	for i, f := range s.functions {
		if f == nil {
			return fmt.Errorf("function %d given to Export is nil", i+1)
		}
	}
	wire.WriteList(w, s.functions, func(f *function.Function) *wire.Writer {
		wire.WriteList(w, append([]string{f.Name}, f.Aliases...), w.Text)
		w.Int(int(f.Class)).Flag(f.Volatile).Int(f.MinArgs).Flag(f.MaxArgs == function.Many).Text(f.Doc)
		wire.WriteList(w, f.Examples, func(e function.Example) *wire.Writer { return w.Text(e.SQL).Text(e.Result) })
		w.Flag(f.Params != nil)
		if f.Params != nil {
			w.Text(f.Params())
		}
		return w
	})
	return nil
}

func (s *Server) bind(r *wire.Reader) (*function.Bound, error) {
	f := s.functions[r.Number()]
	req := &function.Request{Name: r.Text(), Columns: r.Number()}
	req.Args = wire.ReadList(r, func() function.Arg {
		arg := function.Arg{Type: r.Type(), Nullable: r.Flag()}
		if r.Flag() {
			value := r.Columns(nil, 1, arg.Type)[0]
			arg.Fold = func(types.Type) *vec.Vector { return value } // a factory asks only for its own type
		}
		return arg
	})
	if err := r.Done(); err != nil {
		return nil, err
	}
	b, err := f.Bind(req)
	if err == nil {
		b.Func = f
	}
	return b, err
}

func writeBound(w *wire.Writer, b *function.Bound) {
	for i, t := range b.Params {
		w.Type(t).Flag(b.Mode(i) == function.Nullable)
	}
	if b.Func.Class == function.Generator {
		w.Fields(b.Columns)
	} else {
		w.Fields(types.Schema{{Type: b.Result, Nullable: b.Nullable}})
	}
}
