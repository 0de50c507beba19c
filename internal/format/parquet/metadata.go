package parquet

import (
	"encoding/base64"
	"encoding/json"

	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/arrowmeta"
	"github.com/weft/weft/types"
)

// typeMetadata returns what Parquet's own schema can't say of a table's type.
func typeMetadata(table types.Type) (pairs []keyValue) {
	add := func(key string, value any) {
		pairs = append(pairs, keyValue{key, string(lo.Must(json.Marshal(value)))})
	}
	if found := findUserTypes(table, nil); len(found) > 0 {
		add(userTypesKey, userTypes{userTypesVersion, found})
	}
	if hasInterval(table) {
		add(sparkSchemaKey, sparkType(table))
	}
	if hasDuration(table) {
		pairs = append(pairs, keyValue{arrowSchemaKey, base64.StdEncoding.EncodeToString(arrowmeta.BuildSchema(table.Fields()))})
	}
	return pairs
}

// restoreInstants retypes the INT96 columns of a file from Spark. That type doesn't say
// whether its times are in UTC: Spark's are, and Impala's are local. Spark's are whole microseconds too.
func restoreInstants(leaves []*leaf) {
	for _, l := range leaves {
		if l.physical == spec.Int96 && l.typ == types.TimestampNTZType {
			l.typ = vec.MicroTimestamp
		}
	}
}

// restoreTypes undoes [typeMetadata], and heeds what other writers say in theirs.
func restoreTypes(root *node, values map[string]string, createdBy string) error {
	if schema, ok := values[sparkSchemaKey]; ok {
		restoreInstants(root.leaves)
		restoreIntervals(root, schema)
	}
	if schema, ok := values[arrowSchemaKey]; ok {
		restoreArrowTypes(root, schema)
	}
	restoreCalendar(root.leaves, values, createdBy)
	root.followLeaves()
	// A user's type comes last, since it may be stored as one of the above.
	text, ok := values[userTypesKey]
	if !ok {
		return nil
	}
	names, err := userTypeNames(text)
	if err == nil {
		root.restoreUserTypes(names, "")
	}
	return err
}
