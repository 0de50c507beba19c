// Weft runs SQL over CSV, JSON Lines and Parquet files.
//
//	weft sql -t flights=flights.csv 'SELECT origin, count(*) FROM flights GROUP BY origin'
//
// Run "weft help" for the rest.
package main

import "github.com/weft/weft/cli"

func main() { cli.Main() }
