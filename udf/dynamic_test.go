package udf_test

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func describeArgs(args []any) (any, error) {
	text := ""
	for _, arg := range args {
		text += fmt.Sprintf("%T=%[1]v ", arg)
	}
	return text, nil
}

func returning(signature string, value any) *frame.DataFrame {
	return frame.SQL("SELECT f()", frame.Functions(udf.Dynamic("f", signature, func([]any) (any, error) { return value, nil })))
}

func TestDynamicArguments(t *testing.T) {
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		for query, want := range map[string]string{
			"SELECT typed(1, 2), typed(NULL, 1)":                             "int64=1 float64=2 , <nil>=<nil> float64=1 ",
			"SELECT anything(), anything(1, 1.50, NULL, X'01')":              ", int32=1 types.Decimal=1.50 <nil>=<nil> []uint8=[1] ",
			"SELECT anything(array(1, NULL), struct('a'), map(1, 2))":        "[]interface {}=[1 <nil>] []interface {}=[a] map[interface {}]interface {}=map[1:2] ",
			"SELECT anything(DATE '2024-01-02', INTERVAL 1 HOUR)":            "types.Date=2024-01-02 time.Duration=1h0m0s ",
			"SELECT anything(CAST(array(1D, 2D) AS point))":                  "udf_test.point=(1 2) ",
			"SELECT dated('2024-01-02 03:00:00')":                            "time.Time=2024-01-02 03:00:00 +0000 UTC ",
			"SELECT echo(map('k', array(struct(1.5 AS d, 'x' AS s), NULL)))": "{k -> [{1.50, x}, null]}",
		} {
			t.Run(query, func(t *testing.T) { sqltest.Want(t, s.SQL(query), want) })
		}
		sqltest.WantError(t, s.SQL("SELECT typed(1)"), "typed(bigint, double)")
		sqltest.WantError(t, s.SQL("SELECT typed(array(1), 1)"), "DATATYPE_MISMATCH", "typed(bigint, double)")
	},
		udf.Dynamic("typed", " BIGINT , double->string", describeArgs), udf.Dynamic("anything", "*->string", describeArgs),
		udf.StatefulDynamic("dated", "datetime->string", func(*udf.Context) (func([]any) (any, error), error) { return describeArgs, nil }),
		udf.Dynamic("echo", "map<string,array<struct<d:decimal(5,2),s:string>>>->map<string,array<struct<d:decimal(5,2),s:string>>>",
			func(args []any) (any, error) { return args[0], nil }))
}

func TestDynamicResultsAreChecked(t *testing.T) {
	sqltest.Want(t, returning("->bigint", 7), "7")
	sqltest.Want(t, returning("->double", 7), "7.0")
	sqltest.Want(t, returning("->array<string>", []string{"a"}), "[a]")
	sqltest.Want(t, returning("->point", point{1, 2}), "(1 2)")
	sqltest.Want(t, returning("->point", nil), "NULL")
	sqltest.WantError(t, returning("->bigint", "7"), "f()", "string can't be stored as bigint")
	sqltest.WantError(t, returning("->bigint", 1.5), "float64")
	sqltest.WantError(t, returning("->tinyint", 128), "128 doesn't fit tinyint")
	sqltest.WantError(t, returning("->decimal(3,1)", types.NewDecimal(125, 2)), "1.25 doesn't fit")
	sqltest.WantError(t, returning("->struct<a:int>", []any{1, 2}), "2 values")
	sqltest.WantError(t, returning("->map<int,int>", map[any]any{nil: 1}), "key is NULL")
}

func TestMalformedSignatures(t *testing.T) {
	sqltest.WantError(t, returning("bigint", nil), "needs ->", "column 7")
	sqltest.WantError(t, returning("int,bigimt->int", nil), "bigimt", "column 5")
	sqltest.WantError(t, returning("int,->int", nil), "column 5")
	sqltest.WantError(t, returning("->", nil), "column 3")
	sqltest.WantError(t, returning("->int,int", nil), "several results", "column 6")
}

func TestInt(t *testing.T) {
	for value, want := range map[any]any{
		int8(-3): int64(-3), " 12 ": int64(12), -2.9: int64(-2), true: int64(1), types.NewDecimal(199, 2): int64(1), nil: nil,
	} {
		if got, err := udf.TryInt(value); got != want || err != nil || udf.Int(value) != want {
			t.Errorf("%#v gave %#v, %v", value, got, err)
		}
	}
	for _, value := range []any{"1.5", "", math.NaN(), 1e19, uint64(math.MaxUint64), []any{1}, types.Date(1)} {
		if got, err := udf.TryInt(value); err == nil || udf.Int(value) != nil {
			t.Errorf("%#v gave %#v", value, got)
		}
	}
}

func TestFactory(t *testing.T) {
	var compiled spy
	matches := udf.Factory("matches", func(args []udf.Arg) (*udf.Scalar, error) {
		if len(args) != 2 || args[0].Type != types.StringType {
			return nil, nil
		}
		pattern, ok := args[1].Value.(string)
		if !args[1].Constant || !ok {
			return nil, errors.New("the pattern must be a constant")
		}
		compiled.identity(len(pattern))
		re, err := regexp.Compile(pattern)
		return udf.Func2("matches", func(s, _ string) bool { return re.MatchString(s) }), err
	})
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		compiled.take()
		sqltest.Want(t, s.SQL("SELECT count_if(matches(string(id), '^9' || '9')) FROM range(5000)"), "11")
		compiled.wantCalls(t, "compiling", 3)
		sqltest.Want(t, s.SQL("SELECT matches(1)"), "other")
		sqltest.WantError(t, s.SQL("SELECT matches('a', string(id)) FROM range(1)"), "matches(string, string)", "must be a constant")
		sqltest.WantError(t, s.SQL("SELECT matches('a', '(')"), "missing closing")
		sqltest.WantError(t, s.SQL("SELECT clock()"), "volatile")
	}, matches, constant[int]("matches", "other"),
		udf.Factory("clock", func([]udf.Arg) (*udf.Scalar, error) { return udf.Func0("now", func() int { return 0 }), nil }))
}
