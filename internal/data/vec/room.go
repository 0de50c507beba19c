package vec

import "slices"

// A room is a buffer with a long string in the middle. No string views the bytes on either side yet.
type room struct {
	bytes    []byte
	from, to int
}

// LeaveRoom is for a loop that may add to a string at each turn, and would otherwise copy it each time.
// Until end is called, [Arena.Surround] leaves room beside its results.
func (a *Arena) LeaveRoom() (end func()) {
	if a == nil || a.rooms != nil {
		return func() {}
	}
	a.rooms = []room{}
	return func() { a.rooms = nil }
}

// WouldSurround reports whether [Arena.Surround] is the way to add to a string of so many bytes.
func (a *Arena) WouldSurround(bytes int) bool {
	const worthKeeping = 1 << 10
	return a != nil && a.rooms != nil && bytes >= worthKeeping
}

// Surround returns s between so many bytes before and after, which the caller must set, and
// may then view with [StringOf]. It copies nothing if s is one of its latest results.
func (a *Arena) Surround(before int, s string, after int) []byte {
	const mostRooms = 4
	at := slices.IndexFunc(a.rooms, func(r room) bool { return r.to-r.from == len(s) && start(r.bytes[r.from:]) == start(BytesOf(s)) })
	var r room
	if at >= 0 {
		r = a.rooms[at]
		a.rooms = slices.Delete(a.rooms, at, at+1)
	}
	added := before + after
	fits := at >= 0 && before <= r.from && r.to+after <= len(r.bytes)
	if !fits {
		added += len(s)
	}
	a.checkQuota(added)
	a.Spend(added)
	a.sealed += added
	if !fits {
		spare := 0
		if at >= 0 { // which shows that it is added to again and again
			spare = min(added, MaxValueBytes-added) / 2
		}
		r.from = before + spare*min(before, 1)
		r.to = r.from + len(s)
		r.bytes = Unzeroed(r.to + after + spare*min(after, 1))
		copy(r.bytes[r.from:], s)
	}
	r.from, r.to = r.from-before, r.to+after
	for len(a.rooms) == mostRooms || len(a.rooms) > 0 && a.rooms[0].to-a.rooms[0].from > BatchBytes { // it may be garbage by now
		a.rooms = slices.Delete(a.rooms, 0, 1)
	}
	a.rooms = append(a.rooms, r)
	return r.bytes[r.from:r.to]
}
