package frame

import (
	"cmp"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/fn/function"
)

// Restrict returns a child session for SQL that you don't trust. It sees the built-in
// functions and only the views and functions in opts, and can name files only if those
// include [AllowFiles]. It runs queries, DESCRIBE and SHOW. Whatever changes a session
// or writes is refused, as is EXPLAIN, which would show what a view hides. An error from within a view gives
// only its condition; the [Logger] gets it whole.
//
//	child := s.Restrict(frame.View("orders", s.SQL("SELECT * FROM orders WHERE customer = ?", id)))
//
// The child's functions read only the resources in opts, and those inside a view keep
// their own. The child starts with s's settings, and its queries count towards s's Workers
// and MemoryLimit. It costs no more than its options, so make one for each request if you like.
//
// Its views stay as they were defined, even if s replaces one that they read. Its current_user() is
// anonymous, as in any session that may name no files, unless it is given a function of that name.
func (s *Session) Restrict(opts ...Option) *Session {
	child := &Session{restriction: new(restriction)}
	child.env = environment{config: s.environment().config, session: child}
	child.env.config.Files, child.env.config.Tables = nil, nil
	child.err = cmp.Or(s.err, child.restrict(opts))
	return child
}

func (s *Session) restrict(opts []Option) error {
	// A view brings along the resources of its frame, which are no grant.
	views, grants := lo.FilterReject(opts, func(o Option, _ int) bool { return option.Option(o).Name() == "View" })
	granted, err := apply(grants, "Restrict", option.Query|option.ParseSQL)
	if err != nil {
		return err
	}
	s.restriction.resources = granted.Config.Resources()
	if err := s.configure(grants, "Restrict"); err != nil {
		return err
	}
	return s.configure(views, "Restrict") // last, so that a grant replaces none of their resources
}

// A restriction is what a child session's functions may read.
type restriction struct {
	resources function.Resources
	confined  sync.Map // by the function as given, so that one given twice is still one
}

func (r *restriction) confine(functions []*function.Function) []*function.Function {
	return lo.Map(functions, func(f *function.Function, _ int) *function.Function {
		confined, _ := r.confined.LoadOrStore(f, f.Within(r.query))
		return confined.(*function.Function)
	})
}

func (r *restriction) query(whole *function.Query) *function.Query {
	return whole.Part(r, r.resources)
}
