package pipeline

// Offset numbers the query's rows apart from those of a cluster's other tasks, so that
// they don't all draw the same values from a seed.
func (q *Query) Offset(task int) {
	const partitionsOfTask = 1 << 15
	q.partitions = uint64(task) % (1 << (62 - orderBits) / partitionsOfTask) * partitionsOfTask
}
