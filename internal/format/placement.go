package format

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/types"
)

// A placement gives staged files their paths, by what the target holds at the commit. It lays
// them out under those paths in a folder of the stage, and lists the steps that put them in place.
// It reads only the target's folders that the commit may change.
type placement struct {
	*stage
	root     string   // of the layout
	made     []string // its folders
	keyNames []string // as the folders spell them
	tags     tagReader
	journal  journal
}

func newPlacement(s *stage, root string) *placement {
	return &placement{stage: s, root: root, keyNames: spellKeys(s.keys), tags: tagReader{}}
}

func spellKeys(keys types.Schema) []string {
	return lo.Map(keys, func(key types.Field, _ int) string { return escapePath(key.Name, 0) })
}

// A site is a folder of the target, or one that it is to get.
type site struct {
	dir    string     // from the target
	values []keyValue // of the folders on the way
	exists bool
	// isSpare says that another folder of the same values gets the new files. This one only loses old ones.
	isSpare bool
	named   []namedPartition // that may lie in it
}

func (at site) enter(name string, v keyValue) site {
	at.dir = filepath.Join(at.dir, name)
	at.values = append(slices.Clip(at.values), v)
	return at
}

// placeAmong places the partitions in a target that has some earlier ones.
func (p *placement) placeAmong(earlier []string, partitions []*stagedPartition) error {
	if p.mode != ReplaceAll {
		// Other tools take city and City for two keys.
		folders, _ := firstFile(p.target)
		for i, name := range folders {
			p.keyNames[i], _, _ = strings.Cut(name, "=")
		}
		return p.placeAll(site{exists: true, named: p.replacing}, partitions)
	}
	for _, name := range earlier {
		if err := p.takeOut(name); err != nil {
			return err
		}
	}
	if err := p.placeAll(site{}, partitions); err != nil {
		return err
	}
	placed, err := os.ReadDir(p.root)
	for _, e := range placed {
		p.journal.in = append(p.journal.in, e.Name())
	}
	return err
}

// place deals with a folder, and the partitions that belong under it.
func (p *placement) place(at site, partitions []*stagedPartition) (err error) {
	var entries []fs.DirEntry
	if at.exists {
		if entries, err = p.readTarget(at.dir); err != nil {
			return err
		}
	}
	staged := filepath.Join(p.root, at.dir)
	receives := !at.isSpare && (len(partitions) > 0 || at.dir == ".")
	if receives {
		if err := os.Mkdir(staged, 0o777); err != nil {
			return p.failure(at.dir, err)
		}
		p.made = append(p.made, staged)
	}
	if len(at.values) == len(p.keys) {
		err = p.placeFiles(at, entries, partitions)
	} else {
		err = p.placeFolders(at, entries, partitions)
	}
	if err != nil || !receives {
		return err
	}
	if p.mode == ReplaceAll && at.dir != "." {
		if earlier, err := os.Stat(filepath.Join(p.target, at.dir)); err == nil && earlier.IsDir() {
			keepAccess(staged, earlier)
		}
	}
	return p.ctx.Err()
}

// placeAll lays out all the partitions, and syncs the layout.
func (p *placement) placeAll(top site, partitions []*stagedPartition) error {
	top.dir = "."
	if err := p.place(top, partitions); err != nil {
		return err
	}
	return writeFailure(p.target, syncDirs(p.ctx, p.made))
}

func (p *placement) failure(path string, err error) error {
	return writeFailure(filepath.Join(p.target, path), err)
}

// readTarget lists a folder of the target, unless it is a table with a log.
func (p *placement) readTarget(dir string) ([]fs.DirEntry, error) {
	path := filepath.Join(p.target, dir)
	entries, err := os.ReadDir(path)
	if err == nil && dir != "." && hasEntry(entries, unfinishedMarker) { // it was the target of another write
		if err = undoUnfinished(p.ctx, path); err == nil {
			entries, err = os.ReadDir(path)
		}
	}
	if err != nil {
		return nil, writeFailure(path, err)
	}
	for _, e := range entries {
		if t := tableWithLog(hostFS{}, filepath.ToSlash(path), e.Name()); t != nil {
			return nil, loggedTableError(p.target, t)
		}
	}
	return entries, nil
}

