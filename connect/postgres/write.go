package postgres

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A sink is one transaction. It copies rows straight into the table if it can, and else into a stage.
type sink struct {
	sqldb.Session
	driver   *driver
	conn     conn
	encoders []encoder
	staged   string   // the stage's rows as s, in the table's types; empty if there is no stage
	pending  [][]byte // rows for the next COPY
	bytes    int
}

type conn struct{ *pgx.Conn }

func (c conn) Texts(ctx context.Context, query string, args ...any) ([][]string, error) {
	return texts(c.Query(ctx, query, inText(args)...))
}

func (c conn) Discard() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.Close(ctx) // however it ends, the server rolls back
}

func (d *driver) Start(ctx context.Context, w *sqldb.Write) (source.Sink, error) {
	encoders, err := sqldb.Encoders(w, encoderOf)
	if err != nil {
		return nil, err
	}
	s := &sink{Session: sqldb.Session{Write: w, Ctx: ctx}, driver: d, encoders: encoders}
	if err := s.plan(); err != nil {
		return nil, err
	}
	pooled, err := d.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	s.conn = conn{pooled.Hijack()}
	s.Conn = s.conn
	if err := s.begin(); err != nil {
		s.Abort()
		return nil, err
	}
	return s, nil
}

// plan decides whether there is a stage.
func (s *sink) plan() error {
	if s.Mode == sqldb.Create {
		return s.checkNames()
	}
	fields, err := s.driver.describe(s.Ctx, s.Quoted)
	if err != nil {
		return err
	}
	places, err := s.Match(declaredTypes(fields))
	if err != nil {
		return err
	}
	err = s.SparesOthers(s.Ctx, s.driver, `
		SELECT conrelid::regclass, CASE WHEN confdeltype IN ('a', 'r') THEN 'RESTRICT' END
		FROM pg_catalog.pg_constraint WHERE confrelid = $1::text::regclass AND conrelid <> confrelid`, s.Quoted)
	if err != nil {
		return err
	}
	if s.Mode == sqldb.Recreate {
		s.staged = sqldb.Stage + " AS s"
		return s.checkNames()
	}
	takesCopy, err := sqldb.First(s.Ctx, s.driver, `SELECT relkind IN ('r', 'p') AND NOT relrowsecurity AND NOT relhasrules
		FROM pg_catalog.pg_class WHERE oid = $1::text::regclass`, s.Quoted)
	if err != nil {
		return err
	}
	isDirect := takesCopy[0] == "t" && s.Mode != sqldb.Upsert
	casts := make([]string, len(places))
	for i, place := range places {
		isDirect = isDirect && takes(fields[place], s.Schema[i].Type, s.encoders[i])
		casts[i] = cast(s.Columns[i], s.encoders[i].oid, fields[place]) + " AS " + s.Columns[i]
	}
	if !isDirect {
		s.staged = "(SELECT " + strings.Join(casts, ", ") + " FROM " + sqldb.Stage + ") AS s"
	}
	return nil
}

func declaredTypes(fields []field) types.Schema {
	schema := make(types.Schema, len(fields))
	for i, f := range fields {
		schema[i].Name = f.name
		_, scale, isSized := f.size()
		switch c := columnOf(f, ""); {
		case c.Probe == nil:
			schema[i].Type = c.Type
		case f.oid == pgtype.NumericOID && isSized && scale <= types.MaxPrecision:
			schema[i].Type = types.DecimalType(types.MaxPrecision, scale)
		}
	}
	return schema
}

// checkNames refuses those that the server would cut short.
func (s *sink) checkNames() error {
	const longest = 63
	for _, f := range append(types.Schema{{Name: s.Table}}, s.Schema...) {
		if len(f.Name) > longest {
			return fmt.Errorf("the name %q is longer than PostgreSQL's %d bytes", f.Name, longest)
		}
	}
	return nil
}

// takes reports whether a field reads the bytes of an encoder as the values that they are.
func takes(f field, t types.Type, e encoder) bool {
	switch {
	case t.Kind() == types.KindArray:
		return elements[f.oid] == e.oid
	case e.oid == pgtype.TextOID:
		return f.oid == pgtype.TextOID || f.oid == pgtype.VarcharOID || f.oid == pgtype.BPCharOID
	}
	return f.oid == e.oid
}

// cast converts a staged value to a field's type. It leaves out the field's length, since a cast
// would cut text to that, where storing it refuses.
func cast(value string, from uint32, to field) string {
	isLocal := func(oid uint32) bool { return oid == pgtype.TimestampOID || oid == pgtype.DateOID }
	switch {
	case to.oid == pgtype.NumericOID && (from == pgtype.Float4OID || from == pgtype.Float8OID):
		value += "::text" // the direct cast keeps only 15 digits
	case from == pgtype.TimestamptzOID && isLocal(to.oid):
		value = "(" + value + " AT TIME ZONE 'UTC')"
	case to.oid == pgtype.TimestamptzOID && isLocal(from):
		value = "(" + value + "::timestamp AT TIME ZONE 'UTC')"
	}
	return value + "::" + to.typeName
}

