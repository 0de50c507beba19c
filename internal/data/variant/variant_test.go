package variant_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

func parse(t testing.TB, text string, d variant.Dialect) string {
	t.Helper()
	stored, err := variant.Parse(nil, nil, text, d)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return string(stored)
}

func printed(stored string) string { return string(variant.Of(stored).AppendJSON(nil)) }

func join(metadata, value string) (string, error) {
	unshredded := types.StructType(types.Field{Name: variant.MetadataField, Type: types.BinaryType}, types.Field{Name: variant.ValueField, Type: types.BinaryType})
	parts := vec.NewStruct(nil, unshredded, 1, nil, vec.Scalar(types.BinaryType, metadata), vec.Scalar(types.BinaryType, value))
	v, err := variant.Join(nil, types.VariantType, parts)
	if err != nil {
		return "", err
	}
	return vec.At[string](v, 0), nil
}

func field(v variant.Value, key string) variant.Value {
	var path variant.Path
	path.Reset(jsontext.Step{Key: key, Index: jsontext.ByKey})
	return path.Follow(v)
}

const noKeys = "\x11\x00\x00"

func TestBytesAreTheFormats(t *testing.T) {
	for text, want := range map[string]string{
		`null`:            noKeys + "\x00",
		`false`:           noKeys + "\x08",
		`-2`:              noKeys + "\x0c\xfe",
		`300.00`:          noKeys + "\x10\x2c\x01",
		`1.50`:            noKeys + "\x20\x01\x0f\x00\x00\x00",
		`0.0000000001`:    noKeys + "\x24\x0a\x01\x00\x00\x00\x00\x00\x00\x00",
		`1e0`:             noKeys + "\x1c\x00\x00\x00\x00\x00\x00\xf0\x3f",
		`"n/a"`:           noKeys + "\x0dn/a",
		`[true,[]]`:       noKeys + "\x03\x02\x00\x01\x04" + "\x04" + "\x03\x00\x00",
		`{"b":1,"a":"x"}`: "\x11\x02\x00\x01\x02ab" + "\x02\x02\x00\x01\x00\x02\x04" + "\x05x" + "\x0c\x01",
	} {
		if got := parse(t, text, variant.Strict); got != want {
			t.Errorf("%s is % x, want % x", text, got, want)
		}
	}
}

func TestDialects(t *testing.T) {
	for text, want := range map[string][3]string{
		`100.0`:                   {"100", "100.0", "100.0"},
		`100000000.0`:             {"100000000", "100000000", "100000000"},
		`-0.0`:                    {"0", "-0.0", "-0.0"},
		`NaN`:                     {"", `"NaN"`, `"NaN"`},
		`1 x`:                     {"1", "", ""},
		`{"a":1,"a":{"b":2}}`:     {"", "", `{"a":1}`},
		`{"a":[1,}`:               {},
		"\"\xff\\n\"":             {`"�\n"`, `"�\n"`, `"�\n"`},
		`12345678901234567890.10`: {"12345678901234567890.1", "12345678901234567890.1", "12345678901234567890.1"},
	} {
		for d, want := range want {
			stored, err := variant.Parse(nil, nil, text, variant.Dialect(d))
			if (err != nil) != (want == "") || err == nil && printed(string(stored)) != want {
				t.Errorf("%s in dialect %d: got %s, %v; want %s", text, d, printed(string(stored)), err, want)
			}
		}
	}
}

func TestEqualValuesHaveEqualBytes(t *testing.T) {
	want := parse(t, `{"a":1,"b":1.5}`, variant.Strict)
	// Its keys are out of order though marked as sorted, one is not used, and all is wider than it need be.
	foreign, err := join("\x51\x03\x00\x00\x00\x01\x00\x02\x00\x03\x00bza",
		"\x42\x02\x00\x00\x00\x00\x02\x09\x00\x13"+"\x18\x01\x00\x00\x00\x00\x00\x00\x00"+"\x24\x02\x96\x00\x00\x00\x00\x00\x00\x00")
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range []string{
		foreign,
		parse(t, ` { "b" : 15e-1, "\u0061" : 1.000000000000000000000000 } `, variant.Strict),
		parse(t, `{"a":1,"b":1.5,"a":{"z":0}}`, variant.Stored),
		string(field(variant.Of(parse(t, `{"c":[0,{"b":1.50,"a":1}],"0":0}`, variant.Strict)), "c").Index(1).AppendTo(nil)),
	} {
		if got != want {
			t.Errorf("case %d is % x, want % x", i, got, want)
		}
	}
}

