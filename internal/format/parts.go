package format

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// Parts let other processes do a sink's writing. Each writes its rows under a new name in a
// hidden folder. The sink adopts those that it is told of, so one that is written twice counts once.
type Parts struct {
	Format  *Format
	Schema  types.Schema
	Options Options
	Dir     string
	Near    string // the folder that the user would look for
	Store   string // the URL of the one that Dir is in, if any

	adopt func(name string) error `ship:"-"`
}

// A Joiner is the sink of one file, and can take the rows of another that was written
// like it, but with no header, without decoding them.
type Joiner interface {
	Join(part *File) error
}

// Divide returns nil for a sink that must be given the rows themselves.
func Divide(sink source.Sink) (_ *Parts, err error) {
	var p Parts
	var target string
	var scratch *temp.Dir
	switch s := sink.(type) {
	case *partitionedSink:
		p = Parts{Format: s.format, Schema: s.schema, Options: *s.options}
		p.Options.Mode, p.Options.Replacing = 0, nil
		switch stage := s.stage.(type) {
		case *bucketStage:
			p.Store, p.Near, p.Dir, p.adopt = stage.url, stage.name, stage.dir, stage.adopt
			return &p, nil
		case *stage:
			target, scratch = stage.target, stage.scratch
			p.adopt = func(name string) error { return p.moveInto(s, name) }
		}
	case *fileSink:
		joiner, joins := s.Sink.(Joiner)
		file, onDisk := s.upload.(*diskUpload)
		if !joins || !onDisk || file.direct {
			return nil, nil
		}
		p, target, scratch = s.parts, s.target, file.scratch
		p.Options.Header, p.Options.Mode = new(false), 0
		p.adopt = func(name string) error { return p.join(joiner, name) }
	default:
		return nil, nil
	}
	p.Near = scratch.Parent()
	if p.Dir, err = scratch.Share(); err != nil {
		return nil, writeFailure(target, err)
	}
	return &p, nil
}

// NewSink starts a part, and returns its name.
func (p *Parts) NewSink(ctx context.Context, pool *memory.Pool, printout *codec.Printout) (sink source.Sink, name string, err error) {
	o, name := p.Options, rand.Text()
	o.Memory, o.Printout, o.Stopped = pool, printout, ctx.Err
	ctx = memory.NewContext(ctx, pool)
	if p.Store != "" {
		sink, err = newPartitionedSink(ctx, p.Format, p.Schema, &o, func(s *partitionedSink) (staging, error) {
			target, err := openStore(ctx, p.Store+p.Near)
			return &bucketStage{storePath: target, ctx: ctx, sink: s, dir: p.Dir + "/" + name, isPart: true}, err
		})
		return sink, name, err
	}
	if _, err := os.Stat(p.Dir); err != nil {
		return nil, "", unseen(p.Near, err)
	}
	part := &partStage{near: p.Near, path: filepath.Join(p.Dir, name)}
	if o.PartitionBy == nil {
		sink, err = stageFile(part, part.path, p.Format, p.Schema, o)
	} else {
		sink, err = newPartitionedSink(ctx, p.Format, p.Schema, &o, func(*partitionedSink) (staging, error) { return part, nil })
	}
	return sink, name, err
}

// A partStage writes a part on a disk, perhaps as another user than the sink's. It makes no folder,
// so the sink can remove all that it leaves, and it takes no lock, which other machines might not see.
type partStage struct {
	near  string
	path  string // of its one file, or of the index of several
	files atomic.Int64
}

func (s *partStage) newPath() string { return s.path + "-" + strconv.FormatInt(s.files.Add(1), 10) }

func (*partStage) atOnce(workers int) int { return workers }

func (s *partStage) String() string { return s.near }

func (*partStage) create(path string) (source.Upload, error) {
	u, err := createInPlace(path, 0o644)
	_ = u.file.Chmod(0o644) // whatever the umask; the folder keeps it private
	return u, err
}

func (s *partStage) commit(partitions []*stagedPartition) error {
	index, err := s.create(s.path)
	if err == nil {
		_, err = index.Write(indexOf(partitions))
		err = errors.Join(err, index.Commit())
	}
	return writeFailure(s.near, err)
}

