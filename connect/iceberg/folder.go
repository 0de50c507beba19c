package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/source"
)

// A folder is its own catalog, as in Hadoop's: a commit creates metadata/vN.metadata.json, if nobody has yet.
type folder struct {
	storage  *lake.Storage
	location string // of the table, or of one metadata file
	marker   string // shows a table that has no metadata yet for what it is
}

var (
	metadataSuffix = regexp.MustCompile(`\.metadata\.json(\.gz)?$`)
	// A name with a UUID is from a catalog that keeps elsewhere which file is current.
	metadataName = regexp.MustCompile(`^v?(\d{1,18})(-[\w-]+)?(\.gz)?\.metadata\.json(\.gz)?$`)
)

type metadataFile struct {
	name      string
	version   int64
	isForeign bool
}

func (f *folder) load(ctx context.Context) (*state, error) {
	if metadataSuffix.MatchString(f.location) {
		return f.loadFile(ctx)
	}
	files, err := f.metadataFiles(ctx)
	if err != nil {
		return nil, err
	}
	latest := files[len(files)-1]
	s, err := f.read(ctx, f.location+"/metadata/"+latest.name)
	if err != nil {
		return nil, err
	}
	s.root, s.version = f.location, latest.version
	if latest.isForeign || latest.name[0] != 'v' {
		s.readOnly = errors.New("it belongs to a catalog, which would not learn of a commit to its folder: write to the catalog's URL")
	}
	return s, f.checkRivals(ctx, s, files)
}

func (f *folder) loadFile(ctx context.Context) (*state, error) {
	s, err := f.read(ctx, f.location)
	if err != nil {
		return nil, err
	}
	dir := f.location[:strings.LastIndex(f.location, "/")]
	root, isInTable := strings.CutSuffix(dir, "/metadata")
	if !isInTable || s.Properties()[table.WriteMetadataPathKey] != "" {
		root = lake.Normalize(s.Location())
	}
	s.root, s.readOnly = root, errors.New("a metadata file is one version of a table: write to its folder or its catalog")
	return s, f.storage.CheckReach(f.location, root+"/")
}

// metadataFiles returns at least one, and the latest last. Their names are surer than version-hint.text,
// which is written after the commit.
func (f *folder) metadataFiles(ctx context.Context) (files []metadataFile, err error) {
	objects, err := f.storage.List(ctx, f.location+"/metadata")
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		if match := metadataName.FindStringSubmatch(o.Name); match != nil {
			version, _ := strconv.ParseInt(match[1], 10, 64) // the pattern leaves it no way to fail
			files = append(files, metadataFile{o.Name, version, match[2] != ""})
		}
	}
	slices.SortFunc(files, func(a, b metadataFile) int {
		return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(a.name, b.name))
	})
	switch {
	case len(files) > 0:
		return files, nil
	case slices.ContainsFunc(objects, func(o source.Object) bool { return metadataSuffix.MatchString(o.Name) }):
		return nil, errors.New("the names of its metadata files don't say which is current: name that file, or the table in its catalog")
	}
	return nil, errNoTable
}

// checkRivals refuses to guess between files of one version. They come of a commit that lost a race, or of
// a table that was dropped and made again in the same folder.
func (f *folder) checkRivals(ctx context.Context, latest *state, files []metadataFile) error {
	for i, file := range files[1:] {
		if file.version != files[i].version {
			continue
		}
		for _, rival := range files[i : i+2] {
			s, err := f.read(ctx, f.location+"/metadata/"+rival.name)
			if err != nil {
				return err
			}
			if file.version == latest.version || s.TableUUID() != latest.TableUUID() {
				return fmt.Errorf("%s and %s have the same version, so only its catalog knows what is current: "+
					"name the table there, or one metadata file", files[i].name, file.name)
			}
		}
	}
	return nil
}

