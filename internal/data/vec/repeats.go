package vec

import "github.com/weft/weft/internal/base/fault"

// The limits on what one step may make for one batch. Views and selections cost nothing
// however often they repeat a large value, so copies of them are where memory would run out.
const (
	MaxBatchBytes    = 1 << 30
	MaxBatchElements = 1 << 26
)

// MaxValueBytes limits one string that a built-in function makes.
const MaxValueBytes = 1 << 28

// ManyElements is as many elements of lists as should be copied at once.
const ManyElements = 1 << 18

// Select is [Take], or [TakeOrNull] if orNull is set. But where the rows repeat long
// lists, as beside an explode or within a lambda, it gives a dictionary of them.
func Select(a *Arena, v *Vector, rows []int32, orNull bool) *Vector {
	switch {
	case v.layout.IsNested() && v.encoding == Flat && repeatsLists(v, rows):
		return takeRuns(a, v, rows)
	case orNull:
		return TakeOrNull(a, v, rows)
	}
	return Take(a, v, rows)
}

func repeatsLists(v *Vector, rows []int32) bool {
	const shortestRun = 4
	runs := 1
	for i := 1; i < len(rows); i++ {
		if rows[i] != rows[i-1] {
			runs++
			if runs*shortestRun > len(rows) {
				return false
			}
		}
	}
	return len(rows) >= shortestRun && elementsIn(v, rows) > ManyElements
}

// elementsIn counts the elements of some rows' outermost lists.
func elementsIn(v *Vector, rows []int32) (n int) {
	switch {
	case v.encoding != Flat:
	case v.layout == Struct:
		for _, field := range v.children {
			n += elementsIn(field, rows)
		}
	case v.layout == List:
		offsets := v.Offsets()
		for _, row := range rows {
			if row >= 0 && !v.IsNull(int(row)) {
				n += int(offsets[row+1] - offsets[row])
			}
		}
	}
	return n
}

func takeRuns(a *Arena, v *Vector, rows []int32) *Vector {
	var entries []int32
	var nulls []bool
	codes := Alloc[int32](a, len(rows))
	for i, row := range rows {
		if row < 0 || v.IsNull(int(row)) {
			if nulls == nil {
				nulls = Alloc[bool](a, len(rows))
			}
			nulls[i] = true
			continue
		}
		if len(entries) == 0 || entries[len(entries)-1] != row {
			entries = append(entries, row)
		}
		codes[i] = int32(len(entries) - 1)
	}
	if entries == nil {
		return AllNull(a, v.Type, len(rows))
	}
	return NewDictionary(a, StoreRows(a, v, entries), codes, nulls)
}

// checkRepeatedElements refuses to make far more elements out of fewer. Like the checks
// below, it panics with an error that reaches the user as the query's.
func checkRepeatedElements(made, from int) {
	if made-from > MaxBatchElements {
		panic(fault.New("COLLECTION_SIZE_LIMIT_EXCEEDED",
			"repeating arrays or maps would make %d elements for one batch of rows; the limit is %d", made, MaxBatchElements))
	}
}

// checkRepeatedText refuses to copy strings of so many bytes in all, if most are views of the same few.
func checkRepeatedText(strings []string, bytes int) {
	if bytes <= MaxBatchBytes {
		return
	}
	repeated, seen := 0, map[*byte]bool{}
	for _, s := range strings {
		if s == "" {
			continue
		}
		first := &BytesOf(s)[0]
		if seen[first] {
			repeated += len(s)
		}
		seen[first] = true
	}
	if repeated > MaxBatchBytes {
		panic(fault.New("EXCEED_LIMIT_LENGTH", "repeating strings would make %d bytes for one batch of rows; the limit is %d", bytes, MaxBatchBytes))
	}
}

// CheckRepeats makes the refusals that a [Builder] would, for a writer that needs none.
func CheckRepeats(a *Arena, v *Vector) {
	if v.layout.IsFixed() {
		return
	}
	defer a.Release(a.Open())
	v = Flatten(a, v)
	if v.layout == String {
		strings, bytes := Values[string](v), 0
		for _, s := range strings {
			bytes += len(s)
		}
		checkRepeatedText(strings, bytes)
	}
	for _, child := range v.children {
		CheckRepeats(a, child)
	}
}
