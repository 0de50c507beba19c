package format_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/source"
)

// A memStore is a bucket in memory, which notes its requests and lets a test come between them.
type memStore struct {
	url    string
	meddle atomic.Pointer[func(request string) error]

	mu       sync.Mutex
	objects  map[string]memObject
	versions int
	requests []string
	fetched  int64
}

type memObject struct {
	source.Object
	data []byte
}

var (
	memStores     sync.Map
	memStoreCount atomic.Int64
	errStoreDown  = errors.New("the store is down")
)

func init() {
	source.Register("mem", source.Driver{OpenStore: func(_ context.Context, u *url.URL) (source.Store, error) {
		s, _ := memStores.Load(u.Host)
		return s.(*memStore), nil
	}})
}

func newMemStore(t *testing.T, namesAndTexts ...string) *memStore {
	host := fmt.Sprint("b", memStoreCount.Add(1))
	s := &memStore{url: "mem://" + host, objects: map[string]memObject{}}
	memStores.Store(host, s)
	t.Cleanup(func() { memStores.Delete(host) })
	for pair := range slices.Chunk(namesAndTexts, 2) {
		s.put(pair[0], []byte(pair[1]))
	}
	return s
}

func (s *memStore) put(name string, data []byte) {
	s.versions++
	s.objects[name] = memObject{source.Object{Name: name, Size: int64(len(data)), Modified: time.Now(), Version: strconv.Itoa(s.versions)}, data}
}

func (s *memStore) do(request string, f func() error) error {
	if meddle := s.meddle.Load(); meddle != nil {
		if err := (*meddle)(request); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	return f()
}

// seen returns the requests since the last call, and the bytes that they fetched.
func (s *memStore) seen() (requests []string, fetched int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, fetched, s.requests, s.fetched = s.requests, s.fetched, nil, 0
	return requests, fetched
}

func (s *memStore) names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.objects))
}

// age makes every object so much older.
func (s *memStore) age(by time.Duration) {
	for name, o := range s.objects {
		o.Modified = o.Modified.Add(-by)
		s.objects[name] = o
	}
}

func (s *memStore) Stat(_ context.Context, name string) (o source.Object, err error) {
	err = s.do("stat "+name, func() error {
		o = s.objects[name].Object
		return lo.Ternary(o.Version == "", fs.ErrNotExist, nil)
	})
	return o, err
}

// List has pages of 1,000, between which the objects may change.
func (s *memStore) List(_ context.Context, prefix string, depth source.Depth) iter.Seq2[source.Object, error] {
	return func(yield func(source.Object, error) bool) {
		for after, more := "", true; more; {
			found := map[string]source.Object{}
			err := s.do("list "+prefix, func() error {
				for name, o := range s.objects {
					rest, ok := strings.CutPrefix(name, prefix)
					if dir, _, isDeeper := strings.Cut(rest, "/"); isDeeper && depth == source.Shallow {
						o.Object = source.Object{Name: prefix + dir + "/"}
					}
					if ok && o.Name > after {
						found[o.Name] = o.Object
					}
				}
				return nil
			})
			if err != nil {
				yield(source.Object{}, err)
				return
			}
			more = len(found) > 1000
			for _, after = range slices.Sorted(maps.Keys(found))[:min(len(found), 1000)] {
				if !yield(found[after], nil) {
					return
				}
			}
		}
	}
}

func (s *memStore) ReadRange(_ context.Context, o source.Object, offset, length int64) (r io.ReadCloser, err error) {
	err = s.do("read "+o.Name, func() error {
		now := s.objects[o.Name]
		if now.Size != o.Size || o.Version != "" && now.Version != o.Version {
			return source.ErrChanged
		}
		r, s.fetched = io.NopCloser(bytes.NewReader(now.data[offset:offset+length])), s.fetched+length
		return nil
	})
	return r, err
}

type memUpload struct {
	bytes.Buffer
	commit func(data []byte) error
}

func (u *memUpload) Commit() error { return u.commit(u.Bytes()) }
func (*memUpload) Abort()          {}

func (s *memStore) Create(_ context.Context, name string, p source.Precondition) (source.Upload, error) {
	return &memUpload{commit: func(data []byte) error {
		return s.do("put "+name, func() error {
			switch now := s.objects[name].Version; {
			case p.Absent && now != "":
				return fs.ErrExist
			case p.Version != "" && p.Version != now:
				return source.ErrChanged
			}
			s.put(name, data)
			return nil
		})
	}}, nil
}

func (s *memStore) Copy(_ context.Context, from, to string) error {
	return s.do("copy "+to, func() error {
		if s.objects[from].Version == "" {
			return fs.ErrNotExist
		}
		s.put(to, s.objects[from].data)
		return nil
	})
}

func (s *memStore) Delete(_ context.Context, name string) error {
	return s.do("delete "+name, func() error {
		delete(s.objects, name)
		return nil
	})
}

func (s *memStore) query(text string) *frame.DataFrame {
	return frame.SQL(strings.ReplaceAll(text, "@", s.url), frame.AllowFiles(frame.AllowURLs()))
}

func (s *memStore) write(t *testing.T, rows string, opts ...frame.Option) error {
	return frame.SQL("FROM VALUES "+rows+" AS v(k, n)").WriteCSV(t.Context(), s.url+"/t", append(opts, frame.PartitionBy("k"))...)
}

func (s *memStore) rows() *frame.DataFrame { return s.query("SELECT k, n FROM '@/t' ORDER BY k, n") }

func (s *memStore) wantTidy(t *testing.T) {
	t.Helper()
	for _, name := range s.names() {
		if strings.Contains(name, "_weft-") || strings.Contains(name, "_UNFINISHED") {
			t.Errorf("%s is left", name)
		}
	}
}

func (s *memStore) dataOf(name string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[name].data
}
