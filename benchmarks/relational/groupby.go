package relational

import (
	"context"
	"path/filepath"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
)

// groupByTable has the shape of db-benchmark's: keys of 100 values, and of one for each 100 rows.
func groupByTable(ctx context.Context, folder string, rows int) (table, error) {
	const few = 100
	return generate(ctx, filepath.Join(folder, "groupby"), "x", rows, func(g generator) []*column.Column {
		return []*column.Column{
			column.Of("id1", labels("id%03d", g.integers(few))), column.Of("id2", labels("id%03d", g.integers(few))),
			column.Of("id3", labels("id%010d", g.integers(rows/few))),
			column.Of("id4", g.integers(few)), column.Of("id5", g.integers(few)), column.Of("id6", g.integers(rows/few)),
			column.Of("v1", g.integers(5)), column.Of("v2", g.integers(15)), column.Of("v3", g.measures()),
		}
	}, "id1", "id2", "id3")
}

func prepareGroupBy(ctx context.Context, folder string, rows int) ([]table, []workload, error) {
	x, err := groupByTable(ctx, folder, rows)
	return []table{x}, []workload{
		{Name: "q1", SQL: "SELECT id1, sum(v1)::BIGINT AS v1 FROM x GROUP BY id1", Polars: `x.group_by("id1").agg(pl.sum("v1"))`},
		{Name: "q2", SQL: "SELECT id1, id2, sum(v1)::BIGINT AS v1 FROM x GROUP BY id1, id2", Polars: `x.group_by("id1", "id2").agg(pl.sum("v1"))`},
		{Name: "q3", SQL: "SELECT id3, sum(v1)::BIGINT AS v1, avg(v3) AS v3 FROM x GROUP BY id3",
			Polars: `x.group_by("id3").agg(pl.sum("v1"), pl.mean("v3"))`},
		{Name: "q4", SQL: "SELECT id4, avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3 FROM x GROUP BY id4",
			Polars: `x.group_by("id4").agg(pl.mean("v1", "v2", "v3"))`},
		{Name: "q5", SQL: "SELECT id6, sum(v1)::BIGINT AS v1, sum(v2)::BIGINT AS v2, sum(v3) AS v3 FROM x GROUP BY id6",
			Polars: `x.group_by("id6").agg(pl.sum("v1", "v2", "v3"))`},
		{Name: "q6", SQL: "SELECT id4, id5, median(v3) AS middle, stddev(v3) AS spread FROM x GROUP BY id4, id5",
			Polars: `x.group_by("id4", "id5").agg(middle=pl.median("v3"), spread=pl.std("v3"))`},
		{Name: "q7", SQL: "SELECT id3, max(v1) - min(v2) AS span FROM x GROUP BY id3",
			Polars: `x.group_by("id3").agg(span=pl.max("v1") - pl.min("v2"))`},
		{Name: "q8", SQL: "SELECT id6, v3 FROM (SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS place FROM x) t WHERE place <= 2",
			Polars: `x.group_by("id6").agg(pl.col("v3").top_k(2)).explode("v3")`},
		{Name: "q9", SQL: "SELECT id2, id4, pow(corr(v1, v2), 2) AS r2 FROM x GROUP BY id2, id4",
			Polars: `x.group_by("id2", "id4").agg(r2=pl.corr("v1", "v2") ** 2)`},
		{Name: "q10", SQL: "SELECT id1, id2, id3, id4, id5, id6, sum(v3) AS v3, count(*) AS n FROM x GROUP BY id1, id2, id3, id4, id5, id6",
			Polars: `x.group_by("id1", "id2", "id3", "id4", "id5", "id6").agg(pl.sum("v3"), pl.len())`},
	}, err
}

// prepareFiles reads and writes the group-by table, and half the event log.
func prepareFiles(ctx context.Context, folder string, rows int) ([]table, []workload, error) {
	x, err := groupByTable(ctx, folder, rows)
	if err != nil {
		return nil, nil, err
	}
	x.Categories = nil
	csv := filepath.Join(folder, "x.csv")
	if err := writeOnce(ctx, csv, func() *frame.DataFrame { return frame.ReadParquet(x.Path) }); err != nil {
		return nil, nil, err
	}
	log := newEventLog(folder, rows)
	tables, err := log.tables(ctx, form{name: "events_half", ending: ".parquet", rows: log.rows / 2})
	if err != nil {
		return nil, nil, err
	}
	events := table{Name: "events", Path: tables[0].Path}
	schema := [][2]string{
		{"id1", "string"}, {"id2", "string"}, {"id3", "string"}, {"id4", "int"}, {"id5", "int"}, {"id6", "int"},
		{"v1", "int"}, {"v2", "int"}, {"v3", "double"},
	}
	return []table{x, events}, []workload{
		{Name: "read CSV, schema given", Read: csv, Schema: schema, Ordered: true},
		{Name: "read CSV, types inferred", Read: csv, Ordered: true},
		{Name: "read Parquet", Read: x.Path, Ordered: true},
		{Name: "read Parquet, event log", Read: events.Path, Ordered: true},
		{Name: "write CSV", SQL: "SELECT * FROM x", Polars: "x", Write: ".csv", Ordered: true},
		{Name: "write Parquet", SQL: "SELECT * FROM x", Polars: "x", Write: ".parquet", Ordered: true},
		{Name: "write CSV, event log", SQL: "SELECT ts, visitor, user_id, url, phrase, title, score, price FROM events",
			Polars: `events.drop("device", "items")`, Write: ".csv", Ordered: true},
		{Name: "write Parquet, event log", SQL: "SELECT * FROM events", Polars: "events", Write: ".parquet", Ordered: true},
	}, nil
}
