package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/samber/lo"
)

const (
	saveAsCSV  = "save the sheet as CSV or .xlsx"
	needsExcel = `which needs import _ "github.com/weft/weft/connect/excel"`
)

// openMember opens the one table in a zip archive. That is read from its end, so it is
// first copied if whole is nil.
func (u *unpacked) openMember(ctx context.Context, whole *io.SectionReader) (io.ReadCloser, error) {
	if whole == nil {
		copied, err := copyToTemp(ctx, u.Reader)
		if err != nil {
			return nil, err
		}
		u.closers = append(u.closers, copied)
		whole = copied.All()
	}
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil {
		return nil, err
	}
	member, err := onlyTable(archive.File)
	if err != nil {
		return nil, err
	}
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return nil, errors.New("the archive has a password: unzip it first")
	}
	r, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; unzip it first", member.Name, err)
	}
	u.name = member.Name
	return r, nil
}

// onlyTable passes over what a folder's listing would, which includes all that the Finder adds.
func onlyTable(members []*zip.File) (*zip.File, error) {
	if slices.ContainsFunc(members, func(m *zip.File) bool { return m.Name == "xl/workbook.xml" }) {
		return nil, errors.New("it is an Excel workbook, " + needsExcel + ", a name that ends in .xlsx, and Read")
	}
	var tables []*zip.File
	for _, m := range members {
		name := strings.ReplaceAll(m.Name, `\`, "/")
		parts := strings.Split(path.Clean("/" + name)[1:], "/")
		switch {
		case name == "[Content_Types].xml" || name == "META-INF/manifest.xml":
			return nil, errors.New("it is an Excel workbook or another office document, which weft doesn't read: " + saveAsCSV)
		case m.FileInfo().IsDir() || slices.ContainsFunc(parts, isHidden) || holdsNoData(path.Base(name)):
		default:
			tables = append(tables, m)
		}
	}
	tables = withoutEmpty(tables, func(m *zip.File) bool { return m.UncompressedSize64 == 0 })
	switch len(tables) {
	case 0:
		return nil, errors.New("the archive holds no table")
	case 1:
		return tables[0], nil
	}
	names := lo.Map(tables, func(m *zip.File, _ int) string { return m.Name })
	return nil, fmt.Errorf("the archive holds %d files (%s), and only one of a single table can be read: unzip it first", len(names), someOf(names, 5))
}
