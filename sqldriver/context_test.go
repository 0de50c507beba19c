package sqldriver_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/sqldriver"
	"github.com/weft/weft/udf"
)

func TestAQueryThatMakesATableStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	session := frame.NewSession(frame.Functions(udf.Func1("stop", func(n int64) int64 {
		cancel()
		return n
	})))
	db := sql.OpenDB(sqldriver.NewConnector(session))
	defer db.Close()
	err := db.QueryRowContext(ctx, "CREATE TABLE t AS SELECT stop(id) AS n FROM range(1000000)").Err()
	if !errors.Is(err, context.Canceled) {
		t.Errorf("gives %v", err)
	}
	if session.Exec(t.Context(), "FROM t") == nil {
		t.Error("the table was made")
	}
}
