package spark_test

import (
	"os"
	"slices"
	"testing"

	"github.com/weft/weft/internal/sqltest/clustertest"
	"github.com/weft/weft/spark"
	"github.com/weft/weft/udf"
)

// mishaps are the functions that tests on a real cluster add.
var mishaps []udf.Function

func TestMain(m *testing.M) {
	spark.Serve(slices.Concat(clustertest.Functions, mishaps)...)
	status := m.Run()
	spark.Disconnect()
	os.Exit(status)
}
