package format

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/parallel"
)

// hold adds rows to their folders.
func (s *partitionedSink) hold(folders iter.Seq[heldFolder]) error {
	for more := range folders {
		f, err := s.folderOf(more.values)
		if err != nil {
			return err
		}
		f.chunks = append(f.chunks, more.chunks...)
		f.bytes += more.bytes
		s.bytes += more.bytes
		if err := s.makeRoom(); err != nil {
			return err
		}
	}
	return s.held.Resize(s.bytes)
}

func (s *partitionedSink) makeRoom() error {
	if s.spool != nil && s.bytes+s.spool.size() > maxHeldBytes {
		return s.writeAll()
	}
	if s.bytes > maxHeldBytes {
		if err := s.writeFullest(); err != nil {
			return err
		}
	}
	for s.bytes > 0 && !s.reserve() {
		if s.hasDisk() {
			return s.spill()
		}
		if err := s.writeFullest(); err != nil { // the files are then smaller
			return err
		}
	}
	return nil
}

// reserve reports whether the rows in memory may stay there. As much again is asked for, to leave the rest of the query some room.
func (s *partitionedSink) reserve() bool {
	return s.bytes <= s.options.Memory.FairShare()/4 && s.held.Resize(2*s.bytes) == nil
}

// writeFullest writes folders until half of the bytes in memory are left.
func (s *partitionedSink) writeFullest() error {
	fullest := slices.SortedFunc(maps.Values(s.folders), func(a, b *heldFolder) int { return cmp.Compare(b.bytes, a.bytes) })
	n := 0
	for left := s.bytes; left > s.bytes/2; n++ {
		left -= fullest[n].bytes
	}
	return s.writeFiles(fullest[:n])
}

func (s *partitionedSink) writeAll() error {
	defer s.closeSpool()
	return s.writeLarge(1)
}

// writeLarge writes the folders that have at least so many bytes, the fullest first.
func (s *partitionedSink) writeLarge(least int64) error {
	large := lo.Filter(lo.Values(s.folders), func(f *heldFolder, _ int) bool { return f.size() >= least })
	slices.SortFunc(large, func(a, b *heldFolder) int { return cmp.Compare(b.size(), a.size()) })
	return s.writeFiles(large)
}

func (f *heldFolder) size() int64 { return f.runBytes + f.bytes }

// spill empties the memory. Rows that would make a small file go to disk instead.
func (s *partitionedSink) spill() error {
	const fileBytes = 8 << 20
	if err := s.writeLarge(fileBytes); err != nil {
		return err
	}
	for _, f := range s.folders {
		if f.chunks == nil {
			continue
		}
		if s.spool == nil {
			s.spool = newRowSpool(s.typesOf(s.data), s.options.Memory)
		}
		before := s.spool.size()
		runs, err := s.spool.add(f.runs, f.chunks)
		if err != nil {
			return err
		}
		s.bytes -= f.bytes
		f.runs, f.runBytes, f.chunks, f.bytes = runs, f.runBytes+s.spool.size()-before, nil, 0
	}
	return nil
}

func (s *partitionedSink) closeSpool() {
	if s.spool != nil {
		s.spool.close()
		s.spool = nil
	}
}

// writeFiles gives a file to each of some folders, of which the first is the fullest.
func (s *partitionedSink) writeFiles(folders []*heldFolder) error {
	s.bytes -= lo.SumBy(folders, func(f *heldFolder) int64 { return f.bytes })
	atOnce := s.stage.atOnce(int(s.encoders.Load()))
	if len(folders) > 0 && folders[0].runBytes > 0 { // a store takes many at once, and these rows come back into memory
		atOnce = min(atOnce, max(int(s.options.Memory.FairShare()/4/folders[0].size()), int(s.encoders.Load())))
	}
	return parallel.ForEach(s.ctx, atOnce, len(folders), func(ctx context.Context, i int) error { return s.writeFile(ctx, folders[i]) })
}

func (s *partitionedSink) writeFile(ctx context.Context, f *heldFolder) error {
	sink, err := stageFile(s.stage, s.addFile(f, s.stage.newPath()), s.format, s.fields(s.data), *s.options)
	if err != nil {
		return err
	}
	err = f.writeTo(ctx, sink, s.spool)
	if err != nil {
		sink.Abort()
	}
	*f = heldFolder{stagedPartition: f.stagedPartition}
	return err
}
