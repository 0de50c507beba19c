//go:build !amd64 || purego

package kernel

func simdMatchBytes([]Matches, []byte, [3]byte) bool               { return false }
func simdMarkJSON([]uint64, []uint64, []byte) bool                 { return false }
func simdInflate(*Inflation, []byte, []byte) (Code, bool)          { return 0, false }
func simdBitPositions([]int32, []uint64, int32) (int, bool)        { return 0, false }
func simdDelimit(*Delimiting, []byte, int, int) int                { return 0 }
func simdPlainNumbers([]int64, []int8, []byte, []Span) (int, bool) { return 0, false }
func simdConcatenate([]byte, []string) (done, bytes int)           { return 0, 0 }
