package format

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

const (
	stagePrefix = "_weft-"
	// abandonedAfter is how long a stage may go with no new file, before another write removes it.
	abandonedAfter = 24 * time.Hour
	// partIndex lists the files of one process's part of a write.
	partIndex = "index"
)

// A bucketStage is a [stage] in a store: a hidden folder in the target, whose files a commit copies into place.
type bucketStage struct {
	*storePath                 // the target
	ctx        context.Context // of the query
	sink       *partitionedSink
	dir        string
	isPart     bool // of another process's stage, which is to adopt its files
	files      atomic.Int64
}

func newBucketStage(ctx context.Context, target *storePath, sink *partitionedSink) (*bucketStage, error) {
	s := &bucketStage{storePath: target, ctx: ctx, sink: sink, dir: within(target.name) + stagePrefix + rand.Text()}
	if o, err := s.store.Stat(ctx, s.name); s.name != "" && err == nil && o.Size > 0 {
		return nil, fmt.Errorf("can't write %s: it is an object, and not a folder", s)
	}
	// A folder with a marker is judged at the commit, once that has been settled.
	tree, err := s.survey(pageObjects)
	if err == nil && tree.object(within(s.name)+unfinishedMarker) == nil {
		_, err = s.place(tree, nil)
	}
	if err != nil {
		return nil, err
	}
	// One who may create objects but not delete them would leave the marker for good.
	probe := s.newPath()
	if err = source.WriteObject(ctx, s.store, probe, nil, source.Precondition{}); err == nil {
		err = s.store.Delete(context.WithoutCancel(ctx), probe)
	}
	if err != nil {
		return nil, writeFailure(s.String(), err)
	}
	return s, nil
}

