package parquet

import (
	"encoding/json"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/types"
)

// typeMetadata returns what Parquet's own schema can't say of a table's type.
func typeMetadata(table types.Type) (pairs []keyValue, err error) {
	add := func(key string, value any) {
		var text []byte
		if err == nil {
			text, err = json.Marshal(value)
			pairs = append(pairs, keyValue{key, string(text)})
		}
	}
	if found := findUserTypes(table, nil); len(found) > 0 {
		add(userTypesKey, userTypes{userTypesVersion, found})
	}
	if hasInterval(table) {
		add(sparkSchemaKey, sparkType(table))
	}
	return pairs, err
}

// restoreInstants retypes the INT96 columns of a file from Spark. That type doesn't say
// whether its times are in UTC: Spark's are, and Impala's are local.
func restoreInstants(n *node) {
	for _, child := range n.children {
		restoreInstants(child)
	}
	if n.followChildren(); len(n.children) == 0 && len(n.leaves) == 1 && n.leaves[0].physical == spec.Int96 && n.typ == types.TimestampNTZType {
		n.typ = types.TimestampType
	}
}

// restoreTypes undoes [typeMetadata].
func restoreTypes(root *node, pairs []keyValue) error {
	values := map[string]string{}
	for _, pair := range pairs {
		values[pair.Key] = pair.Value
	}
	if schema, ok := values[sparkSchemaKey]; ok { // first, since a user's type may be stored as one of these
		restoreInstants(root)
		restoreIntervals(root, schema)
	}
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
