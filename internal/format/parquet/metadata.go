package parquet

import (
	"encoding/json"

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

// restoreTypes undoes [typeMetadata].
func restoreTypes(root *node, pairs []keyValue) error {
	values := map[string]string{}
	for _, pair := range pairs {
		values[pair.Key] = pair.Value
	}
	restoreIntervals(root, values[sparkSchemaKey]) // first, since a user's type may be stored as one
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