// survey lists the target, up to most objects unless that is 0, and refuses one that is in another's hands.
func (s *bucketStage) survey(most int) (*objectTree, error) {
	tree := newObjectTree()
	err := s.lookAround(s.ctx, tree, ancestors(s.name))
	if err == nil {
		_, err = s.listInto(s.ctx, tree, within(s.name), source.Deep, most)
	}
	if err != nil {
		return nil, writeFailure(s.String(), err)
	}
	if t := tableAround(tree, s.name); t != nil {
		return nil, s.loggedTableError(t)
	}
	for _, dir := range foldersAbove(s.name) {
		dir = within(path.Clean(strings.ReplaceAll(dir, `\`, "/")))
		if tree.object(dir+unfinishedMarker) != nil {
			return nil, &busyFolder{name: s.root + dir}
		}
	}
	return tree, nil
}

func (s *bucketStage) newPath() string { return s.dir + "/" + strconv.FormatInt(s.files.Add(1), 10) }

// atOnce is more than there are workers, since an upload mostly waits.
func (*bucketStage) atOnce(workers int) int { return max(workers, 16) }

func (s *bucketStage) create(name string) (source.Upload, error) {
	return s.store.Create(s.ctx, name, source.Precondition{})
}

func (s *bucketStage) remove() { s.removeStage(s.dir) }

// removeStage may fail without harm, since nobody reads a stage.
func (s *bucketStage) removeStage(dir string) {
	_ = s.deleteWithin(context.WithoutCancel(s.ctx), dir, func(string) bool { return true })
}

func (s *bucketStage) deleteWithin(ctx context.Context, dir string, goes func(name string) bool) error {
	var names []string
	for o, err := range s.store.List(ctx, within(dir), source.Deep) {
		if err != nil {
			return err
		}
		if goes(o.Name) {
			names = append(names, o.Name)
		}
	}
	return s.delete(ctx, names)
}

func (s *bucketStage) delete(ctx context.Context, names []string) error {
	return parallel.ForEach(ctx, listsAtOnce, len(names), func(ctx context.Context, i int) error { return s.store.Delete(ctx, names[i]) })
}

// commit of a part only leaves an index of its files.
func (s *bucketStage) commit(partitions []*stagedPartition) error {
	if !s.isPart {
		defer s.remove()
		return s.publish(partitions)
	}
	return writeFailure(s.String(), source.WriteObject(s.ctx, s.store, s.dir+"/"+partIndex, indexOf(partitions), source.Precondition{}))
}

// adopt adds the files of a part to the write, where they lie.
func (s *bucketStage) adopt(part string) error {
	var index []indexEntry
	if _, err := s.readJSON(s.ctx, s.dir+"/"+part+"/"+partIndex, &index); err != nil {
		return writeFailure(s.String(), err)
	}
	return s.sink.adopt(index, func(file string) (string, error) { return file, nil })
}

func (s *bucketStage) readJSON(ctx context.Context, name string, into any) (source.Object, error) {
	o, err := s.store.Stat(ctx, name)
	if err != nil {
		return o, err
	}
	text, err := source.ReadObject(ctx, s.store, o)
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, into)
	}
	return o, err
}

// A bucketPlan is what a commit does, by names in the store.
type bucketPlan struct {
	copies    []stagedFile
	replaced  []string
	abandoned []string // the files of dead writers' stages
}

// A bucketPlacement is a [placement] in a store.
type bucketPlacement struct {
	*bucketStage
	bucketPlan
	tree     *objectTree
	keys     types.Schema
	keyNames []string          // as the folders spell them
	gaining  map[string]bool   // the partitions that get rows, by their IDs
	spelt    map[string]string // the target's folders, by the IDs of their values
	taken    map[string]folderNames
	tags     tagReader
}

// place plans a commit to the target as a tree shows it, or refuses as [stage.inspectTarget] does.
func (s *bucketStage) place(tree *objectTree, partitions []*stagedPartition) (bucketPlan, error) {
	p := &bucketPlacement{bucketStage: s, tree: tree, keys: s.sink.fields(s.sink.keys), spelt: map[string]string{}, taken: map[string]folderNames{}, tags: tagReader{}}
	p.keyNames = spellKeys(p.keys)
	p.gaining = lo.SliceToMap(partitions, func(fresh *stagedPartition) (string, bool) { return partitionID(fresh.values), true })
	if err := p.visit(s.name, nil); err != nil {
		return bucketPlan{}, err
	}
	for _, partition := range partitions {
		dir, err := p.folderFor(lo.Map(partition.values, func(v keyValue, _ int) keyValue { return v.inFolder() }))
		if err != nil {
			return bucketPlan{}, err
		}
		for _, file := range partition.files {
			p.copies = append(p.copies, stagedFile{file.path, dir + "/" + file.name})
		}
	}
	return p.bucketPlan, nil
}

// visit goes through a folder of the target, which lies so many below its top.
func (p *bucketPlacement) visit(dir string, below []string) error {
	entries, _ := p.tree.ReadDir(path.Clean(dir))
	for _, e := range entries {
		name, at := e.Name(), within(dir)+e.Name()
		n := p.tree.nodes[at]
		if t := tableWithLog(p.tree, path.Clean(dir), name); t != nil {
			return p.loggedTableError(t)
		}
		var err error
		switch {
		case name == unfinishedMarker && len(below) > 0:
			err = &busyFolder{name: p.root + within(dir)}
		case e.IsDir() && strings.HasPrefix(name, stagePrefix):
			p.noteAbandoned(n)
		case isHidden(name), strings.HasSuffix(name, "_$folder$"):
			if p.sink.mode == ReplaceAll && len(below) > 0 && !e.IsDir() {
				p.replaced = append(p.replaced, n.object.Name)
			}
		case !e.IsDir() && n.Size() == 0 && isPartitionName(name): // an empty folder, in a store that has folders
		case len(below) == 0 && !isPartitionName(name), len(below) == 0 && !e.IsDir():
			err = lo.Ternary(p.sink.mode == FailIfPresent, alreadyExists(p.String()), notAPartition(p.String(), name))
		case e.IsDir():
			err = p.visit(at, append(slices.Clip(below), name))
		default:
			err = p.visitFile(n, below)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *bucketPlacement) noteAbandoned(stage *objectNode) {
	var names []string
	for left := []*objectNode{stage}; len(left) > 0; left = left[1:] {
		left = append(left, lo.Values(left[0].children)...)
		if o := left[0].object; o != nil && time.Since(o.Modified) < abandonedAfter || left[0].name == path.Base(p.dir) {
			return
		} else if o != nil {
			names = append(names, o.Name)
		}
	}
	p.abandoned = append(p.abandoned, names...)
}

func (p *bucketPlacement) visitFile(file *objectNode, below []string) error {
	switch mode := p.sink.mode; {
	case mode == FailIfPresent:
		return alreadyExists(p.String())
	case mode == ReplaceAll:
		p.replaced = append(p.replaced, file.object.Name)
		return nil
	case holdsNoData(file.name):
		return nil
	case len(below) < len(p.keys) || !slices.EqualFunc(below[:len(p.keys)], p.keys, isFolderOf) || slices.ContainsFunc(below[len(p.keys):], isPartitionName):
		return laidOutOtherwise(p.String())
	}
	dir, values := p.name, make([]keyValue, len(p.keys))
	isSpare := false
	for depth, name := range below[:len(p.keys)] {
		f, _ := parseFolder(name)
		v, wouldShift := valueOfFolder(f, p.keys[depth].Type, p.sink.options.Zone, func() (keyTag, bool) { return p.tags.at(file.name, len(p.keys)-1-depth) })
		values[depth], isSpare = v, isSpare || wouldShift
		p.keyNames[depth], _, _ = strings.Cut(name, "=")
		p.namesIn(dir).add(name)
		dir = within(dir) + name
		if id := partitionID(values[:depth+1]); p.spelt[id] == "" && !isSpare {
			p.spelt[id] = dir
		}
	}
	values = p.tags.values(file.name, values)
	if p.sink.mode == ReplacePartitions && (p.gaining[partitionID(values)] || isNamed(p.sink.replacing, values)) {
		p.replaced = append(p.replaced, file.object.Name)
	}
	return nil
}

func (p *bucketPlacement) namesIn(dir string) folderNames {
	if p.taken[dir] == nil {
		p.taken[dir] = folderNames{}
	}
	return p.taken[dir]
}

// folderFor returns the earlier folder of some values, or else spells a new one.
func (p *bucketPlacement) folderFor(values []keyValue) (string, error) {
	dir := p.name
	for depth, v := range values {
		id := partitionID(values[:depth+1])
		if p.spelt[id] == "" {
			name, err := p.namesIn(dir).spell(p.root+dir, p.keyNames[depth], v)
			if err != nil {
				return "", err
			}
			p.spelt[id] = within(dir) + name
		}
		dir = p.spelt[id]
	}
	return dir, nil
}