// lock keeps other writers out, whose rows a DELETE or an UPDATE would not see. Readers go on.
func (s *sink) lock() string { return "LOCK " + s.Quoted + " IN SHARE ROW EXCLUSIVE MODE" }

func (s *sink) begin() error {
	switch {
	case s.staged != "":
		return s.Exec("BEGIN", "CREATE TEMPORARY TABLE "+sqldb.Stage+" "+s.Definitions("")+" ON COMMIT DROP")
	case s.Mode == sqldb.Create:
		return s.Exec("BEGIN", "CREATE TABLE "+s.Quoted+" "+s.Definitions(""))
	case s.Mode == sqldb.Replace: // TRUNCATE would shut out readers, perhaps this very query
		return s.Exec("BEGIN", s.lock(), "DELETE FROM "+s.Quoted)
	}
	return s.Exec("BEGIN")
}

func (s *sink) Commit() error {
	defer s.Abort()
	if err := s.copy(); err != nil {
		return err
	}
	if err := s.apply(); err != nil {
		return err
	}
	return s.Finish("COMMIT")
}

func (s *sink) apply() error {
	insert := func(query string) string { return s.Insert("OVERRIDING SYSTEM VALUE " + query) } // as COPY does
	all := "SELECT * FROM " + s.staged
	switch {
	case s.Mode == sqldb.Create && s.Key != nil:
		if err := s.CheckKey(s.Quoted); err != nil {
			return err
		}
		return s.Exec("ALTER TABLE " + s.Quoted + " ADD PRIMARY KEY (" + s.KeyList() + ")")
	case s.staged == "":
		return nil
	case s.Mode == sqldb.Recreate:
		return s.recreate(insert(all))
	case s.Mode == sqldb.Replace:
		return s.Exec(s.lock(), "DELETE FROM "+s.Quoted, insert(all))
	case s.Mode == sqldb.Append:
		return s.Exec(insert(all))
	}
	if err := s.CheckKey(s.staged); err != nil {
		return err
	}
	return s.Exec("ANALYZE "+sqldb.Stage, s.lock(), s.Update(s.staged), insert(s.Unmatched(s.staged)))
}

// recreate names the table's schema, since a new one would go to the first on the search path.
func (s *sink) recreate(insert string) error {
	schema, err := sqldb.First(s.Ctx, s.conn, "SELECT relnamespace::regnamespace FROM pg_catalog.pg_class WHERE oid = $1::text::regclass", s.Quoted)
	if err != nil {
		return err
	}
	return s.Exec("DROP TABLE "+s.Quoted, "CREATE TABLE "+schema[0]+"."+s.driver.Quote(s.Table)+" "+s.Definitions(""), insert)
}

// copyBytes is enough rows that a COPY's round trip counts for little.
const copyBytes = 8 << 20

func (s *sink) copy() error {
	if s.bytes == 0 {
		return nil
	}
	const header, trailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff"
	data := append(append(net.Buffers{[]byte(header)}, s.pending...), []byte(trailer))
	s.pending, s.bytes = nil, 0
	table := s.Quoted
	if s.staged != "" {
		table = sqldb.Stage
	}
	_, err := s.conn.PgConn().CopyFrom(s.Ctx, &data, "COPY "+table+" ("+s.List()+") FROM STDIN (FORMAT binary)")
	return err
}

func (s *sink) NewWriter() source.Writer { return &writer{sink: s} }

type writer struct {
	sink  *sink
	rows  []byte
	usual int // the size of the last piece
}

func (w *writer) Add(b source.Batch) (bool, error) {
	fields := make([]func([]byte, int) []byte, len(w.sink.encoders))
	for i, e := range w.sink.encoders {
		var err error
		if fields[i], err = e.bind(b, i); err != nil {
			return false, w.sink.Blame(i, err)
		}
	}
	rows := w.rows
	if rows == nil {
		rows = make([]byte, 0, w.usual+w.usual/8)
	}
	for row := range b.Len() {
		rows = order.AppendUint16(rows, uint16(len(fields)))
		for _, appendField := range fields {
			rows = appendField(rows, row)
		}
	}
	w.rows = rows
	return len(rows) >= 1<<20, nil
}

func (w *writer) Flush() (source.Piece, error) {
	s, rows := w.sink, w.rows
	w.rows, w.usual = nil, len(rows)
	return source.Piece{Bytes: int64(cap(rows)), Write: func() error {
		s.pending, s.bytes = append(s.pending, rows), s.bytes+cap(rows)
		if int64(s.bytes) < min(copyBytes, source.MemoryShare(s.Ctx)/8) {
			return nil
		}
		return s.copy()
	}}, nil
}
