package lake

import (
	"encoding/binary"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/samber/lo"
)

// FuzzVector requires an error, or just as many rows as the log says.
func FuzzVector(f *testing.F) {
	dense, run := roaring.New(), roaring.New()
	for row := range uint32(5000) {
		dense.Add(2 * row)
	}
	run.AddRange(3, 70_000)
	run.RunOptimize()
	for _, bitmap := range []*roaring.Bitmap{roaring.BitmapOf(), roaring.BitmapOf(3, 4, 1<<20), dense, run} {
		head := binary.LittleEndian.AppendUint64([]byte("\xd1\xd3\x39\x64"), 1)
		data := append(binary.LittleEndian.AppendUint32(head, 7), lo.Must(bitmap.ToBytes())...)
		if _, err := decodeVector(data, int64(bitmap.GetCardinality())); err != nil {
			f.Fatal(err)
		}
		f.Add(data, uint32(bitmap.GetCardinality()))
	}
	f.Fuzz(func(t *testing.T, data []byte, count uint32) {
		count %= 1 << 20
		if rows, err := decodeVector(data, int64(count)); err == nil && len(rows) != int(count) {
			t.Errorf("it has %d rows, and not %d", len(rows), count)
		}
	})
}
