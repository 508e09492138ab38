// Each call begins with a header: its kind in the low three bits, then its flags. A node's header
// ends with the count of its members. Each has its kernel, its counts, four more words unless the
// node is plain, and then its scalars, explicit edges and targets.
#include "replay/call_log.h"

#include "base/build.h"

namespace rondo {
namespace {

constexpr uint32_t kCallBits = 3;
constexpr uint32_t kManual = 1;
constexpr uint32_t kPlain = 1, kGroup = 2, kSameCube = 4, kMemberShift = 3;
constexpr size_t kPlainMemberWords = 3, kMemberWords = 7;
// A plain node with no more tensors than this, and few scalars, is left out of `widest_node`.
constexpr uint32_t kSmallNodeTensors = 16;
// So that nodes, views and edges can all be counted in 32 bits.
constexpr uint64_t kMostEntries = uint64_t{1} << (32 - Calls::Use::kAccessBits);

uint32_t* write_wide(uint32_t* at, uint64_t value) {
  std::memcpy(at, &value, sizeof value);
  return at + 2;
}

template <class T>
bool grow_fourfold(Vector<T>& list, size_t more) {
  if (list.size() + more <= list.capacity()) return true;
  if (!list.reserve(std::max<size_t>(list.size() + more, 4 * list.size() + 64))) return false;
  platform::expect_dense_use(list.data(), list.capacity() * sizeof(T));
  return true;
}

// Numbers the distinct pairs of address and geometry, in a hash table with linear probing.
class ViewNumbers {
 public:
  struct View {
    void* data;
    ViewId geometry;
  };

  explicit ViewNumbers(const Allocator& allocator) : allocator_(allocator), views_(allocator) {}

  // kNoView if there is no memory.
  ViewId number(View view) {
    if (2 * views_.size() >= slots_.size() && !grow()) return kNoView;
    ViewId& slot = slot_of(view);
    if (slot == kNoView && views_.push(view)) slot = static_cast<ViewId>(views_.size() - 1);
    return slot;
  }

  [[nodiscard]] const Vector<View>& views() const { return views_; }

