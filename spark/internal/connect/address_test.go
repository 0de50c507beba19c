package connect

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseAddress(t *testing.T) {
	t.Setenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", "")
	for text, want := range map[string]string{
		"sc://h":                                 "h:15002 false weft weft []",
		"sc://[::1]:7/":                          "[::1]:7 false weft weft []",
		"sc://h:443/;use_ssl=True;user_id=a%20b": "h:443 true a b weft []",
		"sc://h/;token=secret%3B=;X-Id=7;":       "h:15002 true weft weft [x-id 7 authorization Bearer secret;=]",
		"sc://localhost/;token=secret":           "localhost:15002 false weft weft [authorization Bearer secret]",

		"":                                   "must have the form",
		"h:15002":                            "must have the form",
		"spark://h:7077":                     "must have the form",
		"sc://":                              "must have the form",
		"sc://h/path":                        "must have the form",
		"sc://h/?token=secret":               "must have the form",
		"sc://u:secret@h":                    "must have the form",
		"sc://h:99999":                       "not a port",
		"sc://h/;secret":                     "NAME=VALUE",
		"sc://h/;token=secret%0A":            "NAME=VALUE",
		"sc://h/;use_ssl=yes":                "true or false",
		"sc://h/;token=secret;use_ssl=false": "needs TLS",
		"sc://h/;session_id=1":               "sessions of its own",
	} {
		a, err := ParseAddress(text)
		if err == nil && fmt.Sprintf("%s %t %s %s %v", a.HostPort, a.useTLS, a.user, a.userAgent, a.headers) != want ||
			err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s gives %v, %v; want %s", text, a, err, want)
		}
	}
}
