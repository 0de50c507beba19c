package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/format/remote"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
)

const (
	// pageObjects is how many a store usually lists in one request.
	pageObjects = 1000
	// listsAtOnce bounds the requests of a listing, and those of a commit.
	listsAtOnce = 32
)

// A storeListing is the files at a path in a store.
type storeListing struct {
	files []*entry
	// isSample says that they are only those of the first page.
	isSample bool
}

// A listScope narrows a listing. The zero value lists everything.
type listScope struct {
	firstPage bool
	keys      *keyFilter
}

// listStore returns the files at a URL. An unread entry stands for each folder that the scope rules out.
func listStore(ctx context.Context, rawURL string, scope listScope) (storeListing, error) {
	p, err := openStore(ctx, rawURL)
	if err != nil {
		return storeListing{}, err
	}
	if p.isDir && !p.isWeb {
		return p.listFolder(ctx, scope)
	}
	// A name may be an object's or a folder's. The likelier is asked for first.
	var inFolder storeListing
	var folderErr error
	triedFolder := !p.isWeb && (isGlob(p.name) || path.Ext(p.name) == "")
	if triedFolder {
		inFolder, folderErr = p.listFolder(ctx, scope)
		if len(inFolder.files) > 0 || folderErr != nil && !isUnseen(folderErr) {
			return inFolder, folderErr
		}
	}
	o, err := p.store.Stat(ctx, p.name)
	if !triedFolder && !p.isWeb && (isUnseen(err) || err == nil && o.Size == 0) {
		inFolder, folderErr = p.listFolder(ctx, scope)
		if len(inFolder.files) > 0 || folderErr != nil && !isUnseen(folderErr) {
			return inFolder, folderErr
		}
	}
	switch {
	case err == nil:
		v, err := p.version(ctx, o, new(atomic.Int64))
		return storeListing{files: []*entry{{version: v, picked: true}}}, err
	case !p.isWeb && (errors.Is(err, fs.ErrNotExist) || errors.Is(folderErr, fs.ErrPermission)):
		return inFolder, folderErr
	}
	return storeListing{}, p.failure(err)
}

// isUnseen reports whether there may be no such thing. A store tells that only to those who may list it.
func isUnseen(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

func (p *storePath) failure(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New("PATH_NOT_FOUND", "%s: %w", p, err)
	}
	return fmt.Errorf("%s: %w", p, err)
}

// version copies an object that can only be read whole, since nothing could tell that a second reading is the same.
func (p *storePath) version(ctx context.Context, o source.Object, footer *atomic.Int64) (*version, error) {
	if o.Size >= 0 {
		v := objectVersion(p.root+o.Name, &remote.Object{Store: p.store, Object: o, Footer: footer})
		v.foundIn = p
		return v, nil
	}
	whole, err := p.store.ReadRange(ctx, o, 0, -1)
	if err != nil {
		return nil, p.failure(err)
	}
	defer whole.Close()
	v, err := keepCopy(ctx, p.root+o.Name, whole)
	if err != nil {
		return nil, p.failure(err)
	}
	v.listed.Changed = time.Now().UnixNano()
	return v, nil
}

func objectVersion(name string, o *remote.Object) *version {
	return &version{name: name, size: o.Size, listed: stamp{Size: o.Size}, object: o}
}

// A busyFolder has the marker of a commit, or has had one while it was listed.
type busyFolder struct {
	name   string
	marked time.Time
}

func (e *busyFolder) Error() string {
	return fmt.Sprintf("a write to %s is under way, or was cut short and left %s in it; the next write to the folder puts it in order", e.name, unfinishedMarker)
}

// listFolder waits a while for a commit that is running.
func (p *storePath) listFolder(ctx context.Context, scope listScope) (storeListing, error) {
	for began := time.Now(); ; {
		found, err := p.listOnce(ctx, scope)
		busy, isBusy := errors.AsType[*busyFolder](err)
		if !isBusy || time.Since(busy.marked) > leaseTime || time.Since(began) > leaseTime/2 {
			return found, err
		}
		if err := pause(ctx, time.Since(began)); err != nil {
			return storeListing{}, err
		}
	}
}

