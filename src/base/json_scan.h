// The pass before cJSON. It refuses the words that cJSON would let through, and notes where each
// key and value is, since cJSON keeps neither places nor the digits of numbers.
#pragma once

#include "base/json_source.h"

namespace rondo::json {

// A key, or a whole value with its brackets or quotes.
struct Token {
  uint32_t offset;
  uint32_t end;
};

// Appends a token for each key and value, in the order written. `masked` gets the text with each
// number blanked to a 0, so that cJSON never reads one in the process's locale.
Status scan(const Source& source, Vector<Token>& tokens, std::span<char> masked,
            rondo_error* error);

}  // namespace rondo::json
