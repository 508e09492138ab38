//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"io"
	"os"
	"runtime/cgo"
	"unsafe"
)

// Diagnostics is a bit set of what a run writes about itself.
type Diagnostics uint32

// The diagnostics. All but the first are files under a [Config]'s OutputPrefix.
const (
	TraceSpans    Diagnostics = C.RONDO_DIAGNOSTIC_SPANS    // A line in the log for each stage.
	TraceSwimlane Diagnostics = C.RONDO_DIAGNOSTIC_SWIMLANE // A timeline with a lane for each core.
	TraceDeps     Diagnostics = C.RONDO_DIAGNOSTIC_DEPS     // All tasks and edges.
	TraceScopes   Diagnostics = C.RONDO_DIAGNOSTIC_SCOPES   // Ring use and time blocked.
	TraceArgs     Diagnostics = C.RONDO_DIAGNOSTIC_ARGS     // The arguments of the DumpTasks.
)

// SetLog sends the whole process's spans to log, or to stderr again if that is nil. Each Write is
// one line, and they never overlap; log must not run a callable. A line on which it fails or panics
// goes to stderr.
func SetLog(log io.Writer) error {
	var handle cgo.Handle
	if log != nil {
		handle = cgo.NewHandle(log)
	}
	return statusError(C.bridge_set_log(C.uintptr_t(handle)), "the log cannot be replaced from inside it")
}

//export rondoGoLog
func rondoGoLog(handle C.uintptr_t, text *C.char, length C.size_t) {
	line := C.GoBytes(unsafe.Pointer(text), C.int(length))
	if panicked, err := isolate(func() error {
		_, err := cgo.Handle(handle).Value().(io.Writer).Write(line)
		return err
	}); panicked != nil || err != nil {
		_, _ = os.Stderr.Write(line)
	}
}

//export rondoGoReleaseLog
func rondoGoReleaseLog(handle C.uintptr_t) { cgo.Handle(handle).Delete() }

// SpanName is the name of the span that "host", "device", "orch" or "sched" stands for; else "".
func SpanName(key string) string { return C.GoString(C.rondo_span_name(terminated(key))) }

// An Attribute is a key=value at the end of a span's line.
type Attribute struct{ Key, Value string }

// A Span is a stretch of the caller's own time, on the clock of Rondo's spans.
type Span struct {
	producer, name string
	depth          C.uint32_t
	startNs        C.uint64_t
}

// StartSpan begins the span ext.producer.name.
func StartSpan(producer, name string) Span { return Span{producer, name, 0, C.rondo_span_now_ns()} }

// Start begins a span of the same producer, within s.
func (s Span) Start(name string) Span {
	return Span{s.producer, name, s.depth + 1, C.rondo_span_now_ns()}
}

// End logs the span, whatever diagnostics are on.
func (s Span) End(attributes ...Attribute) error {
	var a arena
	defer a.free()
	raw := C.rondo_span{
		struct_size: C.sizeof_rondo_span,
		depth:       s.depth,
		start_ns:    s.startNs,
		duration_ns: C.rondo_span_now_ns() - s.startNs,
		producer:    a.text("the producer", s.producer),
		name:        a.text("the span's name", s.name),
	}
	raw.attributes, raw.attribute_count = list(&a, attributes, func(attribute Attribute) C.rondo_span_attribute {
		return C.rondo_span_attribute{key: a.exactText("a key", attribute.Key), value: a.exactText("a value", attribute.Value)}
	})
	return a.call(func(e *C.rondo_error) C.rondo_status { return C.rondo_span_emit(&raw, e) })
}
