// Each call begins with a header: its kind in the low three bits, then its flags. A node's header
// ends with the count of its members. Each has its kernel, its counts, four more words unless the
// node is plain, and then its scalars, explicit edges and targets.
//
// Most nodes are short: a plain task without explicit edges, whose counts and kernel fit in its
// header. Only its scalars follow.
#include "replay/call_log.h"

#include "base/build.h"
#include "orchestrator/reduction_kernels.h"

namespace rondo {
namespace {

constexpr uint32_t kCallBits = 3, kCallMask = (1 << kCallBits) - 1;
constexpr uint32_t kManual = 1;
constexpr uint32_t kPlain = 1, kGroup = 2, kSameCube = 4, kPartShift = 3, kMemberShift = 6;
constexpr size_t kPlainMemberWords = 3, kMemberWords = 7;
constexpr uint32_t kShortNode = kCallMask;  // In place of a Call.
// Its flags are these three fields, from the low bits up. It is left out of `widest_node`.
constexpr uint32_t kShortTensorBits = 5, kShortScalarBits = 4, kShortKernelBits = 20;
constexpr uint32_t kShortNodeTensors = (1 << kShortTensorBits) - 1;
constexpr uint32_t kShortNodeScalars = (1 << kShortScalarBits) - 1;
// So that nodes, views and edges can all be counted in 32 bits.
constexpr uint64_t kMostEntries = uint64_t{1} << 29;
constexpr uint64_t kMostViews = uint64_t{1} << (32 - Calls::Use::kAccessBits);

constexpr uint32_t header_of(Call call, uint32_t flags) {
  return static_cast<uint32_t>(call) | flags << kCallBits;
}

constexpr Part part_of(uint32_t node_flags) {
  return static_cast<Part>((node_flags & ((1 << kMemberShift) - 1)) >> kPartShift);
}

inline bool fits_short_node(const rondo_task& task) {
  return (task.args.tensor_count >> kShortTensorBits | task.args.scalar_count >> kShortScalarBits |
          task.kernel >> kShortKernelBits) == 0;
}

uint32_t* write_wide(uint32_t* at, uint64_t value) {
  std::memcpy(at, &value, sizeof value);
  return at + 2;
}

template <class T, class List>
bool copy_list(const List& from, const Allocator& allocator, Array<T>& to) {
  if (!to.reserve(allocator, from.size())) return false;
  platform::expect_dense_use(to.data(), to.bytes());
  std::copy_n(from.data(), from.size(), to.data());
  return true;
}

}  // namespace

bool Calls::copy_from(const Calls& other, const Allocator& allocator) {
  totals = other.totals;
  return copy_list(other.words, allocator, words) && copy_list(other.uses, allocator, uses) &&
         copy_list(other.views, allocator, views);
}

void CallLog::clear() {
  words_.truncate(0);
  uses_.truncate(0);
  steps_.truncate(0);
  word_room_ = 0;
  totals_ = {};
  result_ = LogResult::kDone;
}

void CallLog::lose(LogResult reason) {
  result_ = reason;
  word_room_ = 0;
}

bool CallLog::is_too_large() const {
  const uint64_t views = words_.empty() ? 0 : views_.size();
  return totals_.nodes + totals_.allocs + uses_.size() >= kMostEntries || views >= kMostViews ||
         totals_.graph_bytes(uses_.size()) + words_.bytes() + uses_.bytes() +
                 views * sizeof(rondo_tensor) >
             byte_limit_;
}

[[gnu::noinline]] bool CallLog::grow(size_t words, size_t uses) {
  constexpr size_t kWordsBetweenChecks = 256;
  if (result_ != LogResult::kDone) return false;
  if (is_too_large()) {
    lose(LogResult::kTooLarge);
  } else if ((words_.empty() && !views_.clear()) || !grow_fourfold(words_, words) ||
             !grow_fourfold(uses_, uses)) {
    lose(LogResult::kOutOfMemory);
  } else {
    word_room_ = std::min(words_.capacity(), words_.size() + kWordsBetweenChecks);
  }
  return result_ == LogResult::kDone;
}

// Returns where the `words` after the header go, or null if the call is lost.
RONDO_HOT_INLINE inline uint32_t* CallLog::add_call(uint32_t header, size_t words, size_t uses) {
  const size_t size = words_.size() + 1 + words;
  if ((size > word_room_ || uses_.size() + uses > uses_.capacity()) && !grow(1 + words, uses))
      [[unlikely]]
    return nullptr;
  uint32_t* const at = words_.end();
  words_.truncate(size);
  *at = header;
  return at + 1;
}

RONDO_HOT_INLINE inline bool CallLog::add_uses(std::span<const rondo_arg> args) {
  const size_t first = uses_.size();
  Calls::Use* const uses = uses_.end();
  uses_.truncate(first + args.size());
  for (size_t place = 0; place < args.size(); ++place) {
    const ViewId view = views_.number(*args[place].tensor, place, first + place);
    if (view == kNoView) [[unlikely]] {
      lose(LogResult::kOutOfMemory);
      return false;
    }
    uses[place] = {view, args[place].access};
  }
  return true;
}

RONDO_HOT_INLINE inline uint32_t* CallLog::add_scalars(uint32_t* at, const rondo_args& args) {
  for (const uint64_t scalar : std::span(args.scalars, args.scalar_count)) {
    if (scalar - first_suspect_ <= suspect_span_) [[unlikely]]
      ++totals_.suspect_scalars;
    at = write_wide(at, scalar);
  }
  return at;
}

// All but its uses, for which there is then room.
RONDO_HOT_INLINE inline bool CallLog::begin_short_node(const rondo_task& task) {
  const rondo_args& args = task.args;
  const uint32_t flags =
      (task.kernel << kShortScalarBits | args.scalar_count) << kShortTensorBits | args.tensor_count;
  uint32_t* at =
      add_call(kShortNode | flags << kCallBits, 2 * size_t{args.scalar_count}, args.tensor_count);
  if (at == nullptr) return false;
  ++totals_.nodes;
  add_scalars(at, args);
  if (args.scalar_count > TaskLaunch::kInlineScalars)
    totals_.spill_bytes += args.scalar_count * sizeof(uint64_t);
  return true;
}

void CallLog::add_node(const Submission& submission) {
  const rondo_task& task = submission.members[0];
  if (kIsMinimal || !submission.is_plain || submission.part != Part::kWhole ||
      task.after_count != 0 || !fits_short_node(task)) [[unlikely]] {
    add_general_node(submission);
  } else if (begin_short_node(task)) {
    add_uses({task.args.tensors, task.args.tensor_count});
  }
}

[[gnu::noinline]] void CallLog::add_new_step(const Submission& submission, uint64_t step) {
  const size_t first_use = uses_.size();
  add_node(submission);
  if (kIsMinimal || result_ != LogResult::kDone) return;
  const auto place = static_cast<uint16_t>(step);
  while (steps_.size() <= place) {
    if (!steps_.push({})) return;
  }
  steps_[place] = {step, first_use};
}

void CallLog::add_predicted_node(const Submission& submission, uint64_t step) {
  const rondo_task& task = submission.members[0];
  const auto place = static_cast<uint16_t>(step);
  const size_t size = uses_.size();
  const size_t count = task.args.tensor_count;
  if (kIsMinimal || place >= steps_.size() || steps_[place].name != step ||
      !fits_short_node(task) || size + count > uses_.capacity()) [[unlikely]] {
    add_new_step(submission, step);
    return;
  }
  const Calls::Use* const known = uses_.data() + steps_[place].first_use;
  Calls::Use* const uses = uses_.end();
  uint64_t other_stamps = 0;
  for (size_t i = 0; i < count; ++i) {
    uses[i] = known[i];
    other_stamps |= views_.last_origin(known[i].view()) ^ task.args.tensors[i].tensor->origin;
  }
  if (other_stamps != 0) [[unlikely]] {
    add_node(submission);
  } else if (begin_short_node(task)) {
    uses_.truncate(size + count);
  }
}

[[gnu::noinline]] void CallLog::add_general_node(const Submission& submission) {
  size_t words = 0;
  for (const rondo_task& member : submission.members) {
    words += (submission.is_plain ? kPlainMemberWords : kMemberWords) + member.target_count +
             2 * (size_t{member.args.scalar_count} + member.after_count);
  }
  const auto uses = static_cast<size_t>(submission.tensor_count());
  const uint32_t flags = (submission.is_plain ? kPlain : 0) | (submission.is_group ? kGroup : 0) |
                         (submission.same_cube ? kSameCube : 0) |
                         static_cast<uint32_t>(submission.part) << kPartShift |
                         static_cast<uint32_t>(submission.members.size()) << kMemberShift;
  uint32_t* at = add_call(header_of(Call::kNode, flags), words, uses);
  if (at == nullptr) return;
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
    at = add_scalars(at, member.args);
    for (const rondo_task_id id : std::span(member.after, member.after_count))
      at = write_wide(at, id);
    at = std::copy_n(member.targets, member.target_count, at);
    if (!add_uses({member.args.tensors, member.args.tensor_count})) return;
  }
  ++totals_.nodes;
  totals_.spill_bytes += submission.spill_bytes(0) - uses * sizeof(rondo_arg);
  totals_.widest_node = std::max<uint64_t>(totals_.widest_node, words + uses);
  totals_.has_plans |= !submission.is_plain;
  totals_.parts += static_cast<uint64_t>(submission.part > Part::kAsked);
  totals_.commutes |=
      submission.part == Part::kAsked || (submission.members[0].flags & kTaskCommutes) != 0;
}

