// Command library runs a query as a program would that sets nothing but a memory limit.
package main

import (
	"context"
	"log"
	"os"
	"strconv"

	"github.com/weft/weft/frame"
)

func main() {
	limit, err := strconv.ParseInt(os.Args[1], 10, 64)
	if err == nil {
		err = frame.SQL(os.Args[2], frame.MemoryLimit(limit)).WriteCSV(context.Background(), "", frame.Output(os.Stdout))
	}
	if err != nil {
		log.Fatal(err)
	}
}
