package numtext

import "strconv"

// Plural returns a count with its noun: 1 row, 2 rows.
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
