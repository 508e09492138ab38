// Short ways to write views, argument lists and ring sizes.
#pragma once

#include <rondo/rondo.h>

#include <initializer_list>
#include <vector>

namespace harness {

using Extents = std::initializer_list<int64_t>;

// A growing struct with every field at its default.
template <class T>
T sized() {
  T value{};
  value.struct_size = sizeof value;
  return value;
}

// Unchecked, so that tests can build bad views too.
rondo_tensor strided(void* data, uint32_t dtype, Extents shape, Extents strides);

inline rondo_tensor words(int64_t* data, int64_t count) {
  return strided(data, RONDO_I64, {count}, {1});
}
inline rondo_tensor word(int64_t& value) { return words(&value, 1); }

// Element `index` of a one-dimensional RONDO_I64 view, as a value and as a view.
int64_t& at(const rondo_tensor& view, int64_t index = 0);
rondo_tensor element(const rondo_tensor& view, int64_t index);

struct Use {
  rondo_tensor view;
  uint32_t access;
};
using Uses = std::vector<Use>;

inline Use in(const rondo_tensor& view) { return {view, RONDO_IN}; }
inline Use out(const rondo_tensor& view) { return {view, RONDO_OUT}; }
inline Use inout(const rondo_tensor& view) { return {view, RONDO_INOUT}; }
inline Use no_dep(const rondo_tensor& view) { return {view, RONDO_NO_DEP}; }
inline Use commute(const rondo_tensor& view) { return {view, RONDO_COMMUTE}; }
inline Use into_sum(const rondo_tensor& view) { return {view, RONDO_INTO_SUM}; }

// Owns what a rondo_args points to.
class Arguments {
 public:
  Arguments(Uses uses = {}, std::vector<uint64_t> scalars = {});
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  const rondo_args* get() const { return &args_; }

 private:
  Uses uses_;
  std::vector<uint64_t> scalars_;
  std::vector<rondo_arg> entries_;
  rondo_args args_{};
};

struct RingSizes {
  uint64_t window = 0;
  uint64_t heap = 0;
  uint64_t pool = 0;
};

// A call config that gives all four rings the same sizes.
rondo_call_config rings(RingSizes sizes = {});

}  // namespace harness
