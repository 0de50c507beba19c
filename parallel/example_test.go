package parallel_test

import (
	"context"
	"fmt"
	"strconv"

	"github.com/weft/weft/parallel"
)

func ExampleMap() {
	texts := []string{"80", "443", "8080"}
	ports, err := parallel.Map(context.Background(), 2, len(texts), func(_ context.Context, i int) (int, error) {
		return strconv.Atoi(texts[i])
	})
	fmt.Println(ports, err)
	// Output: [80 443 8080] <nil>
}

func ExampleForEach() {
	err := parallel.ForEach(context.Background(), 4, 100, func(_ context.Context, i int) error {
		if i == 7 {
			panic("no such shard")
		}
		return nil
	})
	fmt.Println(err)
	// Output: panic: no such shard
}
