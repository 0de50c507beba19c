package types_test

import (
	"encoding/json"
	"testing"

	"github.com/weft/weft/types"
)

func TestValuesInJSON(t *testing.T) {
	type row struct {
		Price types.Decimal
		Day   types.Date
		At    types.LocalTime
	}
	for text, want := range map[string]row{
		`{"Price":"0","Day":"1970-01-01","At":"1970-01-01T00:00:00"}`:            {},
		`{"Price":"-1.50","Day":"2024-02-29","At":"1969-12-31T23:59:59.999999"}`: {types.NewDecimal(-150, 2), 19782, -1},
		`{"Price":"0.000","Day":"+10000-01-01","At":"+10000-01-01T00:00:00"}`:    {types.NewDecimal(0, 3), 2932897, 2932897 * 86_400_000_000},
	} {
		if got, err := json.Marshal(want); err != nil || string(got) != text {
			t.Errorf("got %s, %v; want %s", got, err, text)
		}
		var got row
		if err := json.Unmarshal([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
	for _, bad := range []string{`{"Price":"1,5"}`, `{"Day":"2023-02-29"}`, `{"At":"noon"}`} {
		if err := json.Unmarshal([]byte(bad), new(row)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
