package docs_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/sandbox"
)

func TestPlugin(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a plugin")
	}
	ctx := t.Context()
	t.Chdir(root)
	check(testenv.BuildPlugin(ctx, "./examples/plugin", filepath.Join(scratch, "plugin.wasm")))
	t.Chdir(scratch)
	for _, page := range pages() {
		for _, block := range fenced.FindAllStringSubmatch(page, -1) {
			if block[1] == "console" && strings.Contains(block[2], "--plugin") {
				replay(t, block[2])
			}
		}
	}

	cache := filepath.Join(scratch, "weft") // the command has just filled it
	functions, err := sandbox.Load(ctx, "plugin.wasm", sandbox.CacheDir(cache))
	check(err)
	df := frame.SQL("SELECT celsius('212F')", frame.Functions(functions...))
	if got := must(df.Collect(ctx)).String(); !strings.Contains(got, "100.0°C") {
		t.Errorf("the plugin gives\n%s", got)
	}

	session, id := frame.NewSession(frame.View("orders", frame.ReadCSV("orders.csv"))), 1
	theirQuery := "SELECT celsius(qty || 'C') FROM orders"
	child := session.Restrict(
		frame.View("orders", session.SQL("SELECT * FROM orders WHERE customer_id = ?", id)),
		frame.Functions(functions...))
	table, err := child.SQL(theirQuery).Collect(ctx)
	if err != nil || table.NumRows() != 2 {
		t.Errorf("the child gives %v\n%v\nwant the customer's two rows", err, table)
	}
}
