// What the files of this folder share: Windows' header, its UTF-16 texts, and its error codes.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "base/array.h"

namespace rondo::platform {

// Each of these returns 0 or an errno, and terminates `out`.
int widen(const char* text, Array<wchar_t>& out);
int narrow(const wchar_t* text, Array<char>& out);
// The absolute path, in the form that has no limit of 260 characters. A relative `path` is taken
// from `folder`, which has that form, or else from the current directory.
int full_path(const wchar_t* folder, const char* path, Array<wchar_t>& out);

// The nearest errno to GetLastError().
int last_errno();

}  // namespace rondo::platform
