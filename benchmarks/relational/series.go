package relational

import (
	"context"
	"path/filepath"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
)

// prepareSeries has a thousand sensors that each report once a minute, but for one time in five, and
// prices that change at any moment. Both are in order of time, as Polars needs them, and span a change of the clocks.
func prepareSeries(ctx context.Context, folder string, rows int) ([]table, []workload, error) {
	const sensors = 1000
	folder, start := filepath.Join(folder, "series"), time.Date(2024, 3, 27, 0, 0, 0, 0, time.UTC)
	readings, err := generate(ctx, folder, "readings", rows, func(g generator) []*column.Column {
		slot := -1
		slots := lo.Times(rows, func(int) int {
			for slot++; g.IntN(5) == 0; {
				slot++
			}
			return slot
		})
		return []*column.Column{
			column.Of("sensor", lo.Times(rows, func(row int) int32 { return int32(slots[row] % sensors) })),
			column.Of("ts", lo.Times(rows, func(row int) time.Time { return start.Add(time.Duration(slots[row]/sensors) * time.Minute) })),
			column.Of("x", g.measures()),
		}
	})
	if err != nil {
		return nil, nil, err
	}
	prices, err := generate(ctx, folder, "prices", rows, func(g generator) []*column.Column {
		at := start
		return []*column.Column{
			column.Of("sensor", lo.Times(rows, func(int) int32 { return g.Int32N(sensors) })),
			column.Of("ts", lo.Times(rows, func(int) time.Time {
				at = at.Add(time.Duration(2*g.IntN(75_000)+2) * time.Microsecond)
				return at.Add(time.Microsecond)
			})),
			column.Of("price", g.measures()),
		}
	})
	const (
		zone     = "Europe/Oslo"
		local    = `pl.col("ts").dt.convert_time_zone("Europe/Oslo")`
		bySensor = " OVER (PARTITION BY sensor ORDER BY ts"
		filled   = `(FROM readings |> UPSAMPLE ts EVERY INTERVAL 1 MINUTE PARTITION BY sensor)`
		grid     = `(SELECT sensor, unnest(generate_series(min(ts), max(ts), INTERVAL 1 MINUTE)) AS ts FROM readings GROUP BY sensor)
			LEFT JOIN readings USING (sensor, ts)`
		upsampled = `readings.collect().upsample("ts", every="1m", group_by="sensor").lazy().select(pl.col("sensor").forward_fill(), "ts", `
	)
	return []table{readings, prices}, []workload{
		{Name: "as-of join by key", SQL: "SELECT r.*, price FROM readings r ASOF LEFT JOIN prices p ON r.sensor = p.sensor AND r.ts >= p.ts",
			Polars: `readings.join_asof(prices, on="ts", by="sensor", check_sortedness=False)`},
		{Name: "as-of join, no key", SQL: "SELECT r.*, price FROM readings r ASOF LEFT JOIN prices p ON r.ts >= p.ts",
			Polars: `readings.join_asof(prices.drop("sensor"), on="ts")`},
		{Name: "as-of join forward, within a minute",
			SQL:    "SELECT r.*, price FROM readings r ASOF LEFT JOIN prices p ON r.sensor = p.sensor AND r.ts <= p.ts AND p.ts - r.ts <= INTERVAL 1 MINUTE",
			DuckDB: "SELECT r.*, if(epoch_us(p.ts) - epoch_us(r.ts) <= 60000000, price, NULL) FROM readings r ASOF LEFT JOIN prices p ON r.sensor = p.sensor AND r.ts <= p.ts",
			Polars: `readings.join_asof(prices, on="ts", by="sensor", strategy="forward", tolerance="1m", check_sortedness=False)`},
		{Name: "days in a zone, by key", Zone: zone, SQL: "SELECT sensor, time_bucket('1 day', ts) AS day, avg(x) AS mean FROM readings GROUP BY ALL",
			DuckDB: "SELECT sensor, time_bucket(INTERVAL 1 DAY, ts, 'Europe/Oslo') AS day, avg(x) FROM readings GROUP BY ALL",
			Polars: `readings.group_by("sensor", ` + local + `.dt.truncate("1d")).agg(pl.col("x").mean())`},
		{Name: "quarter hours in a zone", Zone: zone, SQL: "SELECT time_bucket('15 minutes', ts) AS start, max(price) AS most FROM prices GROUP BY ALL",
			DuckDB: "SELECT time_bucket(INTERVAL 15 MINUTES, ts, 'Europe/Oslo'), max(price) FROM prices GROUP BY ALL",
			Polars: `prices.group_by(` + local + `.dt.truncate("15m")).agg(pl.col("price").max())`},
		{Name: "sessions", SQL: "SELECT sensor, session_window.start, count(*) AS n FROM prices GROUP BY sensor, session_window(ts, '3 minutes')",
			DuckDB: `SELECT sensor, min(ts), count(*) FROM (SELECT *, sum(opens)` + bySensor + ` ROWS UNBOUNDED PRECEDING) AS session
				FROM (SELECT sensor, ts, (epoch_us(ts) - lag(epoch_us(ts))` + bySensor + `) > 180000000)::INT AS opens FROM prices)) GROUP BY sensor, coalesce(session, 0)`,
			Polars: `prices.with_columns(s=(pl.col("ts").diff() > pl.duration(minutes=3)).fill_null(False).cum_sum().over("sensor"))` +
				`.group_by("sensor", "s").agg(pl.col("ts").min(), pl.len()).drop("s")`},
		{Name: "gaps filled forward", SQL: "SELECT sensor, ts, fill_forward(x)" + bySensor + ") AS x FROM " + filled,
			DuckDB: "SELECT sensor, ts, last_value(x IGNORE NULLS)" + bySensor + " ROWS UNBOUNDED PRECEDING) FROM " + grid,
			Polars: upsampled + `pl.col("x").forward_fill())`},
		{Name: "gaps filled linearly", SQL: "SELECT sensor, ts, interpolate(x, ts)" + bySensor + ") AS x FROM " + filled,
			DuckDB: "SELECT sensor, ts, fill(x)" + bySensor + ") FROM " + grid,
			Polars: upsampled + `pl.col("x").interpolate())`},
		{Name: "rolling mean of an hour", SQL: "SELECT sensor, ts, avg(price)" + bySensor + " RANGE INTERVAL 1 HOUR PRECEDING) AS mean FROM prices",
			DuckDB: "SELECT sensor, ts, avg(price) OVER (PARTITION BY sensor ORDER BY epoch_us(ts) RANGE 3600000000 PRECEDING) FROM prices",
			Polars: `prices.select("sensor", "ts", pl.col("price").rolling_mean_by("ts", "1h", closed="both").over("sensor"))`},
		{Name: "rolling maximum of a day", SQL: "SELECT sensor, ts, max(price)" + bySensor + " RANGE INTERVAL 1 DAY PRECEDING) AS most FROM prices",
			DuckDB: "SELECT sensor, ts, max(price) OVER (PARTITION BY sensor ORDER BY epoch_us(ts) RANGE 86400000000 PRECEDING) FROM prices",
			Polars: `prices.select("sensor", "ts", pl.col("price").rolling_max_by("ts", "1d", closed="both").over("sensor"))`},
	}, err
}
