// Command is weft with a function of its own.
package main

import (
	"strings"

	"github.com/weft/weft/cli"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/udf"
)

func main() { cli.Main(frame.Functions(udf.Func1("whisper", strings.ToLower))) }
