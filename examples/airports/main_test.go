package main

// The figures are DuckDB's, by the law of cosines.
func Example() {
	main()
	// Output:
	// +----+--------------+----------------+-------+------+
	// |iata|          city|           place|nearest|    km|
	// +----+--------------+----------------+-------+------+
	// | HNL|      Honolulu|(21.32, -157.92)|    SFO|3857.0|
	// | SLC|Salt Lake City|(40.79, -111.98)|    LAS| 592.0|
	// | DEN|        Denver|(39.86, -104.67)|    ABQ| 562.0|
	// | ABQ|   Albuquerque|(35.04, -106.61)|    TUS| 516.0|
	// | MSY|   New Orleans| (29.99, -90.26)|    HOU| 486.0|
	// +----+--------------+----------------+-------+------+
}
