package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the command.
func TestMain(m *testing.M) {
	if os.Getenv("NETSQL_TEST_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestQueries(t *testing.T) {
	const addresses = " FROM (SELECT ip(col1) AS a FROM VALUES '2001:db8::1', '192.0.2.10', '192.0.2.9')"
	for query, want := range map[string]string{
		"SELECT a" + addresses + " ORDER BY a":                          "a\n192.0.2.9\n192.0.2.10\n2001:db8::1\n",
		"SELECT network(a, 24) AS n" + addresses:                        "n\n2001:d00::/24\n192.0.2.0/24\n192.0.2.0/24\n",
		"SELECT a" + addresses + " WHERE in_network(a, '192.0.2.8/31')": "a\n192.0.2.9\n",
		"SELECT ip('192.0.2')":                                          "weft: ip('192.0.2'): ",
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "sql", "--format", "csv", query)
		cmd.Env = append(os.Environ(), "NETSQL_TEST_COMMAND=1")
		got, err := cmd.CombinedOutput()
		if fails := strings.HasPrefix(want, "weft: "); fails != (err != nil) || !strings.Contains(string(got), want) {
			t.Errorf("%s gives %v and prints\n%s\nwant\n%s", query, err, got, want)
		}
	}
}
