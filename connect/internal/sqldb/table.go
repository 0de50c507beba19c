package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lazy"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Column says how to read one. S is the form in which the driver gives values.
type Column[S any] struct {
	Name string
	// Select is the expression that gives its values.
	Select string
	Decoder[S]
	// Compare is nil unless the database can test the values as weft would.
	Compare *Comparison
	// Probe is nil unless the declared type leaves weft's open. The rest is then a draft.
	Probe *Probe[S]
}

// A Probe settles a column's type by all of its values.
type Probe[S any] struct {
	Aggregates []string
	// Settle is given their results, in which NULL is empty.
	Settle func(found []string) Column[S]
}

// A Reader runs the queries of a table.
type Reader[S any] interface {
	Querier
	// Marker returns that of a parameter, counted from 1.
	Marker(n int) string
	// Read starts a query for some columns. The cursor stops as soon as the context ends.
	Read(ctx context.Context, query string, args []any, columns []Column[S]) (Cursor[S], error)
}

// A Table is a relation whose columns are known.
type Table[S any] struct {
	Relation
	Reader  Reader[S]
	Columns []Column[S]
	Size    source.Count
}

// Source returns t as one.
func (t *Table[S]) Source() (source.Source, error) {
	if twice := lo.FindDuplicatesBy(t.Columns, func(c Column[S]) string { return c.Name }); len(twice) > 0 {
		return nil, fmt.Errorf("two columns are named %q; give each a name of its own", twice[0].Name)
	}
	if !slices.ContainsFunc(t.Columns, func(c Column[S]) bool { return c.Probe != nil }) {
		return t, nil
	}
	u := &unsettled[S]{draft: t}
	u.Loader = u.settleAll
	return u, nil
}

func (t *Table[S]) String() string { return t.Label }

// Schema calls every column nullable, which a view or a query seldom denies truly.
func (t *Table[S]) Schema(context.Context) (types.Schema, error) {
	return lo.Map(t.Columns, func(c Column[S], _ int) types.Field { return types.Field{Name: c.Name, Type: c.Type, Nullable: true} }), nil
}

// Rows is that of [source.Statistics].
func (t *Table[S]) Rows() source.Count { return t.Size }

// IsLive is that of [source.Live], since each scan is a statement of its own.
func (*Table[S]) IsLive() {}

// Distinct is not known.
func (*Table[S]) Distinct(int) source.Count { return source.Count{} }

// Estimate returns the count in a database's statistics, where only a positive one means anything.
func Estimate(text string) source.Count {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n <= 0 {
		return source.Count{}
	}
	return source.About(n)
}

// An unsettled table has columns to probe. That takes a pass over the rows in the database,
// so a query asks only for those that it uses.
type unsettled[S any] struct {
	lazy.Loader
	draft *Table[S]

	mu    sync.Mutex
	whole *Table[S]
}

func (u *unsettled[S]) String() string { return u.draft.Label }

func (u *unsettled[S]) Draft(ctx context.Context) (types.Schema, error) { return u.draft.Schema(ctx) }

func (u *unsettled[S]) Infer(ctx context.Context, need source.Need) (source.Source, error) {
	if need.AllColumns {
		return u.settleAll(ctx)
	}
	return u.settle(ctx, func(name string) bool {
		return slices.ContainsFunc(need.Columns, func(needed string) bool { return strings.EqualFold(needed, name) })
	})
}

func (u *unsettled[S]) settleAll(ctx context.Context) (source.Source, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.whole == nil {
		t, err := u.settle(ctx, func(string) bool { return true })
		if err != nil {
			return nil, err
		}
		u.whole = t
	}
	return u.whole, nil
}

func (u *unsettled[S]) settle(ctx context.Context, isNeeded func(name string) bool) (*Table[S], error) {
	t := *u.draft
	t.Columns = slices.Clone(t.Columns)
	var probed []*Column[S]
	for i, c := range t.Columns {
		switch {
		case c.Probe == nil:
		case isNeeded(c.Name):
			probed = append(probed, &t.Columns[i])
		default:
			t.Columns[i] = Column[S]{Name: c.Name, Select: "NULL", Decoder: Void[S]()}
		}
	}
	const mostAtOnce = 250 // databases limit the width of a result
	for columns := range slices.Chunk(probed, mostAtOnce) {
		if err := t.probe(ctx, columns); err != nil {
			return nil, fmt.Errorf("%v: %w", u, err)
		}
	}
	return &t, nil
}

func (t *Table[S]) probe(ctx context.Context, columns []*Column[S]) error {
	aggregates := []string{"count(*)"}
	for _, c := range columns {
		aggregates = append(aggregates, c.Probe.Aggregates...)
	}
	found, err := First(ctx, t.Reader, "SELECT "+strings.Join(aggregates, ", ")+" FROM "+t.From(), t.Args...)
	if err != nil {
		return err
	}
	t.Size, found = Estimate(found[0]), found[1:]
	for _, c := range columns {
		name, n := c.Name, len(c.Probe.Aggregates)
		*c = c.Probe.Settle(found[:n])
		c.Name, c.Probe, found = name, nil, found[n:]
	}
	return nil
}

// WidestDecimal returns the type for numbers of a scale, given the largest of their absolute values.
// It fails if they have too many digits, or one is NaN or infinite.
func WidestDecimal(largest string, scale int) (_ types.Type, ok bool) {
	whole, _, _ := strings.Cut(strings.TrimLeft(largest, "0"), ".")
	if strings.Trim(whole, "0123456789") != "" || len(whole)+scale > types.MaxPrecision {
		return types.VoidType, false
	}
	return types.DecimalType(types.MaxPrecision, scale), true
}
