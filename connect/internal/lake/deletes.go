package lake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/weft/weft/source"
	"github.com/weft/weft/source/parquet"
	"github.com/weft/weft/types"
)

// An Equality is some files that delete rows by the values of the same columns.
type Equality struct {
	Keys  []Field
	Files []EqualityFile
}

// An EqualityFile deletes from the files of an earlier Sequence.
type EqualityFile struct {
	Blob
	Sequence int64
}

// The fields of a file of position deletes.
const (
	PathFieldID     = math.MaxInt32 - 101
	PositionFieldID = math.MaxInt32 - 102
)

// deletes are what a scan has read of files that delete rows, since one may bear on many files of rows.
type deletes struct {
	equalities []Equality
	positions  memo[Blob, map[string][]int64] // by the key of a file of rows
	keys       memo[int, map[string]int64]    // the latest sequence that deletes each
}

type memo[K comparable, V any] struct{ loads sync.Map }

func (m *memo[K, V]) get(key K, load func(K) (V, error)) (V, error) {
	once, _ := m.loads.LoadOrStore(key, sync.OnceValues(func() (V, error) { return load(key) }))
	return once.(func() (V, error))()
}

// deletedRows returns the positions of a file's deleted rows, in order.
func (s *scanner) deletedRows(f *File) (rows []int64, err error) {
	if f.Vector != nil {
		if err := s.checkVector(f); err != nil {
			return nil, err
		}
		rows, err = f.Vector.rows(s.ctx, s.storage)
		if err != nil {
			return nil, Named(f.Location, err)
		}
	}
	for _, b := range f.PositionDeletes {
		byKey, err := s.positions.get(b, s.readPositions)
		if err != nil {
			return nil, err
		}
		rows = append(rows, byKey[f.Key]...)
	}
	for _, i := range f.Equalities {
		rows, err = s.appendEqualRows(rows, f, i)
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows), nil
}

// checkVector refuses one of more rows than its file has. For a large one it doesn't take the log's word.
func (s *scanner) checkVector(f *File) error {
	const large = 1 << 20
	rows := f.Rows
	if f.Vector.Rows > large {
		file, err := s.openAs(f, s.layout.Fields, s.schema, parquet.ReadOptions{})
		if err != nil {
			return err
		}
		rows = file.Rows().N
	}
	if rows >= 0 && f.Vector.Rows > rows {
		return Named(f.Location, errVector)
	}
	return nil
}

func (s *scanner) readPositions(b Blob) (map[string][]int64, error) {
	file, err := s.storage.OpenParquet(s.ctx, b, parquet.ReadOptions{
		Schema: types.Schema{{Name: "file_path", Type: types.StringType}, {Name: "pos", Type: types.BigIntType}},
		IDs:    []parquet.FieldID{{ID: PathFieldID}, {ID: PositionFieldID}},
	})
	if err != nil {
		return nil, err
	}
	byKey := map[string][]int64{}
	return byKey, eachBatch(s.ctx, file, func(rows source.Batch) error {
		keys, noKeys, keysErr := source.Values[string](rows, 0)
		positions, noPositions, err := source.Values[int64](rows, 1)
		if err := errors.Join(keysErr, err); err != nil {
			return Named(b.Location, err)
		}
		if slices.Contains(noKeys, true) || slices.Contains(noPositions, true) {
			return Named(b.Location, errors.New("a delete lacks its file or its position"))
		}
		for i, key := range keys {
			byKey[key] = append(byKey[key], positions[i])
		}
		return nil
	})
}

// eachKey calls use with bytes that stand for each row of a file, and last only for that call.
func eachKey(ctx context.Context, file *parquet.File, columns int, use func(key []byte)) error {
	var key []byte
	return eachBatch(ctx, file, func(b source.Batch) error {
		for row := range b.Len() {
			key = key[:0]
			for column := range columns {
				key = b.AppendKey(key, column, row)
			}
			use(key)
		}
		return nil
	})
}

func (s *scanner) readKeys(equality int) (map[string]int64, error) {
	e := s.equalities[equality]
	schema, err := SchemaOf(e.Keys)
	if err != nil {
		return nil, err
	}
	latest := map[string]int64{}
	for _, f := range e.Files {
		file, err := s.storage.OpenParquet(s.ctx, f.Blob, parquet.ReadOptions{Schema: schema, IDs: IDsOf(e.Keys)})
		if err != nil {
			return nil, err
		}
		for _, k := range e.Keys { // or it would delete the rows in which that is NULL
			if !slices.ContainsFunc(file.IDs(), func(id parquet.FieldID) bool { return id.ID == k.ID }) {
				return nil, Named(f.Location, fmt.Errorf("it deletes by the column %q, which it lacks", k.Name))
			}
		}
		err = eachKey(s.ctx, file, len(e.Keys), func(key []byte) { latest[string(key)] = max(latest[string(key)], f.Sequence) })
		if err != nil {
			return nil, err
		}
	}
	return latest, nil
}

// appendEqualRows reads a file's keys ahead of the query, which can then skip and select as in any other file.
func (s *scanner) appendEqualRows(rows []int64, f *File, equality int) ([]int64, error) {
	latest, err := s.keys.get(equality, s.readKeys)
	if err != nil {
		return nil, err
	}
	keys := s.equalities[equality].Keys
	schema, err := SchemaOf(keys)
	if err != nil {
		return nil, err
	}
	file, err := s.openAs(f, keys, schema, parquet.ReadOptions{})
	if err != nil {
		return nil, err
	}
	var position int64
	err = eachKey(s.ctx, file, len(keys), func(key []byte) {
		if latest[string(key)] > f.Sequence {
			rows = append(rows, position)
		}
		position++
	})
	return rows, err
}