void CallLog::add_scope_begin(bool manual) {
  add_call(header_of(Call::kScopeBegin, manual ? kManual : 0), 0, 0);
}

void CallLog::add_scope_end() { add_call(header_of(Call::kScopeEnd, 0), 0, 0); }

void CallLog::add_block(Call call, uint32_t ring, uint64_t offset, uint64_t bytes) {
  if (uint32_t* at = add_call(header_of(call, ring), 4, 0))
    write_wide(write_wide(at, offset), bytes);
}

bool CallLog::add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) {
  add_block(Call::kAlloc, ring, reinterpret_cast<uintptr_t>(memory) - heap.base(), bytes);
  ++totals_.allocs;
  totals_.reuses_heap |= heap.is_reused();
  return false;
}

void CallLog::add_release(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) {
  add_block(Call::kRelease, ring, reinterpret_cast<uintptr_t>(memory) - heap.base(), bytes);
}

void CallLog::move_private(std::span<std::byte> from, std::byte* to) {
  if (!kIsMinimal && result_ == LogResult::kDone && !words_.empty()) views_.move(from, to);
}

void CallLog::add_wait(const rondo_tensor& tensor, uint32_t access) {
  const rondo_arg arg{&tensor, access, 0};
  if (add_call(header_of(Call::kWait, 0), 0, 1) != nullptr) add_uses({&arg, 1});
}

