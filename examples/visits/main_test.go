package main

import "os"

// The figures are DuckDB's, by window functions.
func Example() {
	os.Args = os.Args[:1]
	main()
	// Output:
	// +-------------+------+-------+----------+------------+
	// |      landing|visits|bounces|most_pages|most_seconds|
	// +-------------+------+-------+----------+------------+
	// |            /|    18|      7|         6|        1134|
	// |       /docs/|    10|      3|         6|        2169|
	// |/docs/install|     9|      3|         6|        1537|
	// |       /blog/|     4|      0|         6|        1993|
	// |     /pricing|     3|      2|         4|        1914|
	// +-------------+------+-------+----------+------------+
}