func random(r *rand.Rand, depth int) any {
	size := r.IntN(4)
	if r.IntN(20) == 0 {
		size, depth = 300, min(depth, 1)
	}
	switch sort := r.IntN(5 + 4*min(depth, 1)); sort {
	case 0:
		return []any{nil, true, false}[r.IntN(3)]
	case 1:
		return float64(int64(r.Uint64()) >> (11 + r.IntN(53)))
	case 2:
		return r.NormFloat64() * []float64{1, 1e-12, 1e30}[r.IntN(3)]
	case 3, 4:
		return strings.Repeat("é\"\n", size*r.IntN(80))
	case 5, 6:
		array := make([]any, size)
		for i := range array {
			array[i] = random(r, depth-1)
		}
		return array
	}
	object := map[string]any{}
	for range size {
		object[fmt.Sprint("k\t", r.IntN(9*size))] = random(r, depth-1)
	}
	return object
}

// checkPaths follows each one, and compares what it finds.
func checkPaths(t *testing.T, v variant.Value, want any) {
	t.Helper()
	switch want := want.(type) {
	case []any:
		for i, element := range want {
			checkPaths(t, v.Index(i), element)
		}
	case map[string]any:
		for key, member := range want {
			checkPaths(t, field(v, key), member)
		}
	}
	var got any
	if err := json.Unmarshal([]byte(printed(string(v.AppendTo(nil)))), &got); err != nil || v.IsMissing() || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.200v, %v; want %.200v", got, err, want)
	}
	if !field(v, "k").IsMissing() || !v.Index(300).IsMissing() {
		t.Fatal("a path leads to what is not there")
	}
}

func TestRandomValuesComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		want := random(r, 4)
		text, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		stored := parse(t, string(text), variant.Strict)
		checkPaths(t, variant.Of(stored), want)
		metadatas, values := variant.Split(nil, vec.Scalar(types.VariantType, stored))
		joined, err := join(metadatas[0], values[0])
		if err != nil || joined != stored || parse(t, printed(stored), variant.Printed) != stored {
			t.Fatalf("%.200s has changed: %v", text, err)
		}
	}
}

// nest puts a null in so many arrays, each of whose elements are the same bytes.
func nest(depth, elements int) string {
	value := "\x00"
	for range depth {
		end := string([]byte{byte(len(value)), byte(len(value) >> 8)})
		value = "\x07" + string(rune(elements)) + strings.Repeat("\x00\x00", elements) + end + value
	}
	return value
}

var malformed = []struct{ metadata, value, reason string }{
	{"", "\x00", "no metadata"},
	{"\x02\x00\x00", "\x00", "version 2"},
	{"\xc1\xff\xff\xff\xff", "\x00", "ends too soon"},
	{"\x01\x02\x00\x02\x01ab", "\x00", "out of order"},
	{"\x01\x01\x00\x01\xff", "\x00", "not UTF-8"},
	{noKeys, "", "ends too soon"},
	{noKeys, "\x18\x01", "ends too soon"},
	{noKeys, "\x40\xff\xff\xff\xffa", "ends too soon"},
	{noKeys, "\x13\xff\xff\xff\xff", "ends too soon"},
	{noKeys, "\x03\x01\x05\x01\x00", "ends too soon"},
	{noKeys, "\xfc", "type 63"},
	{noKeys, "\x05\xff", "not UTF-8"},
	{noKeys, "\x20\x27\x01\x00\x00\x00", "out of range"},
	{noKeys, "\x44\xff\xff\xff\xff\xff\xff\xff\xff", "out of range"},
	{noKeys, "\x02\x01\x00\x00\x01\x00", "not in its metadata"},
	{"\x01\x02\x00\x01\x02aa", "\x02\x02\x00\x01\x00\x01\x02\x00\x00", "appears twice"},
	{noKeys, nest(60, 2), "overlap"},
	{noKeys, nest(jsontext.MaxDepth+1, 1), "deeper than the limit"},
}

