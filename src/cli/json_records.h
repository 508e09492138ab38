// Reads a JSON object whose lists may be of any length, an item at a time.
#pragma once

#include <functional>

#include "base/json.h"
#include "cli/text_reader.h"

namespace rondo::cli {

struct RecordFormat {
  const char* name;  // What the object's "format" must be. Its "version" must be 1.

  // Gets each item of each list that is a member of the object, with that member's key.
  std::function<void(std::string_view list, const json::Value& item)> read_item;

  // Gets the object at the end, with those lists empty.
  std::function<void(const json::Value& object)> read_rest;

  // Items that hold this text are not wanted, which saves parsing them.
  std::string_view unwanted;
};

// A refusal, from here or from the callbacks, names the file and the item's line.
void read_records(TextReader& text, const RecordFormat& format);

}  // namespace rondo::cli
