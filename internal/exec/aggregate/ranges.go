package aggregate

import (
	"slices"
	"sort"

	"github.com/weft/weft/internal/data/hashtable"
)

// Tables whose keys ascend are partitioned by ranges of keys, so that each partition's
// groups and states lie together in memory.

// rangeCuts returns the least key of each partition but the first, or nil unless all the tables ascend.
func rangeCuts(partials []*partial) (cuts []int64) {
	if slices.ContainsFunc(partials, func(s *partial) bool { return s.table.grouper.Way() != hashtable.Runs || s.table.len() == 0 }) {
		return nil
	}
	// Every table is sampled, since one that read a single large row group has a range to itself.
	var samples []int64
	step := max(partials[0].table.len()/(4*partitions), 1)
	for _, s := range partials {
		keys := s.table.grouper.Keys().Cols[0]
		for i := 0; i < keys.Len; i += step {
			samples = append(samples, keys.IntAt(i))
		}
	}
	slices.Sort(samples)
	for partition := 1; partition < partitions; partition++ {
		cuts = append(cuts, samples[len(samples)*partition/partitions])
	}
	return cuts
}

// routeByRange puts each key's range in the bits of its hash that pick the partition.
func routeByRange(hashes []uint64, t *table, cuts []int64) {
	keys, from := t.grouper.Keys().Cols[0], 0
	for partition := range partitions {
		to := len(hashes)
		if partition < len(cuts) {
			to = sort.Search(len(hashes), func(i int) bool { return keys.IntAt(i) >= cuts[partition] })
		}
		for i := from; i < to; i++ {
			hashes[i] = hashes[i]<<partitionBits>>partitionBits | uint64(partition)<<(64-partitionBits)
		}
		from = to
	}
}
