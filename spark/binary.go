package spark

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
)

// A binary is the worker's program, open for reading.
type binary struct {
	*os.File
	name string // for messages
	id   binaryID
}

type binaryID struct {
	path          string
	size, changed int64
}

// openBinary opens this program if the path is empty.
func openBinary(path string) (b *binary, err error) {
	b = &binary{name: "the worker binary " + path}
	if path == "" {
		b.name, path = "this program", "/proc/self/exe"
		if runtime.GOOS != "linux" { // that one outlasts a rebuild
			path, err = os.Executable()
		}
	}
	var info os.FileInfo
	if err == nil {
		info, err = os.Stat(path)
	}
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a file")
	}
	if err == nil {
		b.id = binaryID{path, info.Size(), info.ModTime().UnixNano()}
		b.File, err = os.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("can't read %s: %w", b.name, err)
	}
	return b, nil
}

func (b *binary) contents() *io.SectionReader { return io.NewSectionReader(b.File, 0, b.id.size) }

// check refuses a binary that the executors couldn't run, or that would go on to do its
// own work there.
func (b *binary) check(executors []string) error {
	info, err := buildinfo.Read(b.File)
	if err != nil {
		return fmt.Errorf("%s is not a Go program: %w", b.name, err)
	}
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	for _, row := range executors {
		uname, _, _ := strings.Cut(row, ",")
		if system, processor := platformOf(uname); system != settings["GOOS"] || processor != settings["GOARCH"] {
			return fmt.Errorf("%s is built for %s/%s, but an executor runs %s/%s: build it with GOOS=%[4]s GOARCH=%[5]s CGO_ENABLED=0, "+
				"and name that with spark.WorkerBinary (--spark-worker)", b.name, settings["GOOS"], settings["GOARCH"], system, processor)
		}
	}
	own, _ := debug.ReadBuildInfo()
	if theirs, ours := weftVersion(info), weftVersion(own); theirs != ours && theirs != "" && ours != "" {
		return fmt.Errorf("%s has weft %s, but this program has %s: build both from the same source", b.name, theirs, ours)
	}
	// The linker keeps the names of just the functions that a program can reach.
	serves, err := contains(b.contents(), []byte(packagePath+".Serve\x00"))
	if err == nil && !serves {
		return fmt.Errorf("%s can't be a worker, since it never calls spark.Serve", b.name)
	}
	return err
}

var packagePath = reflect.TypeFor[Option]().PkgPath()

// platformOf turns what uname -sm prints into Go's names.
func platformOf(uname string) (system, processor string) {
	system, processor, _ = strings.Cut(strings.ToLower(uname), " ")
	if known, ok := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "loongarch64": "loong64"}[processor]; ok {
		processor = known
	}
	return system, processor
}

// weftVersion returns "" if the build didn't record one.
func weftVersion(info *debug.BuildInfo) string {
	if info == nil {
		return ""
	}
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path+"/spark" == packagePath && m.Replace == nil && m.Version != "(devel)" {
			return m.Version
		}
	}
	return ""
}

func contains(r *io.SectionReader, text []byte) (bool, error) {
	const step = 1 << 20
	window := make([]byte, step+len(text))
	for offset := int64(0); offset < r.Size(); offset += step {
		n, err := r.ReadAt(window, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if bytes.Contains(window[:n], text) {
			return true, nil
		}
	}
	return false, nil
}
