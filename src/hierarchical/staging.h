// Where the arguments that a child cannot reach are put for it, as offsets into one block.
//
// A view is packed, unless it shares bytes with another argument or with itself and one of them
// writes. The child's inference must see that too, so such views keep their strides and distances
// in a mirror of the addresses that they span. Either way, only a view's own bytes are copied.
//
// A task may leave elements of a written view alone, and another task may be writing those. So a
// written view is copied in whatever its access, and only what differs from a snapshot comes back.
#pragma once

#include <cstddef>

#include "base/array.h"
#include "base/status.h"
#include "tensor/tensor.h"

namespace rondo {

class Staging {
 public:
  struct Rules {
    bool packs_all = false;     // Mirrored views get a packed place too, for the wire.
    bool writes_whole = false;  // The runtime's own task, which writes all of each output.
  };

  // `is_staged(view)` picks the arguments. False if the sizes overflow.
  template <class Predicate>
  [[nodiscard]] bool plan(const rondo_args& args, Rules rules, Predicate is_staged) {
    args_ = args;
    rules_ = rules;
    inbound_end_ = outbound_begin_ = outbound_end_ = bytes_ = 0;
    is_needed_ = has_snapshots_ = false;
    for (uint32_t index = 0; index < args.tensor_count; ++index) {
      const rondo_tensor& view = *args.tensors[index].tensor;
      is_needed_ |= places_[index].is_staged = !is_empty(view) && is_staged(view);
    }
    return !is_needed_ || lay_out_places();
  }

  [[nodiscard]] const rondo_args& args() const { return args_; }
  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] uint64_t snapshot_bytes() const { return has_snapshots_ ? bytes_ : 0; }
  // The packed views that are read come first, and those that are written last.
  [[nodiscard]] uint64_t inbound_end() const { return inbound_end_; }
  [[nodiscard]] uint64_t outbound_begin() const { return outbound_begin_; }
  [[nodiscard]] uint64_t outbound_end() const { return outbound_end_; }

  [[nodiscard]] bool is_staged(uint32_t index) const { return places_[index].is_staged; }
  // Whether it is packed, and so tied to no other argument.
  [[nodiscard]] bool stands_alone(uint32_t index) const {
    return is_staged(index) && !places_[index].is_mirrored;
  }
  [[nodiscard]] uint64_t packed_offset(uint32_t index) const { return places_[index].packed; }
  // Of one that stands alone: the caller has another place for it.
  void leave_out(uint32_t index) { places_[index].is_staged = false; }
  // The argument as the child sees it, with kViewIsInputCopy where that holds.
  [[nodiscard]] rondo_tensor for_child(uint32_t index, std::byte* block) const;

  enum class Form { kOriginal, kPacked, kSeen };
  // The parent's side. `snapshots` has snapshot_bytes(), and `block` holds the views in `form`.
  void fill(std::byte* block, Form form, std::byte* snapshots) const;
  Status bring_back(std::byte* block, Form form, std::byte* snapshots, rondo_error* error) const;
  // A rank's side: between the form on the wire and the one that its host sees.
  void unpack_inputs(std::byte* block) const;
  void pack_outputs(std::byte* block) const;

 private:
  struct Place {
    uint64_t packed;
    uint64_t mirrored;  // Of its first element.
    uint16_t leader;    // The first of the arguments that it is mirrored with.
    bool is_staged;
    bool is_mirrored;
  };

  void find_mirrored();
  bool lay_out_places();
  void lay_out_mirror(uint32_t leader);
  [[nodiscard]] rondo_tensor in_form(uint32_t index, std::byte* block, Form form) const;
  [[nodiscard]] rondo_tensor seen(uint32_t index, std::byte* block) const {
    return in_form(index, block, Form::kSeen);
  }
  [[nodiscard]] bool is_written(uint32_t index) const {
    return is_staged(index) && writes(args_.tensors[index].access);
  }
  [[nodiscard]] bool is_copied_in(uint32_t index) const;
  void copy(uint32_t index, std::byte* block, Form to, Form from) const;

  rondo_args args_{};
  Rules rules_;
  bool is_needed_ = false;
  bool has_snapshots_ = false;
  uint64_t inbound_end_ = 0;
  uint64_t outbound_begin_ = 0;
  uint64_t outbound_end_ = 0;
  uint64_t bytes_ = 0;
  Place places_[RONDO_MAX_TENSORS];
};

// Two unordered tasks have changed one element of `arg`, each in its own copy. If it was only
// written, either value is one that a chip could give. If it was read too, a failure.
Status judge_collision(const rondo_arg& arg, uint32_t index, rondo_error* error);

// Grows a block that is too small, without keeping its contents.
[[nodiscard]] inline bool make_room(Array<std::byte>& block, const Allocator& allocator,
                                    uint64_t bytes) {
  return bytes <= block.size() || block.reserve(allocator, bytes);
}

// The same shape, row-major at `memory`.
rondo_tensor packed_at(const rondo_tensor& view, void* memory);

bool is_packed(const rondo_tensor& view);

}  // namespace rondo
