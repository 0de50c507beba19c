package parquet_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/data/vec/vectest"
	"github.com/weft/weft/internal/format/parquet"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/types"
)

func TestBrokenFiles(t *testing.T) {
	good := write(t, columns(types.StringType), chunkOf(vec.Scalar(types.StringType, "intact")), 1, "none")
	ending := func(footer, size string) []byte { return []byte("PAR1" + footer + size + "PAR1") }
	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "not a Parquet file"},
		{[]byte("a,b\n1,2\n3,4\n5,6\n"), "not a Parquet file"},
		{good[:40], "the Parquet file is truncated: it ends at byte 40, with no footer"},
		{[]byte("PARE12345678PARE"), "encrypted Parquet is not supported"},
		{ending("", "\xff\xff\xff\x7f"), "the footer claims 2147483647 bytes, in a file of 12"},
		{ending("\x29\xfc\xff\xff\xff\xff\x07\x00", "\x08\x00\x00\x00"), "the footer at byte 4 is damaged"}, // a list of 2^31 structs
		{ending(strings.Repeat("\x1c", 1<<16), "\x00\x00\x01\x00"), "the footer at byte 4 is damaged"},      // structs in structs
		{bytes.Replace(good, []byte("intact"), []byte("broken"), 1), `row group 1, column "c0": the page at byte 27 fails its checksum`},
	} {
		if _, err := tryRead(t.Context(), c.data, 10); err == nil || err.Error() != "t.parquet: "+c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// runs returns the levels of one array of so many NULLs.
func runs(elements uint64) (page []byte) {
	run := func(n uint64, level byte) []byte { return append(binary.AppendUvarint(nil, n<<1), level) }
	for _, levels := range [][]byte{append(run(1, 0), run(elements-1, 1)...), run(elements, 1)} {
		page = append(binary.LittleEndian.AppendUint32(page, uint32(len(levels))), levels...)
	}
	return page
}

func TestSmallFilesThatClaimMuchAreRefused(t *testing.T) {
	const most, notAsClaimed = math.MaxInt32, "its size is not as claimed"
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"runs":   {parquet.OnePage(spec.Uncompressed, most, 0, runs(most)), "the limit of 67108864 elements"},
		"page":   {parquet.OnePage(spec.Zstd, 1, most, nil), "the limit of 1 GiB"},
		"brotli": {parquet.OnePage(spec.Brotli, 1, 1<<30, make([]byte, 2<<10)), notAsClaimed},
		"zstd":   {parquet.OnePage(spec.Zstd, 1, 1<<30, make([]byte, 40<<10)), notAsClaimed},
		"gzip":   {parquet.OnePage(spec.Gzip, 1, 1<<30, make([]byte, 1<<20)), notAsClaimed},
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			testenv.Cap(t)
			if _, err := tryRead(t.Context(), c.data, 10); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestSmallFilesKeepToTheMemoryLimit(t *testing.T) {
	const elements = 60 << 20
	for name, data := range map[string][]byte{
		"row":  parquet.OnePage(spec.Uncompressed, elements, 0, runs(elements)),
		"page": parquet.OnePage(spec.Zstd, 1, 1<<29, make([]byte, 40<<10)),
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			testenv.Cap(t)
			_, err := frame.Read("t.parquet", frame.Input(bytes.NewReader(data))).Collect(t.Context(), frame.MemoryLimit(64<<20))
			if !errors.Is(err, memory.ErrExhausted) || !strings.Contains(err.Error(), "a "+name+" needs") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSmallFilesThatHoldMuchAreRead(t *testing.T) {
	const elements, size = 3 << 20, 40 << 20
	page := append(runs(elements), make([]byte, size)...)[:size]
	compressed := lo.Must(zstd.NewWriter(nil)).EncodeAll(page, nil)
	if got := read(t, parquet.OnePage(spec.Zstd, elements, size, compressed)).Cols[0].Child(0).Len; got != elements {
		t.Errorf("the array has %d elements", got)
	}
}

// checkDamaged expects rows that can be used, or a short error that names the file.
func checkDamaged(t *testing.T, data []byte) {
	_, err := tryRead(t.Context(), data, 10_000)
	if err != nil && !errors.Is(err, errEnough) && (!strings.HasPrefix(err.Error(), "t.parquet: ") || len(err.Error()) > 200+4*len(data)) {
		t.Fatal(err)
	}
}

func damage(r *rand.Rand, data []byte) []byte {
	data = bytes.Clone(data)
	for range 1 + r.IntN(3) {
		at := r.IntN(len(data))
		data[at] = []byte{0, 0xff, data[at] + 1, data[at] + 2, data[at] - 2, byte(r.Uint32())}[r.IntN(6)]
	}
	return data
}

func smallFiles(t testing.TB, folder string) (files [][]byte) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	check(t, err)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() < 16<<10 {
			files = append(files, readFile(t, path))
		}
	}
	return files
}

func TestDamagedFilesOfManyWriters(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, data := range smallFiles(t, testenv.Shared(t, "data", "parquet")) {
		for range 100 {
			checkDamaged(t, damage(r, data))
		}
	}
}

// Among the seeds are files of pyarrow without checksums, which would hide the decoders.
func FuzzRead(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	seeds := smallFiles(f, "testdata")
	for range 5 {
		schema := vectest.Schema(r, 2)
		seeds = append(seeds, write(f, schema, vectest.Rows(r, schema, 20), 20, "none"))
	}
	for _, data := range seeds {
		f.Add(data)
		for range 20 {
			f.Add(damage(r, data))
		}
	}
	f.Fuzz(checkDamaged)
}
