package settings

import (
	"cmp"
	"strings"
)

// Thresholds are the sizes past which a query is planned or run another way. Tests lower
// them, so that small tables take the ways of large ones. None changes a result.
type Thresholds struct {
	JoinGraphTables Threshold // that are reordered together
	SearchedTables  Threshold // whose every order is tried; more are first joined greedily
	CopiedParts     Threshold // of the conditions that are copied into a union's inputs
	BuildLeftRows   Threshold // on the right, past which a join may hold its left side
	// RegroupedRows are those of an input past which grouping is moved or shared where that should
	// pay. Once it is lowered, that is done wherever it is sound.
	RegroupedRows Threshold

	ChainedColumns Threshold // that are added one after another, past which one operator adds all; for verbs, twice as many
	StackedWindows Threshold // that carry each other's results, past which those are set aside

	IndexedKeys Threshold // in a join's range of keys, past which it hashes them; an array takes a quarter
	ListedKeys  Threshold // past which a runtime filter holds ranges of them
	CrowdedRows Threshold // with one key, past which a join indexes more of its condition

	CachedGroups Threshold // past which a worker may stop grouping, and only partition
	MergedGroups Threshold // past which workers' groups are merged by partition
	BufferedRows Threshold // past which a limit streams its rows
	TopKRows     Threshold // past which a limited sort sorts all its rows

	BatchBytes     Threshold // past which a batch is cut short
	ReclaimedBytes Threshold // used for a batch, past which expressions give back what they are done with
	SpillBytes     Threshold // of the spilled rows that are worked on at once; more are divided again
	SpillBuckets   Threshold // that a join or a sort divides its rows into
}

// Lowest are the thresholds of SET weft.thresholds = lowest.
var Lowest = Thresholds{
	JoinGraphTables: 4, SearchedTables: 2, CopiedParts: 8, BuildLeftRows: 1, RegroupedRows: 1,
	ChainedColumns: 2, StackedWindows: 1,
	IndexedKeys: 16, ListedKeys: 2, CrowdedRows: 1,
	CachedGroups: 2, MergedGroups: 1, BufferedRows: 2, TopKRows: 2,
	BatchBytes: 100, ReclaimedBytes: 1, SpillBytes: 512, SpillBuckets: 2,
}

// A Threshold is zero unless it was lowered.
type Threshold int

// Or returns the threshold, or its usual value if that is lower or none was set.
func (t Threshold) Or(usual int) int { return min(cmp.Or(int(t), usual), usual) }

func (t *Thresholds) set(value string) (expected string) {
	switch strings.ToLower(value) {
	case "lowest":
		*t = Lowest
	case "usual":
		*t = Thresholds{}
	default:
		return "lowest or usual"
	}
	return ""
}
