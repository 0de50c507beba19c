package agg

import "github.com/weft/weft/expr"

// Each of these takes a column's name or an expression, and all but First and Last
// pass over NULLs. expr.Call reaches the other built-in aggregates.

// Count counts the rows in which col is not NULL, or all rows for "*".
func Count(col any) expr.Expr { return expr.Call("count", col) }

// Sum adds the values up.
func Sum(col any) expr.Expr { return expr.Call("sum", col) }

// Avg returns the mean.
func Avg(col any) expr.Expr { return expr.Call("avg", col) }

// Min returns the smallest value.
func Min(col any) expr.Expr { return expr.Call("min", col) }

// Max returns the largest value.
func Max(col any) expr.Expr { return expr.Call("max", col) }

// Median returns the middle value, or the mean of the middle two.
func Median(col any) expr.Expr { return expr.Call("median", col) }

// Stddev returns the sample standard deviation.
func Stddev(col any) expr.Expr { return expr.Call("stddev", col) }

// Variance returns the sample variance.
func Variance(col any) expr.Expr { return expr.Call("variance", col) }

// First returns the value in a group's first row.
func First(col any) expr.Expr { return expr.Call("first", col) }

// Last returns the value in a group's last row.
func Last(col any) expr.Expr { return expr.Call("last", col) }

// CollectList returns the values as an array.
func CollectList(col any) expr.Expr { return expr.Call("collect_list", col) }

// CollectSet returns the distinct values as an array.
func CollectSet(col any) expr.Expr { return expr.Call("collect_set", col) }

// CountIf counts the rows in which a condition is true.
func CountIf(col any) expr.Expr { return expr.Call("count_if", col) }

// ApproxCountDistinct estimates the number of distinct values.
func ApproxCountDistinct(col any) expr.Expr { return expr.Call("approx_count_distinct", col) }

// CountDistinct counts the distinct rows of some columns, less those with a NULL.
func CountDistinct(cols ...any) expr.Expr { return expr.Call("count", cols...).Distinct() }

// Percentile returns the value below which a fraction of them lie, interpolating.
func Percentile(col any, fraction float64) expr.Expr { return expr.Call("percentile", col, fraction) }

// Corr returns Pearson's correlation of two columns.
func Corr(x, y any) expr.Expr { return expr.Call("corr", x, y) }

// MinBy returns col in the row where by is smallest.
func MinBy(col, by any) expr.Expr { return expr.Call("min_by", col, by) }

// MaxBy returns col in the row where by is largest.
func MaxBy(col, by any) expr.Expr { return expr.Call("max_by", col, by) }
