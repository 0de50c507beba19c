package lake

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/weft/weft/source"
)

// A Storage reaches files by their locations: absolute paths of the operating system's, or the
// URLs of stores. Its errors name the file. The zero Storage is ready for use, by many goroutines.
type Storage struct {
	stores sync.Map // URL of a bucket → source.Store
	reach  *source.Reach
}

// NewStorage returns one that keeps within the reach of a context.
func NewStorage(ctx context.Context) *Storage { return &Storage{reach: source.ReachOf(ctx)} }

var urlStart = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+):/`)

// scheme returns "" for a local path.
func scheme(location string) string {
	if match := urlStart.FindStringSubmatch(location); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// IsAbsolute reports whether a name in a log is a location, and not one within the table.
func IsAbsolute(name string) bool {
	return scheme(name) != "" || path.IsAbs(name) || filepath.IsAbs(name)
}

// Normalize gives one spelling to a location that Hadoop has several for.
func Normalize(location string) string {
	switch name := scheme(location); name {
	case "file":
		local := path.Clean(location[len("file:"):])
		if filepath.VolumeName(local[1:]) != "" {
			return local[1:]
		}
		return local
	case "s3a", "s3n":
		return "s3" + location[len(name):]
	}
	return strings.TrimSuffix(location, "/")
}

// Locate returns the location of a path that a user gave.
func Locate(name string) (string, error) {
	if scheme(name) != "" {
		return Normalize(name), nil
	}
	whole, err := filepath.Abs(name)
	return filepath.ToSlash(whole), err
}

// URL spells a location as other engines expect it.
func URL(location string) string {
	if scheme(location) != "" {
		return location
	}
	return "file:///" + strings.TrimPrefix(location, "/")
}

// CheckReach refuses a file that a log may not name, before it can be sent to a worker. That includes
// one in another kind of storage than its table, unless a catalog vouches for it and table is empty.
// To name a local table is no leave to reach a network, nor the other way round.
func (s *Storage) CheckReach(table, file string) error {
	if table != "" && scheme(table) != scheme(file) {
		return fmt.Errorf("it refers to %s, which is in another kind of storage", source.Redact(file))
	}
	return s.allow(file)
}

func (s *Storage) allow(location string) error {
	err := s.reach.Check(URL(location))
	if err != nil && scheme(location) == "s3" && s.reach.Check("s3a"+location[len("s3"):]) == nil { // as it was before Normalize
		return nil
	}
	return err
}

func (s *Storage) store(ctx context.Context, location string) (_ source.Store, name string, err error) {
	if err := s.allow(location); err != nil {
		return nil, "", err
	}
	kind := scheme(location)
	if kind == "" {
		return disk{}, location, nil
	}
	if source.Lookup(kind).IsWeb {
		return nil, "", fmt.Errorf("the files of a table can't be read over %s", kind)
	}
	authority, name, _ := strings.Cut(strings.TrimPrefix(location[len(kind):], "://"), "/")
	bucket := kind + "://" + authority
	if known, ok := s.stores.Load(bucket); ok {
		return known.(source.Store), name, nil
	}
	store, _, err := source.OpenStore(ctx, bucket)
	if err == nil {
		s.stores.Store(bucket, store)
	}
	return store, name, err
}

// use calls f with a location's store, and names the location in any error.
func (s *Storage) use(ctx context.Context, location string, f func(store source.Store, name string) error) error {
	store, name, err := s.store(ctx, location)
	if err == nil {
		err = f(store, name)
	}
	return Named(location, err)
}

// Named puts a file's location before an error, unless that is nil.
func Named(location string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", source.Redact(location), err)
}

// List returns what a folder holds, under names within it. Those of folders end in a slash.
func (s *Storage) List(ctx context.Context, folder string) (objects []source.Object, err error) {
	err = s.use(ctx, folder+"/", func(store source.Store, prefix string) error {
		for o, err := range store.List(ctx, prefix, source.Shallow) {
			if err != nil {
				return err
			}
			o.Name = strings.TrimPrefix(o.Name, prefix)
			objects = append(objects, o)
		}
		return nil
	})
	return objects, err
}

// ReadFile returns a file's bytes.
func (s *Storage) ReadFile(ctx context.Context, location string) (data []byte, err error) {
	err = s.use(ctx, location, func(store source.Store, name string) error {
		o, err := store.Stat(ctx, name)
		if err == nil {
			data, err = source.ReadObject(ctx, store, o)
		}
		return err
	})
	return data, err
}

// ReadRange returns some bytes of a file, all of which it must have.
func (s *Storage) ReadRange(ctx context.Context, location string, offset, length int64) (data []byte, err error) {
	if length == 0 {
		return nil, nil
	}
	err = s.use(ctx, location, func(store source.Store, name string) error {
		if offset < 0 || length < 0 || offset+length < 0 {
			return fmt.Errorf("it has no %d bytes at %d", length, offset)
		}
		r, err := store.ReadRange(ctx, source.Object{Name: name, Size: offset + length}, offset, length)
		if err != nil {
			return err
		}
		defer r.Close()
		data, err = io.ReadAll(r) // the length is only a claim, so memory isn't set aside for it
		if err == nil && int64(len(data)) != length {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	return data, err
}

// Create starts a file.
func (s *Storage) Create(ctx context.Context, location string) (upload source.Upload, err error) {
	err = s.use(ctx, location, func(store source.Store, name string) (err error) {
		upload, err = store.Create(ctx, name, source.Precondition{})
		return err
	})
	return upload, err
}

// WriteFile creates a file of some bytes.
func (s *Storage) WriteFile(ctx context.Context, location string, data []byte, p source.Precondition) error {
	return s.use(ctx, location, func(store source.Store, name string) error { return source.WriteObject(ctx, store, name, data, p) })
}

// Delete removes a file, if there is one.
func (s *Storage) Delete(ctx context.Context, location string) error {
	return s.use(ctx, location, func(store source.Store, name string) error { return store.Delete(ctx, name) })
}
