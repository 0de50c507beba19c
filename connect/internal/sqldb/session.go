package sqldb

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"
)

// Stage is the temporary table that takes a write's rows until its commit. So the table itself is
// not locked while the query runs, and may be one that the query reads.
const Stage = "weft_stage"

// A Session is the connection of one write.
type Session struct {
	*Write
	Ctx  context.Context
	Conn interface {
		Querier
		// Discard ends the connection, which rolls back whatever it has not committed.
		Discard()
	}
}

// Exec runs statements in turn, and passes over those that are empty.
func (s *Session) Exec(statements ...string) error {
	for _, statement := range lo.Compact(statements) {
		if _, err := s.Conn.Texts(s.Ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Finish runs the statement that makes the write show. Once that is sent its answer is awaited,
// so that a write never reports a failure and has succeeded.
func (s *Session) Finish(statement string) error {
	if err := s.Ctx.Err(); err != nil {
		return err
	}
	_, err := s.Conn.Texts(context.WithoutCancel(s.Ctx), statement)
	return err
}

// Abort is that of [source.Sink].
func (s *Session) Abort() { s.Conn.Discard() }

// CheckKey fails if some rows repeat a key, for the database would keep any one of them.
func (s *Session) CheckKey(rows string) error {
	if s.Key == nil {
		return nil
	}
	key := s.KeyList()
	repeated, err := s.Conn.Texts(s.Ctx, "SELECT "+key+" FROM "+rows+" GROUP BY "+key+" HAVING count(*) > 1 LIMIT 1")
	if len(repeated) > 0 {
		return fmt.Errorf("several rows have the key %.100q", strings.Join(repeated[0], ", "))
	}
	return err
}

// List returns the columns, with commas between them.
func (w *Write) List() string { return strings.Join(w.Columns, ", ") }

// KeyList is List for the key.
func (w *Write) KeyList() string { return strings.Join(w.Spell("%s", w.Key), ", ") }

// Spell formats the names of some columns.
func (w *Write) Spell(format string, columns []int) []string {
	return lo.Map(columns, func(column, _ int) string { return fmt.Sprintf(format, w.Columns[column]) })
}

// Others returns the columns that are not of the key.
func (w *Write) Others() []int { return lo.Without(lo.Range(len(w.Columns)), w.Key...) }

// Definitions returns what follows the name in a CREATE TABLE, given the rest of its list, if any.
func (w *Write) Definitions(rest string) string {
	columns := lo.Map(w.typeNames, func(name string, i int) string { return w.Columns[i] + " " + name })
	return "(" + strings.Join(columns, ", ") + rest + ")"
}

// PrimaryKey returns the rest of those, which may be nothing.
func (w *Write) PrimaryKey() string {
	if w.Key == nil {
		return ""
	}
	return ", PRIMARY KEY (" + w.KeyList() + ")"
}

// SameKey is the condition that rows of t and s have one key.
func (w *Write) SameKey() string { return strings.Join(w.Spell("t.%s = s.%[1]s", w.Key), " AND ") }

// Update returns the first statement of an upsert from some rows named s, or "" if they are all key.
// Unlike ON CONFLICT, the two need no unique index, and an update needs no value for the other columns.
func (w *Write) Update(rows string) string {
	if len(w.Others()) == 0 {
		return ""
	}
	return fmt.Sprintf("UPDATE %s AS t SET %s FROM %s WHERE %s", w.Quoted, strings.Join(w.Spell("%s = s.%[1]s", w.Others()), ", "), rows, w.SameKey())
}

// Unmatched returns the query for the second.
func (w *Write) Unmatched(rows string) string {
	return fmt.Sprintf("SELECT s.* FROM %s LEFT JOIN %s AS t ON %s WHERE t.%s IS NULL", rows, w.Quoted, w.SameKey(), w.Columns[w.Key[0]])
}

// Insert returns the statement that adds the rows of a query to the table.
func (w *Write) Insert(query string) string {
	return "INSERT INTO " + w.Quoted + " (" + w.List() + ") " + query
}