func (f *folder) read(ctx context.Context, location string) (*state, error) {
	data, err := f.storage.ReadFile(ctx, location)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		data, err = gunzip(data)
		if err != nil {
			return nil, lake.Named(location, err)
		}
	}
	metadata, err := table.ParseMetadataBytes(data)
	if errors.Is(err, table.ErrInvalidMetadataFormatVersion) {
		err = fmt.Errorf("weft knows the format versions 1 to 3: %w", err)
	}
	return &state{Metadata: metadata, storage: f.storage, file: location}, lake.Named(location, err)
}

func gunzip(data []byte) ([]byte, error) {
	const freeBytes, maxGrowth = 32 << 20, 250 // real metadata shrinks some tenfold
	mostBytes := int64(min(max(freeBytes, maxGrowth*len(data)), 1<<30))
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(io.Discard, io.LimitReader(r, mostBytes)) // so a refusal takes no memory
	if size == mostBytes {
		return nil, fmt.Errorf("it unpacks to more than the limit of 1 GiB, or of %d times its size", maxGrowth)
	}
	if err := cmp.Or(err, r.Reset(bytes.NewReader(data))); err != nil {
		return nil, err
	}
	text := make([]byte, size)
	_, err = io.ReadFull(r, text)
	return text, err
}

func (f *folder) stage(ctx context.Context, schema *ice.Schema, spec *ice.PartitionSpec, properties ice.Properties) (*state, error) {
	objects, err := f.storage.List(ctx, f.location)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		// Another writer may be making the same table, and then has made metadata/ first.
		isOurs := o.Name == "metadata/" || o.Name == "data/" && slices.ContainsFunc(objects, func(o source.Object) bool { return o.Name == "metadata/" })
		if !isOurs && o.Name != "" && (o.Name[0] != '.' || o.Name == ".hoodie/") {
			return nil, fmt.Errorf("its folder holds %s and no Iceberg table: choose an empty one", path.Clean(o.Name))
		}
	}
	metadata, err := table.NewMetadata(schema, spec, table.UnsortedSortOrder, lake.URL(f.location), properties)
	if err != nil {
		return nil, err
	}
	// With a list of manifests there, no reader takes the uncommitted files for a plain folder of Parquet.
	f.marker = fmt.Sprintf("%s/metadata/snap-0-0-%v.avro", f.location, uuid.New())
	s := &state{Metadata: metadata, storage: f.storage, root: f.location, isStaged: true}
	return s, f.storage.WriteFile(ctx, f.marker, nil, source.Precondition{})
}

func (f *folder) commit(ctx context.Context, base *state, updates []table.Update) error {
	data, suffix, err := encodeNext(base, updates)
	if err != nil {
		return fmt.Errorf("%w: %w", errRejected, err)
	}
	version := strconv.FormatInt(base.version+1, 10)
	err = f.storage.WriteFile(ctx, f.location+"/metadata/v"+version+suffix, data, source.Precondition{Absent: true})
	if errors.Is(err, fs.ErrExist) {
		return errBehind
	}
	if err == nil {
		// The commit stands without the hint: readers look for versions beyond it.
		_ = f.storage.WriteFile(ctx, f.location+"/metadata/version-hint.text", []byte(version), source.Precondition{})
	}
	return err
}

// encodeNext also returns the end of the file's name, on which all of a table's writers must agree.
func encodeNext(base *state, updates []table.Update) (data []byte, suffix string, err error) {
	previous := ""
	if !base.isStaged {
		previous = base.home() + "/metadata/" + path.Base(base.file)
	}
	next, err := table.UpdateTableMetadata(base.Metadata, updates, previous)
	if err != nil {
		return nil, "", err
	}
	data, err = json.Marshal(next)
	if err != nil || !strings.EqualFold(next.Properties()[table.MetadataCompressionKey], "gzip") {
		return data, ".metadata.json", err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), ".gz.metadata.json", err
}

func (f *folder) close() {
	if f.marker != "" {
		remove(f.storage, f.marker)
	}
}
