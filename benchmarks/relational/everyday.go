package relational

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/weft/weft/frame"
)

// writeQuery writes a table that weft computes, unless it is there.
func writeQuery(ctx context.Context, folder, name, query string, categories ...string) (table, error) {
	t := table{Name: name, Path: filepath.Join(folder, name+".parquet"), Categories: categories}
	return t, writeOnce(ctx, t.Path, func() *frame.DataFrame { return frame.SQL(query) })
}

// activitySQL makes so many events in order of time, about twenty for each user. Each has a
// document, both as JSON and as a variant.
const activitySQL = `
SELECT *, parse_json(payload) AS doc FROM (
	SELECT id, user_id, kind, country, score, price, quantity, tags, readings,
		timestamp_millis(1700000000000 + id * 60000 + pmod(a, 59000))::TIMESTAMP_NTZ AS ts,
		date_format(timestamp_seconds(1500000000 + pmod(b, 300000000)), 'dd/MM/yyyy HH:mm:ss') AS stamp,
		date_add(DATE '1950-01-01', pmod(c, 20000)::INT) AS born,
		concat('https://', site, '.example.com/', left(md5(id::STRING), 10), '/item/', pmod(a, 99991), '?ref=', kind) AS url,
		concat(initcap(translate(left(md5(a::STRING), 5 + quantity %% 4), '0123456789', 'ghilmnorst')), ' ',
			initcap(translate(left(md5(b::STRING), 5 + pmod(c, 6)::INT), '0123456789', 'ghilmnorst'))) AS name,
		concat(' ', kind, ' of ', quantity, ' items by user', user_id, '@', site, '.org, order ', pmod(b, 1000003), ' ') AS note,
		pmod(c, 100000000)::STRING AS digits,
		to_json(named_struct('session', left(md5(c::STRING), 16), 'tags', tags,
			'device', named_struct('os', site, 'width', 320 + pmod(a, 2000)), 'total', score, 'quantity', quantity)) AS payload
	FROM (
		SELECT *, pmod(a, %[1]d DIV 20 + 1) AS user_id,
			elt(1 + pmod(b, 5)::INT, 'view', 'click', 'search', 'purchase', 'refund') AS kind,
			elt(1 + pmod(c, 4)::INT, 'shop', 'news', 'video', 'mail') AS site,
			concat('c', pmod(b, 61)) AS country,
			if(pmod(a, 17) = 0, NULL, pmod(b, 1000000) / 997) AS score,
			(pmod(c, 1000000) / 100)::DECIMAL(10, 2) AS price,
			1 + pmod(a, 19)::INT AS quantity,
			transform(sequence(0, pmod(b, 4)), j -> concat('tag', pmod(xxhash64(id, j), 40))) AS tags,
			transform(sequence(0, pmod(c, 9)), j -> pmod(xxhash64(j, id), 100)) AS readings
		FROM (SELECT id, xxhash64(id, 'a') AS a, xxhash64(id, 'b') AS b, xxhash64(id, 'c') AS c FROM range(%[1]d))))`

// prepareEveryday has what analysts do to a table of events, which has a tenth of the rows.
func prepareEveryday(ctx context.Context, folder string, rows int) ([]table, []workload, error) {
	folder, rows = filepath.Join(folder, "everyday"), max(rows/10, 1)
	events, err := writeQuery(ctx, folder, "events", fmt.Sprintf(activitySQL, rows), "kind", "country")
	if err != nil {
		return nil, nil, err
	}
	rates, err := writeQuery(ctx, folder, "rates", fmt.Sprintf(`
		SELECT concat('c', id %% 61) AS country, 1 + id %% 7 AS rate,
			timestamp_millis(1700000000000 + id DIV 61 * %[1]d)::TIMESTAMP_NTZ AS since,
			timestamp_millis(1700000000000 + (id DIV 61 + 1) * %[1]d)::TIMESTAMP_NTZ AS until
		FROM range(61 * 24)`, rows*60000/24+1), "country")
	return []table{events, rates}, everyday, err
}

