// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/callable/callable.cpp"
#include "../../src/callable/foreign_arguments.cpp"
#include "../../src/callable/foreign_ffi.cpp"
#include "../../src/callable/foreign_kernel.cpp"
#include "../../src/callable/foreign_layout.cpp"
#include "../../src/callable/kernel_copies.cpp"
#include "../../src/callable/plugin.cpp"
#include "../../src/callable/signature.cpp"
#include "../../src/callable/signature_number.cpp"
