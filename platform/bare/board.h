// The firmware's board, as the rest of the port uses it.
#pragma once

#include <rondo/bare.h>

#include "platform.h"

namespace rondo::platform {

Status check_board(rondo_error* error);

inline uint32_t this_processor() { return static_cast<uint32_t>(thread_id() - 1); }
inline uint32_t processor_count() {
  return rondo_bare_board.processor_count != 0 ? rondo_bare_board.processor_count : 1;
}

}  // namespace rondo::platform
