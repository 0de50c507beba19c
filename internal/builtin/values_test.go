package builtin_test

import (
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
		"repeat('a', 200000000 + int(id))", "sequence(id, 16000000)", // each value fits, but the batch doesn't
	} {
		_, err := frame.SQL("SELECT " + call + " FROM range(100)").Collect(t.Context())
		if err == nil || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("%s: got %v, want an error that names the limit", call, err)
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

var _ = types.Define("host", netip.Addr.String, netip.ParseAddr)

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
