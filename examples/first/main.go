// First is the README's program. It adds up the bytes served from each folder of a site.
//
//	go run -C examples/first .
//
// The requests are made up.
package main

import (
	"context"
	"fmt"
	"log"
	"path"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/udf"
)

func main() {
	session := frame.NewSession(frame.AllowFiles(), frame.Functions(udf.Func1("folder", path.Dir)))
	query := session.SQL("SELECT folder(path), sum(bytes) FROM 'requests.csv' GROUP BY 1 ORDER BY 2 DESC")
	table, err := query.Collect(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table)
}
