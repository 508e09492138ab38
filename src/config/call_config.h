// Checking a call config.
#pragma once

#include <rondo/call_config.h>

#include "base/status.h"

namespace rondo {

// All but its ring sizes. It is at this release's size.
inline Status check_call_config(const rondo_call_config& config, rondo_error* error) {
  uint32_t reserved = config.reserved | config.reserved4;
#if UINTPTR_MAX == UINT32_MAX
  reserved |= config.reserved2 | config.reserved3 | config.reserved5 | config.reserved6;
#endif
  if (reserved != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "rondo_call_config.reserved is not 0");
  constexpr uint32_t kDiagnosticBits = 0x1F;
  if ((config.diagnostics & ~kDiagnosticBits) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "diagnostics 0x%x has unknown bits",
                config.diagnostics);
  if (config.run_scalar_count > RONDO_MAX_SCALARS) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "run_scalar_count %u is above RONDO_MAX_SCALARS (%d)", config.run_scalar_count,
                RONDO_MAX_SCALARS);
  }
  if (config.run_scalars == nullptr && config.run_scalar_count != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "run_scalars is null");
  return RONDO_OK;
}

}  // namespace rondo
