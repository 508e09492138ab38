// Where the arguments that a child cannot reach are put for it, as offsets into one block.
//
// A view is packed, unless it shares bytes with another argument or with itself and one of them
// writes. The child's inference must see that too, so such views keep their strides and distances
// in a mirror of the addresses that they span. Either way, only a view's own bytes are copied.
#pragma once

#include <cstddef>

#include "base/status.h"
#include "tensor/tensor.h"

namespace rondo {

class Staging {
 public:
  // `is_staged(view)` picks the arguments. With `packs_all`, mirrored ones get a packed place too,
  // for the wire. False if the sizes overflow.
  template <class Predicate>
  [[nodiscard]] bool plan(const rondo_args& args, bool packs_all, Predicate is_staged) {
    args_ = args;
    inbound_end_ = outbound_begin_ = outbound_end_ = bytes_ = 0;
    is_needed_ = false;
    for (uint32_t index = 0; index < args.tensor_count; ++index) {
      const rondo_tensor& view = *args.tensors[index].tensor;
      is_needed_ |= places_[index].is_staged = !is_empty(view) && is_staged(view);
    }
    return !is_needed_ || lay_out_places(packs_all);
  }

  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  // The packed views that are read come first, and those that are written last.
  [[nodiscard]] uint64_t inbound_end() const { return inbound_end_; }
  [[nodiscard]] uint64_t outbound_begin() const { return outbound_begin_; }
  [[nodiscard]] uint64_t outbound_end() const { return outbound_end_; }

  [[nodiscard]] bool is_staged(uint32_t index) const { return places_[index].is_staged; }
  // The argument as the child sees it.
  [[nodiscard]] rondo_tensor seen(uint32_t index, std::byte* block) const;

  enum class Form { kOriginal, kPacked, kSeen };
  // Copies those arguments that are read, or those that are written, from one form to another.
  void copy_inputs(std::byte* block, Form to, Form from) const { copy(block, to, from, false); }
  void copy_outputs(std::byte* block, Form to, Form from) const { copy(block, to, from, true); }

 private:
  struct Place {
    uint64_t packed;
    uint64_t mirrored;  // Of its first element.
    uint16_t leader;    // The first of the arguments that it is mirrored with.
    bool is_staged;
    bool is_mirrored;
  };

  void find_mirrored();
  bool lay_out_places(bool packs_all);
  void lay_out_mirror(uint32_t leader);
  [[nodiscard]] rondo_tensor in_form(uint32_t index, std::byte* block, Form form) const;
  void copy(std::byte* block, Form to, Form from, bool outputs) const;

  rondo_args args_{};
  bool is_needed_ = false;
  uint64_t inbound_end_ = 0;
  uint64_t outbound_begin_ = 0;
  uint64_t outbound_end_ = 0;
  uint64_t bytes_ = 0;
  Place places_[RONDO_MAX_TENSORS];
};

// The same shape, row-major at `memory`.
rondo_tensor packed_at(const rondo_tensor& view, void* memory);
uint64_t packed_bytes(const rondo_tensor& view);  // Saturates.
bool is_packed(const rondo_tensor& view);

}  // namespace rondo
