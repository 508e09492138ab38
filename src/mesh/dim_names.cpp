#include "mesh/dim_names.h"

#include "platform.h"

namespace rondo {

Status check_name_count(const char* const* names, size_t count, rondo_error* error) {
  if (count == 0 || count > RONDO_MAX_MODES) {
    return fail(error, RONDO_INVALID_ARGUMENT, "a mesh has 1 to %d dims, not %zu", RONDO_MAX_MODES,
                count);
  }
  return names != nullptr ? Status{RONDO_OK} : fail(error, RONDO_INVALID_ARGUMENT, "names is null");
}

Status mesh_out_of_memory(rondo_error* error) {
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a mesh");
}

Status DimNames::assign(NameList names, rondo_error* error) {
  size_t bytes = 0;
  for (const char* name : names) {
    if (name == nullptr || name[0] == '\0') {
      return fail(error, RONDO_INVALID_ARGUMENT, "a dim's name is null or empty");
    }
    bytes += std::strlen(name) + 1;
  }
  if (!text_.reserve(platform::system_allocator(), bytes)) return mesh_out_of_memory(error);
  count_ = 0;
  char* next = text_.data();
  for (const char* name : names) {
    if (find(name) >= 0) {
      return fail(error, RONDO_INVALID_ARGUMENT, "the dim '%.100s' is repeated", name);
    }
    names_[count_++] = next;
    next = std::copy_n(name, std::strlen(name) + 1, next);
  }
  return RONDO_OK;
}

bool DimNames::operator==(const DimNames& other) const {
  return std::ranges::equal(text_, other.text_);
}

int DimNames::find(const char* name) const {
  for (uint32_t dim = 0; dim < count_; ++dim) {
    if (std::strcmp(names_[dim], name) == 0) return static_cast<int>(dim);
  }
  return -1;
}

bool DimNames::join(Array<char>& out) const {
  if (!out.reserve(platform::system_allocator(), text_.size())) return false;
  std::replace_copy(text_.begin(), text_.end(), out.begin(), '\0', '_');
  out[out.size() - 1] = '\0';
  return true;
}

}  // namespace rondo
