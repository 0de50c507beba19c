package builtin_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func TestHugeValuesAreRefused(t *testing.T) {
	for _, call := range []string{
		"repeat('ab', 2000000000)", "space(2000000000)", "lpad('a', 2000000000, 'é')", "rpad('a', 2000000000)",
		"replace(space(100000), ' ', space(100000))", "array_join(array_repeat('', 100000), space(100000))",
		"format_string('%999999999s', 'a')", "array_repeat(1, 2000000000)", "array_repeat(sequence(1, 100000), 100000)",
		"sequence(-9223372036854775807, 9223372036854775807)", "array_insert(array(1), -2147483648, 1)",
		"regexp_replace(space(100000), ' ', space(100000))", "regexp_replace(space(100000), '.+', repeat('$0', 100000))",
		"split(space(20000000), '')", "collect_list(space(20000000))",
		"transform(sequence(0, 100000 + id), x -> sequence(0, 100000 + id))",
	} {
		_, err := frame.SQL("SELECT " + call + " FROM range(100)").Collect(t.Context())
		if err == nil || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("%s: got %v, want an error that names the limit", call, err)
		}
	}
}

func TestHugeValuesThatEachFitComeUnderTheMemoryLimit(t *testing.T) {
	for _, call := range []string{
		"format_string('%20000000d', id)", "space(20000000)", "array(space(20000000), string(id))",
		"repeat('a', 20000000 + int(id))", "sequence(id, 2000000)",
	} {
		sqltest.WantError(t, frame.SQL("SELECT "+call+" FROM range(100)", frame.MemoryLimit(64<<20)), "memory limit reached: the collected result")
	}
}

func TestCaseChangesInBatchesOfShortAndLongStrings(t *testing.T) {
	for _, copies := range []string{"0", "3", "200"} {
		for _, last := range []struct{ lower, upper string }{{"z", "Z"}, {"é", "É"}} {
			sqltest.Want(t, frame.SQL(`
				SELECT count_if(upper(small) = large), count_if(lower(large) = small) FROM (
					SELECT concat(repeat('@az[{', `+copies+`), id, if(id = 3000, '`+last.lower+`', '')) AS small,
						concat(repeat('@AZ[{', `+copies+`), id, if(id = 3000, '`+last.upper+`', '')) AS large
					FROM range(5000))`), "5000, 5000")
		}
	}
}

func TestLargeArrays(t *testing.T) {
	const query = `SELECT size(array_distinct(a || a)), size(array_intersect(a, reverse(a))), array_except(a, slice(a, 2, size(a))),
		map_from_arrays(a, reverse(a))[1], array_sort(slice(a, 1, 300), (x, y) -> y - x)[0] FROM (SELECT sequence(1, 200000) AS a)`
	got, err := sqltest.Collect(t.Context(), frame.SQL(query))
	if want := "200000, 200000, [1], 200000, 300"; err != nil || got.String() != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func TestLongListsAreNotCopiedForEachElement(t *testing.T) {
	const table = "(SELECT if(id = 1, NULL, sequence(1, 100000 + int(id))) AS a, sequence(1, 700 + int(id)) AS b FROM range(3))"
	for query, want := range map[string]string{
		"SELECT sum(array_max(transform(a, x -> a[x - 1] + size(a) + array_min(a)))) FROM t":                                         "400006",
		"SELECT sum(size(filter(b, x -> size(slice(b, x, 5)) < 5))) FROM t":                                                          "12",
		"SELECT count(*), count_if(a[x - 1] = x) FROM t LATERAL VIEW OUTER explode(a) AS x":                                          "200003, 200002",
		"SELECT sum(array_max(transform(s.a, x -> s.a[x - 1] - x))) FROM (SELECT struct(a, b) AS s FROM t ORDER BY size(b) LIMIT 3)": "0",
		"SELECT sum(size(filter(sequence(1, 3000), x -> x <= id))) FROM range(300)":                                                  "44850",
	} {
		got, err := sqltest.Collect(t.Context(), frame.SQL("WITH t AS "+table+" "+query))
		if err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", query, got, err, want)
		}
	}
}

var _ = types.Define("host", netip.Addr.As4, func(b [4]byte) (netip.Addr, error) { return netip.AddrFrom4(b), nil })

func TestElementsKeepTheirUserType(t *testing.T) {
	host := frame.Functions(udf.TryFunc1("host", netip.ParseAddr))
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		for _, element := range []string{
			"hosts[1]", "array_max(hosts)", "array_distinct(hosts || hosts)[1]", "array_append(hosts, hosts[1])[2]",
			"map_keys(map(hosts[1], 1))[0]", "map(hosts[0], hosts[1])[hosts[0]]", "arrays_zip(hosts).hosts[1]", "explode(slice(hosts, 2, 1))",
			"filter(hosts, h -> h <> hosts[0])[0]", "aggregate(hosts, hosts[0], (last, h) -> h)", "flatten(array_repeat(hosts, 2))[3]",
		} {
			df := s.SQL("SELECT " + element + " FROM (SELECT array(host('10.0.0.1'), host('10.0.0.2')) AS hosts)")
			got, err := sqltest.Collect(t.Context(), df)
			if err != nil || got.String() != "10.0.0.2" || got.Types[0] != "host" {
				t.Errorf("%s: got %v of type %v, %v", element, got, got.Types, err)
			}
		}
	}, host)
}

// Long values are worked on a piece at a time, and many rows of them a few at a time.
func TestLongValuesAgreeWithShortOnes(t *testing.T) {
	for _, call := range []string{
		"upper(%s)", "lower(%s)", "lower(replace(%s, 'Σ'))", "initcap(%s)", "translate(%s, 'é😀', 'x')", "mask(%s)", "hex(%s)", "url_encode(%s)",
		"trim('[]' FROM replace(to_json(array(%s)), '\"'))",
	} {
		const unit = "'Aé😀ß\\n ΟΣ '"
		long, short := fmt.Sprintf(call, "repeat("+unit+", 30000)"), fmt.Sprintf(call, unit)
		sqltest.Want(t, frame.SQL("SELECT "+long+" = repeat("+short+", 30000)"), "true")
	}
	for query, want := range map[string]string{
		"btrim('éaxé', repeat('aé', 1000)), contains(repeat('ab', 99), repeat('ba', 98))":                                                    "x, true",
		"array_join(transform(sequence(1, 40), x -> substr(nullif(repeat('abc', 500000), if(x = 2, repeat('abc', 500000), '')), x, 1)), '')": "ac" + strings.Repeat("abc", 12) + "a",
		"array_sort(cast(cast(sequence(300000, 1) AS array<string>) AS array<int>)) = sequence(1, 300000)":                                   "true",
	} {
		sqltest.Want(t, frame.SQL("SELECT "+query), want)
	}
}
