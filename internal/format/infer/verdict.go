package infer

import (
	"fmt"
	"strings"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Verdict is how a column is to be read.
type Verdict struct {
	Type     types.Type
	Readings Readings
	Doubt    string // if not empty, what the user should know, to follow the column's name
}

func asText(doubt string, args ...any) Verdict {
	if doubt != "" {
		doubt = "is read as text: " + fmt.Sprintf(doubt, args...)
	}
	return Verdict{Type: types.StringType, Doubt: doubt}
}

// Verdict returns the narrowest of the usual types that loses nothing.
func (c *Column) Verdict() Verdict { return c.verdict(0) }

// verdict is given the decimal marks that the columns beside it plainly have.
func (c *Column) verdict(beside Readings) Verdict {
	left := ^c.ruledOut
	switch {
	case c.saw(sawQuoted) && !c.saw(sawUnquoted) && left&(Numbers|Boolean) != 0 && left&Patterned == 0:
		return asText("")
	case c.strays > 0:
		return c.strayVerdict()
	case c.values == 0 && c.saw(sawNaN) && !c.saw(sawWord):
		return Verdict{Type: types.DoubleType, Readings: Point}
	case c.values == 0:
		return asText("")
	case left&Patterned != 0:
		return c.dateVerdict(Patterned)
	case left&Numbers != 0:
		return c.numberVerdict(left&Numbers, beside)
	case left&(DayFirst|MonthFirst) == DayFirst|MonthFirst && left&(ISO|Spelled) == 0:
		return asText("its dates may have the day or the month first; the date format option settles it")
	case left&Dates != 0:
		return c.dateVerdict(left & Dates)
	case left&Boolean != 0:
		return Verdict{Type: types.BooleanType, Readings: Boolean}
	case left&Interval != 0:
		return Verdict{Type: c.inUnit(c.interval), Readings: Interval}
	}
	return asText("it mixes kinds of value, or spellings of numbers or dates")
}

// strayVerdict says why a column is text, unless that is plainly what it holds.
func (c *Column) strayVerdict() Verdict {
	switch numeric := looksNumeric(c.stray); {
	case c.saw(sawString) && c.saw(sawLiteral):
		return asText("it mixes strings with numbers or booleans")
	case c.saw(sawString | sawCode):
	case numeric && strings.ContainsAny(c.stray, ",.") && strings.Trim(c.stray, digitChars+"-,.") == "":
		return asText("%q is not a plain number; if it is one, the decimal comma option says how to read it", c.stray)
	case numeric:
		return asText("%q is not a plain number", c.stray)
	case !c.IsText() && c.values >= c.strays:
		return asText("%q is not a plain number, date or boolean; if it stands for NULL, list it in the NULL words option", c.stray)
	}
	return asText("")
}

const digitChars = "0123456789"

// looksNumeric reports whether text is digits dressed as people write amounts.
func looksNumeric(text string) bool {
	bare := strings.Trim(text, "()+-−%$€£ ")
	return strings.Trim(bare, digitChars+".,' \u00a0\u202f") == "" && strings.ContainsAny(bare, digitChars) &&
		(strings.Count(bare, ".") < 2 || isGrouped(bare, '.') && len(bare) < len("192.168.100.200"))
}

func (c *Column) dateVerdict(r Readings) Verdict {
	const valuesPerSlip = 10 // a mistyped year or two doesn't make dates codes
	switch {
	case c.farDates*valuesPerSlip >= c.values:
		return asText("its years are so far off that its values may be codes; if they are dates, the date format option says so")
	case c.saw(sawClock):
		return Verdict{Type: c.inUnit(types.TimestampType), Readings: r}
	}
	return Verdict{Type: types.DateType, Readings: r}
}

// inUnit keeps times in microseconds, in which operators are faster, unless one has more.
func (c *Column) inUnit(t types.Type) types.Type {
	if c.saw(sawNanoseconds) {
		return t
	}
	return vec.InMicros(t)
}

// HasCodes reports whether the spelling of c's numbers keeps them text.
func (c *Column) HasCodes() bool { return c.hasExponentCodes() || c.spellings.clash() }

func (c *Column) hasExponentCodes() bool { return c.saw(sawBareExponent) && !c.saw(sawFraction) }

// decimalMark returns [Point] or [Comma] if the values show which marks their decimals.
func (c *Column) decimalMark() Readings {
	left := Numbers &^ c.ruledOut
	if left == Point || left == Comma && c.saw(sawPlainComma) {
		return left
	}
	return 0
}

// numberVerdict finds how numbers are spelled, and whether they are codes.
func (c *Column) numberVerdict(left, beside Readings) Verdict {
	const settle = "; the decimal comma option settles it"
	const ifNumbers = "; if they are numbers, a schema says so"
	if left == Numbers && !c.saw(sawGroupPoint|sawGroupComma) {
		left = Point
	}
	if left == Numbers && beside != 0 {
		left = beside
	}
	switch {
	case left != Point && c.saw(sawGroupPoint) && !c.saw(sawPlainComma):
		return asText("its points, as in 1.234, may mark decimals or thousands" + settle)
	case left != Comma && c.saw(sawGroupComma) && !c.saw(sawThousands):
		return asText("its commas, as in 1,234, may mark decimals or thousands" + settle)
	case c.hasExponentCodes():
		return asText("values like 12E3 may be codes" + ifNumbers)
	case c.spellings.clash():
		return asText("values that differ only in trailing zeros, like 1.1 and 1.10, may be codes" + ifNumbers)
	case left == Comma && c.saw(sawGroupComma):
		return c.typeVerdict(Comma, true, max(c.scale, 3))
	case left == Comma:
		return c.typeVerdict(Comma, c.saw(sawPlainComma|sawExponent|sawNonFinite), c.scale)
	case c.saw(sawThousands):
		left |= Thousands
	}
	return c.typeVerdict(left, c.saw(sawFraction), c.scale)
}

// typeVerdict finds the type that holds every digit of a column of numbers.
func (c *Column) typeVerdict(r Readings, hasFractions bool, scale int) Verdict {
	if !hasFractions {
		scale = 0
	}
	switch {
	case !hasFractions && !c.saw(sawHugeInt):
		return Verdict{Type: types.BigIntType, Readings: r}
	case c.saw(sawLongInt|sawHugeInt|sawLongNumber) && !c.saw(sawNonFinite) && c.whole+scale <= types.MaxPrecision:
		return Verdict{Type: types.DecimalType(types.MaxPrecision, scale), Readings: r}
	case hasFractions && !c.saw(sawLongNumber):
		return Verdict{Type: types.DoubleType, Readings: r}
	}
	return asText("no type of number holds all of its digits; a schema that says double rounds them")
}
