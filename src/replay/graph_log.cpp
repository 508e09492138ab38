// Each event begins with a header: its kind in the low two bits, then its flags. A node's header
// ends with the count of its members. Each has its kernel, its counts, four more words unless the
// node is plain, and then its views with their access, scalars, explicit edges and targets.
#include "replay/graph_log.h"

#include "tensor/origin.h"

namespace rondo {
namespace {

constexpr uint32_t kEventMask = 3;
constexpr uint32_t kManual = 4;
constexpr uint32_t kPlain = 4, kGroup = 8, kSameCube = 16, kMemberShift = 5;
constexpr uint32_t kAccessBits = 3;
constexpr uint64_t kMostViews = uint64_t{1} << (32 - kAccessBits - 1);
constexpr uint64_t kMostEntries = uint64_t{1} << 30;

constexpr std::byte kUnfilled{0xA7};

uint32_t* write_wide(uint32_t* at, uint64_t value) {
  std::memcpy(at, &value, sizeof value);
  return at + 2;
}

}  // namespace

uint64_t GraphLog::compiled_bytes() const {
  constexpr uint64_t kViewBytes = sizeof(rondo_tensor) + 2 * sizeof(uint64_t);
  return totals_.nodes * (sizeof(TaskSlotState) + sizeof(TaskLaunch)) + totals_.spill_bytes +
         views_.size() * kViewBytes;
}

void GraphLog::run_out_of_memory() {
  out_of_memory_ = true;
  abandon(RONDO_MISS_TOO_LARGE);
}

// Null once the log is abandoned.
uint32_t* GraphLog::extend(size_t words) {
  if (words_.bytes() > byte_limit_ || totals_.nodes + totals_.uses + totals_.allocs > kMostEntries)
    abandon(RONDO_MISS_TOO_LARGE);
  if (abandoned_ != RONDO_MISS_NONE) return nullptr;
  if (words_.size() + words > words_.capacity()) {
    if (!words_.reserve(std::max<size_t>(words_.size() + words, 4 * words_.size() + 256))) {
      run_out_of_memory();
      return nullptr;
    }
    platform::expect_dense_use(words_.data(), words_.capacity() * sizeof(uint32_t));
  }
  words_.truncate(words_.size() + words);
  return words_.end() - words;
}

inline ViewId GraphLog::intern(const rondo_tensor& tensor) {
  const uint32_t hash = ViewTable::hash_of(tensor);
  ViewId view = views_.size() == 0 ? kNoView : views_.find(tensor, hash);
  if (view == kNoView) [[unlikely]] {
    view = views_.size();
    if ((view == views_.capacity() &&
         (view >= kMostViews || !views_.grow(allocator_, std::max(4 * view, 16U)))) ||
        !sources_.push(0)) {
      run_out_of_memory();
      return 0;
    }
    views_.insert(view, tensor, hash);
  }
  const Source source = tensor.origin == Origin::kArgument ? kFromArgument : kFromElsewhere;
  if ((sources_[view] & source) == 0) sources_[view] |= source;
  return view;
}

// What the orchestration itself stored in a block would be missing in a replay.
void GraphLog::check_unfilled(const rondo_tensor& tensor) {
  HeapBlocks::Block* block = blocks_.find(address_of(tensor));
  if (block == nullptr || std::exchange(block->used, true)) return;
  --unused_blocks_;
  const bool uniform =
      std::memcmp(block->memory, block->memory + 1, static_cast<size_t>(block->bytes - 1)) == 0;
  if (!uniform || block->memory[0] != kUnfilled) abandon(RONDO_MISS_FILLED);
}

void GraphLog::add_node(const Submission& submission) {
  size_t words = 1;
  for (const rondo_task& member : submission.members) {
    words += (submission.is_plain ? 3 : 7) + member.args.tensor_count + member.target_count +
             2 * (size_t{member.args.scalar_count} + member.after_count);
  }
  uint32_t* at = extend(words);
  if (at == nullptr) return;
  *at++ = static_cast<uint32_t>(Event::kNode) | (submission.is_plain ? kPlain : 0) |
          (submission.is_group ? kGroup : 0) | (submission.same_cube ? kSameCube : 0) |
          static_cast<uint32_t>(submission.members.size()) << kMemberShift;
  for (const rondo_task& member : submission.members) {
    *at++ = member.kernel;
    *at++ = member.args.tensor_count | member.args.scalar_count << 16;
    *at++ = member.after_count;
    if (!submission.is_plain) {
      *at++ = member.block_count;
      *at++ = member.flags;
      *at++ = static_cast<uint32_t>(member.priority);
      *at++ = member.target_count;
    }
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count)) {
      *at++ = intern(*arg.tensor) << kAccessBits | arg.access;
      if (unused_blocks_ != 0) check_unfilled(*arg.tensor);
    }
    for (const uint64_t scalar : std::span(member.args.scalars, member.args.scalar_count))
      at = write_wide(at, scalar);
    for (const rondo_task_id id : std::span(member.after, member.after_count))
      at = write_wide(at, id);
    at = std::copy_n(member.targets, member.target_count, at);
    totals_.uses += member.args.tensor_count;
  }
  ++totals_.nodes;
  totals_.spill_bytes += submission.spill_bytes(0);
  totals_.widest_node = std::max<uint64_t>(totals_.widest_node, words);
  totals_.has_plans |= !submission.is_plain;
  if (compiled_bytes() > byte_limit_) abandon(RONDO_MISS_TOO_LARGE);
}

