package measure

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	_ "github.com/duckdb/duckdb-go/v2" // the driver

	"github.com/weft/weft/frame"
)

// A DuckDB is an in-memory database. Tables go in and out through Parquet files.
type DuckDB struct {
	*sql.Conn
	db  *sql.DB
	dir string
}

// OpenDuckDB returns an empty database with the configured number of threads.
func (c Config) OpenDuckDB(ctx context.Context) (d *DuckDB, err error) {
	d = &DuckDB{}
	if d.db, err = sql.Open("duckdb", fmt.Sprint("?threads=", c.Workers)); err != nil {
		return nil, err
	}
	if d.Conn, err = d.db.Conn(ctx); err == nil {
		d.dir, err = os.MkdirTemp("", "weft-benchmarks")
	}
	if err != nil {
		return nil, errors.Join(err, d.db.Close())
	}
	return d, nil
}

// Close drops the database and its files.
func (d *DuckDB) Close() error { return errors.Join(d.Conn.Close(), d.db.Close(), os.RemoveAll(d.dir)) }

// Load copies a frame into a table, whose name must be a plain identifier.
func (d *DuckDB) Load(ctx context.Context, table string, df *frame.DataFrame) error {
	path := filepath.Join(d.dir, table+".parquet")
	if err := df.WriteParquet(ctx, path); err != nil {
		return err
	}
	_, err := d.ExecContext(ctx, "CREATE TABLE "+table+" AS FROM read_parquet(?)", path)
	return err
}

// Contender materialises a query inside DuckDB, which spares it the driver's row-by-row
// reading. The answer is that of the frame which reads the result.
func (d *DuckDB) Contender(ctx context.Context, query string, answer func(*frame.DataFrame) Answer) Contender {
	return Contender{"DuckDB", func() (Answer, error) {
		_, err := d.ExecContext(ctx, "CREATE OR REPLACE TEMP TABLE result AS "+query)
		return func() ([]float64, error) {
			path := filepath.Join(d.dir, "result.parquet")
			if _, err := d.ExecContext(ctx, "COPY result TO ? (FORMAT parquet)", path); err != nil {
				return nil, err
			}
			return answer(frame.ReadParquet(path))()
		}, err
	}}
}
