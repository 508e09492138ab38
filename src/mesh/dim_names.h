// The names of a mesh's dims, in one block.
#pragma once

#include <rondo/layout.h>

#include "base/array.h"
#include "base/status.h"

namespace rondo {

using NameList = std::span<const char* const>;

// Refuses a null list, and a count that no mesh can have.
Status check_name_count(const char* const* names, size_t count, rondo_error* error);

Status mesh_out_of_memory(rondo_error* error);

class DimNames {
 public:
  // Copies a list that has passed check_name_count. Refuses null, empty and repeated names.
  Status assign(NameList names, rondo_error* error);

  [[nodiscard]] NameList list() const { return {names_, count_}; }
  const char* operator[](uint32_t dim) const { return names_[dim]; }
  bool operator==(const DimNames& other) const;

  // The dim called `name`, or -1.
  [[nodiscard]] int find(const char* name) const;

  // All the names, with '_' between them.
  [[nodiscard]] bool join(Array<char>& out) const;

 private:
  Array<char> text_;
  const char* names_[RONDO_MAX_MODES] = {};
  uint32_t count_ = 0;
};

}  // namespace rondo
