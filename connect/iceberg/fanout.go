package iceberg

import (
	"github.com/samber/lo"

	"github.com/weft/weft/source"
	"github.com/weft/weft/source/parquet"
)

// A fanout is one worker's writer. It passes each row to the file of its partition.
type fanout struct {
	files     *dataFiles
	converter *parquet.Converter

	// These last until the next flush.
	byKey       map[string]*part // by what the keyers make of a row
	byPartition map[string]*part
	parts       []*part
	rows        int
	bytes       int64

	key     []byte
	touched []*part
}

// A part is a worker's share of one file.
type part struct {
	file   *dataFile
	writer source.Writer
	rows   []int32 // of the current batch
}

func (w *fanout) Add(b source.Batch) (full bool, err error) {
	const mostRows = 1 << 18 // for all partitions together
	b, err = w.converter.Convert(b)
	if err != nil {
		return false, err
	}
	if err := w.route(b); err != nil {
		return false, err
	}
	for _, p := range w.touched {
		own := b
		if len(w.touched) > 1 {
			own = b.Take(p.rows)
		}
		isFull, err := p.writer.Add(own)
		if err != nil {
			return false, err
		}
		full, p.rows = full || isFull, p.rows[:0]
	}
	w.rows, w.bytes = w.rows+b.Len(), w.bytes+b.Size()
	return full || len(w.parts) > 1 && (w.rows >= mostRows || w.bytes >= w.files.heldBytes/8), nil
}

// route finds the parts that a batch has rows for, and if there may be several, which rows.
func (w *fanout) route(b source.Batch) error {
	keyers, err := lo.MapErr(w.files.partitioner, func(f partitionField, _ int) (keyer, error) { return f.keyer(b) })
	if err != nil {
		return err
	}
	rows := b.Len()
	if len(keyers) == 0 {
		rows = min(rows, 1)
	}
	w.touched = w.touched[:0]
	for row := range rows {
		w.key = w.key[:0]
		for _, appendKey := range keyers {
			w.key = appendKey(w.key, row)
		}
		p := w.byKey[string(w.key)]
		if p == nil {
			p, err = w.partOf(b, row)
			if err != nil {
				return err
			}
			w.byKey[string(w.key)] = p
		}
		if len(p.rows) == 0 {
			w.touched = append(w.touched, p)
		}
		p.rows = append(p.rows, int32(row))
	}
	return nil
}

func (w *fanout) partOf(b source.Batch, row int) (*part, error) {
	values, err := w.files.partitioner.tuple(b, row)
	if err != nil {
		return nil, err
	}
	partition := values.key()
	if p := w.byPartition[partition]; p != nil {
		return p, nil
	}
	p, err := w.files.acquire(partition, values)
	if err != nil {
		return nil, err
	}
	w.byPartition[partition], w.parts = p, append(w.parts, p)
	return p, nil
}

func (w *fanout) Flush() (all source.Piece, err error) {
	parts := w.parts
	w.parts, w.rows, w.bytes = nil, 0, 0
	clear(w.byKey)
	clear(w.byPartition)
	pieces := make([]source.Piece, len(parts))
	for i, p := range parts {
		pieces[i], err = p.writer.Flush()
		if err != nil {
			return all, err
		}
		all.Bytes += pieces[i].Bytes
	}
	all.Write = func() error {
		for _, piece := range pieces {
			if err := piece.Write(); err != nil {
				return err
			}
		}
		return w.files.finish(w.files.release(parts, pieces))
	}
	return all, nil
}
