// Package postgres lets package database open postgres:// URLs, through pgx.
//
//	import _ "github.com/weft/weft/connect/postgres"
//
// The URL takes libpq's parameters, and what it leaves out comes from the PG variables and ~/.pgpass.
// Rows are read in the binary protocol, and written by COPY.
package postgres

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/sqldb"
)

func init() { sqldb.Register("postgres", open) }

type driver struct {
	pool *pgxpool.Pool
	name string
}

func open(u *url.URL) (sqldb.Driver, error) {
	config, err := pgxpool.ParseConfig(u.String())
	if err != nil { // which repeats the URL
		return nil, cmp.Or(errors.Unwrap(err), errors.New("a parameter is invalid"))
	}
	if !u.Query().Has("pool_max_conns") {
		config.MaxConns = 1 << 12 // a scan that waited for another's connection might wait for ever
	}
	c := config.ConnConfig
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, 30*time.Second)
	c.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec                // a table may change between runs
	c.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend { // pgx alone makes a system call for each 8 KiB
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, 256<<10), w)
	}
	c.RuntimeParams["client_encoding"] = "UTF8"
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "weft")
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return &driver{pool, fmt.Sprintf("postgres://%s/%s", net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))), c.Database)}, nil
}

func (d *driver) String() string { return d.name }

func (*driver) Quote(name string) string { return sqldb.Quote(name, `"`) }

func (*driver) Marker(n int) string { return "$" + strconv.Itoa(n) }

func (d *driver) Close() error {
	d.pool.Close()
	return nil
}

func (d *driver) Tables(ctx context.Context, schema string) ([]string, error) {
	return sqldb.Names(ctx, d, `
		SELECT relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
		AND (nspname = $1::text OR $1 = '' AND nspname <> 'pg_catalog' AND pg_catalog.pg_table_is_visible(c.oid))`, schema)
}

func (d *driver) Texts(ctx context.Context, query string, args ...any) ([][]string, error) {
	return texts(d.pool.Query(ctx, query, inText(args)...))
}

// inText has a query give its results as text.
func inText(args []any) []any {
	return append([]any{pgx.QueryResultFormats{pgx.TextFormatCode}}, args...)
}

func texts(rows pgx.Rows, err error) ([][]string, error) {
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]string, error) {
		return lo.Map(row.RawValues(), func(raw []byte, _ int) string { return string(raw) }), nil
	})
}
