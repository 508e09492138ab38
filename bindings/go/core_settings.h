// Written by regenerate.sh from the core's CMake lists. Do not edit.
#pragma once

#define RONDO_VERSION_TEXT "0.1.0"
#define RONDO_INSTALLED_LIBDIR "/usr/local/lib"
