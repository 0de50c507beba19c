package format

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A partitionedStore is one run's snapshot of key=value folders in a store. To list them all and
// read every footer could take far longer than the query, so it drafts its columns from one
// file, and then lists and describes only the partitions that the query's conditions leave.
type partitionedStore struct {
	whole
	from  *pathSource
	first storeListing
	keys  types.Schema // as the draft has them
	zone  calendar.Zone
	reach *source.Reach
	// isTyped says that the files state their types, so that one more costs only its footer.
	isTyped bool
}

var _ source.Inferrer = (*partitionedStore)(nil)

func (s *pathSource) snapshotStore(ctx context.Context) (source.Source, error) {
	first, err := listStore(ctx, s.input.url, listScope{firstPage: true})
	if first.isSample && len(first.files) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		first, err = listStore(ctx, s.input.url, listScope{})
	}
	if err != nil {
		return nil, err
	}
	p := &partitionedStore{from: s, first: first, reach: source.ReachOf(ctx)}
	p.infer = p.Infer
	if len(first.files) > 0 && len(first.files[0].folders) > 0 {
		return p, nil
	}
	return s.snapshotOf(ctx, p.finder(nil))
}

// finder uses the first listing if that is whole, but only once, since a second attempt wants a new one.
func (p *partitionedStore) finder(keys *keyFilter) func(context.Context) ([]*entry, error) {
	isSpent, keepsFirst := p.first.isSample, p.isTyped
	return func(ctx context.Context) (files []*entry, err error) {
		found := p.first
		if isSpent {
			found, err = listStore(source.WithReach(ctx, p.reach), p.from.input.url, listScope{keys: keys})
		}
		isSpent = true
		hasFiles := false
		for _, e := range found.files {
			if e.isUnread || keys.rulesOut(e.folders) {
				files = append(files, e.unread())
			} else {
				files, hasFiles = append(files, new(*e)), true
			}
		}
		// The columns must come from somewhere, and on a disk the first file gives them their order.
		if len(files) > 0 && (!hasFiles || keepsFirst && keys.rulesOut(p.first.files[0].folders)) {
			files = slices.Insert(files, 0, new(*p.first.files[0]))
		}
		keepsFirst = false // it may be what has changed
		return files, err
	}
}

// unread returns an entry that only has a say in the types of the keys.
func (e *entry) unread() *entry {
	return &entry{version: &version{name: e.name}, folders: e.folders, isUnread: true}
}

func (p *partitionedStore) String() string { return p.from.String() }

func (p *partitionedStore) Draft(ctx context.Context) (types.Schema, error) {
	l := &listing{from: p.from, find: func(context.Context) ([]*entry, error) {
		files := lo.Map(p.first.files, func(e *entry, _ int) *entry { return e.unread() })
		files[0] = new(*p.first.files[0])
		return files, nil
	}}
	if err := l.list(ctx); err != nil {
		return nil, err
	}
	defer l.Close()
	t := l.newTable()
	p.zone, p.isTyped = t.options.Zone, t.format.Sniff == nil
	fromPaths, err := t.pathColumns()
	if err != nil {
		return nil, err
	}
	if len(fromPaths) >= len(t.files[0].folders) { // or a key comes twice, and only its last folder counts
		p.keys = lo.Map(fromPaths, func(c pathColumn, _ int) types.Field { return c.Field })
	}
	if t.format.Sniff != nil && t.options.Schema == nil {
		return l.Draft(ctx)
	}
	err = t.describe(ctx, 1)
	return t.schema, err
}

func (p *partitionedStore) Infer(ctx context.Context, need source.Need) (source.Source, error) {
	return p.InferWithin(ctx, need, nil, nil)
}

// InferWithin is Infer for a query whose conditions test some columns. It leaves out the
// partitions that they rule out, by the values of their keys.
func (p *partitionedStore) InferWithin(ctx context.Context, need source.Need, tested []string, rulesOut func(map[string]source.Bounds) bool) (source.Source, error) {
	var keys *keyFilter
	if fields := lo.Filter(p.keys, func(f types.Field, _ int) bool { return slices.Contains(tested, f.Name) }); len(fields) > 0 {
		keys = &keyFilter{fields: fields, zone: p.zone, test: rulesOut}
	}
	snapshot, err := p.from.snapshotOf(ctx, p.finder(keys))
	if l, ok := snapshot.(*listing); ok {
		return l.Infer(ctx, need) // a listing of objects holds nothing open
	}
	return snapshot, err
}

// A keyFilter puts folders to a query's conditions. A nil one passes all.
type keyFilter struct {
	fields types.Schema // the keys that are tested
	zone   calendar.Zone
	test   func(map[string]source.Bounds) bool

	last    []folder // which the next file is likely to share
	verdict bool
}

// places returns which of some folders gives each key its value, or -1.
func (k *keyFilter) places(folders []folder) []int {
	places, _ := Match(k.fields, lo.Map(folders, func(f folder, _ int) string { return f.key }))
	return places
}

// testsBelow reports whether the folders inside these may be ruled out.
func (k *keyFilter) testsBelow(folders []folder) bool {
	return k != nil && slices.Contains(k.places(folders), -1)
}

func (k *keyFilter) rulesOut(folders []folder) bool {
	if k == nil || len(folders) == 0 {
		return false
	}
	if slices.Equal(folders, k.last) {
		return k.verdict
	}
	bounds := map[string]source.Bounds{}
	for i, place := range k.places(folders) {
		if place < 0 {
			continue
		}
		// Which zone a time is in depends on who wrote the folder's files.
		t, v := k.fields[i].Type, folders[place].keyValue
		if own := Cover(keyBounds(t, v, k.zone), keyBounds(t, v, calendar.UTC)); own.NoNulls { // NULL's folder holds the empty string too
			bounds[k.fields[i].Name] = own
		}
	}
	k.last, k.verdict = folders, len(bounds) > 0 && k.test(bounds)
	return k.verdict
}

func keyBounds(t types.Type, v keyValue, zone calendar.Zone) source.Bounds {
	b := vec.NewBuilder(t)
	if !appendKey(b, t, v, zone) {
		return source.Bounds{}
	}
	return boundsAt(b.Vector(), 0)
}
