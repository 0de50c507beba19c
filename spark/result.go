package spark

import (
	"context"
	"errors"
	"fmt"

	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/spark/internal/connect"
)

// Spark's driver collects all of a query's rows, and refuses more than spark.driver.maxResultSize.
// So the executors keep a large result, and each page of it is a query of its own.

const (
	mostPageBytes  = 128 << 20 // which a driver with the default heap can hold
	leastPageBytes = 64 << 10
)

// A keptLine is one of a result's, on the executors.
type keptLine struct {
	number int64 // they rise
	bytes  int
}

// fetchInPages passes each line of a query to a function, which must not keep it.
func (s *session) fetchInPages(ctx context.Context, sql string, each func(line string) error) error {
	kept, err := s.Checkpoint(ctx, connect.SQL("SELECT monotonically_increasing_id() AS n, line FROM ("+sql+")"))
	defer s.discard(kept, err == nil)
	if err != nil {
		return err
	}
	p := &pager{session: s, kept: kept, each: each}
	err = s.Query(ctx, kept.Select("concat(n, ' ', octet_length(line))"), func(row string) error {
		var l keptLine
		_, err := fmt.Sscan(row, &l.number, &l.bytes)
		p.left = append(p.left, l)
		return err
	})
	for most := mostPageBytes; err == nil && len(p.left) > 0; {
		var asked int
		asked, err = p.fetchPage(ctx, most)
		if isTooLarge(err) && asked > leastPageBytes {
			most, err = asked/3, nil
		}
	}
	return err
}

// discard frees a checkpoint, or what there is of one that failed.
func (s *session) discard(kept connect.Relation, isWhole bool) {
	ctx, cancel := cleaning()
	defer cancel()
	if isWhole {
		_ = s.Release(ctx, kept)
	}
	_, _ = rowsOf(ctx, s.Session, collectGarbage)
}

// A pager goes on from the last line that came, so a page may fail halfway.
type pager struct {
	session *session
	kept    connect.Relation
	each    func(line string) error

	left  []keptLine
	start []byte // of the first that is left, if it is longer than a page
}

var errChanged = fmt.Errorf("%w: the result changed while it was fetched", cluster.ErrInconsistent)

// fetchPage asks for the next lines that fit in so many bytes, or else for a piece of one.
func (p *pager) fetchPage(ctx context.Context, most int) (asked int, err error) {
	lines, asked := 1, min(p.left[0].bytes-len(p.start), most)
	for len(p.start) == 0 && lines < len(p.left) && asked+p.left[lines].bytes <= most {
		lines, asked = lines+1, asked+p.left[lines].bytes
	}
	page := p.kept.Where(fmt.Sprintf("n BETWEEN %d AND %d", p.left[0].number, p.left[lines-1].number)).
		Select(fmt.Sprintf("substr(line, %d, %d)", len(p.start)+1, most))
	missing := asked
	err = p.session.Query(ctx, page, func(piece string) error {
		missing -= len(piece)
		if missing < 0 || len(p.left) == 0 {
			return errChanged
		}
		return p.add(piece)
	})
	if err == nil && missing > 0 {
		err = errChanged
	}
	return asked, err
}

func (p *pager) add(piece string) error {
	if len(p.start)+len(piece) < p.left[0].bytes {
		p.start = append(p.start, piece...)
		return nil
	}
	line := string(p.start) + piece
	p.start, p.left = nil, p.left[1:]
	return p.each(line)
}

func isTooLarge(err error) bool {
	refusal, ok := errors.AsType[*connect.Error](err)
	return ok && refusal.IsTooLarge()
}