LogResult CallLog::finish(Calls& out) const {
  if (result_ != LogResult::kDone || words_.empty()) return result_;
  if (is_too_large()) return LogResult::kTooLarge;
  if (!copy_list(words_, allocator_, out.words) || !copy_list(uses_, allocator_, out.uses) ||
      !out.views.reserve(allocator_, views_.size()))
    return LogResult::kOutOfMemory;
  platform::expect_dense_use(out.views.data(), out.views.bytes());
  views_.describe(out.views.data());
  out.totals = totals_;
  out.totals.geometries = views_.geometry_count();
  return LogResult::kDone;
}

bool CallReader::open(const Allocator& allocator, const Calls& calls, const Kernel* kernels,
                      Reading reading) {
  at_ = calls.words.begin();
  end_ = calls.words.end();
  use_ = calls.uses.data();
  views_ = calls.views.data();
  kernels_ = kernels;
  reading_ = reading;
  has_parts_ = calls.totals.parts != 0;
  skip_other_reading();
  const uint64_t widest = calls.totals.widest_node;
  return members_.create(allocator, 1 + widest / kMemberWords) &&
         args_.reserve(allocator, std::max<uint64_t>(widest, kIsMinimal ? 0 : kShortNodeTensors)) &&
         wide_values_.reserve(allocator, (kIsMinimal ? 0 : kShortNodeScalars) + widest / 2);
}

