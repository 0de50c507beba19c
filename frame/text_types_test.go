package frame_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/types"
)

// A gridCell is stored as a struct, and has a text too.
type gridCell struct{ Row, Col int }

func (c gridCell) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%d:%d", c.Row, c.Col), nil }

func (c *gridCell) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d:%d", &c.Row, &c.Col)
	return err
}

var _ = types.DefineStruct[gridCell]("grid_cell")

func TestStructWithTextMeetsStringsInArrays(t *testing.T) {
	cells := frame.View("t", frame.FromStructs([]struct{ Cells []gridCell }{{[]gridCell{{1, 2}}}}))
	for _, call := range []string{"array_union(cells, array('3:4'))", "array_except(array('3:4'), cells)"} {
		_, err := frame.SQL("SELECT "+call+" FROM t", cells).Collect(t.Context())
		if err == nil || !strings.Contains(err.Error(), "DATATYPE_MISMATCH") {
			t.Errorf("%s: got %v, want a mismatch of types", call, err)
		}
	}
}

func TestStructIsReadAsAnObjectOfItsJSON(t *testing.T) {
	got, err := frame.ToSlice[map[string]any](t.Context(), frame.SQL("SELECT named_struct('a', double('NaN'), 'b', '<é>', 'c', NULL) AS s"), "s")
	if want := []map[string]any{{"a": "NaN", "b": "<é>"}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
