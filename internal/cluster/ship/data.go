package ship

import (
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/calendar/pattern"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

func init() {
	register(packType, unpackType)
	register(packVector, unpackVector)
	register(func(_ *encoder, z calendar.Zone) string { return z.String() }, unpackZone)
	register(func(e *encoder, v source.Value) vectorRecord { return packVector(e, native.Vector(v)) },
		func(d *decoder, r vectorRecord) source.Value { return native.Value(unpackVector(d, r)) })
	register(packSection, func(d *decoder, r sectionRecord) *io.SectionReader {
		return io.NewSectionReader(d.file, r.Offset, r.Size)
	})
	register(func(_ *encoder, f *format.Format) string { return f.Name }, unpackFormat)
	register(func(_ *encoder, p *pattern.Pattern) string { return p.String() },
		func(_ *decoder, text string) *pattern.Pattern { return must(pattern.CompileParser(text)) })
	register(func(_ *encoder, e encoding.Encoding) string { return must(htmlindex.Name(e)) },
		func(_ *decoder, name string) encoding.Encoding { return must(htmlindex.Get(name)) })
}

func unpackZone(_ *decoder, name string) calendar.Zone {
	zone, ok := calendar.LoadZone(name)
	if !ok {
		fail("the worker does not know the time zone %s", name)
	}
	return zone
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// A typeRecord has a nested type's parts, or else the text of the type.
type typeRecord struct {
	Text      string
	Kind      types.Kind
	Key, Elem types.Type
	Fields    types.Schema
	Precision int
	Unit      vec.Unit

	IsDefined bool
	Stored    types.Type
	Plugin    *function.Plugin
}

func packType(_ *encoder, t types.Type) typeRecord {
	switch {
	case t.Name() != "":
		return typeRecord{Text: t.Name(), IsDefined: true, Stored: t.Stored(), Plugin: function.PluginOf(t)}
	case t.Kind().IsNested():
		return typeRecord{Kind: t.Kind(), Key: t.Key(), Elem: t.Elem(), Fields: t.Fields()}
	case t.Kind() == types.KindTime, t.Kind() == types.KindUUID: // a program may give these names to its own types
		return typeRecord{Kind: t.Kind(), Precision: t.Precision()}
	}
	return typeRecord{Text: t.String(), Unit: vec.UnitOf(t)}
}

func unpackType(_ *decoder, r typeRecord) types.Type {
	switch {
	case r.IsDefined:
		t, _ := codec.Named(r.Text, r.Stored) // void if it is unknown
		if r.Plugin != nil {
			t = r.Plugin.Types[r.Text]
		}
		if t.Name() != r.Text || t.Stored() != r.Stored {
			fail("the worker does not define the type %s as %v: define it in a package variable of the worker's program", r.Text, r.Stored)
		}
		return t
	case r.Kind == types.KindTime:
		return types.TimeType(r.Precision)
	case r.Kind == types.KindUUID:
		return types.UUIDType
	case r.Kind == types.KindArray:
		return types.ArrayType(r.Elem)
	case r.Kind == types.KindMap:
		return types.MapType(r.Key, r.Elem)
	case r.Kind == types.KindStruct:
		return types.StructType(r.Fields...)
	}
	return vec.InUnit(must(types.Parse(r.Text)), r.Unit)
}

type vectorRecord struct {
	Type types.Type
	Len  int
	Data []byte
}

func packVector(_ *encoder, v *vec.Vector) vectorRecord {
	return vectorRecord{v.Type, v.Len, vec.AppendBinary(nil, nil, vec.Slice(nil, v, 0, v.Len))}
}

func unpackVector(_ *decoder, r vectorRecord) *vec.Vector {
	aligned := vec.Reinterpret[byte](make([]uint64, len(r.Data)/8))
	copy(aligned, r.Data)
	v, _ := vec.FromBinary(aligned, r.Type, r.Len)
	return vec.Slice(nil, v, 0, r.Len)
}

type sectionRecord struct{ Offset, Size int64 }

func packSection(_ *encoder, s *io.SectionReader) (r sectionRecord) {
	_, r.Offset, r.Size = s.Outer()
	return r
}

func unpackFormat(d *decoder, name string) *format.Format {
	i := slices.IndexFunc(d.Formats, func(f *format.Format) bool { return f.Name == name })
	if i < 0 {
		fail("the worker was built without the format %s", name)
	}
	return d.Formats[i]
}
