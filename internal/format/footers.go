package format

import (
	"context"

	"github.com/weft/weft/internal/base/memory"
)

// A Shedder is the source of a file that holds its footer once Schema has read it.
type Shedder interface {
	// FooterBytes returns about the memory that it holds now.
	FooterBytes() int64
	// Shed lets go of all but the schema and the count of rows. From then on, whatever needs more
	// reads the footer for itself.
	Shed()
}

// keptFooterBytes bounds the footers that a table keeps, so that its memory hardly grows with its
// files. Far more are kept of objects in a store, since each would cost another request.
func keptFooterBytes(ctx context.Context, inStore bool) int64 {
	const onDisk, leastInStore = 4 << 20, 16 << 20
	if inStore {
		return max(memory.FromContext(ctx).Limit()/4, leastInStore)
	}
	return onDisk
}

// sampledFiles is how many files a table's estimates come from. Their footers are always kept.
const sampledFiles = 32

// sampleStride returns the distance between those among so many.
func sampleStride(files int) int { return (files + sampledFiles - 1) / sampledFiles }

func isSampled(file, files int) bool { return file%sampleStride(files) == 0 || file == files-1 }

// keepOrShed decides on the footer of a file that has just been loaded.
func (t *typedFiles) keepOrShed(ctx context.Context, file int, f typedFile) {
	holder, ok := f.Statistics.(Shedder)
	if !ok || isSampled(file, len(t.files)) {
		return
	}
	if t.footerBytes.Add(holder.FooterBytes()) > keptFooterBytes(ctx, t.files[file].object != nil) {
		holder.Shed()
	}
}
