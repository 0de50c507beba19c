// Package mysql lets package database open mysql:// and mariadb:// URLs, through go-sql-driver/mysql.
//
//	import _ "github.com/weft/weft/connect/mysql"
//
// The URL takes that driver's parameters, such as tls and timeout, and three more:
//
//	socket=/run/mysqld/mysqld.sock      connects there, and not to a host
//	tinyInt1isBit=false                 reads tinyint(1) as a number, and not a boolean
//	zeroDateTimeBehavior=convertToNull  reads 0000-00-00 as NULL, and not as an error
//
// Sessions are in UTC and in strict mode.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
)

func init() { sqldb.Register("mysql", open) }

type driver struct {
	sqldb.Pool
	name           string
	hasBooleans    bool
	zeroDateIsNull bool
}

func open(u *url.URL) (sqldb.Driver, error) {
	parameters := u.Query()
	take := func(name string) string {
		defer parameters.Del(name)
		return parameters.Get(name)
	}
	d := &driver{hasBooleans: take("tinyInt1isBit") != "false", zeroDateIsNull: take("zeroDateTimeBehavior") == "convertToNull"}
	password, _ := u.User.Password()
	user, password := cmp.Or(take("user"), u.User.Username()), cmp.Or(take("password"), password)
	network, address := "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	if socket := take("socket"); socket != "" {
		network, address = "unix", socket
	}
	// Text must arrive as UTF-8, times as text, and floats in binary.
	for _, fixed := range []string{"charset", "collation", "parseTime", "interpolateParams", "multiStatements"} {
		parameters.Del(fixed)
	}
	config, err := mysql.ParseDSN(network + "(" + address + ")/?" + parameters.Encode())
	if err != nil {
		return nil, err
	}
	config.User, config.Passwd, config.DBName = user, password, strings.TrimPrefix(u.Path, "/")
	config.Timeout, config.Logger = cmp.Or(config.Timeout, 30*time.Second), new(mysql.NopLogger)
	config.MaxAllowedPacket = 0 // the server says
	session := map[string]string{
		"time_zone":         "'+00:00'",
		"sql_mode":          "CONCAT(@@sql_mode, ',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')",
		"net_write_timeout": "86400", // a scan waits for the rest of its query
	}
	maps.Copy(session, config.Params)
	config.Params = session
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	d.DB, d.name = sql.OpenDB(connector), fmt.Sprintf("mysql://%s/%s", address, config.DBName)
	return d, nil
}

func (d *driver) String() string { return d.name }

func (*driver) Quote(name string) string { return sqldb.Quote(name, "`") }

// inSchema is the value of a schema's name in a parameter that may be empty.
const inSchema = "COALESCE(NULLIF(?, ''), DATABASE())"

func (d *driver) Tables(ctx context.Context, schema string) ([]string, error) {
	return sqldb.Names(ctx, d, "SELECT table_name FROM information_schema.tables WHERE table_schema = "+inSchema, schema)
}

var sorts = regexp.MustCompile(`(?i)\border\s+by\b`)

func (d *driver) Open(ctx context.Context, r sqldb.Relation) (source.Source, error) {
	t := &sqldb.Table[any]{Relation: r, Reader: d.Pool}
	fields, err := d.describe(ctx, t)
	if err != nil {
		return nil, err
	}
	t.Columns = lo.Map(fields, func(f field, _ int) column { return d.columnOf(f) })
	return t.Source()
}

// describe also completes t's query and size.
func (d *driver) describe(ctx context.Context, t *sqldb.Table[any]) ([]field, error) {
	if t.Query == "" {
		size, err := sqldb.First(ctx, d, "SELECT max(table_rows) FROM information_schema.tables WHERE table_schema = "+inSchema+" AND table_name = ?", t.Name.Schema, t.Name.Table)
		if err != nil {
			return nil, err
		}
		t.Size = sqldb.Estimate(size[0])
		return d.tableFields(ctx, t.Name)
	}
	// MariaDB drops the order of a subquery with no limit. One that has a limit takes no second.
	if sorts.MatchString(t.Query) {
		limited := t.Relation
		limited.Query += "\nLIMIT 18446744073709551615"
		if columns, err := d.ColumnTypes(ctx, limited); err == nil {
			t.Relation = limited
			return queryFields(columns), nil
		}
	}
	columns, err := d.ColumnTypes(ctx, t.Relation)
	return queryFields(columns), err
}
