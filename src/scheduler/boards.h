// Ready tasks that have a priority, several blocks or a placement.
//
// A board is a locked heap. There is one for each cube, and a few for the whole chip so that cores
// post to different locks; where cores differ in kind, each of these comes once for every kind. A
// task that names several cubes has a ticket on each one's board, until its last block is claimed.
// One more board is for the tasks that only core 0 may run.
#pragma once

#include "base/array.h"
#include "base/mutex.h"
#include "base/tuning.h"
#include "scheduler/core_groups.h"
#include "scheduler/ticket_heap.h"

namespace rondo {

class Boards {
 public:
  static constexpr int64_t kNoPriority = INT64_MIN;

  struct Offer {
    int64_t priority = kNoPriority;
    uint32_t board = 0;
  };

  [[nodiscard]] bool create(const Allocator& allocator, platform::Chip& chip,
                            const CoreGroups& groups);

  void post(TaskPlan& plan, uint32_t core);

  // The most urgent board that `core` may take from.
  [[nodiscard]] Offer best_offer(uint32_t core) const;

  // 0 unless the offer is on the chip-wide board of other cores.
  [[nodiscard]] uint32_t distance_of(Offer offer, uint32_t core) const {
    const uint32_t place = offer.board / kind_count_;
    if (place >= shared_places_) return 0;
    return (place + shared_places_ - shared_place_of(core)) % shared_places_;
  }

  // Of the tasks that only core 0 may run.
  [[nodiscard]] Offer callers_offer() const {
    return {boards_[callers_board()].priority.load(), callers_board()};
  }

  // The most urgent of all, whichever cores it is for.
  [[nodiscard]] Offer offer_anywhere() const {
    Offer best;
    for (uint32_t index = 0; index < boards_.size(); ++index) {
      const int64_t priority = boards_[index].priority.load();
      if (priority > best.priority) best = {priority, index};
    }
    return best;
  }

  // Empty if another core was quicker, and has left nothing as urgent on that board.
  Claim take(Offer offer, uint32_t core);

  // Claims a further block, without the lock, for a core that still holds one of this task.
  Claim take_next(TaskPlan& plan, uint32_t core);

  // Claims every block that is left, for the same, and returns how many those were.
  Word take_rest(TaskPlan& plan);

  [[nodiscard]] bool empty() const;  // It reads every board.

  // True from a post until note_if_empty() finds no ticket. A count of the tickets would be exact,
  // but every core would write it for each task.
  [[nodiscard]] bool may_hold_tickets() const { return use_.load() != kUnused; }
  void note_if_empty(uint32_t core);

  // Wakes a core for each board that `core` could have taken from, in case it was woken for one.
  void pass_on(uint32_t core);

 private:
  // A priority or kNoPriority, where a Word cannot hold both. A reader that is overtaken may get
  // a later priority, which is as good.
  class SplitPriority {
   public:
    explicit SplitPriority(int64_t priority) { store(priority); }
    [[nodiscard]] int64_t load() const { return is_set_.load() ? value_.load() : kNoPriority; }
    void store(int64_t priority) {
      if (priority != kNoPriority) value_.store(static_cast<int32_t>(priority));
      is_set_.store(priority != kNoPriority);
    }

   private:
    std::atomic<int32_t> value_;
    std::atomic<bool> is_set_;
  };

  struct alignas(kCacheLine) Board {
    // Sequentially consistent, for the same reason as ReadyQueue's tail.
    std::conditional_t<kWordBits == 64, std::atomic<int64_t>, SplitPriority> priority{kNoPriority};
    uint32_t cube = platform::kAnyCube;
    uint32_t kind = RONDO_CORE_ANY;
    alignas(kCacheLine) Mutex mutex;  // Off the line that every core reads.
    TicketHeap tickets;
  };

  // Under the lock of the ticket's board.
  void insert(Ticket& ticket);
  void remove(Ticket& ticket);
  static void show_priority(Board& board);
  [[nodiscard]] uint32_t shared_place_of(uint32_t core) const {
    return core * shared_places_ / info_.core_count;
  }
  void wake_for(uint32_t board, Word wanted_cores);
  [[nodiscard]] Offer scan(uint32_t core) const;

  template <class Visit>
  void for_each_board_of(uint32_t core, Visit visit) const;
  void withdraw(TaskPlan& plan);
  [[nodiscard]] uint32_t callers_board() const { return static_cast<uint32_t>(boards_.size() - 1); }

  Array<Board> boards_;  // Indexed by place * kind_count_ + kind; cubes follow the shared places.
  platform::Chip* chip_ = nullptr;
  platform::ChipInfo info_{};
  uint32_t shared_places_ = 0;
  uint32_t kind_count_ = 0;
  const CoreGroups* groups_ = nullptr;
  // kUnused, kInUse, or kChecked plus the core that is in note_if_empty(). A post sets it after the
  // board's priority, and it is sequentially consistent for the same reason.
  static constexpr uint32_t kUnused = 0, kInUse = 1, kChecked = 2;
  std::atomic<uint32_t> use_{kUnused};
};

}  // namespace rondo
