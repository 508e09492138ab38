// Writing to a descriptor without ever being killed for it.
#pragma once

#include <string_view>

namespace rondo::trace {

// Returns 0, or the errno of the failure. A closed pipe is EPIPE and a file past its size limit is
// EFBIG: the program never gets the SIGPIPE or SIGXFSZ that comes with those.
int write_all(int descriptor, std::string_view bytes);

}  // namespace rondo::trace