// remove leaves that to [Parts.Remove].
func (*partStage) remove() {}

// An indexEntry is a [stagedPartition] as one process tells another of it.
type indexEntry struct {
	Values [][]byte // nil for NULL
	Files  []string
}

func indexOf(partitions []*stagedPartition) []byte {
	return lo.Must(json.Marshal(lo.Map(partitions, func(p *stagedPartition, _ int) indexEntry {
		return indexEntry{
			lo.Map(p.values, func(v keyValue, _ int) []byte { return lo.Ternary(v.isNull, nil, append([]byte{}, v.value...)) }),
			lo.Map(p.files, func(f stagedFile, _ int) string { return f.path }),
		}
	})))
}

// adopt adds the files of an index to the write, at the paths that take returns.
func (s *partitionedSink) adopt(index []indexEntry, take func(file string) (path string, err error)) error {
	for _, e := range index {
		f, err := s.folderOf(lo.Map(e.Values, func(v []byte, _ int) keyValue { return keyValue{string(v), v == nil} }))
		if err != nil {
			return err
		}
		for _, file := range e.Files {
			path, err := take(file)
			if err != nil {
				return err
			}
			s.addFile(f, path)
		}
	}
	return nil
}

// Adopt adds a committed part's rows after those so far.
func (p *Parts) Adopt(name string) error { return p.adopt(name) }

// Remove removes what is left of the parts. Those in a store go with their stage.
func (p *Parts) Remove() {
	if p.Store == "" {
		_ = os.RemoveAll(p.Dir)
	}
}

// consume reads one of the files, and removes it. Another user's link can't lead it out of the folder.
func (p *Parts) consume(name string, read func(*os.File) error) error {
	file, err := os.OpenInRoot(p.Dir, name)
	if err != nil {
		return writeFailure(p.Near, err)
	}
	defer os.Remove(filepath.Join(p.Dir, name)) //nolint:errcheck // it only frees the disk sooner
	defer file.Close()
	return read(file)
}

func (p *Parts) join(to Joiner, name string) error {
	return p.consume(name, func(part *os.File) error {
		info, err := part.Stat()
		if err != nil {
			return err
		}
		return to.Join(&File{Name: part.Name(), Size: info.Size(), ReaderAt: part})
	})
}

// moveInto moves a part's files into a sink's stage.
func (p *Parts) moveInto(s *partitionedSink, name string) error {
	var index []indexEntry
	if err := p.consume(name, func(file *os.File) error { return json.NewDecoder(file).Decode(&index) }); err != nil {
		return err
	}
	return s.adopt(index, func(file string) (string, error) {
		path := s.stage.newPath()
		return path, p.consume(filepath.Base(file), func(part *os.File) error {
			return writeFailure(p.Near, appropriate(part, path))
		})
	})
}

// appropriate puts a file at a path, with the owner, group and permissions that a new one gets
// there. It copies one whose own it may not change.
func appropriate(file *os.File, path string) error {
	own, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	wanted, err := own.Stat()
	if err == nil && file.Chown(ownerOf(wanted)) == nil && file.Chmod(wanted.Mode()) == nil {
		_ = own.Close()
		return rename(file.Name(), path)
	}
	_, err = io.Copy(own, file)
	return errors.Join(err, own.Sync(), own.Close())
}

// Join implements [Joiner]. Compressed streams, too, may lie end to end.
func (s *textSink) Join(part *File) error {
	if err := s.start(); err != nil || part.Size == 0 {
		return err
	}
	isOpen, err := s.endsOpen(part)
	if err != nil {
		return err
	}
	if err := s.follow(isOpen); err != nil {
		return err
	}
	_, err = io.Copy(s.out, io.NewSectionReader(part, 0, part.Size))
	return err
}

// endsOpen reports whether a part's last line has no end.
func (s *textSink) endsOpen(part *File) (bool, error) {
	if s.layout.LeavesOpen == nil {
		return false, nil
	}
	end, err := s.lineEnd()
	if err != nil {
		return false, err
	}
	last, err := io.ReadAll(io.NewSectionReader(part, max(part.Size-int64(len(end)), 0), int64(len(end))))
	return !bytes.Equal(last, end), err
}