void GraphLog::add_scope_begin(bool manual) {
  if (uint32_t* at = extend(1))
    *at = static_cast<uint32_t>(Event::kScopeBegin) | (manual ? kManual : 0);
}

void GraphLog::add_scope_end() {
  if (uint32_t* at = extend(1)) *at = static_cast<uint32_t>(Event::kScopeEnd);
}

bool GraphLog::add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) {
  uint32_t* at = extend(5);
  if (at == nullptr) return false;
  *at++ = static_cast<uint32_t>(Event::kAlloc) | ring << 2;
  write_wide(write_wide(at, static_cast<uint64_t>(memory - heap.at(0))), bytes);
  ++totals_.allocs;
  totals_.reuses_heap |= heap.is_reused();
  std::fill_n(memory, bytes, kUnfilled);
  ++unused_blocks_;
  if (!blocks_.add(ring, memory, bytes)) run_out_of_memory();
  return abandoned_ == RONDO_MISS_NONE;
}

bool GraphLogReader::open(const Allocator& allocator, std::span<const uint32_t> words,
                          uint64_t widest_node, const Kernel* kernels,
                          const rondo_tensor* descriptors) {
  at_ = words.data();
  end_ = at_ + words.size();
  descriptors_ = descriptors;
  node_.kernels = kernels;
  return members_.create(allocator, widest_node / 3) && args_.reserve(allocator, widest_node) &&
         wide_values_.reserve(allocator, widest_node / 2);
}

uint64_t GraphLogReader::read_wide() {
  uint64_t value = 0;
  std::memcpy(&value, std::exchange(at_, at_ + 2), sizeof value);
  return value;
}

GraphLog::Event GraphLogReader::next() {
  const uint32_t header = *at_++;
  const auto event = static_cast<GraphLog::Event>(header & kEventMask);
  if (event == GraphLog::Event::kNode) {
    read_node(header);
  } else if (event == GraphLog::Event::kAlloc) {
    alloc_.ring = header >> 2;
    alloc_.offset = read_wide();
    alloc_.bytes = read_wide();
  } else {
    is_manual_ = (header & kManual) != 0;
  }
  return event;
}

void GraphLogReader::read_node(uint32_t header) {
  node_.members = {members_.data(), header >> kMemberShift};
  node_.is_plain = (header & kPlain) != 0;
  node_.is_group = (header & kGroup) != 0;
  node_.same_cube = (header & kSameCube) != 0;
  rondo_arg* arg = args_.data();
  uint64_t* wide = wide_values_.data();
  for (rondo_task& member : std::span(members_.data(), node_.members.size())) {
    member.kernel = *at_++;
    const uint32_t counts = *at_++;
    member.args = {arg, wide, counts & 0xFFFF, counts >> 16};
    member.after = wide + member.args.scalar_count;
    member.after_count = *at_++;
    member.block_count = node_.is_plain ? 0 : *at_++;
    member.flags = node_.is_plain ? 0 : *at_++;
    member.priority = node_.is_plain ? 0 : static_cast<int32_t>(*at_++);
    member.target_count = node_.is_plain ? 0 : *at_++;
    for (uint32_t i = 0; i < member.args.tensor_count; ++i, ++at_) {
      *arg++ = {&descriptors_[*at_ >> kAccessBits], *at_ & ((1U << kAccessBits) - 1), 0};
    }
    for (uint64_t i = uint64_t{member.args.scalar_count} + member.after_count; i != 0; --i)
      *wide++ = read_wide();
    member.targets = std::exchange(at_, at_ + member.target_count);
  }
}

}  // namespace rondo
