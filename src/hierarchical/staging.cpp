#include "hierarchical/staging.h"

#include <algorithm>

#include "base/allocator.h"
#include "base/checked.h"
#include "hierarchical/merge.h"
#include "hierarchical/order.h"
#include "tensor/overlap.h"

namespace rondo {
namespace {

// May say yes for a few interleavings that do not.
bool repeats_bytes(const rondo_tensor& view) {
  for (uint32_t d = 0; d < view.ndim; ++d) {
    if (view.shape[d] == 1) continue;
    int64_t reach_below = 0;
    for (uint32_t other = 0; other < view.ndim; ++other) {
      if (other != d && std::abs(view.strides[other]) <= std::abs(view.strides[d]))
        reach_below += std::abs(view.strides[other]) * (view.shape[other] - 1);
    }
    if (reach_below >= std::abs(view.strides[d])) return true;
  }
  return false;
}

}  // namespace

rondo_tensor packed_at(const rondo_tensor& view, void* memory) {
  rondo_tensor packed = view;
  packed.data = memory;
  packed.origin = packed.space = 0;
  int64_t stride = 1;
  for (uint32_t d = view.ndim; d-- > 0; stride *= view.shape[d]) packed.strides[d] = stride;
  return packed;
}

bool is_packed(const rondo_tensor& view) {
  int64_t stride = 1;
  for (uint32_t d = view.ndim; d-- > 0; stride *= view.shape[d]) {
    if (view.shape[d] != 1 && view.strides[d] != stride) return false;
  }
  return true;
}

void Staging::find_mirrored() {
  for (uint32_t index = 0; index < args_.tensor_count; ++index) {
    Place& place = places_[index];
    if (!place.is_staged) continue;
    const rondo_arg& arg = args_.tensors[index];
    const Footprint print = footprint_of(*arg.tensor);
    place.leader = static_cast<uint16_t>(index);
    // A broadcast that is only read is mirrored too, where packing would multiply it.
    place.is_mirrored = repeats_bytes(*arg.tensor) &&
                        (writes(arg.access) || print.end - print.begin < packed_bytes(*arg.tensor));
    for (uint32_t other = 0; other < index; ++other) {
      const rondo_arg& earlier = args_.tensors[other];
      if (!places_[other].is_staged || !(writes(arg.access) || writes(earlier.access)) ||
          !overlaps(print, footprint_of(*earlier.tensor))) {
        continue;
      }
      place.is_mirrored = places_[other].is_mirrored = true;
      const uint16_t kept = std::min(place.leader, places_[other].leader);
      const uint16_t merged = std::max(place.leader, places_[other].leader);
      for (uint32_t member = 0; member <= index; ++member) {
        if (places_[member].is_staged && places_[member].leader == merged)
          places_[member].leader = kept;
      }
    }
  }
}

bool Staging::is_copied_in(uint32_t index) const {
  return is_staged(index) && (!rules_.writes_whole || reads(args_.tensors[index].access));
}

bool Staging::lay_out_places() {
  find_mirrored();
  for (const uint32_t section : {RONDO_IN, RONDO_INOUT, RONDO_OUT}) {
    if (section == RONDO_INOUT) outbound_begin_ = bytes_;
    if (section == RONDO_OUT) inbound_end_ = bytes_;
    for (uint32_t index = 0; index < args_.tensor_count; ++index) {
      Place& place = places_[index];
      const rondo_arg& arg = args_.tensors[index];
      const uint32_t use =
          (is_copied_in(index) ? RONDO_IN : 0) | (is_written(index) ? RONDO_OUT : 0);
      has_snapshots_ |= is_written(index) && !rules_.writes_whole;
      if (use != section || (place.is_mirrored && !rules_.packs_all)) continue;
      place.packed = bytes_;
      bytes_ = align_up(saturating_add(bytes_, packed_bytes(*arg.tensor)), kCacheLine);
    }
  }
  outbound_end_ = bytes_;
  for (uint32_t index = 0; index < args_.tensor_count; ++index) {
    const Place& place = places_[index];
    if (place.is_staged && place.is_mirrored && place.leader == index) lay_out_mirror(index);
  }
  return bytes_ <= static_cast<uint64_t>(kMaxExtentBytes);
}

void Staging::lay_out_mirror(uint32_t leader) {
  const auto for_each_member = [&](auto visit) {
    for (uint32_t index = leader; index < args_.tensor_count; ++index) {
      if (places_[index].is_staged && places_[index].leader == leader)
        visit(places_[index], *args_.tensors[index].tensor);
    }
  };
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  for_each_member([&](Place& /*place*/, const rondo_tensor& view) {
    const Footprint print = footprint_of(view);
    begin = std::min(begin, print.begin - print.begin % kCacheLine);  // Alignment is kept.
    end = std::max(end, print.end);
  });
  for_each_member([&](Place& place, const rondo_tensor& view) {
    place.mirrored = bytes_ + (address_of(view) - begin);
  });
  bytes_ = align_up(saturating_add(bytes_, end - begin), kCacheLine);
}

rondo_tensor Staging::for_child(uint32_t index, std::byte* block) const {
  rondo_tensor view = seen(index, block);
  if (stands_alone(index) && !is_written(index)) view.flags |= kViewIsInputCopy;
  return view;
}

rondo_tensor Staging::in_form(uint32_t index, std::byte* block, Form form) const {
  const Place& place = places_[index];
  rondo_tensor view = *args_.tensors[index].tensor;
  if (form == Form::kOriginal) return view;
  if (form == Form::kPacked || !place.is_mirrored) return packed_at(view, block + place.packed);
  view.data = block + place.mirrored;
  view.origin = 0;
  return view;
}

void Staging::copy(uint32_t index, std::byte* block, Form to, Form from) const {
  const rondo_tensor target = in_form(index, block, to);
  const rondo_tensor source = in_form(index, block, from);
  if (target.data != source.data) copy_elements(target, source);
}

// Another task may be writing the originals, so two readings of a byte can differ. Each written
// byte must start out equal to its snapshot, and so those are copied last, from the snapshots.
void Staging::fill(std::byte* block, Form form, std::byte* snapshots) const {
  if (!is_needed_) return;
  for (uint32_t index = 0; index < args_.tensor_count; ++index) {
    if (has_snapshots_ && is_written(index)) {
      copy(index, snapshots, Form::kSeen, Form::kOriginal);
    } else if (is_copied_in(index)) {
      copy(index, block, form, Form::kOriginal);
    }
  }
  for (uint32_t index = 0; has_snapshots_ && index < args_.tensor_count; ++index) {
    if (is_written(index)) copy_elements(in_form(index, block, form), seen(index, snapshots));
  }
}

Status Staging::bring_back(std::byte* block, Form form, std::byte* snapshots,
                           rondo_error* error) const {
  for (uint32_t index = 0; is_needed_ && index < args_.tensor_count; ++index) {
    if (!is_written(index)) continue;
    const rondo_arg& arg = args_.tensors[index];
    if (!has_snapshots_) {
      copy(index, block, Form::kOriginal, form);
    } else if (!merge_changes(*arg.tensor, in_form(index, block, form), seen(index, snapshots))) {
      RONDO_TRY(judge_collision(arg, index, error));
    }
  }
  return RONDO_OK;
}

// The written views go last, for the reason that fill() gives.
void Staging::unpack_inputs(std::byte* block) const {
  for (const bool written : {false, true}) {
    for (uint32_t index = 0; index < args_.tensor_count; ++index) {
      if (is_copied_in(index) && is_written(index) == written)
        copy(index, block, Form::kSeen, Form::kPacked);
    }
  }
}

void Staging::pack_outputs(std::byte* block) const {
  for (uint32_t index = 0; index < args_.tensor_count; ++index) {
    if (is_written(index)) copy(index, block, Form::kPacked, Form::kSeen);
  }
}

Status judge_collision(const rondo_arg& arg, uint32_t index, rondo_error* error) {
  if (!reads(arg.access)) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "tensors[%u]: another task changed the same element at the same time, and this one "
              "worked on a copy, so an update would be lost. Order the two tasks, or keep the "
              "tensor in rondo_malloc memory that both use in place",
              index);
}

}  // namespace rondo
