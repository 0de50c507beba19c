package parquet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/parallel"
)

// An encodedGroup is a row group whose offsets count from the start of each chunk.
type encodedGroup struct {
	rows   int
	leaves []*encodedChunk
}

// bytes returns the memory that g holds.
func (g encodedGroup) bytes() (n int64) {
	for _, c := range g.leaves {
		n += int64(len(c.bloom))
		for _, page := range c.pages {
			n += int64(cap(page))
		}
	}
	return n
}

// encode makes the chunks of some rows, which have the columns from first on. One of the workers first does another job.
func (s *sink) encode(r rows, first, workers int, meanwhile func() error) (encodedGroup, error) {
	order := r.largestFirst()
	nodes, columns := s.columns[first:], make([][]*encodedChunk, len(order))
	err := parallel.ForEach(context.Background(), workers, 1+len(order), func(_ context.Context, job int) (err error) {
		if job == 0 {
			return meanwhile()
		}
		i := order[job-1]
		columns[i], err = encodeColumn(nodes[i], s.compressor, r, i)
		if err != nil {
			return fmt.Errorf("column %q: %w", nodes[i].name, err)
		}
		return nil
	})
	if err != nil {
		return encodedGroup{}, err
	}
	keys := chooseBlooms(s.types[first:], columns)
	err = parallel.ForEach(context.Background(), workers, len(keys), func(_ context.Context, i int) error {
		return columns[keys[i]][0].addBloom(r.chunks, keys[i])
	})
	s.recycle(r)
	return encodedGroup{r.count, slices.Concat(columns...)}, err
}

// largestFirst orders the columns so that workers end together.
func (r rows) largestFirst() []int {
	sizes := make([]int64, len(r.chunks[0].Cols))
	for _, c := range r.chunks {
		for i, v := range c.Cols {
			sizes[i] += v.Size()
		}
	}
	order := lo.Range(len(sizes))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
	return order
}

func (s *sink) writeGroup(encoded encodedGroup) error {
	if encoded.rows == 0 {
		return nil
	}
	g := &writtenGroup{rowGroup: rowGroup{Rows: int64(encoded.rows)}}
	if err := s.writeChunks(g, encoded.leaves); err != nil {
		return err
	}
	return s.endGroup(g)
}

// writeChunks adds chunks to a row group, and then their Bloom filters, which so need not wait for the end of the file.
func (s *sink) writeChunks(g *writtenGroup, leaves []*encodedChunk) error {
	var listed []*encodedChunk
	for _, c := range leaves {
		if c.isRemainders {
			listed[len(listed)-1].meta.setRemainders(c.asRemainders(s.offset))
		} else {
			index, err := c.place(s.offset)
			if err != nil {
				return err
			}
			listed, g.indexes = append(listed, c), append(g.indexes, index)
		}
		for _, page := range c.pages {
			s.write(page)
			recyclePage(page)
		}
	}
	for _, c := range listed {
		if c.bloom != nil {
			c.meta.BloomOffset, c.meta.BloomBytes = s.offset, int32(len(c.bloom))
			s.write(c.bloom)
		}
		g.Chunks, g.Bytes = append(g.Chunks, chunk{Meta: c.meta}), g.Bytes+c.meta.Bytes
	}
	return s.err
}

// place notes where a chunk starts, and returns its page index.
func (c *encodedChunk) place(offset int64) (encodedIndex, error) {
	if c.meta.DataOffset > 0 {
		c.meta.DictionaryOffset = offset
	}
	c.meta.DataOffset += offset
	return c.encodeIndex(offset)
}
