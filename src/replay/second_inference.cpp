#include "replay/second_inference.h"

namespace rondo {

bool SecondInference::open(const Kernel* kernels, Reading reading) {
  const uint64_t stand_ins = may_forget_ ? 0 : PrefixReads::most_stand_ins(calls_);
  has_prefixes_ = stand_ins != 0;
  const uint64_t views = uint64_t{calls_.views.size()} * (calls_.totals.commutes ? 2 : 1);
  if (!reader_.open(allocator_, calls_, kernels, reading) ||
      !map_.reserve(allocator_, {calls_.totals.nodes + stand_ins, views + stand_ins, false}) ||
      !uses_.reserve(allocator_, calls_.uses.size()) ||
      !map_ids_.reserve(allocator_, calls_.views.size()) ||
      (has_prefixes() &&
       (!prefixes_.open() ||
        !is_prefix_.reserve(allocator_, calls_.totals.widest_node + RONDO_MAX_TENSORS)))) {
    return false;
  }
  platform::expect_dense_use(uses_.data(), uses_.bytes());
  std::ranges::fill(map_ids_, kNoView);
  return true;
}

inline ViewId SecondInference::in_map(ViewId view) {
  ViewId& id = map_ids_[view];
  if (id == kNoView) id = map_.intern(calls_.views[view]);
  return id;
}

inline void SecondInference::list_predecessors(TaskIndex node) {
  if (!has_prefixes()) {
    predecessors_ = map_.predecessors();
    return;
  }
  prefixes_.add_predecessors(node, found_);
  predecessors_ = {found_.data(), found_.size()};
  if (prefixes_.out_of_memory()) result_ = LogResult::kOutOfMemory;
}

inline void SecondInference::infer_node() {
  const std::span<const Calls::Use> uses = reader_.uses();
  const TaskIndex node = node_count_++;
  uint64_t manual = manual_[depth_];
  // The runtime's own nodes stand outside any manual scope.
  if (!kIsMinimal && manual != 0 &&
      (reader_.node().is_copy() || reader_.node().serves_reduction())) {
    map_.list_held_back(0);
    manual = 0;
  }
  const bool may_have_prefixes = has_prefixes() && manual == 0;
  for (size_t place = 0; may_have_prefixes && place < uses.size(); ++place)
    is_prefix_[place] =
        uses[place].access() == RONDO_IN && prefixes_.take(node, uses[place].view(), found_);
  map_.begin_task(node, manual, uses_.data() + (uses.data() - calls_.uses.data()));
  map_.begin_part(reader_.node());
  for (size_t place = 0; place < uses.size(); ++place) {
    if (may_have_prefixes && is_prefix_[place]) continue;
    // Only as they were asked for do tasks reduce, and then they run together.
    const uint32_t access = uses[place].access();
    map_.use(in_map(uses[place].view()), reduces(access) ? uint32_t{RONDO_COMMUTE} : access);
  }
  list_predecessors(node);
}

void SecondInference::forget_earlier_nodes() {
  const Calls::Use* const first = calls_.uses.data() + forgotten_uses_;
  for (const Calls::Use use : std::span(first, reader_.uses().data() + reader_.uses().size()))
    map_ids_[use.view()] = kNoView;
  forgotten_uses_ = static_cast<size_t>(reader_.uses().data() - calls_.uses.data());
  map_.list_held_back(0);
  map_.clear();
  --node_count_;
  infer_node();
}

bool SecondInference::next() {
  constexpr uint32_t kCallsBetweenPolls = 64;
  if (result_ != LogResult::kDone || reader_.at_end()) return false;
  if (calls_read_++ % kCallsBetweenPolls == 0 && interrupts_.check(nullptr) != RONDO_OK) {
    result_ = LogResult::kInterrupted;
    return false;
  }
  call_ = reader_.next();
  predecessors_ = {};
  found_.truncate(0);
  prefixes_.begin_call();
  if (!infers_ && call_ != Call::kAlloc) return true;
  switch (call_) {
    case Call::kNode:
      infer_node();
      break;
    case Call::kScopeBegin:
      map_.list_held_back(0);
      manual_[++depth_] = reader_.is_manual() ? map_.new_manual_tag() : 0;
      break;
    case Call::kScopeEnd:
      map_.list_held_back(manual_[depth_--]);
      break;
    case Call::kAlloc:
      if (!blocks_.add(reader_.alloc().ring, allocated(), reader_.alloc().bytes))
        result_ = LogResult::kOutOfMemory;
      break;
    case Call::kRelease:
      break;
    case Call::kWait:
      map_.query(in_map(reader_.uses()[0].view()), writes(reader_.uses()[0].access()));
      list_predecessors(kNoTask);
      break;
  }
  return result_ == LogResult::kDone;
}

}  // namespace rondo
