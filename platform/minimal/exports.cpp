// The minimal and bare libraries are each compiled as one whole program, which lets the compiler
// drop all that they never reach. This file comes first there, and names the functions that stay.
#include <rondo/api.h>

#if __has_cpp_attribute(gnu::externally_visible)
#define RONDO_KEEP(result, name, parameters, arguments) \
  [[gnu::externally_visible]] result rondo_##name parameters;
#define RONDO_KEEP_VOID(name, parameters, arguments) RONDO_KEEP(void, name, parameters, arguments)

extern "C" {
RONDO_API_FUNCTIONS(RONDO_KEEP, RONDO_KEEP_VOID)
}
#endif
