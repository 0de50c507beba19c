package excel

import (
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
)

// FuzzScanner requires the same of the scanner as package xml gives, for an element that that takes, wherever the buffer ends in it.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{
		`<x:c r = 'A1' xmlns:t="no" t="a&amp;>b"><v>1</v><v/><v xml:space="preserve" > a&#10;&lt;é` + "\r\n" + `</v ></x:c>`,
		`<a x:sqref="A1 B2" sqref = 'C3 "D4"' t="b"/> skipped <v>1</v>`,
		`<?pi <v>?><!-- <v>no</v> --><v><![CDATA[<&>]]>b<!-- c -->d</v><c` + "\n" + `/>`,
	} {
		for cut := range len(seed) + 1 {
			f.Add(seed, uint8(cut))
		}
	}
	f.Fuzz(func(t *testing.T, content string, cut uint8) {
		const start = "\uFEFF<?xml version=\"1.0\" encoding=\"UTF-8\"?><!DOCTYPE a [<!ENTITY b '>'>]><a>"
		text := start + strings.Repeat(" ", 64<<10-len(start)-int(cut)) + content + "</a>"
		s := &scanner{part: &part{ctx: t.Context(), data: strings.NewReader(text)}}
		var got strings.Builder
		for s.next(0) {
			fmt.Fprintf(&got, "<%s t=%s>", s.name, s.attribute("t"))
			if string(s.name) == "v" {
				got.Write(s.appendContent(nil))
			}
		}
		if want, isSound := elementsOf(text); isSound && (got.String() != want || s.failure() != nil) {
			t.Errorf("got %q, %v; want %q", got.String(), s.failure(), want)
		}
	})
}

// elementsOf spells each start tag, and the text in each element v, which must have no children.
func elementsOf(text string) (all string, isSound bool) {
	d, inValue := xml.NewDecoder(strings.NewReader(text)), false
	for {
		token, err := d.Token()
		if err != nil {
			return all, err == io.EOF //nolint:errorlint // a decoder's own
		}
		switch token := token.(type) {
		case xml.StartElement:
			var t []string
			for _, a := range append(token.Attr, xml.Attr{Name: xml.Name{Space: "tag", Local: token.Name.Local}}) {
				if strings.Contains(a.Name.Local, ":") {
					return "", false
				}
				if a.Name == (xml.Name{Local: "t"}) {
					t = append(t, a.Value)
				}
			}
			if inValue {
				return "", false
			}
			all, inValue = all+fmt.Sprintf("<%s t=%s>", token.Name.Local, append(t, "")[0]), token.Name.Local == "v"
		case xml.EndElement:
			inValue = false
		case xml.CharData:
			if inValue {
				all += string(token)
			}
		}
	}
}

func TestShortestNumbersNeedNoSpelling(t *testing.T) {
	texts := []string{"", "-", "123456789012345", "9007199254740993", "0.000001", "0.0000001", "0.00000001", "1.1000000000000001", "1E5"}
	for n := range 4 * 4 * 4 * 4 * 4 * 4 {
		texts = append(texts, strings.NewReplacer("2", ".", "3", "-").Replace(strconv.FormatInt(int64(n), 4))[1:])
	}
	for _, text := range texts {
		if spelt, err := new(book).appendNumber(nil, text, style{}); isShortest([]byte(text)) && string(spelt) != text {
			t.Errorf("%q is spelt %q, %v", text, spelt, err)
		}
	}
}
