// Python arguments to rondo_args, and back.
//
// rondo_args has tensors and untyped scalars in two lists. So a call that is bound for Python code
// gets a further scalar ahead of every 31 arguments, with two bits for the kind of each. If the top
// bit of the first is set, the next scalar is the call's context word: see _contexts.py. These are
// part of a replay's key, as they should be. A scalar that C code appends arrives as an int.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tensor.h"

namespace rondo::python {

// What a kernel or an orchestration expects of its arguments.
struct Parameters {
  bool is_python = false;
  std::vector<uint32_t> access;  // For the tensors that have none of their own, by position.
  std::string scalar_types;      // By position, as for scalar_bits.
};

class Arguments {
 public:
  // Replaces what was read before.
  void read(const nb::tuple& values, const Parameters& parameters, const Devices& devices,
            uint64_t context_word = 0);
  void clear();

  [[nodiscard]] rondo_args args() const {
    return {uses_.data(), scalars_.data(), static_cast<uint32_t>(uses_.size()),
            static_cast<uint32_t>(scalars_.size())};
  }
  [[nodiscard]] std::span<const Tensor> tensors() const { return tensors_; }

  enum Kind : uint64_t { kTensor, kSigned, kLarge, kDouble };
  static constexpr uint32_t kKindsAWord = 31;
  static constexpr uint64_t kHasContext = uint64_t{1} << 63;

 private:
  Kind add(nb::handle value, const Parameters& parameters);
  Kind add_tensor(nb::handle array, uint32_t access);
  Kind add_number(nb::handle value, const Parameters& parameters);

  std::vector<Tensor> tensors_;
  std::vector<rondo_arg> uses_;
  std::vector<uint64_t> scalars_;
};

// The 64 bits of an int or a float for a parameter of `type`: 'f' (floating), 'i' (signed), 'u'
// (unsigned) or 'p' (an integer of either kind). Any other type takes the value as it is. A value
// that the type cannot hold is refused.
uint64_t scalar_bits(nb::handle number, char type);

nb::object scalar_object(Arguments::Kind kind, uint64_t bits);

inline uint64_t context_word_of(const rondo_args& args) {
  return args.scalar_count > 1 && (args.scalars[0] & Arguments::kHasContext) != 0 ? args.scalars[1]
                                                                                  : 0;
}

// Appends the arguments to `values` as they were given, with `make_tensor(index)` for each tensor.
template <class MakeTensor>
void unpack(const rondo_args& args, nb::list& values, MakeTensor make_tensor) {
  uint32_t tensor = 0, scalar = 0;
  uint64_t kinds = 0;
  for (uint32_t i = 0; tensor < args.tensor_count || scalar < args.scalar_count; ++i, kinds >>= 2) {
    if (i % Arguments::kKindsAWord == 0 && scalar < args.scalar_count) {
      kinds = args.scalars[scalar++];
      if ((kinds & Arguments::kHasContext) != 0) ++scalar;
    }
    const auto kind = static_cast<Arguments::Kind>(kinds & 3);
    if (kind == Arguments::kTensor && tensor < args.tensor_count) {
      values.append(make_tensor(tensor++));
    } else if (scalar < args.scalar_count) {
      values.append(scalar_object(kind, args.scalars[scalar++]));
    }
  }
}

// The access that a view has if none was given: all that it permits, which is never too little
// order.
inline uint32_t complete_access(uint32_t access, const rondo_tensor& view) {
  if ((access & ~uint32_t{RONDO_NO_DEP}) != 0) return access;
  return access | ((view.flags & RONDO_TENSOR_READ_ONLY) != 0 ? RONDO_IN : RONDO_INOUT);
}

// A copy of a ctypes rondo_call_config, or the defaults for None.
rondo_call_config read_config(nb::handle config);

}  // namespace rondo::python
