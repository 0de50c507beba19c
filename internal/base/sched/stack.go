package sched

// GrowStack makes room for planning a query, while the goroutine has few frames to move. A new
// goroutine's stack is small, and the collector shrinks an old one's; to double it again deep
// within the planner takes a tenth of a small query's time.
func GrowStack() { withRoom(false) }

//go:noinline
func withRoom(isUsed bool) byte {
	if !isUsed {
		return 0
	}
	var room [20 << 10]byte
	return last(room[:])
}

//go:noinline
func last(room []byte) byte { return room[len(room)-1] }
