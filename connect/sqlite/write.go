package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"

	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A sink stages its rows outside the file, which it could not lock while its query reads that.
type sink struct {
	*sqldb.Inserter
	driver *driver
}

func (d *driver) Start(ctx context.Context, w *sqldb.Write) (source.Sink, error) {
	encoders, err := sqldb.Encoders(w, encoderOf)
	if err != nil {
		return nil, err
	}
	s := &sink{driver: d}
	if err := d.createFile(); err != nil {
		return nil, err
	}
	const parameters = 64 // the driver takes quadratic time to bind them
	if s.Inserter, err = d.NewInserter(sqldb.Session{Write: w, Ctx: ctx}, encoders, parameters); err != nil {
		return nil, err
	}
	if err := s.begin(); err != nil {
		s.Abort()
		return nil, err
	}
	return s, nil
}

// createFile never opens one that exists, since closing that would drop the process's locks on it.
func (d *driver) createFile() error {
	file, err := os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *sink) begin() error {
	if s.Mode != sqldb.Create {
		if err := s.match(); err != nil {
			return err
		}
	}
	stage := s.Definitions("")
	if s.Mode != sqldb.Create && s.Mode != sqldb.Recreate { // so that keys are compared as the table will hold them
		stage = "AS SELECT " + s.List() + " FROM " + s.Quoted + " LIMIT 0"
	}
	return s.Exec("CREATE TEMPORARY TABLE "+sqldb.Stage+" "+stage, "BEGIN")
}

// match checks no values, since SQLite keeps one that doesn't fit its column as it is.
func (s *sink) match() error {
	columns, err := s.driver.ColumnTypes(s.Ctx, sqldb.Relation{Name: s.Name})
	if err != nil {
		return err
	}
	table := lo.Map(columns, func(c *sql.ColumnType, _ int) types.Field { return types.Field{Name: c.Name()} })
	if _, err := s.Match(table); err != nil {
		return err
	}
	return s.SparesOthers(s.Ctx, s.driver, `SELECT t.name, k.on_delete FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = ?1 COLLATE NOCASE AND t.name <> ?1`, s.Table)
}

func (s *sink) Commit() error {
	defer s.Abort()
	const rows = sqldb.Stage + " AS s"
	if err := s.Exec("COMMIT"); err != nil { // of the stage
		return err
	}
	if err := s.CheckKey(rows); err != nil {
		return err
	}
	create := "CREATE TABLE " + s.Quoted + " " + s.Definitions(s.PrimaryKey())
	statements, added := []string{"BEGIN IMMEDIATE"}, "SELECT * FROM "+rows
	switch s.Mode {
	case sqldb.Create:
		statements = append(statements, create)
	case sqldb.Recreate:
		statements = append(statements, "DROP TABLE "+s.Quoted, create)
	case sqldb.Replace:
		statements = append(statements, "DELETE FROM "+s.Quoted)
	case sqldb.Upsert:
		statements, added = append(statements, s.Update(rows)), s.Unmatched(rows)
	case sqldb.Append:
	}
	if err := s.Exec(append(statements, s.Insert(added))...); err != nil {
		return err
	}
	return s.Finish("COMMIT")
}
