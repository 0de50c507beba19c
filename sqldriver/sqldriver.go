// Package sqldriver offers a [frame.Session] through database/sql.
//
//	db := sql.OpenDB(sqldriver.NewConnector(session))
//	rows, err := db.QueryContext(ctx, "SELECT name FROM users WHERE age > ?", 30)
//
// Every connection shares the session, with its views, functions and settings. Rows are
// streamed, and closing them stops the query. There are no transactions.
//
// Importing the package also registers the driver "weft". With it, sql.Open("weft", "")
// gives a database with a new session of its own.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/cursor"
)

func init() { sql.Register("weft", weftDriver{}) }

// NewConnector returns what [sql.OpenDB] needs to run statements in a session.
//
// An argument may be any Go value that a column can hold, or a [driver.Valuer]. Results have
// the types of [driver.Value], with a decimal as exact text and a variant as the bytes of its JSON.
// Intervals, nested values and user-defined types have the Go types that udf.Dynamic gives them,
// but a [sql.Scanner] is given what its Value method gives.
//
// So a time or a uuid is text, a date or a timestamp is a time.Time in UTC, a day-time interval is a
// time.Duration, and a user-defined type is its own Go type.
func NewConnector(s *frame.Session) driver.Connector { return connector{s} }

type weftDriver struct{}

func (d weftDriver) Open(name string) (driver.Conn, error) {
	c, err := d.OpenConnector(name)
	if err != nil {
		return nil, err
	}
	return c.Connect(context.Background())
}

func (weftDriver) OpenConnector(name string) (driver.Connector, error) {
	if name != "" {
		return nil, fmt.Errorf("weft: the data source name must be empty, not %q", name)
	}
	return connector{frame.NewSession()}, nil
}

type connector struct{ session *frame.Session }

func (connector) Driver() driver.Driver { return weftDriver{} }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	if c.session == nil {
		return nil, errors.New("weft: the session is nil")
	}
	return conn(c), nil
}

type conn connector

func (conn) Close() error { return nil }

func (conn) Begin() (driver.Tx, error) { return nil, errors.New("weft: there are no transactions") }

func (c conn) Prepare(query string) (driver.Stmt, error) { return stmt{c, query}, nil }

// CheckNamedValue leaves an argument to the session, which knows more types, unless only its Value method says what it is.
func (conn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, ok := arg.Value.(driver.Valuer); !ok {
		return nil
	}
	g := reflect.TypeOf(arg.Value)
	if usertype.Of(g) == nil && g.Kind() == reflect.Pointer {
		g = g.Elem()
	}
	if d := usertype.Of(g); d != nil && (d.Conversion != nil || !d.Inferred) || usertype.IsSQLNull(g) && g.PkgPath() != "database/sql" {
		return nil
	}
	return driver.ErrSkip
}

// A stmt is parsed at each use, when its arguments and their types are known.
type stmt struct {
	conn
	query string
}

func (stmt) NumInput() int { return -1 }

var errNoContext = errors.New("weft: use the statement's methods that take a context")

func (stmt) Exec([]driver.Value) (driver.Result, error) { return nil, errNoContext }
func (stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errNoContext }

func arguments(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
		if arg.Name != "" {
			values[i] = sql.Named(arg.Name, arg.Value)
		}
	}
	return values
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	running, err := cursor.Open(ctx, s.session.SQLContext(ctx, s.query, arguments(args)...))
	if err != nil {
		return nil, err
	}
	return newRows(running)
}

// ExecContext runs a query to its end, and drops the rows.
func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return driver.RowsAffected(0), s.session.Exec(ctx, s.query, arguments(args)...)
}