 private:
  [[nodiscard]] ViewId& slot_of(View view) const {
    const uint64_t key = reinterpret_cast<uintptr_t>(view.data) + view.geometry * kHashFactor;
    auto at = static_cast<size_t>((key ^ key >> 29) * kHashFactor >> shift_);
    while (slots_[at] != kNoView &&
           (views_[slots_[at]].data != view.data || views_[slots_[at]].geometry != view.geometry))
      at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  bool grow() {
    shift_ -= 2;
    if (!slots_.reserve(allocator_, uint64_t{1} << (64 - shift_))) return false;
    std::fill_n(slots_.data(), slots_.size(), kNoView);
    for (ViewId view = 0; view < views_.size(); ++view) slot_of(views_[view]) = view;
    return true;
  }

  Allocator allocator_;
  Vector<View> views_;
  Array<ViewId> slots_;
  uint32_t shift_ = 60;
};

}  // namespace

void CallLog::clear() {
  words_.truncate(0);
  uses_.truncate(0);
  word_room_ = words_.capacity();
  totals_ = {};
  result_ = LogResult::kDone;
  if (geometries_.size() != 0) geometries_.clear();
  std::ranges::fill(recent_, Recent{});
}

void CallLog::lose(LogResult reason) {
  result_ = reason;
  word_room_ = 0;
}

[[gnu::noinline]] bool CallLog::grow(size_t words, size_t uses) {
  if (result_ != LogResult::kDone) return false;
  if (!grow_fourfold(words_, words) || !grow_fourfold(uses_, uses)) {
    lose(LogResult::kOutOfMemory);
    return false;
  }
  word_room_ = words_.capacity();
  return true;
}

// Returns where the `words` after the header go, or null if the call is lost.
RONDO_HOT_INLINE inline uint32_t* CallLog::add_call(Call call, uint32_t flags, size_t words,
                                                    size_t uses) {
  const size_t size = words_.size() + 1 + words;
  if ((size > word_room_ || uses_.size() + uses > uses_.capacity()) && !grow(1 + words, uses))
      [[unlikely]]
    return nullptr;
  uint32_t* const header = words_.end();
  words_.truncate(size);
  *header = static_cast<uint32_t>(call) | flags << kCallBits;
  return header + 1;
}

[[gnu::noinline]] void CallLog::look_up(const rondo_tensor& tensor, Recent& recent) {
  recent.tensor = tensor;
  recent.tensor.data = nullptr;
  const uint32_t hash = ViewTable::hash_of(recent.tensor);
  const ViewId next = geometries_.size();
  recent.geometry = next == 0 ? kNoView : geometries_.find(recent.tensor, hash);
  if (recent.geometry != kNoView) return;
  if (next == geometries_.capacity() &&
      !geometries_.grow(allocator_, std::max<uint64_t>(uint64_t{4} * next, 16))) {
    lose(LogResult::kOutOfMemory);
    return;
  }
  geometries_.insert(recent.geometry = next, recent.tensor, hash);
}

RONDO_HOT_INLINE inline void CallLog::add_uses(std::span<const rondo_arg> args) {
  Use* const uses = uses_.end();
  uses_.truncate(uses_.size() + args.size());
  fetch_ahead(uses_);
  for (size_t place = 0; place < args.size(); ++place) {
    const rondo_tensor& tensor = *args[place].tensor;
    Recent& recent = recent_[place % std::size(recent_)];
    if (!same_geometry(recent.tensor, tensor)) [[unlikely]]
      look_up(tensor, recent);
    uses[place] = {tensor.data, tensor.origin, recent.geometry, args[place].access};
  }
}

void CallLog::add_node(const Submission& submission) {
  const rondo_task& task = submission.members[0];
  const rondo_args& args = task.args;
  if (!submission.is_plain || task.after_count != 0 || args.tensor_count > kSmallNodeTensors ||
      args.scalar_count > TaskLaunch::kInlineScalars) [[unlikely]] {
    add_general_node(submission);
    return;
  }
  uint32_t* at = add_call(Call::kNode, kPlain | 1 << kMemberShift,
                          kPlainMemberWords + 2 * size_t{args.scalar_count}, args.tensor_count);
  if (at == nullptr) return;
  fetch_ahead(words_);
  *at++ = task.kernel;
  *at++ = args.tensor_count | args.scalar_count << 16;
  *at++ = 0;
  for (uint32_t index = 0; index < args.scalar_count; ++index)
    at = write_wide(at, args.scalars[index]);
  ++totals_.nodes;
  totals_.scalars += args.scalar_count;
  totals_.spill_bytes += args.tensor_count * sizeof(rondo_arg);
  add_uses({args.tensors, args.tensor_count});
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
                         static_cast<uint32_t>(submission.members.size()) << kMemberShift;
  uint32_t* at = add_call(Call::kNode, flags, words, uses);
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
    for (const uint64_t scalar : std::span(member.args.scalars, member.args.scalar_count))
      at = write_wide(at, scalar);
    for (const rondo_task_id id : std::span(member.after, member.after_count))
      at = write_wide(at, id);
    at = std::copy_n(member.targets, member.target_count, at);
    add_uses({member.args.tensors, member.args.tensor_count});
    totals_.scalars += member.args.scalar_count;
  }
  ++totals_.nodes;
  totals_.spill_bytes += submission.spill_bytes(0);
  totals_.widest_node = std::max<uint64_t>(totals_.widest_node, words + uses);
  totals_.has_plans |= !submission.is_plain;
}

void CallLog::add_scope_begin(bool manual) {
  add_call(Call::kScopeBegin, manual ? kManual : 0, 0, 0);
}

void CallLog::add_scope_end() { add_call(Call::kScopeEnd, 0, 0, 0); }

bool CallLog::add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) {
  if (uint32_t* at = add_call(Call::kAlloc, ring, 4, 0)) {
    write_wide(write_wide(at, static_cast<uint64_t>(memory - heap.at(0))), bytes);
    ++totals_.allocs;
    totals_.reuses_heap |= heap.is_reused();
  }
  return false;
}

