package mysql

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A sink stages its rows. CREATE, DROP and RENAME each commit at once, so a new table is made whole
// by one statement, and takes the place of an old one by another.
type sink struct {
	*sqldb.Inserter
	driver *driver
}

const engine = " ENGINE=InnoDB"

func (d *driver) Start(ctx context.Context, w *sqldb.Write) (source.Sink, error) {
	// Under any other collation, a new table would take some different strings for one key.
	collation, err := sqldb.First(ctx, d, `SELECT COALESCE(max(collation_name), 'utf8mb4_bin') FROM information_schema.collations
		WHERE collation_name IN ('utf8mb4_nopad_bin', 'utf8mb4_0900_bin')`)
	if err != nil {
		return nil, err
	}
	charset := " CHARACTER SET utf8mb4 COLLATE " + collation[0]
	encoders, err := sqldb.Encoders(w, func(t types.Type, isKey bool) (string, sqldb.Encoder) {
		if isKey {
			return encoderOf(t, fmt.Sprintf("VARCHAR(%d)", keyLength(w))+charset, fmt.Sprintf("VARBINARY(%d)", keyLength(w)))
		}
		return encoderOf(t, "LONGTEXT"+charset, "LONGBLOB")
	})
	if err != nil {
		return nil, err
	}
	s := &sink{driver: d}
	const parameters = 4096
	if s.Inserter, err = d.NewInserter(sqldb.Session{Write: w, Ctx: ctx}, encoders, parameters); err != nil {
		return nil, err
	}
	if err := s.begin(); err != nil {
		s.Abort()
		return nil, err
	}
	return s, nil
}

// keyLength shares the characters of an index among the columns of a key.
func keyLength(w *sqldb.Write) int { return 760 / len(w.Key) }

func (s *sink) begin() error {
	stage := s.Definitions("") + engine
	if s.Mode != sqldb.Create {
		fields, err := s.match()
		if err != nil {
			return err
		}
		if s.Mode != sqldb.Recreate {
			stage = s.index(fields) + engine + " SELECT " + s.List() + " FROM " + s.Quoted + " LIMIT 0"
		}
	}
	return s.Exec("CREATE TEMPORARY TABLE "+sqldb.Stage+" "+stage, "START TRANSACTION")
}

// match checks the table that exists, and returns its field for each column.
func (s *sink) match() ([]field, error) {
	d, name := s.driver, s.Name
	kind, err := sqldb.First(s.Ctx, d, `SELECT max(transactions) FROM information_schema.tables JOIN information_schema.engines USING (engine)
		WHERE table_schema = `+inSchema+" AND table_name = ?", name.Schema, name.Table)
	if err != nil {
		return nil, err
	}
	if kind[0] != "YES" {
		return nil, errors.New("it is a view, or its engine has no transactions, so a failure might leave part of the rows; use InnoDB")
	}
	fields, err := d.tableFields(s.Ctx, name)
	if err != nil {
		return nil, err
	}
	places, err := s.Match(lo.Map(fields, func(f field, _ int) types.Field { return types.Field{Name: f.name, Type: d.columnOf(f).Type} }))
	if err != nil {
		return nil, err
	}
	matched := lo.Map(places, func(place, _ int) field { return fields[place] })
	return matched, s.SparesOthers(s.Ctx, d, `SELECT table_name, delete_rule FROM information_schema.referential_constraints
		WHERE unique_constraint_schema = `+inSchema+" AND referenced_table_name = ? AND table_name <> referenced_table_name", name.Schema, name.Table)
}

// index gives an upsert's stage one, since the table may have none for the key.
func (s *sink) index(fields []field) string {
	if s.Key == nil {
		return ""
	}
	parts := s.Spell("%s", s.Key)
	for i, column := range s.Key {
		if f := fields[column]; strings.HasSuffix(f.kind, "text") || strings.HasSuffix(f.kind, "blob") || f.size > keyLength(s.Write) {
			parts[i] += fmt.Sprintf("(%d)", min(keyLength(s.Write), 60))
		}
	}
	return "(INDEX (" + strings.Join(parts, ", ") + "))"
}

const staged = "SELECT * FROM " + sqldb.Stage

func (s *sink) Commit() error {
	defer s.Abort()
	if err := s.Exec("COMMIT"); err != nil { // of the stage
		return err
	}
	if err := s.CheckKey(sqldb.Stage); err != nil {
		return err
	}
	// Two writers that wait for each other's rows would both fail. The lock ends with the connection.
	if _, err := s.Conn.Texts(s.Ctx, "SELECT GET_LOCK(CONCAT('weft ', LEFT(?, 50)), 86400)", s.Table); err != nil {
		return err
	}
	var statements []string
	switch s.Mode {
	case sqldb.Create:
		return s.Finish(s.create(s.Quoted))
	case sqldb.Recreate:
		return s.recreate()
	case sqldb.Replace:
		statements = []string{"DELETE FROM " + s.Quoted}
	case sqldb.Upsert:
		statements = s.update()
	case sqldb.Append:
	}
	if err := s.Exec(slices.Concat([]string{"START TRANSACTION"}, statements, []string{s.Insert(staged)})...); err != nil {
		return err
	}
	return s.Finish("COMMIT")
}

func (s *sink) create(table string) string {
	return "CREATE TABLE " + table + " " + s.Definitions(s.PrimaryKey()) + engine + " " + staged
}

// update leaves the stage with the rows that are new. ON DUPLICATE KEY would go by every unique
// index of the table, and so might overwrite a row of another key.
func (s *sink) update() (statements []string) {
	join := s.Quoted + " AS t JOIN " + sqldb.Stage + " AS s ON " + s.SameKey()
	if others := s.Others(); len(others) > 0 {
		statements = append(statements, "UPDATE "+join+" SET "+strings.Join(s.Spell("t.%s = s.%[1]s", others), ", "))
	}
	return append(statements, "DELETE s FROM "+join)
}

func (s *sink) recreate() error {
	prefix := strings.TrimSuffix(s.Quoted, s.driver.Quote(s.Table)) + "weft_" + strings.ToLower(rand.Text())
	fresh, old := prefix+"_new", prefix+"_old"
	ctx := context.WithoutCancel(s.Ctx)
	defer s.Conn.Texts(ctx, "DROP TABLE IF EXISTS "+fresh+", "+old) //nolint:errcheck // the write has ended, one way or the other
	if err := s.Finish(s.create(fresh)); err != nil {
		return err
	}
	return s.Finish("RENAME TABLE " + s.Quoted + " TO " + old + ", " + fresh + " TO " + s.Quoted)
}
