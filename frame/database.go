package frame

import (
	"database/sql"
	"errors"

	"github.com/weft/weft/internal/format/database"
)

// FromSQLRows returns a frame that streams the result of a database's query. A column's
// type follows what the driver says of it, or else its first values; a later value that
// doesn't fit is an error. Decimals are exact.
//
// The frame can be run only once: a second run is an error. However the run ends, it closes
// rows. [DataFrame.Schema] and [DataFrame.Explain] are no runs.
//
// Where the driver gives no type, as SQLite does for an expression, the first 4,096 rows decide. If a
// later value doesn't fit, cast that column in the database's query. Cast a driver's own Go types,
// such as DuckDB's lists, to text there too.
//
//	numeric(p,s), up to 38 digits  decimal(p,s); a NaN is an error
//	a wider one, or of no size     a decimal of 38 digits that holds the first rows, usually
//	                               with 18 places if more follow; or else string
//	date; timestamp, datetime      date; timestamp, in UTC if it has no zone
//	bytea, blob, binary            binary
//	uuid; time                     uuid; time(6); string if the first rows have other values
//	what the driver gives as text  string, as for json, money, interval, enums and arrays
func FromSQLRows(rows *sql.Rows) *DataFrame {
	if rows == nil {
		return failed(errors.New("the *sql.Rows is nil"))
	}
	return FromSource(database.NewSource(rows))
}
