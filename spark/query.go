package spark

import (
	"fmt"
	"math/bits"
	"strings"
)

// This file writes all the SQL and shell that a cluster is sent. No user's text gets here:
// only numbers, random names, and a folder's name that package connect has checked.

// A worker writes lines of a word, a tab and base64. The word is a slot's key, or one of these.
const (
	beatWord    = "beat"
	failureWord = "failure"
)

const (
	failureMark = "weft-failure:" // finds a failure in the message of Spark's exception
	stopSuffix  = ".stop"         // of the file, beside a job's, that has its failure
)

// transform returns the rows that a command makes of an input's lines.
//
// The command's input is drained, lest Spark report the broken pipe in place of the cause.
// The shell holds the output open until then, so Spark can't miss a status that comes late.
func transform(command, input string) string {
	const delimited = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"
	return fmt.Sprintf("SELECT TRANSFORM(line) %s USING '%s; rc=$?; cat >/dev/null; exit $rc' AS (word STRING, line STRING) %[1]s FROM (%[3]s)",
		delimited, command, input)
}

// survey runs some commands on each core, since that is how many partitions a range has. Each then
// gives a row of its platform, a comma and a name for its executor.
func survey(commands string) string {
	return "SELECT word FROM (" + transform(commands+"echo $(uname -sm),$HOSTNAME.$PPID", "SELECT id AS line FROM range(8192)") + ")"
}

func slotNumbers(slots int) string {
	return fmt.Sprintf("SELECT id AS line FROM range(0, %d, 1, %[1]d)", slots)
}

// jobQuery chains a job's waves, with a shuffle between each two.
func jobQuery(workerPath, jobPath string, slots, waves int, isLarge bool) (query string) {
	// A failure ends the job at once. A task that Spark has killed only finds out when it
	// asks, which it does at each beat.
	const frames = "CASE WHEN word = '" + failureWord + "' OR word = '" + beatWord + "' AND java_method('java.lang.Thread', 'interrupted') = 'true' " +
		"THEN raise_error(line) ELSE word <> '" + beatWord + "' END"
	input := slotNumbers(slots)
	for wave := range waves {
		// What the program prints goes to standard error, and it reads nothing.
		command := fmt.Sprintf(`%s="%s %d %d %t" %s 3<&0 4>&1 </dev/null >&2`, taskVariable, jobPath, wave, slots, isLarge, workerPath)
		query = fmt.Sprintf("FROM (%s) WHERE %s", transform(command, input), frames)
		input = fmt.Sprintf("SELECT /*+ REPARTITION(%d, slot) */ try_cast(word AS INT) AS slot, line %s", slots, query)
	}
	return "SELECT line " + query
}

// removal returns the commands that remove an executor's copies of some files in a session's folder.
//
// Emptying a job's file stops its workers. Spark also has a second copy of each in its cache of
// downloads, which it never clears. That one is named by the hash of the file's URL and by a time.
func removal(folder, folderURL string, names []string) string {
	const milliseconds = "?????????????"
	var cached string
	for _, name := range names {
		cached += fmt.Sprintf(` "$d"/spark-*/%d%s_*`, javaHash(folderURL+name), milliseconds)
	}
	return fmt.Sprintf(`for f in %s; do f=./%s/$f; true >$f; rm -f $f $f%s; done; `, strings.Join(names, " "), folder, stopSuffix) +
		`(IFS=:,; for d in $SPARK_EXECUTOR_DIRS $LOCAL_DIRS $SPARK_LOCAL_DIRS; do rm -f` + cached + `; done); `
}

// javaHash is String.hashCode, for a URL.
func javaHash(text string) (hash int32) {
	for _, r := range text {
		hash = 31*hash + r
	}
	return hash
}

// collectGarbage has Spark's driver do now what it does every half hour. Only then does it remove
// the blocks of a checkpoint. It computes a projection of constant rows itself.
const collectGarbage = "SELECT java_method('java.lang.System', 'gc') FROM VALUES (1)"

// slotKeys returns for each slot a number that Spark's hash sends to the partition of
// that slot, so that each task gets one. Were they to collide, a task would run several.
func slotKeys(slots int) []int32 {
	keys := make([]int32, slots)
	for key, left := int32(1), slots; left > 0; key++ {
		if slot := (int(murmur3(key))%slots + slots) % slots; keys[slot] == 0 {
			keys[slot], left = key, left-1
		}
	}
	return keys
}

// murmur3 is Spark's hash of an int.
func murmur3(key int32) int32 {
	const seed = 42
	h := bits.RotateLeft32(seed^bits.RotateLeft32(uint32(key)*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	h ^= 4
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}