func (p *storePath) listOnce(ctx context.Context, scope listScope) (found storeListing, err error) {
	root, glob := cutGlob(p.name)
	root = strings.TrimSuffix(root, "/")
	tree, around := newObjectTree(), ancestors(root)
	if err := p.lookAround(ctx, tree, around); err != nil {
		return found, p.failure(err)
	}
	before := commitStates(tree, around)
	var pruned []*entry
	if scope.firstPage {
		found.isSample, err = p.listInto(ctx, tree, within(root)+literalStart(glob), source.Deep, pageObjects)
	} else {
		pruned, err = p.descend(ctx, tree, branch{dir: root, glob: glob}, scope.keys)
	}
	if err != nil {
		return found, p.failure(err)
	}
	if found.files, err = p.filesIn(ctx, tree); err != nil {
		return storeListing{isSample: found.isSample}, err
	}
	if !found.isSample {
		err = p.checkNoCommit(ctx, tree, root, found.files, before)
	}
	if err != nil {
		return storeListing{}, err
	}
	found.files = append(found.files, pruned...)
	return found, nil
}

// filesIn applies the rules of folders and globs to what has been listed.
func (p *storePath) filesIn(ctx context.Context, tree *objectTree) ([]*entry, error) {
	files, err := listWhole(ctx, tree, cmp.Or(p.name, "."))
	if cut, ok := errors.AsType[unfinishedError](err); ok {
		marker := lo.FromPtr(tree.object(path.Join(string(cut), unfinishedMarker)))
		return nil, &busyFolder{p.root + within(string(cut)), marker.Modified}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, p.failure(fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (in %s)", err, p.root)
	}
	footer := new(atomic.Int64)
	for _, e := range files {
		if e.version, err = p.version(ctx, *tree.object(path.Clean(e.name)), footer); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ancestors returns a folder and those above it, up to the store's top, which is "".
func ancestors(dir string) []string {
	all := []string{dir}
	for dir != "" {
		dir = dir[:max(strings.LastIndexByte(dir, '/'), 0)]
		all = append(all, dir)
	}
	return all
}

// literalStart returns what all the matches of a glob start with.
func literalStart(glob []string) string {
	if glob == nil {
		return ""
	}
	return glob[0][:strings.IndexAny(glob[0], `*?[\`)]
}

// isSelective reports whether a part of a glob may rule out whole folders, which are then worth a listing of their own.
func isSelective(part string) bool {
	return strings.Trim(part, "*") != "" && !strings.HasPrefix(part, "*.") && !strings.HasSuffix(part, "=*")
}

// listInto adds objects to a tree, and reports whether it stopped at most, unless that is 0.
func (p *storePath) listInto(ctx context.Context, tree *objectTree, prefix string, depth source.Depth, most int) (isCut bool, err error) {
	count := 0
	for o, err := range p.store.List(ctx, prefix, depth) {
		if err != nil {
			return false, err
		}
		tree.add(o)
		count++
		if count == most {
			return true, nil
		}
	}
	return false, nil
}

// lookAround lists the markers and the tables' logs in some folders, as far as the user may.
func (p *storePath) lookAround(ctx context.Context, tree *objectTree, dirs []string) error {
	var prefixes []string
	for _, dir := range dirs {
		prefixes = append(prefixes, within(dir)+"_")
		for _, log := range tableLogs {
			if !strings.HasPrefix(log.folder, "_") {
				prefixes = append(prefixes, within(dir)+log.folder+"/")
			}
		}
	}
	return p.glance(ctx, tree, prefixes)
}

func (p *storePath) glance(ctx context.Context, tree *objectTree, prefixes []string) error {
	return parallel.ForEach(ctx, listsAtOnce, len(prefixes), func(ctx context.Context, i int) error {
		_, err := p.listInto(ctx, tree, prefixes[i], source.Shallow, pageObjects)
		return lo.Ternary(errors.Is(err, fs.ErrPermission), nil, err)
	})
}

// A branch is a folder that is yet to be listed.
type branch struct {
	dir     string
	glob    []string // that is left
	folders []folder
}

// descend lists a level of folders at a time, for as long as the glob or the keys may rule some out.
func (p *storePath) descend(ctx context.Context, tree *objectTree, top branch, keys *keyFilter) (pruned []*entry, err error) {
	for level := []branch{top}; len(level) > 0; {
		isShallow := func(b branch) bool {
			picksFolders := len(b.glob) > 0 && b.glob[0] != "**" && slices.ContainsFunc(b.glob, isSelective)
			isFlat := b.dir == top.dir && len(b.glob) == 1 && strings.HasPrefix(b.glob[0], "*.")
			return picksFolders || isFlat || keys.testsBelow(b.folders)
		}
		err := parallel.ForEach(ctx, listsAtOnce, len(level), func(ctx context.Context, i int) error {
			b, prefix := level[i], within(level[i].dir)
			if b.dir == top.dir { // whose markers have been looked for
				prefix += literalStart(b.glob)
			}
			_, err := p.listInto(ctx, tree, prefix, lo.Ternary(isShallow(b), source.Shallow, source.Deep), 0)
			return err
		})
		if err != nil {
			return nil, err
		}
		var next []branch
		for _, b := range lo.Filter(level, func(b branch, _ int) bool { return isShallow(b) }) {
			for _, child := range b.children(tree) {
				if keys.rulesOut(child.folders) {
					pruned = append(pruned, &entry{version: new(version), folders: child.folders, isUnread: true})
				} else {
					next = append(next, child)
				}
			}
		}
		level = next
	}
	return pruned, nil
}

// children returns the folders in b that the rules may enter, or that may be a table's log.
func (b branch) children(tree *objectTree) (children []branch) {
	entries, _ := tree.ReadDir(cmp.Or(b.dir, "."))
	for _, e := range entries {
		child, pattern := branch{within(b.dir) + e.Name(), b.glob, b.folders}, "*"
		if len(b.glob) > 0 && b.glob[0] != "**" {
			pattern, child.glob = b.glob[0], b.glob[1:]
		}
		fits, _ := path.Match(pattern, e.Name())
		isNamed := slices.ContainsFunc(b.glob, isHidden)
		if !e.IsDir() || isHidden(e.Name()) && !isNamed || !fits && e.Name() != "metadata" {
			continue
		}
		if f, ok := parseFolder(e.Name()); ok {
			child.folders = append(slices.Clip(b.folders), f)
		}
		children = append(children, child)
	}
	return children
}

// commitStates returns, for some folders, what any commit to them changes.
func commitStates(tree *objectTree, dirs []string) map[string]string {
	return lo.SliceToMap(dirs, func(dir string) (string, string) {
		marker, stamp := tree.object(within(dir)+unfinishedMarker), tree.object(within(dir)+commitStamp)
		return dir, lo.FromPtr(marker).Version + "/" + lo.FromPtr(stamp).Version
	})
}

// checkNoCommit looks again at the folders of partitions, since a listing takes many requests
// and a whole commit may have come between two.
func (p *storePath) checkNoCommit(ctx context.Context, tree *objectTree, root string, files []*entry, before map[string]string) error {
	watched := map[string]bool{}
	for _, dir := range lo.Uniq(lo.Map(files, func(e *entry, _ int) string { return path.Dir(e.object.Name) })) {
		above := ancestors(dir)
		for i := 1; i < len(above); i++ {
			isTop := !isPartitionName(path.Base(above[i])) || above[i] == root || tree.object(within(above[i])+commitStamp) != nil
			if isTop && isPartitionName(path.Base(above[i-1])) {
				watched[above[i]] = true
			}
		}
	}
	dirs, now := slices.Sorted(maps.Keys(watched)), newObjectTree()
	if err := p.glance(ctx, now, lo.Map(dirs, func(dir string, _ int) string { return within(dir) + "_" })); err != nil {
		return p.failure(err)
	}
	was, is := lo.Assign(commitStates(tree, dirs), before), commitStates(now, dirs)
	for _, dir := range dirs {
		if was[dir] != is[dir] {
			return &busyFolder{p.root + within(dir), time.Now()}
		}
	}
	return nil
}
