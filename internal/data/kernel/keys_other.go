//go:build !amd64 || purego

package kernel

func simdLookUp[I int32 | uint64](_, _ []int32, _ []I) (done int, all int32) { return 0, 0 }
func simdPack[T Integer]([]uint64, []T, uint64, int) (done int, all uint64)  { return 0, 0 }
func simdSumHalves[T Integer]([]T) (done int, high, low int64)               { return 0, 0, 0 }
func simdSumFloats(*[8]float64, []float64) (done int)                        { return 0 }
func simdConvert[To, From Number]([]To, []From) (done int)                   { return 0 }

func simdSelectSet[T int32 | int64 | uint64]([]int32, []uint32, []T, uint64) (done, selected int) {
	return 0, 0
}
