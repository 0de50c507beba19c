package types_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/types"
)

var spellings = map[string]string{
	"INTEGER":                     "int",
	" long ":                      "bigint",
	"byte":                        "tinyint",
	"real":                        "float",
	"datetime":                    "timestamp",
	"timestamp without time zone": "timestamp_ntz",
	"VarChar(10)":                 "string",
	"numeric":                     "decimal(10,0)",
	"dec(5)":                      "decimal(5,0)",
	"decimal ( 38 , 38 )":         "decimal(38,38)",
	"INTERVAL DAY TO SECOND":      "interval day to second",
	"interval month":              "interval month",
	"array<array<void>>":          "array<array<void>>",
	"map<string, array<double>>":  "map<string,array<double>>",
	"struct<>":                    "struct<>",
	"struct<a int not null comment 'it''s \\' a', `b``c`:date, é: struct<struct:int>>": "struct<a:int,b`c:date,é:struct<struct:int>>",
}

func TestParse(t *testing.T) {
	for text, want := range spellings {
		if got, err := types.Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "expected a type, but found the end",
		"int int":                         "(line 1, column 5)",
		"strng":                           "did you mean `string`",
		"array":                           "INCOMPLETE_TYPE_DEFINITION",
		"array<int":                       `expected ">"`,
		"map<int>":                        `expected ","`,
		"varchar":                         "DATATYPE_MISSING_SIZE",
		"decimal(39)":                     "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
		"decimal(2,3)":                    "UNSUPPORTED_DATATYPE",
		"decimal(x)":                      "expected a number",
		"interval month to day":           "from month to day",
		"struct<`a:int>":                  "never closed",
		strings.Repeat("array<", 200_000): "256 deep",
	} {
		if _, err := types.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.30q) fails with %v; want %q", text, err, want)
		}
	}
}

func TestParseSchema(t *testing.T) {
	for _, text := range []string{"struct bigint NOT NULL, `a b` array<int>", "STRUCT<struct:long not null,`a b`:array<int>>"} {
		schema, err := types.ParseSchema(text)
		if err != nil || schema.String() != "struct bigint, `a b` array<int>" || schema[0].Nullable || !schema[1].Nullable {
			t.Errorf("ParseSchema(%q) = %#v, %v", text, schema, err)
		}
	}
	for _, text := range []string{"", "a", "a int,", "struct<a:int> b"} {
		if schema, err := types.ParseSchema(text); err == nil {
			t.Errorf("ParseSchema(%q) = %v; want an error", text, schema)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := types.Parse(text)
		if err != nil {
			return
		}
		if schema, err := types.ParseSchema("c " + text); err != nil || schema[0].Type != parsed {
			t.Errorf("%q is %v alone, but %v, %v in a schema", text, parsed, schema, err)
		}
	})
}
