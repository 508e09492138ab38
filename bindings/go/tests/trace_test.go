package rondo_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "rondo.invalid/rondo"
)

func TestSpansReachTheLog(t *testing.T) {
	var log bytes.Buffer
	equal(t, SetLog(&log), nil)
	outer := StartSpan("app", "step")
	must(bindFunc(chip(t), func(*Call) error { return nil }).Run(background, &Config{Diagnostics: TraceSpans}))
	equal(t, outer.Start("load").End(Attribute{Key: "file", Value: "a b"}, Attribute{Key: "note"}), nil)
	equal(t, outer.End(), nil)
	fails(t, outer.End(Attribute{Key: "ts"}), ErrInvalidArgument, "ts")
	equal(t, SetLog(nil), nil)

	equal(t, []string{SpanName("host"), SpanName("none")}, []string{"chip.run", ""})
	for _, text := range []string{"name=chip.run ", "depth=1 name=ext.app.load ", " file=a%20b note=\n", "depth=0 name=ext.app.step "} {
		if !strings.Contains(log.String(), text) {
			t.Errorf("%q is not in:\n%s", text, &log)
		}
	}
}

func TestALineThatTheLogPanicsOnGoesToStderr(t *testing.T) {
	path, stderr := filepath.Join(t.TempDir(), "stderr"), os.Stderr
	os.Stderr = must(os.Create(path))
	equal(t, SetLog((*bytes.Buffer)(nil)), nil)
	equal(t, StartSpan("app", "kept").End(), nil)
	equal(t, SetLog(nil), nil)
	equal(t, os.Stderr.Close(), nil)
	os.Stderr = stderr
	equal(t, strings.Contains(string(must(os.ReadFile(path))), "name=ext.app.kept "), true)
}

func TestDiagnosticsAreWrittenUnderThePrefix(t *testing.T) {
	callable, folder := bindFunc(chip(t), increment), t.TempDir()
	config := &Config{Diagnostics: TraceDeps | TraceArgs, OutputPrefix: folder, DumpTasks: "only"}
	must(must(callable.Start(background, config, InOut(Wrap([]int32{1})))).Wait())
	equal(t, len(must(filepath.Glob(folder+"/*/deps.json"))), 1)
	equal(t, len(must(filepath.Glob(folder+"/*/args/task1.arg0.*.npy"))), 2)
	config.DumpTasks = "gemm"
	fails(t, errorOf(callable.Run(background, config)), ErrInvalidArgument, "gemm")
}