func (p *placement) placeFolders(at site, entries []fs.DirEntry, partitions []*stagedPartition) error {
	depth := len(at.values)
	folderOf := func(partition *stagedPartition) keyValue { return partition.values[depth].inFolder() }
	groups := lo.GroupBy(partitions, folderOf)
	taken, housed := folderNames{}, map[keyValue]bool{}
	for _, e := range entries {
		taken.add(e.Name())
		f, ok := parseFolder(e.Name())
		if !ok || isHidden(e.Name()) {
			continue
		}
		v, wouldShift := valueOfFolder(f, p.keys[depth].Type, p.zone, func() (keyTag, bool) {
			folders, file := firstFile(filepath.Join(p.target, at.dir, e.Name()))
			return p.tags.at(file, len(folders))
		})
		below, group := at.enter(e.Name(), v), groups[v.inFolder()]
		below.named = namedWithin(at.named, depth, v.inFolder())
		switch {
		case group == nil && below.named == nil:
			continue
		case !e.IsDir():
			return notAPartition(filepath.Join(p.target, at.dir), e.Name())
		case !strings.EqualFold(f.key, p.keys[depth].Name):
			return laidOutOtherwise(p.target)
		}
		// Spark refuses the folder that the first release made for the empty string.
		below.isSpare = at.isSpare || housed[v.inFolder()] || v != v.inFolder() || wouldShift
		if !below.isSpare {
			housed[v] = true
		}
		if err := p.place(below, group); err != nil {
			return err
		}
	}
	for _, first := range lo.UniqBy(partitions, folderOf) {
		v := folderOf(first)
		if housed[v] || at.isSpare {
			continue
		}
		name, err := taken.spell(filepath.Join(p.target, at.dir), p.keyNames[depth], v)
		if err != nil {
			return err
		}
		below := at.enter(name, v)
		below.exists, below.named = false, nil
		if at.exists {
			p.journal.in = append(p.journal.in, below.dir)
		}
		if err := p.place(below, groups[v]); err != nil {
			return err
		}
	}
	return nil
}

// valueOfFolder returns that of one of a target's folders, as a write of type t spells it. So month=01 is the
// month 1, unless the tag of a file under it records that it was written as a string. It also reports whether
// the write's own files would get another time from the folder, which then has a local one.
func valueOfFolder(f folder, t types.Type, zone calendar.Zone, tag func() (keyTag, bool)) (_ keyValue, wouldShift bool) {
	if v, _ := canonicalKey(t, f.keyValue, zone); v == f.keyValue {
		return v, false
	}
	written, _ := tag()
	if written.typ.Kind() == types.KindString {
		return f.keyValue, false
	}
	theirs, _ := respellKey(t, f.keyValue, zoneOfKey(written.typ, zone), zone)
	ours, _ := respellKey(t, f.keyValue, zoneOfKey(t, zone), zone)
	return theirs, ours != theirs
}

func (p *placement) placeFiles(at site, entries []fs.DirEntry, partitions []*stagedPartition) error {
	if p.mode == ReplacePartitions {
		if err := p.takeOutReplaced(at, entries, partitions); err != nil {
			return err
		}
	}
	if at.isSpare {
		return nil
	}
	var earlier fs.FileInfo
	if p.mode.replaces() {
		dir := filepath.Join(p.target, at.dir)
		if folders, file := firstFile(dir); file != "" && folders == nil {
			earlier, _ = os.Stat(filepath.Join(dir, file))
		}
	}
	for _, partition := range partitions {
		for i, file := range partition.files {
			path := filepath.Join(at.dir, file.name)
			staged := filepath.Join(p.root, path)
			if err := rename(file.path, staged); err != nil {
				return p.failure(path, err)
			}
			partition.files[i].path = staged
			if earlier != nil {
				keepAccess(staged, earlier)
			}
			if at.exists {
				p.journal.in = append(p.journal.in, path)
			}
		}
	}
	return nil
}

// takeOutReplaced goes file by file, since NULL and the empty string share a folder.
func (p *placement) takeOutReplaced(at site, entries []fs.DirEntry, partitions []*stagedPartition) error {
	var replaced, notes []string
	keepsAny := false
	for _, e := range entries {
		if isHidden(e.Name()) {
			if !e.IsDir() { // a hidden folder may be the work of a running write
				notes = append(notes, e.Name())
			}
			continue
		}
		values := p.tags.values(e.Name(), at.values)
		getsRows := slices.ContainsFunc(partitions, func(fresh *stagedPartition) bool { return slices.Equal(fresh.values, values) })
		if getsRows || isNamed(at.named, values) {
			replaced = append(replaced, e.Name())
		} else {
			keepsAny = true
		}
	}
	if !keepsAny { // checksums and summaries go with their files
		replaced = append(replaced, notes...)
	}
	for _, name := range replaced {
		if err := p.takeOut(filepath.Join(at.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// takeOut adds the removal of a file, or of a folder that has no table with a log anywhere in it.
func (p *placement) takeOut(path string) error {
	p.journal.out = append(p.journal.out, path)
	info, err := os.Lstat(filepath.Join(p.target, path))
	if err != nil {
		return p.failure(path, err)
	}
	if !info.IsDir() {
		return nil
	}
	return p.checkForLogs(path)
}

func (p *placement) checkForLogs(dir string) error {
	entries, err := p.readTarget(dir)
	for _, e := range entries {
		if err == nil && e.IsDir() {
			err = p.checkForLogs(filepath.Join(dir, e.Name()))
		}
	}
	return err
}
