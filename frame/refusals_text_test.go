package frame_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func TestLongListsAreRefusedAsTheyAreRead(t *testing.T) {
	const columns, fields = "200000 columns", "200000 fields"
	long := func(start, item string, n int, end string) lazyFrame {
		return late(func() string { return start + strings.Repeat(item, n) + end })
	}
	checkRefusals(t, map[string]refusal{
		"sum":           {long("SELECT 1", "+1", 1_900_000, ""), "20000 long"},
		"computed name": {long("SELECT IDENTIFIER('a')", "+1", 1_900_000, ""), "20000 long"},
		"long name":     {long("SELECT a", ".a", 1_900_000, ""), "20000 parts"},
		"vast name":     {selecting("IDENTIFIER(repeat('a.', 10000000))"), "is not a name"},
		"select":        {long("SELECT 1", ",1", 1_900_000, ""), columns},
		"row":           {long("VALUES (1", ",1", 1_900_000, ")"), columns},
		"struct":        {long("SELECT struct(1", ",1", 1_900_000, ")"), fields},
		"aliases":       {long("FROM range(1) t(a", ",a", 1_900_000, ")"), columns},
		"nested fields": {long("SELECT NULL::struct<", "s struct<"+strings.Repeat("a int,", 100_000)+"z int>,", 8, "z int>"), fields},
		"deep type":     {long("SELECT NULL::", "array<", 1_000_000, ""), "256 deep"},
		"grouping sets": {long("SELECT 1 FROM range(1) GROUP BY GROUPING SETS (id", ",id", 1_900_000, ")"), "4096"},
		"branches":      {long("SELECT CASE 1", " WHEN 1 THEN 1", 900_000, " END"), "4000000 tokens"},
		"record of CSV": {selecting("schema_of_csv(repeat('1,', 10000000))"), fields},
		"path":          {selecting("variant_get(parse_json('1'), '$' || repeat('[0]', 5000000) || '[*][0]')"), "INVALID_VARIANT_GET_PATH"},
	})
}

func TestBacktrackingInALongTextIsRefusedEarly(t *testing.T) {
	const tooHard = "backtracks too much"
	checkRefusals(t, map[string]refusal{
		"stuck":           {selecting(`space(10000000) || repeat('a', 50) || space(10000000) RLIKE '(a+)+\\1$'`), tooHard},
		"slow at the end": {selecting(`space(10000000) || repeat('ab', 1000000) RLIKE '([a-z]+)(?=[0-9])'`), tooHard},
		"letter cases":    {selecting(`'a' RLIKE '(?iu)' || repeat('[一-龥]', 20000)`), "too large"},
	})
}

func TestLinearBacktrackingInALongTextHasItsAnswer(t *testing.T) {
	sqltest.Want(t, frame.SQL(`SELECT repeat('ab', 1000000) || '1' RLIKE '^[a-z]++[0-9]', space(1000000) || repeat('ab', 100000) RLIKE '[a-z]++[0-9]'`), "true, false")
	sqltest.Want(t, frame.SQL(`SELECT regexp_count(repeat('é ', 100000), ' (?=é)'), regexp_replace(repeat('aé', 50000), '(?<=a)é', 'b') = repeat('ab', 50000)`), "99999, true")
}

func TestARepeatOfARepeatIsNotOneRepeat(t *testing.T) {
	sqltest.Want(t, frame.SQL(`SELECT '12' RLIKE '^(?:[0-9]++){2}$', 'a' RLIKE '(?>[a-z]+)?a', 'aa' RLIKE '(?:a+){2}+', regexp_substr('aaaaa', '(?=a)(?:a{2,4})+')`),
		"false, true, false, aaaa")
}

func TestALazyRepeatInAnAtomicGroupIsTriedAtEachPlace(t *testing.T) {
	sqltest.Want(t, frame.SQL(`SELECT regexp_substr('abbx', '(?>.+?b)x'), regexp_substr('aac', '(?>aa*?b?)c')`), "bbx, ac")
}

func TestAClassMayLeaveOutAnEmoji(t *testing.T) {
	sqltest.Want(t, frame.SQL(`SELECT regexp_substr('😀ba😁bb', '(?:[^a😀]|a)b[ab]|bé(?!c)')`), "😁bb")
	sqltest.Want(t, frame.SQL(`SELECT regexp_substr('😀ba😁bb', '[^😀]b[ab]|bé(?!c)')`), "😁bb")
}
