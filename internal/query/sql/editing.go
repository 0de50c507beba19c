package sql

import (
	"math"
	"strings"
)

// Keywords are the words of the grammar that are worth completing.
var Keywords = strings.Fields(`ALL ANALYZE AND ANTI ANY AS ASC BETWEEN BY CASE CAST CODEGEN COLUMNS CREATE CROSS CUBE CURRENT DECLARE DEFAULT
	DESC DESCRIBE DIRECTORY DISTINCT DROP ELSE END ESCAPE EXCEPT EXECUTE EXISTS EXPLAIN EXTENDED FALSE FILTER FIRST
	FOLLOWING FROM FULL FUNCTION FUNCTIONS GROUP GROUPING HAVING IDENTIFIER IF IGNORE ILIKE IMMEDIATE IN INNER
	INSERT INTERSECT INTERVAL INTO IS JOIN LAST LATERAL LEFT LIKE LIMIT NATURAL NOT NULL NULLS OFFSET ON OPTIONS OR
	ORDER OUTER OVER OVERWRITE PARTITION PERCENT PIVOT PRECEDING QUALIFY RANGE RECURSIVE REPLACE RETURN RETURNS
	RIGHT RLIKE ROLLUP ROW ROWS SELECT SEMI SET SETS SHOW TABLE TABLES TABLESAMPLE TEMPORARY THEN TRUE TRUNCATE
	UNBOUNDED UNION UNPIVOT USING VALUES VARIABLE VIEW WHEN WHERE WINDOW WITH WITHIN`)

// A Word is a token, as an editor sees it.
type Word struct {
	Key        string // an unquoted word in upper case, or a symbol
	Value      string // of a name or a string, without its quotes
	Name, Text bool   // it is a name or a keyword; it is a string
	Start, End int
}

// Words returns the tokens of unfinished SQL, and the rest from any quote or comment that is still open.
func Words(text string) (words []Word, open string) { return firstWords(text, math.MaxInt) }

func firstWords(text string, most int) (words []Word, rest string) {
	for offset := 0; ; {
		kind, start, end, err := scan(&text, offset)
		if err != nil || len(words) == most {
			rest, _ = skipBlanks(text[offset:])
			return words, rest
		}
		if kind == endToken {
			return words, ""
		}
		w := Word{Name: kind == wordToken || kind == quotedToken, Text: kind == stringToken, Start: start, End: end}
		if kind == wordToken || kind == symbolToken {
			w.Key = strings.ToUpper(text[start:end])
		}
		if w.Text {
			w.Value = string(appendUnquoted(nil, text[start:end]))
		} else if w.Name {
			w.Value = unquoteName(text[start:end])
		}
		words, offset = append(words, w), end
	}
}

// IsBlank reports whether text is only space and finished comments.
func IsBlank(text string) bool {
	rest, _ := skipBlanks(text)
	return rest == ""
}

// OneLine returns text with the same meaning and no line breaks, but for those in
// backquotes, which have no other spelling. It drops the comments that reach a line's end.
func OneLine(text string) string {
	var line strings.Builder
	words, open := Words(text)
	end := 0
	for _, w := range words {
		gap, spelling := text[end:w.Start], text[w.Start:w.End]
		if strings.ContainsAny(gap, "\r\n") {
			gap = " "
		}
		if w.Text && strings.ContainsAny(spelling, "\r\n") {
			spelling = QuoteText(w.Value)
		}
		line.WriteString(gap + spelling)
		end = w.End
	}
	return strings.TrimSpace(line.String() + " " + open)
}

var textEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`)

// QuoteText spells a string.
func QuoteText(text string) string { return "'" + textEscaper.Replace(text) + "'" }

// QuoteName spells a name, in backquotes if it needs them.
func QuoteName(name string) string {
	if kind, size := measure(name); kind == wordToken && size == len(name) && !clauseWords[strings.ToUpper(name)] {
		return name
	}
	return backquote(name)
}

func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
