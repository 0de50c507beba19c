package sqltest_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// The SQL cases allow doubles some tolerance. These answers are exact, and are where processors tend to differ.
func TestProcessorsAgree(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT exp(-745D), exp(-746D), exp(709.78D) < double('inf'), exp(709.79D), exp(double('nan'))":              "4.9E-324, 0.0, true, Infinity, NaN",
		"SELECT pow(0.5D, 1074.5D), pow(2D, 1e300), pow(2D, -1e300), pow(1e300, 1e308)":                              "4.9E-324, Infinity, 0.0, Infinity",
		"SELECT printf('%h %h %h', sqrt(-1D), -sqrt(-1D), float(sqrt(-1D)))":                                         "7ff80000 7ff80000 7fc00000",
		"SELECT var_pop(x), covar_pop(x, x), percentile(x, 0.3) FROM VALUES 0.1D, 0.2D, 0.7D AS t(x)":                "0.06888888888888887, 0.06888888888888887, 0.16",
		"SELECT median(x) > INTERVAL '1' DAY FROM VALUES INTERVAL '106751991 04:00:54.775807' DAY TO SECOND AS t(x)": "true",
		"SELECT count_if(log10(double('1e' || id)) <> id) FROM range(-300, 301)":                                     "0",
		"SELECT count_if(cbrt(id * id * id) <> id) FROM range(-2000, 2000)":                                          "0",
		"SELECT log2(8), log2(1024), log(2, 8), hypot(3, 4), hypot(5, 12), hypot(8, 15)":                             "3.0, 10.0, 3.0, 5.0, 13.0, 17.0",
	} {
		t.Run(strings.Fields(text)[1], func(t *testing.T) { sqltest.Want(t, frame.SQL(text), want) })
	}
}
