package main

func Example() {
	main()
	// Output:
	// +------------+----------+
	// |folder(path)|sum(bytes)|
	// +------------+----------+
	// |        /img|     20480|
	// |       /docs|     14336|
	// |       /blog|      3072|
	// +------------+----------+
}
