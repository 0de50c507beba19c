package jsontext

import (
	"strconv"
	"strings"
)

// A Step of a path leads to a member of an object, or to elements of an array.
type Step struct {
	Key   string
	Index int // from 0, or ByKey or Every
}

// The values of [Step.Index] that are not positions.
const (
	ByKey = -1
	Every = -2
)

// mostSteps is more than any value has levels. A path that is longer matches nothing, and so needn't be kept whole.
const mostSteps = 1 << 16

// ParsePath appends the steps of a path such as $.a['b c'][0][*], and reports whether it is one.
func ParsePath(steps []Step, path string) (_ []Step, ok bool) {
	for path, ok = strings.CutPrefix(path, "$"); ok && path != ""; {
		step := Step{Index: ByKey}
		switch {
		case path[0] == '.':
			end := 1 + strings.IndexAny(path[1:], ".[")
			if end == 0 {
				end = len(path)
			}
			step.Key, path = strings.TrimLeft(path[1:end], " "), path[end:]
			ok = step.Key != "" && step.Key != "*"
		case strings.HasPrefix(path, "['"):
			step.Key, path, ok = strings.Cut(path[2:], "']")
		case strings.HasPrefix(path, `["`):
			step.Key, path, ok = strings.Cut(path[2:], `"]`)
		case strings.HasPrefix(path, "[*]"):
			step.Index, path = Every, path[3:]
		default:
			digits, rest, closed := strings.Cut(path[1:], "]")
			index, err := strconv.ParseUint(strings.TrimLeft(digits, " "), 10, 31)
			step.Index, path, ok = int(index), rest, path[0] == '[' && closed && err == nil
		}
		if len(steps) <= mostSteps {
			steps = append(steps, step)
		} else if step.Index == Every { // which some callers refuse
			steps[mostSteps] = step
		}
	}
	return steps, ok
}
