package function

import (
	"context"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// An Input is one batch of arguments. It and its vectors are lent for the call,
// and must not be changed; the bytes of strings may be kept.
type Input struct {
	Ctx   context.Context
	Arena *vec.Arena // for results and scratch
	Len   int        // at least 1
	// Args has nil for each Lazy or Consumed argument.
	Args []*vec.Vector
	// Skip marks rows to pass over, for a Masked function; it is nil if there are
	// none. A scalar's results for them are replaced by NULL.
	Skip []bool
	// Lazy has an entry for each Lazy argument, and nil for the others.
	Lazy []Thunk
	// Kept says that a scalar's result will be stored as it is, and so may be made in a [vec.Supply].
	Kept bool
	// Light says that the lazy arguments can't fail, and are quicker to compute than to guard.
	Light bool
	// Order places the first row in the order of the whole input: row i comes before
	// another exactly if Order+i is smaller than the other's number.
	Order uint64
	// Orders, if not nil, has each row's number, for an aggregate that UsesOrder or a volatile scalar.
	Orders []uint64
}

// OrderOf returns a row's place in the order of the whole input.
func (in *Input) OrderOf(row int) uint64 {
	if in.Orders != nil {
		return in.Orders[row]
	}
	return in.Order + uint64(row)
}

// A Thunk evaluates a lazy argument, once for each of the listed rows of the input,
// or for every row if the list is nil. Rows may repeat. A lambda's params have a
// value for each entry of the list. The result may be in any encoding.
type Thunk func(rows []int32, params ...*vec.Vector) (*vec.Vector, error)

// A Kernel computes a scalar function. It returns in.Len rows of the result type,
// in the batch form and any encoding, and may return an argument.
type Kernel func(in *Input) (*vec.Vector, error)

// Stateless is the NewKernel of a kernel that workers can share.
func Stateless(k Kernel) func(*Query) (Kernel, error) {
	return func(*Query) (Kernel, error) { return k, nil }
}

// An Accumulator holds an aggregate's state for many groups, numbered from 0.
type Accumulator interface {
	// Resize sets the number of groups. Those added are fresh; those cut off are forgotten.
	Resize(groups int) error
	// Update adds row i to group groups[i], or every row to group 0 if groups is nil.
	Update(in *Input, groups []int32) error
	// Merge adds other's group from[i] to group into[i], in the order given. Other is of
	// the same Bound and may be the receiver. Its groups from are only read, perhaps by
	// several goroutines at once, and share no mutable memory with the result.
	Merge(into []int32, other Accumulator, from []int32) error
	// Finish returns the results of the listed groups, and leaves them usable.
	Finish(a *vec.Arena, groups []int32) (*vec.Vector, error)
	// Size estimates the bytes held, in constant time.
	Size() int64
}

// A Limited accumulator refuses a result past some size, to which each of a group's rows adds.
type Limited interface {
	// LargeGroups lists some of those that are far on the way. It lasts until the next update.
	LargeGroups() []int32
	// ResultSize returns what a group's rows have added.
	ResultSize(group int32) int64
	// CheckSize makes the refusal, for the sum of such sizes.
	CheckSize(size int64) error
}

// A Subtotaller can add a batch up by group, before it touches the states.
type Subtotaller interface {
	// Subtotal does what Update does, unless the groups are too many or the values too large.
	Subtotal(in *Input, groups []int32) (isDone bool)
}

// A Portable accumulator can turn its states into a column, to send them. If its function
// UsesOrder, a state is a struct that ends in the number of the row that it stands for.
type Portable interface {
	Accumulator
	// StateType is the type of that column.
	StateType() types.Type
	// Export returns the states of the listed groups.
	Export(a *vec.Arena, groups []int32) (*vec.Vector, error)
	// Import merges states[i] into group into[i].
	Import(a *vec.Arena, into []int32, states *vec.Vector) error
}

// A Yield takes a generator's output: its columns, and for each of their rows the
// row of the input that it came from. Those never decrease during one Process.
// Its error must be returned at once, unwrapped.
type Yield func(cols []*vec.Vector, rows []int32) error

// A Producer computes a table function. It yields at most about [vec.BatchRows]
// rows at a time, each time in an arena scope of its own.
type Producer interface {
	// Process yields the rows that the input gives.
	Process(in *Input, yield Yield) error
	// Close yields the last rows, each with -1 as its input row. Its input has no arguments.
	Close(in *Input, yield Yield) error
}

// A WindowInput is a run of whole partitions, sorted, of which rows From up to To are
// wanted. Each run has a kernel of its own, which is asked for all its rows in order.
type WindowInput struct {
	Arena    *vec.Arena
	Len      int // of the run
	From, To int
	// Arg reads an argument for any rows of the run, and gives NULL for a negative one.
	// The run may be on disk, so the rows asked for should mostly ascend.
	Arg func(arg int, rows []int32) (*vec.Vector, error)
	// These have an entry for each wanted row: the rows of the run that are in its
	// partition, that tie with it in the order, and that are in its frame.
	Partition, Peers []Span
	Frame            func() ([]Span, error) // to be called at most once
}

// A Span is some neighbouring rows. It is one word, so that an arena can hold it.
type Span uint64

// NewSpan returns rows start up to end.
func NewSpan(start, end int32) Span { return Span(start) | Span(end)<<32 }

// Start returns the first row.
func (s Span) Start() int32 { return int32(s) }

// End returns the row after the last.
func (s Span) End() int32 { return int32(s >> 32) }

// Len returns the number of rows.
func (s Span) Len() int32 { return s.End() - s.Start() }

// A WindowKernel computes a ranking or offset function for the wanted rows.
type WindowKernel func(in *WindowInput) (*vec.Vector, error)
