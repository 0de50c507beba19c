package codec

// Invariant: pointers here are those of spans, as memory.go describes them.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// encodeVariant stores an interface, a map or a slice as encoding/json writes it, and nil as NULL.
func encodeVariant(g reflect.Type) encodeStep {
	return func(a *vec.Arena, d *draft, src span, skip []bool) error {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		return eachValue(func(a *vec.Arena, d *draft, p unsafe.Pointer) (err error) {
			defer usertype.Recover(&err)
			value := valueAt(g, p)
			if value.IsNil() {
				d.addNull(a)
				return nil
			}
			text.Reset()
			if err := encoder.Encode(value.Interface()); err != nil {
				return err
			}
			*at[string](d.room(a, 1), 0), err = variantOf(a, text.Bytes())
			return err
		})(a, d, src, skip)
	}
}

// decodeJSON reads values as encoding/json does from their JSON. Text is taken to be that already.
func decodeJSON(g reflect.Type, t types.Type) (decodeStep, error) {
	isText := t.Kind() == types.KindString || t.Kind() == types.KindBinary
	if !isText && !isJSONKind(t) {
		return nil, fmt.Errorf("%v can't be read as %v%s", t, g, schemaAdvice(t))
	}
	return func(_ *vec.Arena, dst span, v *vec.Vector, skip []bool) error {
		var text []byte
		encoder := JSONEncoder{OmitNulls: true} // which stand for the keys that only other rows have
		for row := range dst.n {
			value := reflect.NewAt(g, dst.at(row))
			value.Elem().SetZero()
			switch {
			case v.IsNull(row) || marked(skip, row):
				continue
			case isText:
				text = append(text[:0], vec.At[string](v, row)...)
			default:
				text = encoder.AppendValue(text[:0], v, row)
			}
			if err := json.Unmarshal(text, value.Interface()); err != nil {
				return &Error{Row: row, Err: fmt.Errorf("%s can't be read as %v: %w", Excerpt(v, row), g, err)}
			}
		}
		return nil
	}, nil
}

// isJSONKind reports whether t has only what JSON has, so that its values have one spelling there.
func isJSONKind(t types.Type) bool {
	switch kind := t.Kind(); {
	case t.Name() != "" && t != variantText:
		return false
	case kind == types.KindArray || kind == types.KindStruct || kind == types.KindMap && t.Key() == types.StringType:
		return !slices.ContainsFunc(vec.ChildTypes(t), func(t types.Type) bool { return !isJSONKind(t) })
	default:
		return kind.IsNumber() || kind == types.KindBoolean || kind == types.KindString || kind == types.KindVariant || kind == types.KindVoid
	}
}

// holdsText reports whether g is a string or bytes, in which a variant is its JSON.
func holdsText(g reflect.Type) bool { return g.Kind() == reflect.String || usertype.IsBytes(g) }

func decodeVariantText(g reflect.Type) (decodeStep, error) {
	step, err := compileDecode(g, types.StringType)
	return func(a *vec.Arena, dst span, v *vec.Vector, skip []bool) error {
		return step(a, dst, variant.ToJSON(a, v), skip)
	}, err
}

func encodeVariantText(g reflect.Type) encodeStep {
	isBytes := usertype.IsBytes(g)
	return eachValue(func(a *vec.Arena, d *draft, p unsafe.Pointer) (err error) {
		var text []byte
		if isBytes {
			text = *(*[]byte)(p)
		} else {
			text = vec.BytesOf(*(*string)(p))
		}
		if isBytes && text == nil {
			d.addNull(a)
			return nil
		}
		*at[string](d.room(a, 1), 0), err = variantOf(a, text)
		return err
	})
}

// variantOf returns the variant of a JSON text.
func variantOf(a *vec.Arena, text []byte) (string, error) {
	const room = 16
	stored, err := variant.Parse(a, a.Text(len(text)+room), vec.StringOf(text), variant.Printed)
	if err != nil {
		return "", fmt.Errorf("%q is not a valid variant: %w", fault.Shorten(string(text), 40), err)
	}
	return a.Seal(stored), nil
}
