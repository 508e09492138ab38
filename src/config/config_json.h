// A call config as JSON.
#pragma once

#include <rondo/call_config.h>

#include "base/json.h"
#include "base/json_writer.h"

namespace rondo {

// The text in `out` points into the document, and `out.run_scalars` into `run_scalars`.
Status read_config(const json::Value& object, rondo_call_config& out,
                   std::span<uint64_t, RONDO_MAX_SCALARS> run_scalars, rondo_error* error);

// Refuses a config that read_config would not give back.
Status write_config(const rondo_call_config& config, json::Writer& out, rondo_error* error);

}  // namespace rondo
