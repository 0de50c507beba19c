// Package physical decides how an optimised plan will run: each operator's strategy, the side
// that a join holds, the runtime filters and the scans that they reach, and a cluster's stages.
//
// The executor follows the result, and EXPLAIN prints it. A choice that must wait for the data
// is listed as an [Alternative]. This package reads no rows, and its estimates change no answer.
package physical

import (
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// A Plan is what one process runs.
type Plan struct {
	// Roots each fill a sink. They run in order, and may read the same shared results.
	Roots []*Node
	// Teed lists the shared results that are streamed to their readers, each before those that it reads.
	Teed []*Node
	// Nodes lists every node once, by its ID.
	Nodes []*Node
	// RuntimeFilters counts those that reach a scan. They are numbered from 1.
	RuntimeFilters int
}

// A Node is an operator and the way that it runs.
type Node struct {
	ID int
	// Op says what is computed. Its own inputs serve only to name their columns.
	Op plan.Operator
	// Inputs give Op's rows. All the readers of a shared result have that one node as their input.
	// A top-k may have a [Pilot] as a second.
	Inputs       []*Node
	Strategy     Strategy
	Alternatives Alternative

	Join          *Join // of a join
	Window        Window
	StopAfter     int   // keys, for FirstDistinct
	RuntimeFilter int   // that TopK makes, or 0
	Link          *Link // of a shared result, or nil
	// Stale are the shared results that each level of a recursion must compute again.
	Stale []*Node
	// Guards are runtime filters that all the rows of the input are put to. The scans below may drop
	// only some rows of a key that fails one, and what is computed from the rest could fail.
	Guards []plan.RuntimeFilter
}

// A Strategy names an algorithm. An operator that has only one way to run may have none.
type Strategy string

// The strategies, by operator.
const (
	// LateMaterialise has a source read the columns of its conditions first, and the others
	// only for the rows that pass.
	LateMaterialise Strategy = "late materialisation"

	HashJoin   Strategy = "hash join"
	RangeJoin  Strategy = "range join"
	OrJoin     Strategy = "index for each side of an OR"
	NestedLoop Strategy = "nested loop"
	// TimeSearch is for an as-of join. If that spills, it sorts both sides together.
	TimeSearch Strategy = "search by time, holding the right side"

	SingleGroup   Strategy = "single group"
	HashAggregate Strategy = "hash aggregate"
	// FirstDistinct lists keys as they first come, and stops its input when it has enough.
	FirstDistinct Strategy = "distinct that stops early"

	// BatchwiseExpand gives a batch for one list of expressions, then for the next, out of the rows' order.
	BatchwiseExpand Strategy = "a batch at a time"

	FullSort Strategy = "full sort"
	TopK     Strategy = "top-k"
	// Pilot gives a top-k its leading key alone, ahead of its input, so that it knows its boundary
	// before any other column is read.
	Pilot     Strategy = "pilot, to find the boundary"
	SortByKey Strategy = "sort by key" // for a window or a function by key
	// HashPartitions computes a window's totals of whole partitions with no sort.
	HashPartitions Strategy = "totals by hash"
	// LeadingRows sorts only those rows of a window that may pass a filter on their rank.
	LeadingRows Strategy = "sort of the leading rows"

	// BufferedLimit gathers its rows, so that no worker waits for another.
	BufferedLimit  Strategy = "buffered"
	StreamingLimit Strategy = "streaming"

	Materialise Strategy = "materialised" // a shared result
	// Tee streams a shared result to the plans of several sinks at once, and holds none of it.
	Tee Strategy = "tee"
)

// An Alternative is a choice that an operator makes once it sees its data. Several make a set.
type Alternative uint32

// The alternatives.
const (
	ArrayIndex      Alternative = 1 << iota // for keys that are dense
	BitmapIndex                             // for those that are thinner
	HashIndex                               // for the rest
	BloomFilter                             // ahead of a hash index, while most probes miss
	NestedFallback                          // for rows whose speculative keys fail
	MergeTables                             // each worker's groups are merged into the largest table
	HotKeys                                 // where keys are skewed, only the rows of rare ones are divided
	PartitionKeys                           // groups are divided, and each part is finished alone
	Spill                                   // rows go to disk
	SortAll                                 // a window has too many partitions to hash them
	SwapSides                               // a spilled join holds a bucket of its other side
	Blocks                                  // it holds a bucket that is too large a block at a time
	BestFirst                               // a scan reads first the splits that may fill a top-k
	FinerIndex                              // a join's keys are so common that it indexes more of its condition
	SortValues                              // a median or the like has too many values for memory, and sorts them on disk
	KeyRuns                                 // integer keys that ascend need no table
	PackedKeys                              // keys fit a word or two
	DictionaryCodes                         // the codes of one dictionary stand for its strings
	Subtotals                               // small integers of few groups are summed a batch at a time
)

var alternativeNames = [...]string{
	"array index", "bitmap index", "hash index", "Bloom filter", "nested loop",
	"merged tables", "hot keys", "partitioned keys", "spill", "sort of all rows", "swapped sides", "blocks", "best splits first", "finer index",
	"values sorted on disk", "runs of keys", "packed keys", "dictionary codes", "subtotals",
}

func (set Alternative) String() string {
	return strings.Join(lo.Filter(alternativeNames[:], func(_ string, bit int) bool { return set>>bit&1 != 0 }), ", ")
}
