// Package sqlite lets package database open SQLite's files, through modernc.org/sqlite, which needs no cgo.
//
//	import _ "github.com/weft/weft/connect/sqlite"
//
// The URL takes that driver's parameters, as in sqlite:shop.db?mode=ro. The first write creates the file.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // registers itself

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
)

func init() { sqldb.Register("sqlite", open) }

type driver struct {
	sqldb.Pool
	name, path string
}

func open(u *url.URL) (sqldb.Driver, error) {
	relative, err := url.PathUnescape(u.Opaque)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(relative, u.Host+u.Path)
	if rest := strings.TrimPrefix(name, "/"); filepath.VolumeName(rest) != "" {
		name = rest
	}
	if name == "" || strings.HasSuffix(name, ":memory:") {
		return nil, errors.New("it must name a file")
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	parameters := u.Query()
	parameters.Set("mode", cmp.Or(parameters.Get("mode"), "rw")) // so that no read creates the file
	if !strings.Contains(u.RawQuery, "busy_timeout") {
		parameters.Add("_pragma", "busy_timeout(10000)")
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: parameters.Encode()}
	db, err := sql.Open("sqlite", file.String())
	if err != nil {
		return nil, err
	}
	return &driver{sqldb.Pool{DB: db}, "sqlite:" + name, path}, nil
}

func (d *driver) String() string { return d.name }

// Quote avoids double quotes, in which the name of no column is taken for a string.
func (*driver) Quote(name string) string { return sqldb.Quote(name, "`") }

func (d *driver) Tables(ctx context.Context, schema string) ([]string, error) {
	if _, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
		return nil, sqldb.ErrNoFile
	}
	return sqldb.Names(ctx, d, "SELECT name FROM "+d.Quote(cmp.Or(schema, "main"))+
		".sqlite_schema WHERE type IN ('table', 'view') AND substr(name, 1, 7) <> 'sqlite_'")
}

func (d *driver) Open(ctx context.Context, r sqldb.Relation) (source.Source, error) {
	declared, err := d.ColumnTypes(ctx, r)
	if err != nil {
		return nil, err
	}
	encoding, err := sqldb.First(ctx, d, "PRAGMA encoding")
	if err != nil {
		return nil, err
	}
	t := &sqldb.Table[any]{Relation: r, Reader: d.Pool}
	for _, c := range declared {
		f := field{name: c.Name(), ref: d.Quote(c.Name()), declared: strings.ToUpper(c.DatabaseTypeName()), isUTF8: encoding[0] == "UTF-8"}
		t.Columns = append(t.Columns, f.column())
	}
	return t.Source()
}
