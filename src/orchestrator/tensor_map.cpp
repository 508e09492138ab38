#include "orchestrator/tensor_map.h"

#include <tuple>

#include "base/build.h"
#include "base/tuning.h"
#include "platform.h"

namespace rondo {
namespace {

constexpr uint8_t kAnyAccess = RONDO_INOUT | RONDO_NO_DEP;

}  // namespace

bool TensorMap::reserve(const Allocator& allocator, const Capacity& capacity) {
  hides_ = evicts_ = capacity.evicts;
  neighbours_used_ = clock_hand_ = 0;
  const uint64_t neighbours =
      std::min<uint64_t>(capacity.views * (kIsBare                 ? 1
                                           : capacity.views < 1024 ? 4
                                                                   : tuning::kNeighboursAView),
                         1U << 30);
  const bool reserved =
      views_.reserve(allocator, capacity.views) && states_.reserve(allocator, capacity.views) &&
      free_views_.reserve(allocator, capacity.views) && index_.reserve(allocator, capacity.views) &&
      neighbours_.reserve(allocator, neighbours) && tasks_.reserve(allocator, capacity.tasks) &&
      predecessors_.reserve(allocator, capacity.tasks) &&
      below_manual_.reserve(allocator, evicts_ ? 0 : capacity.views);
  if (reserved && !evicts_) {
    platform::expect_dense_use(tasks_.data(), tasks_.bytes());
  }
  return reserved;
}

void TensorMap::end_run() {
  if constexpr (kIsBare) return;  // It has no pages to keep untouched.
  const uint64_t born = births_ - std::exchange(births_before_run_, births_);
  if (born == 0 || born > tuning::kViewsKeptBySmallRuns / 4 ||
      views_.size() <= tuning::kViewsKeptBySmallRuns)
    return;
  if (views_.size() - born > tuning::kViewsKeptBySmallRuns)
    return;  // A larger run has touched those pages.
  views_.clear();
  index_.clear();
  free_views_.clear();
  neighbours_used_ = clock_hand_ = 0;
}

ViewId TensorMap::add_view(const rondo_tensor& tensor, uint32_t hash) {
  if (evicts_ && free_views_.in_use() == free_views_.touched()) make_room();
  const ViewId view = free_views_.take();
  views_.insert(view, tensor, hash);
  states_[view] = {
      1, {&no_use_, &no_use_}, 0, 0, 0, false, kAnyAccess, false, true, false, false, ++births_, 0};
  return view;
}

// Puts the whole view in the index, as what this use makes it. False if the use orders nothing.
bool TensorMap::prepare(ViewId view, uint32_t access, bool may_hide) {
  ViewState& state = states_[view];
  if (state.is_empty) return false;
  const bool orders = (access & RONDO_NO_DEP) == 0;
  const bool write = orders && (access & RONDO_OUT) != 0;
  if (!orders) state.is_never_hidden = true;
  if (!orders && state.unprepared != kAnyAccess) return false;

  const Footprint print = footprint_of(views_[view]);
  if (print.empty()) {
    state.is_empty = true;
    return false;
  }
  const bool was_new = state.is_new;
  if (!was_new) index_.erase(view);
  state.is_new = false;
  if (write) state.is_written = true;
  state.unprepared = RONDO_NO_DEP | (state.is_written ? 0 : RONDO_OUT);
  const std::span<const ViewId> neighbours = search_neighbours(view, print);
  for (const ViewId neighbour : neighbours) states_[neighbour].neighbour_count = kUnknown;
  if (write && neighbours.size() > tuning::kNeighboursThatStartHiding) hides_ = true;
  if (write && may_hide && hides_ &&
      neighbours.size() > (was_new ? 0 : tuning::kNeighboursLeftShown))
    hide_neighbours(neighbours, print);
  index_.insert(view, print, state.is_written);
  return orders;
}

void TensorMap::hide_neighbours(std::span<const ViewId> neighbours, const Footprint& print) {
  for (const ViewId view : neighbours) {
    ViewState& state = states_[view];
    if (state.users != 0 && !state.is_never_hidden && index_.trim(view, print, views_))
      state.unprepared = kAnyAccess;
  }
}

// A clock: idle views that came again since the hand last passed are spared once.
void TensorMap::make_room() {
  const uint32_t count = free_views_.touched();
  const bool may_grow = free_views_.room() != 0;
  if (may_grow && count < tuning::kViewsKept) return;
  for (uint32_t busy = 0; busy < 64 || !may_grow;) {
    const ViewId view = std::exchange(clock_hand_, clock_hand_ + 1 == count ? 0 : clock_hand_ + 1);
    ViewState& state = states_[view];
    if (state.users != 0) {
      ++busy;
    } else if (!std::exchange(state.recent, false)) {
      evict(view);
      prefetch_evictions();
      return;
    }
  }
}

// The hand reaches views in order, long after they left the cache. A view's buckets can be fetched
// only once its hashes have arrived, so those go first.
inline void TensorMap::prefetch_evictions() const {
  const ViewId soon = clock_hand_ + tuning::kEvictionsAhead;
  const ViewId later = soon + tuning::kEvictionsAhead;
  if (later >= free_views_.touched()) return;
  prefetch_for_write(&states_[later]);
  index_.prefetch_entry(later);
  if (!states_[soon].is_new) index_.prefetch_cell_of(soon);
  views_.prefetch_bucket_of(soon);
}

void TensorMap::evict(ViewId view) {
  views_.erase(view);
  if (!states_[view].is_new) index_.erase(view);
  free_views_.give_back(view);
}

std::span<ViewId> TensorMap::search_neighbours(ViewId view, const Footprint& print) {
  std::span<ViewId> found = index_.search(print, views_, !states_[view].is_written);
  // Idle views that lie thick near this one would slow every such search.
  for (const ViewId other : index_.bystanders()) {
    if (evicts_ && states_[other].users == 0) evict(other);
  }
  uint32_t count = 0;
  uint32_t idle = 0;
  for (const ViewId other : found) {
    if (other == view) continue;
    if (evicts_ && states_[other].users == 0 && ++idle > tuning::kIdleNeighboursKept) {
      evict(other);
    } else {
      found[count++] = other;
    }
  }
  if (count > neighbours_.size() - neighbours_used_) {
    for (ViewId other = 0; other < free_views_.touched(); ++other) {
      if (states_[other].neighbour_count != 0) states_[other].neighbour_count = kUnknown;
    }
    neighbours_used_ = 0;
  }
  ViewState& state = states_[view];
  state.first_neighbour = neighbours_used_;
  state.neighbour_count = count;
  state.listed = births_;
  std::copy_n(found.data(), count, neighbours_.data() + neighbours_used_);
  neighbours_used_ += count;
  return found.first(count);
}

inline void TensorMap::link(Use& use, Use*& head) {
  use.older = head;
  use.link = &head;
  use.older->link = &use.older;
  head = &use;
}

inline const TensorMap::Use* TensorMap::newest_outside_scope(const ViewState& state,
                                                             List list) const {
  const Use* newest = state.newest[list];
  if (evicts_ || newest->task->manual != manual_) return newest;
  return below_manual_[static_cast<size_t>(&state - states_.data())].first[list];
}

template <bool kManual>
RONDO_HOT_INLINE inline void TensorMap::collect(const ViewState& state, uint64_t horizon,
                                                bool write) {
  const uint64_t manual = kManual ? manual_ : 0;
  uint64_t newest_reader = 0;
  if (write) {
    for (const Use* use = kManual ? newest_outside_scope(state, kReaders) : state.newest[kReaders];
         use->task->sequence >= horizon; use = use->older) {
      TaskState& reader = *use->task;
      if (kManual && reader.manual == manual) continue;
      newest_reader = std::max(newest_reader, reader.sequence);
      add_predecessor(reader);
    }
  }
  for (const Use* use = kManual ? newest_outside_scope(state, kWriters) : state.newest[kWriters];
       use->task->sequence >= horizon; use = use->older) {
    TaskState& writer = *use->task;
    // A later reader waits for the writer already, unless they share a manual scope.
    if (writer.manual == 0 ? writer.sequence >= newest_reader : writer.manual != manual)
      add_predecessor(writer);
    if (writer.sequence == horizon) break;
  }
}

template <bool kManual>
void TensorMap::collect_neighbours(ViewId view, bool write) {
  const ViewState& state = states_[view];
  if (state.neighbour_count == kUnknown) search_neighbours(view, footprint_of(views_[view]));
  for (const ViewId other :
       std::span(neighbours_.data() + state.first_neighbour, state.neighbour_count)) {
    const ViewState& neighbour = states_[other];
    if (neighbour.users != 0 && neighbour.born <= state.listed)
      collect<kManual>(neighbour, std::max(state.horizon, neighbour.horizon), write);
  }
}

template <bool kManual>
RONDO_HOT_INLINE inline void TensorMap::find_conflicts(ViewId view, bool write) {
  const ViewState& state = states_[view];
  collect<kManual>(state, state.horizon, write);
  if (state.neighbour_count != 0) collect_neighbours<kManual>(view, write);
}

RONDO_HOT_INLINE inline void TensorMap::use_pinned(ViewId view, uint32_t access) {
  ViewState& state = states_[view];
  Use& use = *task_->uses_end++;
  use.task = task_;
  use.view = &state;
  if ((access & state.unprepared) != 0) [[unlikely]] {
    const bool is_repeated_no_dep = (access & RONDO_NO_DEP) != 0 && state.is_never_hidden;
    if (is_repeated_no_dep || !prepare(view, access, manual_ == 0)) {
      use.older = &no_use_;
      use.link = &use.older;
      return;
    }
  }
  const bool write = (access & RONDO_OUT) != 0;
  if (manual_ != 0) [[unlikely]] {
    find_conflicts<true>(view, write);
    link(use, held_back_[write ? kWriters : kReaders]);
    return;
  }
  find_conflicts<false>(view, write);
  if (write) state.horizon = sequence_;
  link(use, state.newest[write ? kWriters : kReaders]);
}

inline void TensorMap::pin_repeated(ViewId view) {
  ++states_[view].users;
  states_[view].recent = true;
}

void TensorMap::use(ViewId view, uint32_t access) {
  pin_repeated(view);
  use_pinned(view, access);
}

// In passes, so that the lookups overlap: where stores may not be bypassed, as in many virtual
// machines, one store to a looked-up address stalls every later load.
void TensorMap::use_all(const rondo_args& args, rondo_arg* interned) {
  ViewId found[RONDO_MAX_TENSORS];
  const uint32_t count = args.tensor_count;
  const rondo_arg* given = args.tensors;
  for (uint32_t i = 0; i < count; ++i)
    found[i] = views_.find(*given[i].tensor, ViewTable::hash_of(*given[i].tensor));
  // Pinned first, since a new view may evict an idle one.
  for (uint32_t i = 0; i < count; ++i) {
    if (found[i] != kNoView) pin_repeated(found[i]);
  }
  for (uint32_t i = 0; i < count; ++i) {
    if (found[i] == kNoView) ++states_[found[i] = intern(*given[i].tensor)].users;
    interned[i] = {&views_[found[i]], given[i].access, 0};
    use_pinned(found[i], given[i].access);
  }
}

void TensorMap::query(ViewId view, bool write) {
  list_held_back(0);
  begin_query();
  manual_ = 0;
  const uint32_t access = write ? RONDO_OUT : RONDO_IN;
  if ((access & states_[view].unprepared) == 0 || prepare(view, access, false))
    find_conflicts<false>(view, write);
}

void TensorMap::drop_retired_predecessors() {
  const auto retired = [&](TaskIndex task) { return tasks_[task].last_seen != sequence_; };
  std::ignore =
      std::remove_if(predecessors_.data(), predecessors_.data() + predecessor_count_, retired);
  predecessor_count_ = unretired_predecessors_;
}

void TensorMap::retire(TaskIndex task) {
  TaskState& state = tasks_[task];
  if (std::exchange(state.last_seen, 0) == sequence_) --unretired_predecessors_;
  for (const Use& use : std::span(state.uses, state.uses_end)) {
    --use.view->users;
    *use.link = use.older;
    use.older->link = use.link;
  }
}

// A manual scope's write follows all that came before the scope, though not the scope's other
// tasks.
void TensorMap::move_held_back(List list, uint64_t horizon) {
  Use* oldest_first = &no_use_;
  for (Use* use = std::exchange(held_back_[list], &no_use_); use != &no_use_;) {
    use = std::exchange(use->older, std::exchange(oldest_first, use));
  }
  while (oldest_first != &no_use_) {
    Use& use = *std::exchange(oldest_first, oldest_first->older);
    Use*& newest = use.view->newest[list];
    if (!evicts_ && newest->task->manual != use.task->manual)
      below_manual_[static_cast<size_t>(use.view - states_.data())].first[list] = newest;
    link(use, newest);
    use.view->horizon = std::max(use.view->horizon, horizon);
  }
}

bool TensorMap::in_use(const Footprint& print) {
  const std::span<ViewId> found = index_.search(print, views_);
  return std::any_of(found.begin(), found.end(),
                     [&](ViewId view) { return states_[view].users != 0; });
}

}  // namespace rondo
