// The stored form of a layout. A dim of one mode is a number, and any other a list of numbers.
#pragma once

#include "base/json.h"
#include "base/json_writer.h"
#include "mesh/layout.h"

namespace rondo {

void write_layout(const Layout& layout, json::Writer& writer);
Status read_layout(const json::Value& object, Layout& out, rondo_error* error);

}  // namespace rondo
