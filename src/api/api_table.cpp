// The shared libraries bind their own functions at link time, so the table never points into
// another Rondo library in the same process.
#include <rondo/api.h>

namespace {

#define RONDO_ENTRY(result, name, parameters, arguments) rondo_##name,
#define RONDO_VOID_ENTRY(name, parameters, arguments) rondo_##name,
constexpr rondo_api kApi = {sizeof(rondo_api), RONDO_ABI_VERSION,
                            RONDO_API_FUNCTIONS(RONDO_ENTRY, RONDO_VOID_ENTRY)};

}  // namespace

const rondo_api* rondo_get_api(uint32_t abi_version) {
  return abi_version > RONDO_ABI_VERSION ? nullptr : &kApi;
}
