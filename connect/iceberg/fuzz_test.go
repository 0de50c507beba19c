package iceberg_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/laketest"
	"github.com/weft/weft/internal/testenv"
)

// FuzzSchema reads a table with any fields, partition fields and mapping of names. Its paths stay as they are.
func FuzzSchema(f *testing.F) {
	h := newHandmade(f, 3, "1 n int; 2 k date", "1000 2 identity")
	bounds := map[int][]byte{1: {1, 0, 0, 0}, 3: {0xff}, 4: []byte("sixteen bytes ok")}
	h.commit(h.file(ice.EntryContentData, ice.Date(1), "SELECT 1 AS n, 'x' AS s", 1, 3).LowerBoundValues(bounds).UpperBoundValues(bounds).Build())
	path := h.metadataFile(2)
	var metadata map[string]any
	lo.Must0(json.Unmarshal(lo.Must(os.ReadFile(path)), &metadata))
	const first = `{"id":1,"name":"n","required":false,"type":"long"},{"id":2,"name":"k","required":false,"type":"date"},{"id":4,"name":"x","required":false,`
	for _, rest := range []string{
		`"type":"uuid","initial-default":"f79c3e09-677c-4bbd-a479-3f349cb785e7"}`, `"type":"decimal(38,2)","initial-default":"1.50"}`,
		`"type":"timestamptz_ns","initial-default":"2024-01-02T03:04:05.000000006+00:00"}`, `"type":"fixed[2]","initial-default":"00ff"}`,
		`"type":"time","initial-default":"03:04:05"}`, `"type":"double","initial-default":1.5}`, `"type":"variant"}`,
		`"type":{"type":"map","key-id":5,"key":"string","value-id":6,"value-required":false,"value":{"type":"list","element-id":7,"element-required":true,"element":"int"}}}`,
	} {
		f.Add(first+rest, "identity", `[{"field-id":1,"names":["n"],"fields":[{"names":["a"]}]}]`)
	}
	f.Add(first+`"type":"string"}`, "bucket[4]", "[]")
	f.Add(first+`"type":"binary"}`, "month", "[]")
	f.Fuzz(func(t *testing.T, fields, transform, mapping string) {
		metadata["schemas"] = json.RawMessage(`[{"type":"struct","schema-id":0,"fields":[` + fields + `]}]`)
		metadata["partition-specs"] = []any{map[string]any{"spec-id": 0, "fields": []any{
			map[string]any{"source-id": 2, "field-id": 1000, "name": "p1000", "transform": transform},
		}}}
		metadata["properties"] = map[string]string{"schema.name-mapping.default": mapping}
		text, err := json.Marshal(metadata)
		if err != nil {
			return
		}
		laketest.WriteFile(t, path, text)
		for _, sql := range []string{"FROM t", "FROM t WHERE n = 1 AND k > '1970-01-01' AND x = x"} {
			if got := laketest.Text(t.Context(), query(h.read(), sql)); strings.Contains(got, "runtime error") || strings.Contains(got, "INTERNAL_ERROR") || strings.Contains(got, "panic") {
				t.Fatal(got)
			}
		}
	})
}

func TestADeletionVectorThatClaimsMuchIsRefused(t *testing.T) {
	if !testenv.Alone(t) {
		return
	}
	const claimed = 60_000_000
	h := newHandmade(t, 3, "1 n long", "")
	data := h.newPath(".parquet")
	_, size := laketest.WriteParquet(t, data, "SELECT 1L AS n", 1)
	h.commit(h.entry(ice.EntryContentData, data, ice.ParquetFile, nil, claimed, size).Build())
	bitmap := dv.NewRoaringPositionBitmap()
	bitmap.SetRange(1, claimed)
	blob, path := lo.Must(dv.SerializeDV(bitmap)), h.newPath(".puffin")
	laketest.WriteFile(t, path, append([]byte("PFA1"), blob...))
	h.commit(h.entry(ice.EntryContentPosDeletes, path, ice.PuffinFile, nil, claimed-1, 99).
		ReferencedDataFile(data).ContentOffset(4).ContentSizeInBytes(int64(len(blob))).Build())
	testenv.Cap(t)
	check(t, h.read(), "error: it has 1 rows, and the log says 60000000")
}
