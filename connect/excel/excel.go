// Package excel adds Excel's workbooks to the files that weft reads and writes.
//
//	import _ "github.com/weft/weft/connect/excel"
//
//	sales := frame.Read("sales.xlsx", frame.Sheet("March"))
//	err := sales.Write(ctx, "copy.xlsx")
//
// A sheet is read by the rules of CSV, with the values that its cells hold and not as they are
// shown. It is written with typed cells, and no text becomes a formula or a number.
package excel

import (
	"regexp"
	"strconv"

	"github.com/weft/weft/source"
)

// The parts of a workbook are read and written here as ECMA-376 has them. The usual library's
// streams give no cell's type, cut doubles to 15 digits and replace control characters.

func init() {
	source.Register("xlsx", source.Driver{Workbook: &source.Workbook{Read: read, NewSink: newSink, MaxRows: maxRows - 1, Check: checkCells}})
	source.Register("xlsm", source.Driver{Workbook: &source.Workbook{Read: read}})
}

// Excel's limits.
const (
	maxRows       = 1 << 20
	maxColumns    = 1 << 14
	maxCellLength = 1<<15 - 1 // in UTF-16
	maxNameLength = 31
	maxDigits     = 15
)

// application marks a workbook that weft wrote, until a spreadsheet saves it again.
const application = "weft"

// escapes stand for the units of UTF-16 that XML can't hold.
var escapes = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// appendReference spells a cell's place as B3. Both count from 0.
func appendReference(dst []byte, column, row int) []byte {
	return strconv.AppendInt(appendLetters(dst, column), int64(row+1), 10)
}

func appendLetters(dst []byte, column int) []byte {
	if column >= 26 {
		dst = appendLetters(dst, column/26-1)
	}
	return append(dst, byte('A'+column%26))
}
