package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
)

type column = sqldb.Column[[]byte]

// A field is a column as the server describes it. That of a domain has the domain's base type.
type field struct {
	name     string
	oid      uint32
	modifier int32
	typeName string // without the modifier
	isArray  bool
	isNested bool // it was declared with several dimensions
	isUTF8   bool // the server's text is, so the order of its bytes is ours
}

func (d *driver) describe(ctx context.Context, from string) ([]field, error) {
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Release()
	server := conn.Conn().PgConn()
	described, err := server.Prepare(ctx, "", "SELECT * FROM "+from, nil)
	if err != nil {
		return nil, err
	}
	var oids, tables, places []int64
	for _, f := range described.Fields {
		oids, tables, places = append(oids, int64(f.DataTypeOID)), append(tables, int64(f.TableOID)), append(places, int64(f.TableAttributeNumber))
	}
	facts, err := texts(conn.Query(ctx, `
		SELECT pg_catalog.format_type(t.oid, -1), typcategory = 'A', attndims > 1
		FROM unnest($1::int8[], $2::int8[], $3::int8[]) WITH ORDINALITY AS f (type, rel, place, n)
		LEFT JOIN pg_catalog.pg_type t ON t.oid = f.type::oid
		LEFT JOIN pg_catalog.pg_attribute a ON attrelid = f.rel::oid AND attnum = f.place
		ORDER BY n`, inText([]any{oids, tables, places})...))
	if err != nil {
		return nil, err
	}
	fields := make([]field, len(described.Fields))
	for i, f := range described.Fields {
		fields[i] = field{
			name: f.Name, oid: f.DataTypeOID, modifier: f.TypeModifier, typeName: facts[i][0],
			isArray: facts[i][1] == "t", isNested: facts[i][2] == "t", isUTF8: server.ParameterStatus("server_encoding") == "UTF8",
		}
	}
	return fields, nil
}

func (d *driver) Open(ctx context.Context, r sqldb.Relation) (source.Source, error) {
	fields, err := d.describe(ctx, r.From())
	if err != nil {
		return nil, err
	}
	t := &sqldb.Table[[]byte]{Relation: r, Reader: d, Columns: lo.Map(fields, func(f field, _ int) column { return columnOf(f, d.Quote(f.name)) })}
	if r.Query == "" {
		found, err := sqldb.First(ctx, d, "SELECT reltuples::int8 FROM pg_catalog.pg_class WHERE oid = $1::text::regclass", r.Name.Quoted)
		if err != nil {
			return nil, err
		}
		t.Size = sqldb.Estimate(found[0])
	}
	return t.Source()
}

func (d *driver) Read(ctx context.Context, query string, args []any, columns []column) (sqldb.Cursor[[]byte], error) {
	formats := make(pgx.QueryResultFormats, len(columns))
	for i, c := range columns {
		if c.Code != asText {
			formats[i] = pgx.BinaryFormatCode
		}
	}
	rows, err := d.pool.Query(ctx, query, slices.Concat([]any{formats}, args)...)
	if err != nil {
		return nil, err
	}
	for i, f := range rows.FieldDescriptions() {
		if c := columns[i]; c.Code != asText && c.Code != f.DataTypeOID {
			rows.Close()
			return nil, fmt.Errorf("the type of its column %q has changed since the query began; run that again", c.Name)
		}
	}
	return cursor{rows}, nil
}

type cursor struct{ pgx.Rows }

func (c cursor) Fill(chunk *sqldb.Chunk[[]byte]) error {
	for ; !chunk.IsFull(); chunk.Rows++ {
		if !c.Next() {
			return c.Err()
		}
		for i, raw := range c.RawValues() {
			chunk.Bytes += len(raw)
			if raw == nil {
				chunk.Builders[i].AddNull()
			} else if err := chunk.Builders[i].Add(raw); err != nil {
				return chunk.Blame(i, err)
			}
		}
	}
	return nil
}
