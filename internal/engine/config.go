package engine

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/internal/vec"
)

// A Config says how a query runs. The zero value of each field is its default. A
// Config's maps are never changed, so copies may share them.
type Config struct {
	Workers     int
	MemoryLimit int64
	Pool        *Pool   // bounds the query together with others
	Cluster     Cluster // runs the query, unless nil
	OnProgress  func(Progress)
	Logger      *slog.Logger

	Files  map[string]string // resources, by name
	Tables map[string]Job

	noOptimizer, noReuse, poison, forceSpill bool
	batchRows, maxBufferBytes                int64
}

// Or returns c, with other's settings and resources where it has none of its own.
func (c Config) Or(other Config) Config {
	c = c.WithResourcesOf(other)
	c.Workers, c.MemoryLimit = cmp.Or(c.Workers, other.Workers), cmp.Or(c.MemoryLimit, other.MemoryLimit)
	c.Pool, c.Logger = cmp.Or(c.Pool, other.Pool), cmp.Or(c.Logger, other.Logger)
	c.Cluster = cmp.Or(c.Cluster, other.Cluster)
	if c.OnProgress == nil {
		c.OnProgress = other.OnProgress
	}
	c.noOptimizer, c.noReuse, c.poison = c.noOptimizer || other.noOptimizer, c.noReuse || other.noReuse, c.poison || other.poison
	c.forceSpill = c.forceSpill || other.forceSpill
	c.batchRows, c.maxBufferBytes = cmp.Or(c.batchRows, other.batchRows), cmp.Or(c.maxBufferBytes, other.maxBufferBytes)
	return c
}

// WithResourcesOf returns c, with those of other's resources whose names it lacks.
func (c Config) WithResourcesOf(other Config) Config {
	c.Files, c.Tables = Overlay(other.Files, c.Files), Overlay(other.Tables, c.Tables)
	return c
}

// Overlay returns the entries of both maps, top's winning, and changes neither.
func Overlay[V any](below, top map[string]V) map[string]V {
	if len(top) == 0 {
		return below
	}
	if len(below) == 0 {
		return top
	}
	both := maps.Clone(below)
	maps.Copy(both, top)
	return both
}

// settings are what SET can change. Each returns what it expects if the value is not that.
var settings = map[string]func(c *Config, value string) (expected string){
	"udf.optimize.reuse":          func(c *Config, v string) string { return setFlag(&c.noReuse, v, false) },
	"odps.sql.udf.optimize.reuse": func(c *Config, v string) string { return setFlag(&c.noReuse, v, false) },
	"udf.buffer.bytes":            func(c *Config, v string) string { return setCount(&c.maxBufferBytes, v, 1<<31-1) },
	"weft.optimizer":              func(c *Config, v string) string { return setFlag(&c.noOptimizer, v, false) },
	"weft.poison":                 func(c *Config, v string) string { return setFlag(&c.poison, v, true) },
	"weft.spill":                  func(c *Config, v string) string { return setFlag(&c.forceSpill, v, true) },
	"weft.batch.rows":             func(c *Config, v string) string { return setCount(&c.batchRows, v, vec.BatchRows) },
}

// Set changes the setting of a name, which ignores case.
func (c *Config) Set(name, value string) error {
	set, ok := settings[strings.ToLower(name)]
	if !ok {
		return fault.New("SQL_CONF_NOT_FOUND", "there is no setting named %q%s",
			fault.Shorten(name, 64), fault.Suggest(name, slices.Collect(maps.Keys(settings))))
	}
	if expected := set(c, value); expected != "" {
		return fault.New("INVALID_CONF_VALUE", "%s must be %s, not %q", name, expected, fault.Shorten(value, 64))
	}
	return nil
}

// setFlag raises the flag if the value is raisedBy.
func setFlag(flag *bool, value string, raisedBy bool) (expected string) {
	b, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return "true or false"
	}
	*flag = b == raisedBy
	return ""
}

func setCount(count *int64, value string, most int64) (expected string) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < 1 || n > most {
		return "a number from 1 to " + strconv.FormatInt(most, 10)
	}
	*count = n
	return ""
}

// A Pool is workers and memory that concurrent queries share.
type Pool struct {
	slots  *semaphore.Weighted
	memory *memory.Pool
	seats  *semaphore.Weighted // bounds the queries that run at once, so each has room to spill in
}

// NewPool returns a pool. A limit of 0 leaves that to each query.
func NewPool(workers int, bytes int64) *Pool {
	p := new(Pool)
	if bytes > 0 {
		const seatBytes, fewestSeats = 8 << 20, 4
		p.memory, p.seats = memory.NewPool(bytes), semaphore.NewWeighted(max(bytes/seatBytes, fewestSeats))
	}
	if workers > 0 {
		p.slots = semaphore.NewWeighted(int64(workers))
	}
	return p
}

// admit waits for a seat, which the caller must leave.
func (p *Pool) admit(ctx context.Context) (leave func(), err error) {
	if p == nil || p.seats == nil {
		return func() {}, nil
	}
	return func() { p.seats.Release(1) }, p.seats.Acquire(ctx, 1)
}

// budget returns the memory of one query, which the caller closes.
func (c Config) budget() *memory.Pool {
	// A worker has batches and pages in hand that are not reserved.
	const workerBytes, fewestWorkers = 16 << 20, 2
	shared := cmp.Or(c.Pool, &Pool{}).memory
	if shared == nil && c.MemoryLimit == 0 {
		shared = memory.Default()
	}
	own := shared.Child(c.MemoryLimit)
	own.Workers = cmp.Or(c.Workers, int(min(int64(runtime.GOMAXPROCS(0)), max(own.Limit()/workerBytes, fewestWorkers))))
	return own
}