void CallLog::add_wait(const rondo_tensor& tensor, uint32_t access) {
  const rondo_arg arg{&tensor, access, 0};
  if (add_call(Call::kWait, 0, 0, 1) != nullptr) add_uses({&arg, 1});
}

LogResult CallLog::number_views(uint64_t byte_limit, Calls& out) const {
  if (result_ != LogResult::kDone) return result_;
  if (totals_.nodes + totals_.allocs + uses_.size() >= kMostEntries) return LogResult::kTooLarge;
  if (!out.words.reserve(allocator_, words_.size()) || !out.uses.reserve(allocator_, uses_.size()))
    return LogResult::kOutOfMemory;
  platform::expect_dense_use(out.words.data(), out.words.bytes());
  platform::expect_dense_use(out.uses.data(), out.uses.bytes());
  std::copy_n(words_.data(), words_.size(), out.words.data());
  out.totals = totals_;
  out.totals.geometries = geometries_.size();

  ViewNumbers numbers(allocator_);
  Calls::Use* numbered = out.uses.data();
  for (const Use& use : uses_) {
    const ViewId view = numbers.number({use.data, use.geometry});
    if (view == kNoView) return LogResult::kOutOfMemory;
    *numbered++ = {view, use.access};
  }
  if (uint64_t{numbers.views().size()} * sizeof(rondo_tensor) > byte_limit)
    return LogResult::kTooLarge;
  if (!out.views.reserve(allocator_, numbers.views().size())) return LogResult::kOutOfMemory;
  platform::expect_dense_use(out.views.data(), out.views.bytes());
  rondo_tensor* descriptor = out.views.data();
  for (const ViewNumbers::View& view : numbers.views())
    (*descriptor++ = geometries_[view.geometry]).data = view.data;
  return LogResult::kDone;
}

bool CallReader::open(const Allocator& allocator, const Calls& calls, const Kernel* kernels) {
  at_ = calls.words.begin();
  end_ = calls.words.end();
  use_ = calls.uses.data();
  views_ = calls.views.data();
  node_.kernels = kernels;
  const uint64_t widest = calls.totals.widest_node;
  return members_.create(allocator, 1 + widest / kMemberWords) &&
         args_.reserve(allocator, std::max<uint64_t>(widest, kSmallNodeTensors)) &&
         wide_values_.reserve(allocator, TaskLaunch::kInlineScalars + widest / 2);
}

uint64_t CallReader::read_wide() {
  uint64_t value = 0;
  std::memcpy(&value, std::exchange(at_, at_ + 2), sizeof value);
  return value;
}

Call CallReader::next() {
  call_begin_ = at_;
  first_use_ = use_;
  const uint32_t flags = *at_ >> kCallBits;
  const auto call = static_cast<Call>(*at_++ & ((1U << kCallBits) - 1));
  if (call == Call::kNode) {
    read_node(flags);
  } else if (call == Call::kAlloc) {
    alloc_.ring = flags;
    alloc_.offset = read_wide();
    alloc_.bytes = read_wide();
  } else if (call == Call::kWait) {
    ++use_;
  } else {
    is_manual_ = (flags & kManual) != 0;
  }
  return call;
}

void CallReader::read_node(uint32_t flags) {
  node_.members = {members_.data(), flags >> kMemberShift};
  node_.is_plain = (flags & kPlain) != 0;
  node_.is_group = (flags & kGroup) != 0;
  node_.same_cube = (flags & kSameCube) != 0;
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
