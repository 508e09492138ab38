//go:build go1.23

package rondo

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
*/
import "C"

import (
	"runtime"
	"unsafe"
)

// Symbol finds a function for [Kernel]'s Native or Foreign, for programs with no cgo of their own.
// The library is loaded as dlopen does it, and stays so; "" is the program and what it links.
func Symbol(library, name string) (unsafe.Pointer, error) {
	var a arena
	defer a.free()
	rawLibrary, rawName := a.text("the library", library), a.text("the symbol", name)
	if name == "" {
		a.refuse("the symbol has no name")
	}
	if a.err != nil {
		return nil, a.err
	}
	runtime.LockOSThread() // dlerror belongs to a thread.
	defer runtime.UnlockOSThread()
	if handle := C.dlopen(rawLibrary, C.RTLD_NOW); handle != nil {
		if address := C.dlsym(handle, rawName); address != nil {
			return address, nil
		}
		defer C.dlclose(handle)
	}
	return nil, refusal(ErrNotFound, "%s", C.GoString(C.dlerror()))
}
