package text

import (
	"strings"

	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/udf"
)

// Planned returns the functions by which the planner bounds the strings that have a prefix.
func Planned() []udf.Function {
	of := func(op scalar.Op) factory.Binder {
		return func(r *function.Request) (*function.Bound, error) { return op.Bind(r), nil }
	}
	return []udf.Function{
		factory.Scalar("like_prefix", "pattern", of(scalar.Map1(str, str, likePrefix))),
		factory.Scalar("prefix_end", "prefix", of(scalar.Try1(str, str, prefixEnd))),
	}
}

// likePrefix returns text that all the matches of a pattern start with.
func likePrefix(pattern string) string {
	if end := strings.IndexAny(pattern, `%_\`); end >= 0 {
		return pattern[:end]
	}
	return pattern
}

// prefixEnd returns bytes that follow all those with a prefix, or NULL if none do.
func prefixEnd(prefix string) (string, error) {
	for end := len(prefix) - 1; end >= 0; end-- {
		if prefix[end] < 0xff {
			return prefix[:end] + string([]byte{prefix[end] + 1}), nil
		}
	}
	return "", scalar.ErrNull
}