func TestMalformedBytesAreRefused(t *testing.T) {
	for _, c := range malformed {
		if _, err := join(c.metadata, c.value); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("% x and %.20x: got %v, want %q", c.metadata, c.value, err, c.reason)
		}
	}
	if _, err := join("\x01\x00", nest(jsontext.MaxDepth, 1)); err != nil {
		t.Error(err)
	}
}

func checkJoin(t *testing.T, metadata, value string) {
	stored, err := join(metadata, value)
	if err == nil && (!json.Valid([]byte(printed(stored))) || string(variant.Of(stored).AppendTo(nil)) != stored) {
		t.Fatalf("% x and % x give % x", metadata, value, stored)
	}
}

func FuzzJoin(f *testing.F) {
	for _, c := range malformed {
		f.Add(c.metadata, c.value)
	}
	stored := parse(f, sample, variant.Strict)
	metadatas, _ := variant.Split(nil, vec.Scalar(types.VariantType, stored))
	f.Add(metadatas[0], stored[len(metadatas[0]):])
	f.Fuzz(checkJoin)
}

// FuzzParse requires that a variant is sound, and that its JSON gives the same JSON again.
func FuzzParse(f *testing.F) {
	f.Add(sample, "$.user['name']")
	f.Add(`[1e400, -0.0, "\ud83d\ude00", {"": [99999999999999999999999999999999999999.5]}]`, `$[3][""][0]`)
	f.Fuzz(func(t *testing.T, text, pathText string) {
		made, err := variant.Parse(nil, nil, text, variant.Strict)
		if err != nil {
			return
		}
		stored := string(made)
		metadatas, _ := variant.Split(nil, vec.Scalar(types.VariantType, stored))
		if joined, err := join(metadatas[0], stored[len(metadatas[0]):]); err != nil || joined != stored {
			t.Errorf("% x is joined as % x, %v", stored, joined, err)
		}
		if again := printed(parse(t, printed(stored), variant.Printed)); again != printed(stored) {
			t.Errorf("%s is read back as %s", printed(stored), again)
		}
		if steps, ok := jsontext.ParsePath(nil, pathText); ok {
			var path variant.Path
			path.Reset(steps...)
			printed(string(path.Follow(variant.Of(stored)).AppendTo(nil)))
		}
	})
}

const sample = `{"id":700,"tags":["a\n",null,1e0,{}],"user":{"name":"Ann","score":1.25,"wide":123456789012.5}}`

func TestEveryChangeOfOneByte(t *testing.T) {
	for _, text := range []string{sample, `[123456789012345678901.5]`, `["` + strings.Repeat("x", 64) + `",70000,5000000000]`} {
		stored := parse(t, text, variant.Strict)
		metadatas, _ := variant.Split(nil, vec.Scalar(types.VariantType, stored))
		for at := range len(stored) {
			for c := range 256 {
				changed := stored[:at] + string([]byte{byte(c)}) + stored[at+1:]
				checkJoin(t, changed[:len(metadatas[0])], changed[len(metadatas[0]):])
			}
		}
	}
}

func BenchmarkParse(b *testing.B) {
	b.ReportAllocs()
	b.SetBytes(int64(len(sample)))
	var stored []byte
	for b.Loop() {
		stored, _ = variant.Parse(nil, stored[:0], sample, variant.Strict)
	}
}

func BenchmarkPath(b *testing.B) {
	b.ReportAllocs()
	stored := parse(b, sample, variant.Strict)
	steps, _ := jsontext.ParsePath(nil, "$.user.score")
	var path variant.Path
	path.Reset(steps...)
	for b.Loop() {
		path.Follow(variant.Of(stored))
	}
}
