package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/types"
)

// A namedPartition has the values of some keys, by their place, and stands for all partitions that have those.
type namedPartition map[int]keyValue

// namePartitions returns what [Options.Replacing] names, as a write of these keys spells it.
func namePartitions(partitions []map[string]any, keys types.Schema, zone calendar.Zone) ([]namedPartition, error) {
	var named []namedPartition
	names := NamesOf(keys)
	for _, partition := range partitions {
		values := namedPartition{}
		for name, value := range partition {
			i, found := names.Find(name)
			if !found {
				return nil, fault.New("UNRESOLVED_COLUMN", "a partition to replace is named by %q, which the write is not partitioned by", name)
			}
			if _, taken := values[i]; taken {
				return nil, fmt.Errorf("a partition to replace is named by %q twice", keys[i].Name)
			}
			literal, err := codec.Literal(value)
			if err != nil {
				return nil, fmt.Errorf("the %s of a partition to replace: %w", name, err)
			}
			v, fits := canonicalKey(keys[i].Type, keyAt(literal, 0, lo.Ternary(keys[i].Type.Kind() == types.KindTimestamp, zone, calendar.UTC)), zone)
			if !canBeKey(literal.Type) || !fits && keys[i].Type != types.VoidType {
				return nil, fmt.Errorf("the %s of a partition to replace, %v, is not of type %v", name, v, keys[i].Type)
			}
			values[i] = v
		}
		named = append(named, values)
	}
	return named, nil
}

// isNamed reports whether the partition that has these values is among the named ones.
func isNamed(named []namedPartition, values []keyValue) bool {
	return slices.ContainsFunc(named, func(p namedPartition) bool {
		for i, v := range p {
			if values[i] != v {
				return false
			}
		}
		return true
	})
}

// namedWithin returns those of the named partitions that may lie in a folder of the key at depth.
func namedWithin(named []namedPartition, depth int, folder keyValue) (within []namedPartition) {
	for _, p := range named {
		if v, isGiven := p[depth]; !isGiven || v.inFolder() == folder {
			within = append(within, p)
		}
	}
	return within
}

func outsideNamed(keys types.Schema, values []keyValue) error {
	pairs := lo.Map(keys, func(key types.Field, i int) string { return fmt.Sprint(key.Name, " = ", values[i]) })
	return fmt.Errorf("a row has %s, which is outside the partitions that the write names to replace: filter the rows, or name that one too",
		strings.Join(pairs, " and "))
}
