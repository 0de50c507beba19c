// Package weft runs ordinary Go functions over columns, from a fluent API or
// from SQL. It exports nothing itself: start with
// [github.com/weft/weft/frame] to read and query data, then write
// scalar functions with [github.com/weft/weft/udf], aggregates with
// [github.com/weft/weft/agg] and table functions with
// [github.com/weft/weft/explode].
package weft