// eachRow computes some expressions for each event. DuckDB's follow, if they differ.
func eachRow(name, exprs string, inDuckDB ...string) workload {
	return shaped(name, "SELECT id, %s FROM events", exprs, inDuckDB)
}

// eachCountry is [eachRow] for aggregates.
func eachCountry(name, exprs string, inDuckDB ...string) workload {
	return shaped(name, "SELECT country, %s FROM events GROUP BY country", exprs, inDuckDB)
}

func shaped(name, query, exprs string, inDuckDB []string) workload {
	w := workload{Name: name, SQL: fmt.Sprintf(query, exprs)}
	for _, exprs := range inDuckDB {
		w.DuckDB = fmt.Sprintf(query, exprs)
	}
	return w
}

var everyday = []workload{
	eachCountry("LIKE", "count_if(url LIKE '%video%/item/%7?%') AS a, count_if(name ILIKE '%mon%') AS b"),
	eachCountry("match a pattern", "count_if(note RLIKE 'user[0-9]+7@(shop|mail)') AS a", "count_if(regexp_matches(note, 'user[0-9]+7@(shop|mail)')) AS a"),
	eachRow("extract by a pattern", "regexp_extract(url, '/item/([0-9]+)', 1) AS a"),
	eachRow("replace by a pattern", "regexp_replace(note, '[0-9]+', '#') AS a", "regexp_replace(note, '[0-9]+', '#', 'g') AS a"),
	eachRow("tidy text", "upper(trim(note)) AS a, replace(lower(name), ' ', '_') AS b"),
	eachRow("parts of text", "split_part(url, '/', 3) AS a, substring(name, 2, 5) AS b, length(note) AS c"),
	eachRow("join text", "concat_ws('-', kind, lpad(digits, 10, '0'), name) AS a"),
	eachRow("levenshtein", "levenshtein(name, 'Marion Gollies') AS a"),
	eachRow("md5", "md5(url) AS a"),

	eachRow("a JSON path", "get_json_object(payload, '$.device.os') AS a", "payload ->> '$.device.os' AS a"),
	eachRow("three JSON paths", "get_json_object(payload, '$.session') AS a, get_json_object(payload, '$.tags[0]') AS b, get_json_object(payload, '$.quantity')::INT AS c",
		"payload ->> '$.session' AS a, payload ->> '$.tags[0]' AS b, (payload ->> '$.quantity')::INT AS c"),
	eachRow("from_json", "from_json(payload, 'session STRING, device STRUCT<os: STRING, width: INT>, quantity INT') AS a",
		`from_json(payload, '{"session": "VARCHAR", "device": {"os": "VARCHAR", "width": "INT"}, "quantity": "INT"}') AS a`),
	eachRow("to_json", "to_json(named_struct('name', name, 'user', user_id, 'tags', tags)) AS a", "to_json({name: name, user: user_id, tags: tags})::VARCHAR AS a"),
	eachRow("paths in a variant", "variant_get(doc, '$.device.os', 'string') AS a, variant_get(doc, '$.quantity', 'int') AS b",
		"doc.device.os::VARCHAR AS a, doc.quantity::INT AS b"),

	eachRow("parts of a date", "year(born) AS a, month(born) AS b, day(born) AS c, dayofweek(born) AS d", "year(born) AS a, month(born) AS b, day(born) AS c, dayofweek(born) + 1 AS d"),
	eachRow("parts of a timestamp", "year(ts) AS a, quarter(ts) AS b, weekofyear(ts) AS c, hour(ts) AS d"),
	{Name: "totals by month", SQL: "SELECT date_trunc('month', ts)::DATE AS m, kind, sum(price) AS total FROM events GROUP BY ALL"},
	eachRow("date arithmetic", "datediff(ts::DATE, born) AS a, add_months(born, quantity) AS b, last_day(born) AS c",
		"ts::DATE - born AS a, (born + to_months(quantity))::DATE AS b, last_day(born) AS c"),
	eachRow("format timestamps", "date_format(ts, 'dd MMM yyyy HH:mm') AS a", "strftime(ts, '%d %b %Y %H:%M') AS a"),
	eachRow("parse timestamps", "to_timestamp_ntz(stamp, 'dd/MM/yyyy HH:mm:ss') AS a", "strptime(stamp, '%d/%m/%Y %H:%M:%S') AS a"),

	eachRow("casts from text", "digits::BIGINT AS a, digits::DOUBLE AS b, try_cast(name AS INT) AS c"),
	eachRow("casts to text", "user_id::STRING AS a, price::STRING AS b, born::STRING AS c"),
	eachCountry("decimal arithmetic", "sum(price * quantity * 1.19) AS a, avg(round(price * 0.85, 1)) AS b"),
	eachRow("math", "ln(score + 1) AS a, sqrt(score) AS b, exp(-score / 500) AS c, pow(score, 1.5) AS d, sin(score) AS e"),
	eachRow("rounding and CASE", "round(score, 1) AS a, floor(score / 50)::INT AS b, CASE WHEN score < 100 THEN 'low' WHEN score < 700 THEN 'middle' ELSE 'high' END AS c"),

	eachRow("search arrays", "array_contains(tags, 'tag7') AS a, size(readings) AS b, array_max(readings) AS c", "list_contains(tags, 'tag7') AS a, len(readings) AS b, list_max(readings) AS c"),
	eachRow("lambdas", "transform(filter(readings, r -> r > 20), r -> r * 2) AS a", "list_transform(list_filter(readings, lambda r: r > 20), lambda r: r * 2) AS a"),
	eachRow("sort arrays", "sort_array(readings) AS a", "list_sort(readings) AS a"),
	{
		Name: "explode and count", SQL: "SELECT tag, count(*) AS n FROM (SELECT explode(tags) AS tag FROM events) GROUP BY tag",
		DuckDB: "SELECT tag, count(*) AS n FROM (SELECT unnest(tags) AS tag FROM events) GROUP BY tag",
	},
	{
		Name: "collect sets", SQL: "SELECT user_id, size(collect_set(quantity)) AS n FROM events GROUP BY user_id",
		DuckDB: "SELECT user_id, len(list(DISTINCT quantity)) AS n FROM events GROUP BY user_id",
	},

	eachCountry("moments", "stddev(score) AS a, corr(score, quantity) AS b, regr_slope(score, quantity) AS c"),
	eachCountry("exact percentiles", "median(score) AS a, percentile(score, 0.99) AS b", "median(score) AS a, quantile_cont(score, 0.99) AS b"),
	// Estimates differ between engines, so their answers are whether they are near the truth.
	eachCountry("approx_percentile", "abs(approx_percentile(score, 0.9) - 900) < 100 AS a", "abs(approx_quantile(score, 0.9) - 900) < 100 AS a"),
	eachCountry("approx_count_distinct", "approx_count_distinct(url) / count(*) BETWEEN 0.4 AND 2 AS a"),
	{Name: "rollup", SQL: "SELECT country, kind, quantity, sum(price) AS total, count(*) AS n FROM events GROUP BY ROLLUP (country, kind, quantity)"},
	{Name: "join on key and period", SQL: "SELECT e.country, sum(price * rate) AS total FROM events e JOIN rates r ON e.country = r.country AND ts >= since AND ts < until GROUP BY e.country"},

	eachRow("share of the group's total", "score / sum(score) OVER (PARTITION BY country) AS a"),
	eachRow("gaps and running totals", "id - lag(id) OVER (PARTITION BY user_id ORDER BY ts) AS a, sum(price) OVER (PARTITION BY user_id ORDER BY ts) AS b"),
	eachRow("compatible windows", "row_number() OVER (PARTITION BY user_id ORDER BY quantity, id) AS a, rank() OVER (PARTITION BY user_id ORDER BY quantity) AS b, count(*) OVER (PARTITION BY user_id) AS c"),
	{Name: "latest of each user", SQL: "SELECT id, user_id FROM (SELECT id, user_id, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC) AS n FROM events) WHERE n = 1"},
	eachRow("rolling median", "median(score) OVER (PARTITION BY country ORDER BY id ROWS 99 PRECEDING) AS a"),
	// With NULLs among the values, DuckDB's time is quadratic.
	eachRow("running median", "median(coalesce(score, 0)) OVER (ORDER BY id) AS a"),
}