uint64_t CallReader::read_wide() {
  uint64_t value = 0;
  std::memcpy(&value, std::exchange(at_, at_ + 2), sizeof value);
  return value;
}

inline void CallReader::skip_other_reading() {
  while (!kIsMinimal && has_parts_ && !at_end() &&
         (*at_ & kCallMask) == static_cast<uint32_t>(Call::kNode)) {
    const uint32_t flags = *at_ >> kCallBits;
    const Part part = part_of(flags);
    if (part == Part::kWhole || (part == Part::kAsked) == (reading_ == Reading::kAsAsked)) return;
    ++at_;
    for (uint32_t member = 0; member < flags >> kMemberShift; ++member) {
      use_ += at_[1] & 0xFFFF;
      at_ += 2 * (size_t{at_[1] >> 16} + at_[2]) +
             ((flags & kPlain) != 0 ? kPlainMemberWords : kMemberWords + at_[kMemberWords - 1]);
    }
  }
}

Call CallReader::next() {
  call_begin_ = at_;
  first_use_ = use_;
  const uint32_t flags = *at_ >> kCallBits;
  auto call = static_cast<Call>(*at_++ & kCallMask);
  if (!kIsMinimal && static_cast<uint32_t>(call) == kShortNode) {
    read_short_node(flags);
    call = Call::kNode;
  } else if (call == Call::kNode) {
    read_node(flags);
  } else if (call == Call::kAlloc || call == Call::kRelease) {
    alloc_.ring = flags;
    alloc_.offset = read_wide();
    alloc_.bytes = read_wide();
  } else if (call == Call::kWait) {
    ++use_;
  } else {
    is_manual_ = (flags & kManual) != 0;
  }
  call_end_ = at_;
  uses_end_ = use_;
  skip_other_reading();
  return call;
}

inline void CallReader::read_short_node(uint32_t flags) {
  const uint32_t tensors = flags & kShortNodeTensors;
  const uint32_t scalars = flags >> kShortTensorBits & kShortNodeScalars;
  if (!std::exchange(was_short_, true)) {
    members_[0] = {};
    node_ = {{members_.data(), 1}, kernels_};
  }
  members_[0].kernel = flags >> (kShortTensorBits + kShortScalarBits);
  members_[0].args = {args_.data(), wide_values_.data(), tensors, scalars};
  const Calls::Use* const uses = std::exchange(use_, use_ + tensors);
  for (uint32_t i = 0; i < tensors; ++i) args_[i] = {&views_[uses[i].view()], uses[i].access(), 0};
  for (uint32_t i = 0; i < scalars; ++i) wide_values_[i] = read_wide();
}

void CallReader::read_node(uint32_t flags) {
  was_short_ = false;
  node_.members = {members_.data(), flags >> kMemberShift};
  node_.is_plain = (flags & kPlain) != 0;
  node_.is_group = (flags & kGroup) != 0;
  node_.same_cube = (flags & kSameCube) != 0;
  node_.part = part_of(flags);
  node_.kernels = !kIsMinimal && node_.fills_or_folds() ? kReductionKernels : kernels_;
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
    for (uint32_t i = 0; i < member.args.tensor_count; ++i, ++use_)
      *arg++ = {&views_[use_->view()], use_->access(), 0};
    for (uint64_t i = uint64_t{member.args.scalar_count} + member.after_count; i != 0; --i)
      *wide++ = read_wide();
    member.targets = std::exchange(at_, at_ + member.target_count);
  }
}

}  // namespace rondo
