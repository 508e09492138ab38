//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"math"
	"runtime"
	"strings"
	"unsafe"
)

// An arena is the C memory that Go values are translated into. It keeps the first value that C
// cannot express as err, which call reports.
type arena struct {
	blocks []unsafe.Pointer
	last   []byte // The used part of the last block.
	err    error
}

// allocate returns zeroed memory: Go's write barrier reads a pointer before replacing it.
func allocate[T any](a *arena, count int) []T {
	if count == 0 {
		return nil
	}
	var element T
	size := (int(unsafe.Sizeof(element))*count + 7) &^ 7
	if size > cap(a.last)-len(a.last) {
		capacity := max(size, 2*cap(a.last), 1024)
		block := C.malloc(C.size_t(capacity))
		a.blocks = append(a.blocks, block)
		a.last = unsafe.Slice((*byte)(block), capacity)[:0]
	}
	used := len(a.last)
	a.last = a.last[:used+size]
	clear(a.last[used:])
	return unsafe.Slice((*T)(unsafe.Pointer(&a.last[used])), count)
}

func allocateOne[T any](a *arena) *T { return &allocate[T](a, 1)[0] }

// list converts each value, and returns the first result and their number.
func list[To, From any](a *arena, values []From, convert func(From) To) (*To, C.uint32_t) {
	converted := allocate[To](a, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return unsafe.SliceData(converted), a.count("a list's length", len(values))
}

// text gives nil for an empty string.
func (a *arena) text(what, value string) *C.char {
	if value == "" {
		return nil
	}
	return a.exactText(what, value)
}

func (a *arena) exactText(what, value string) *C.char {
	if strings.Contains(value, "\x00") {
		a.refuse("%s holds a NUL byte", what)
	}
	bytes := allocate[byte](a, len(value)+1)
	copy(bytes, value)
	return (*C.char)(unsafe.Pointer(&bytes[0]))
}

func (a *arena) count(what string, value int) C.uint32_t {
	if value < 0 || int64(value) > math.MaxUint32 {
		a.refuse("%s is out of range: %d", what, value)
	}
	return C.uint32_t(value)
}

func (a *arena) signed(what string, value int) C.int32_t {
	if value < math.MinInt32 || value > math.MaxInt32 {
		a.refuse("%s is out of range: %d", what, value)
	}
	return C.int32_t(value)
}

func (a *arena) refuse(format string, values ...any) {
	a.fail(refusal(ErrInvalidArgument, format, values...))
}

func (a *arena) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// call is checked, unless the translation failed.
func (a *arena) call(function func(*C.rondo_error) C.rondo_status) error {
	if a.err != nil {
		return a.err
	}
	return checked(function)
}

// reuse takes everything back, and keeps the largest block.
func (a *arena) reuse() {
	for ; len(a.blocks) > 1; a.blocks = a.blocks[1:] {
		C.free(a.blocks[0])
	}
	a.last, a.err = a.last[:0], nil
}

func (a *arena) free() {
	blocks := a.blocks
	*a = arena{}
	for _, block := range blocks {
		C.free(block)
	}
}

// A pinSet holds Go memory in place while C knows its address. Other memory is ignored.
type pinSet struct {
	pinner runtime.Pinner
	held   map[unsafe.Pointer]struct{}
}

func (p *pinSet) add(pointer unsafe.Pointer) {
	if _, found := p.held[pointer]; found || pointer == nil {
		return
	}
	if p.held == nil {
		p.held = map[unsafe.Pointer]struct{}{}
	}
	p.held[pointer] = struct{}{}
	p.pinner.Pin(pointer)
}

func (p *pinSet) release() {
	p.pinner.Unpin()
	p.held = nil
}

func flag(set bool, bit C.uint32_t) C.uint32_t {
	if set {
		return bit
	}
	return 0
}
