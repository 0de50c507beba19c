// Plugin is the tests' guest.
package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/weft/weft/explode"
	"github.com/weft/weft/sandbox/guest"
	"github.com/weft/weft/sandbox/testdata/functions"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Only the guest knows these types.
type (
	cents struct{ n int64 }
	mute  struct{ A, B int }
	moody struct{ Mood string }
)

func (c cents) String() string { return fmt.Sprintf("$%d.%02d", c.n/100, c.n%100) }

func (m moody) String() string {
	for m.Mood == "stuck" {
		continue
	}
	if calls++; m.Mood == "cross" {
		panic("go\x1b[2Jaway")
	}
	return fmt.Sprint(calls)
}

var (
	_ = types.DefineStruct[moody]("moody")
	_ = types.Define("cents", func(c cents) int64 { return c.n }, func(n int64) (cents, error) { return cents{n}, nil })
	_ = types.DefineStruct[mute]("mute")

	calls int
	hoard [][]byte
)

func attempt(name string, f func(string) error) udf.Function {
	return udf.TryFunc1(name, func(arg string) (bool, error) { return true, f(arg) })
}

func descend(n int) int { return descend(n+1) + 1 }

func init() {
	guest.Export(functions.All(os.Stdout)...)
	guest.Export(
		udf.Func1("cents", func(n int64) cents { return cents{n} }),
		udf.Func1("doubled", func(c cents) cents { return cents{2 * c.n} }),
		udf.Func1("mute", func(n int) mute { return mute{n, n} }),
		udf.Func1("moody", func(mood string) moody { return moody{mood} }),
		explode.Func1("ballast", func(mebibytes int, yield func(int) bool) {
			hoard = append(hoard, make([]byte, mebibytes<<20))
			yield(mebibytes)
		}),
		udf.Factory("abs", func([]udf.Arg) (*udf.Scalar, error) {
			for {
			}
		}),
		udf.Func0("counter", func() int { calls++; return calls }),
		udf.Func0("surroundings", func() []string { return append(append([]string{}, os.Args...), os.Environ()...) }),
		udf.Func0("not_text", func() string { return "\xff" }),
		attempt("read_file", func(path string) error { _, err := os.ReadFile(path); return err }),
		attempt("write_file", func(path string) error { return os.WriteFile(path, []byte("x"), 0o600) }),
		attempt("start", func(path string) error { _, err := os.StartProcess(path, nil, new(os.ProcAttr)); return err }),
		attempt("connect", func(address string) error { _, err := net.Dial("tcp", address); return err }),
		attempt("chatter", func(s string) error { _, err := fmt.Fprint(os.Stderr, strings.Repeat(s, 15_000)); return err }),
		attempt("quit", func(string) error { os.Exit(3); return nil }),
		attempt("doze", func(string) error { time.Sleep(time.Hour); return nil }),
		attempt("stray", func(s string) error { go func() { panic(s) }(); select {} }),
		udf.Func1("descend", descend),
		attempt("spin", func(string) error {
			for {
			}
		}),
		attempt("hoard", func(string) error {
			for {
				hoard = append(hoard, make([]byte, 8<<20))
			}
		}),
		explode.Func1("deaf", func(n int, yield func(int) bool) {
			for {
				yield(n)
			}
		}),
	)
}

func main() {}
