//go:build go1.23 && !rondo_installed

package rondo

// The files core_*.cpp compile the core into this package.
//go:generate ./regenerate.sh

/*
#cgo CPPFLAGS: -I${SRCDIR}/../../include
#cgo CXXFLAGS: -std=c++20 -g0 -DNDEBUG -fvisibility-inlines-hidden
#cgo CXXFLAGS: -I${SRCDIR}/embedded -I${SRCDIR}/../../src -I${SRCDIR}/../../platform
#cgo LDFLAGS: -lm -ldl -pthread
#include "embedded/libraries.h"
*/
import "C"

func needCJSON(a *arena) {
	if C.embedded_open_cjson() == nil {
		a.fail(refusal(ErrUnsupported, "reading JSON needs the system's libcjson.so.1, which Debian's libcjson1 has"))
	}
}

func needLibffi(a *arena) {
	if C.embedded_open_libffi() == nil {
		a.fail(refusal(ErrUnsupported, "a Foreign kernel needs the system's libffi.so.8, which Debian's libffi8 has"))
	}
}
