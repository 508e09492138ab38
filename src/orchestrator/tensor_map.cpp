#include "orchestrator/tensor_map.h"

#include <tuple>

#include "base/build.h"
#include "base/tuning.h"
#include "platform.h"

namespace rondo {
namespace {

constexpr uint8_t kAnyAccess = RONDO_INOUT | RONDO_NO_DEP | RONDO_COMMUTE;

// The minimal library orders commuting uses as writes.
constexpr bool is_write(uint32_t access) {
  return (access & (RONDO_OUT | (kIsMinimal ? RONDO_COMMUTE : 0))) != 0;
}

}  // namespace

bool TensorMap::reserve(const Allocator& allocator, const Capacity& capacity) {
  evicts_ = capacity.evicts;
  hides_ = capacity.is_sparse;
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
      predecessors_.reserve(allocator, capacity.tasks + 1) &&
      below_manual_.reserve(allocator, capacity.is_sparse ? 0 : capacity.views);
  if (reserved && !capacity.is_sparse) {
    platform::expect_dense_use(tasks_.data(), tasks_.bytes());
  }
  return reserved;
}

void TensorMap::end_run() {
  if constexpr (kIsBare) return;  // It has no pages to keep untouched.
  clock_end_ = kNoView;
  const uint64_t born = births_ - std::exchange(births_before_run_, births_);
  if (born == 0 || born > tuning::kViewsKeptBySmallRuns / 4 ||
      views_.size() <= tuning::kViewsKeptBySmallRuns)
    return;
  if (views_.size() - born > tuning::kViewsKeptBySmallRuns)
    return;  // A larger run has touched those pages.
  clear();
}

void TensorMap::clear() {
  neighbours_met_ = 0;
  views_.clear();
  index_.clear();
  free_views_.clear();
  neighbours_used_ = clock_hand_ = 0;
}

ViewId TensorMap::add_view(const rondo_tensor& tensor, uint32_t hash) {
  if (evicts_ && free_views_.in_use() == free_views_.touched()) make_room();
  const ViewId view = free_views_.take();
  views_.insert(view, tensor, hash);
  states_[view] = {.horizon = 1,
                   .newest = {&no_use_, &no_use_},
                   .users = 0,
                   .neighbour_count = 0,
                   .first_neighbour = 0,
                   .recent = 0,
                   .unprepared = kAnyAccess,
                   .is_empty = false,
                   .is_new = true,
                   .is_written = false,
                   .is_commuting = false,
                   .is_never_hidden = false,
                   .born = ++births_,
                   .listed = 0};
  return view;
}

// Puts the whole view in the index, as what this use makes it. False if the use orders nothing.
bool TensorMap::prepare(ViewId view, uint32_t access, bool may_hide) {
  ViewState& state = states_[view];
  if (state.is_empty) return false;
  const bool orders = (access & RONDO_NO_DEP) == 0;
  const bool write = orders && is_write(access);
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
  state.unprepared = RONDO_NO_DEP | (state.is_written ? 0 : RONDO_OUT) |
                     (kIsMinimal && state.is_written ? 0 : RONDO_COMMUTE);
  const std::span<const ViewId> neighbours = search_neighbours(view, print);
  if (write && neighbours.size() > tuning::kNeighboursThatStartHiding) hides_ = true;
  if (write && may_hide && hides_ &&
      neighbours.size() > (was_new ? 0 : tuning::kNeighboursLeftShown))
    hide_neighbours(neighbours, print);
  for (const ViewId neighbour : neighbours) {
    if (!kIsMinimal && states_[neighbour].recent != 0) {
      add_to_neighbours(neighbour, view);
    } else {
      states_[neighbour].neighbour_count = kUnknown;
    }
  }
  index_.insert(view, print, state.is_written);
  return orders;
}

// Saves a view that keeps coming a search for each new one over it, as a tile under the panels of a
// factorisation. A hidden view can be left out once its uses no longer matter: it adds itself
// again.
void TensorMap::add_to_neighbours(ViewId of, ViewId added) {
  ViewState& state = states_[of];
  const uint32_t before = std::exchange(state.neighbour_count, kUnknown);
  if (before > tuning::kLongestListEdited || before >= neighbours_.size() - neighbours_used_)
    return;
  const uint64_t horizon = state.is_commuting ? 1 : state.horizon;
  ViewId* const list = neighbours_.data() + neighbours_used_;
  uint32_t count = 0;
  for (const ViewId view : std::span(neighbours_.data() + state.first_neighbour, before)) {
    const ViewState& other = states_[view];
    const bool is_past = other.unprepared == kAnyAccess &&
                         other.newest[kReaders]->task->sequence < horizon &&
                         other.newest[kWriters]->task->sequence < horizon;
    if (view != added && other.born <= state.listed && !is_past) list[count++] = view;
  }
  list[count++] = added;
  if (count <= before) {
    std::copy_n(list, count, neighbours_.data() + state.first_neighbour);
  } else {
    state.first_neighbour = std::exchange(neighbours_used_, neighbours_used_ + count);
  }
  state.neighbour_count = count;
  state.listed = births_;
}

void TensorMap::hide_neighbours(std::span<const ViewId> neighbours, const Footprint& print) {
  for (const ViewId view : neighbours) {
    ViewState& state = states_[view];
    if (state.users == 0 || state.is_never_hidden) continue;
    if (state.recent > 1) {
      --state.recent;
    } else if (index_.trim(view, print, views_)) {
      state.unprepared = kAnyAccess;
    }
  }
}

// A clock: idle views that came again since the hand last passed are spared once.
void TensorMap::make_room() {
  const uint32_t count = free_views_.touched();
  const bool may_grow = free_views_.room() != 0;
  if (may_grow && count < tuning::kViewsKept) return;
  for (uint32_t busy = 0; busy < 64 || !may_grow;) {
    if (clock_hand_ >= std::min(count, clock_end_)) end_lap_of_clock();
    const ViewId view = clock_hand_++;
    ViewState& state = states_[view];
    if (state.users != 0) {
      if (++busy == 64 && !kIsMinimal && clock_end_ < count) {
        clock_hand_ = std::exchange(clock_end_, 2 * clock_end_);
        busy = 0;
      }
    } else if (std::exchange(state.recent, 0) == 0) {
      evict(view);
      prefetch_evictions();
      return;
    } else {
      ++spared_;
    }
  }
}

// While views do not come again, the clock goes round as few as it can, which stay in the cache.
// Now and then it goes round all, so that a longer loop can settle.
void TensorMap::end_lap_of_clock() {
  const uint32_t length = std::exchange(clock_hand_, 0);
  if constexpr (kIsMinimal) return;
  if (std::exchange(spared_, 0) > length / 16 || ++short_laps_ % tuning::kShortLapsInARow == 0) {
    clock_end_ = kNoView;
  } else {
    const auto in_use = static_cast<uint32_t>(
        std::count_if(states_.data(), states_.data() + length,
                      [](const ViewState& state) { return state.users != 0; }));
    clock_end_ = std::max({length / 2, 2 * in_use, tuning::kFewestViewsKept});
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
  if (count != 0) std::copy_n(found.data(), count, neighbours_.data() + neighbours_used_);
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
  const bool is_manual = kIsMinimal ? manual_ != 0 : kManual;  // One copy of the code serves there.
  const uint64_t manual = is_manual ? manual_ : 0;
  uint64_t newest_reader = 0;
  if (write) {
    for (const Use* use = is_manual ? newest_outside_scope(state, kReaders)
                                    : state.newest[kReaders];
         use->task->sequence >= horizon; use = use->older) {
      TaskState& reader = *use->task;
      if (is_manual && reader.manual == manual) continue;
      newest_reader = std::max(newest_reader, reader.sequence);
      add_predecessor(reader);
    }
  }
  for (const Use* use = is_manual ? newest_outside_scope(state, kWriters) : state.newest[kWriters];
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
  if constexpr (!kIsMinimal) neighbours_met_ += state.neighbour_count;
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

// Follows a list of uses that do not commute, and returns the newest that is in no manual scope.
// One that is newer than a commuting use of the same bytes follows that, and so all before that.
uint64_t TensorMap::collect_for_commuting(const Use* newest, uint64_t horizon,
                                          uint64_t last_commuting, uint64_t floor) {
  const TaskState& first = *newest->task;
  if (first.manual == 0 && first.sequence >= floor)
    horizon = std::max(
        horizon, first.sequence > last_commuting ? std::max(floor, last_commuting + 1) : floor);
  for (const Use* use = newest; use->task->sequence >= horizon; use = use->older) {
    if (manual_ == 0 || use->task->manual != manual_) add_predecessor(*use->task);
  }
  return first.manual == 0 && first.sequence >= horizon ? first.sequence : 0;
}

// Moves the pin from the view to its commuting one, which it returns.
[[gnu::noinline]] ViewId TensorMap::use_commuting(ViewId plain, Use& use) {
  const rondo_tensor tensor = views_[plain];
  const uint32_t hash = ViewTable::hash_of(tensor) ^ 1;
  --states_[plain].users;
  ViewId view = views_.find(tensor, hash);
  if (view == kNoView) view = add_view(tensor, hash);
  pin_repeated(view);
  ViewState& state = states_[view];
  state.is_commuting = true;
  use.view = &state;
  if ((state.unprepared & RONDO_OUT) != 0 && !prepare(view, RONDO_OUT, false)) {
    use.older = &no_use_;
    use.link = &use.older;
    return view;
  }

  const TaskState& last = *state.newest[kWriters]->task;
  const uint64_t last_commuting = last.manual == 0 ? last.sequence : 0;
  uint64_t newest_other = 0;
  if (state.neighbour_count == kUnknown) search_neighbours(view, footprint_of(tensor));
  for (const ViewId other :
       std::span(neighbours_.data() + state.first_neighbour, state.neighbour_count)) {
    const ViewState& neighbour = states_[other];
    if (neighbour.users == 0 || neighbour.born > state.listed || neighbour.is_commuting) continue;
    for (const Use* newest : neighbour.newest) {
      newest_other = std::max(newest_other, collect_for_commuting(newest, neighbour.horizon,
                                                                  last_commuting, state.horizon));
    }
  }
  if (manual_ == 0 && last_commuting != 0 && newest_other > last_commuting)
    state.horizon = last_commuting + 1;
  link(use, manual_ != 0 ? held_back_[kWriters] : state.newest[kWriters]);
  return view;
}

// Returns the view that is now pinned.
RONDO_HOT_INLINE inline ViewId TensorMap::use_pinned(ViewId view, uint32_t access) {
  ViewState& state = states_[view];
  Use& use = *task_->uses_end++;
  use.task = task_;
  use.view = &state;
  if ((access & state.unprepared) != 0) [[unlikely]] {
    if (!kIsMinimal && access == RONDO_COMMUTE) return use_commuting(view, use);
    const bool is_repeated_no_dep = (access & RONDO_NO_DEP) != 0 && state.is_never_hidden;
    if (is_repeated_no_dep || !prepare(view, access, manual_ == 0)) {
      use.older = &no_use_;
      use.link = &use.older;
      return view;
    }
  }
  const bool write = is_write(access);
  if (manual_ != 0) [[unlikely]] {
    find_conflicts<!kIsMinimal>(view, write);
    link(use, held_back_[write ? kWriters : kReaders]);
    return view;
  }
  find_conflicts<false>(view, write);
  if (write) state.horizon = sequence_;
  link(use, state.newest[write ? kWriters : kReaders]);
  return view;
}

inline void TensorMap::pin_repeated(ViewId view) {
  ++states_[view].users;
  states_[view].recent = tuning::kWritesBeforeHiding;
}

void TensorMap::use(ViewId view, uint32_t access) {
  pin_repeated(view);
  if (states_[view].is_new) states_[view].recent = 0;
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
    const uint32_t access = given[i].access;
    interned[i] = {&views_[use_pinned(found[i], access)], access, 0};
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

void TensorMap::follow_as_write(const rondo_tensor& tensor) {
  const ViewId view = intern(tensor);
  if ((states_[view].unprepared & RONDO_OUT) == 0 || prepare(view, RONDO_OUT, false))
    find_conflicts<false>(view, true);
}

void TensorMap::follow_as_fill(const rondo_args& args) {
  for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count).subspan(1))
    follow_as_write(*arg.tensor);
  const std::span<const TaskIndex> found = predecessors();
  predecessor_count_ = unretired_predecessors_ = 0;
  for (const TaskIndex task : found) tasks_[task].last_seen = tasks_[task].sequence;
  for (const TaskIndex task : found) {
    TaskState& earlier = tasks_[task];
    const TaskIndex stand_in = earlier.stand_in.task;
    if (stand_in == kOfNoFold) {
      add_predecessor(earlier);
    } else if (is_unretired_before(stand_in, earlier.sequence)) {
      add_predecessor(stand_in);
    }
  }
}

bool TensorMap::skip_fill_if_ready(const rondo_args& args) {
  begin_query();
  manual_ = 0;
  follow_as_fill(args);
  if (predecessor_count_ == 0) follow_as_write(*args.tensors[0].tensor);
  if (predecessor_count_ != 0) return false;
  stand_in_ = kNoTask;
  return true;
}

void TensorMap::begin_fill(const rondo_args& args) {
  const auto own = static_cast<TaskIndex>(task_ - tasks_.data());
  follow_as_fill(args);
  // Naming a lone predecessor keeps the fills from forming a chain.
  const bool is_first_fill = !std::exchange(awaits_fold_, true);
  fill_sequence_ = sequence_;
  stand_in_ = !is_first_fill || predecessor_count_ > 1 ? own
              : predecessor_count_ == 1                ? predecessors_[0]
                                                       : kNoTask;
}

void TensorMap::begin_fold() {
  awaits_fold_ = false;
  task_->stand_in.set(is_unretired_before(stand_in_, fill_sequence_ + 1) ? stand_in_ : kNoTask);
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
    if (!use.view->is_commuting) use.view->horizon = std::max(use.view->horizon, horizon);
  }
}

bool TensorMap::in_use(const Footprint& print) {
  const std::span<ViewId> found = index_.search(print, views_);
  return std::ranges::any_of(found.begin(), found.end(),
                             [&](ViewId view) { return states_[view].users != 0; });
}

}  // namespace rondo
