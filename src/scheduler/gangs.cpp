#include "scheduler/gangs.h"

namespace rondo {
namespace {

constexpr uint32_t kOneWaiting = 1U << 16;
static_assert(platform::kMaxCores < kOneWaiting);

}  // namespace

bool Gangs::create(const Allocator& allocator, platform::Chip& chip) {
  chip_ = &chip;
  info_ = platform::chip_info(chip);
  return seats_.create(allocator, info_.core_count);
}

bool Gangs::admit(TaskPlan& plan) {
  const Lock lock(mutex_);
  for (Seat& seat : seats_) seat.available = true;
  seats_[0].available = false;
  plan.needs_caller = !match(plan);
  seats_[0].available = true;
  return !plan.needs_caller || match(plan);
}

void Gangs::post(TaskPlan& plan) {
  plan.verdict.store(TaskPlan::Verdict::kOpen, std::memory_order_relaxed);
  plan.barrier_counts.store(static_cast<uint32_t>(plan.block_count), std::memory_order_relaxed);
  if (kNests) plan.barrier_round.store(0, std::memory_order_relaxed);
  const Lock lock(mutex_);
  TaskPlan** link =
      last_ != nullptr && plan.priority <= last_->priority ? &last_->next_gang : &first_;
  while (*link != nullptr && plan.priority <= (*link)->priority) link = &(*link)->next_gang;
  plan.next_gang = std::exchange(*link, &plan);
  if (plan.next_gang == nullptr) last_ = &plan;
  waiting_count_.fetch_add(1);
  if (plan.needs_caller) needing_caller_.fetch_add(1);
  seat_whoever_can_start();
  wake_everyone();
}

TaskPlan* Gangs::withdraw_first() {
  if (!any_waiting()) return nullptr;
  const Lock lock(mutex_);
  TaskPlan* const plan = first_;
  if (plan == nullptr) return nullptr;
  first_ = plan->next_gang;
  if (first_ == nullptr) {
    last_ = nullptr;
    for (Seat& seat : seats_) seat.standing = false;
  }
  waiting_count_.fetch_sub(1);
  if (plan->needs_caller) needing_caller_.fetch_sub(1);
  wake_everyone();
  return plan;
}

bool Gangs::wants(const TaskPlan& plan, uint32_t core) const {
  if (plan.needs_caller && core != 0 && !seats_[0].standing) return false;
  return std::ranges::any_of(plan.members.begin(), plan.members.end(),
                             [&](const Member& member) { return member.runs_on(info_, core); });
}

Gangs::Verdict Gangs::consult(uint32_t core, int64_t other_priority) {
  const Lock lock(mutex_);
  Seat& own = seats_[core];
  const TaskPlan* gang = first_;
  while (gang != nullptr && !wants(*gang, core)) gang = gang->next_gang;
  if (own.claim.plan != nullptr || gang == nullptr || gang->priority < other_priority)
    return step_back(core);
  if (!own.standing) {
    own.standing = true;
    own.involved.store(true);
    seat_whoever_can_start();
    if (core == 0 && need_caller()) wake_everyone();
  }
  if (own.claim.plan != nullptr) return Verdict::kSeated;
  return own.standing ? Verdict::kStandBy : Verdict::kFree;
}

Gangs::Verdict Gangs::leave(uint32_t core) {
  const Lock lock(mutex_);
  return step_back(core);
}

Gangs::Verdict Gangs::step_back(uint32_t core) {
  Seat& own = seats_[core];
  if (own.claim.plan != nullptr) return Verdict::kSeated;
  own.involved.store(false);
  if (std::exchange(own.standing, false) && core == 0 && need_caller()) {
    // The gangs that need it have stopped holding the other cores.
    seat_whoever_can_start();
    wake_everyone();
  }
  return Verdict::kFree;
}

Claim Gangs::take_seat(uint32_t core) {
  const Lock lock(mutex_);
  RONDO_ASSERT(seats_[core].claim.plan != nullptr);
  seats_[core].involved.store(false);
  return std::exchange(seats_[core].claim, {});
}

void Gangs::seat_whoever_can_start() {
  uint32_t available = 0;
  for (Seat& seat : seats_) available += static_cast<uint32_t>(seat.available = seat.standing);
  bool any_seated = false;
  TaskPlan* previous = nullptr;
  for (TaskPlan** link = &first_; *link != nullptr && available != 0;) {
    TaskPlan& plan = **link;
    if (plan.block_count <= available && match(plan)) {
      *link = plan.next_gang;
      if (last_ == &plan) last_ = previous;
      available -= static_cast<uint32_t>(plan.block_count);
      seat(plan);
      any_seated = true;
      continue;
    }
    for (uint32_t core = 0; core < info_.core_count; ++core) {
      if (!seats_[core].available || !wants(plan, core)) continue;
      seats_[core].available = false;
      --available;
    }
    previous = &plan;
    link = &plan.next_gang;
  }
  if (!any_seated) return;
  // The run may end before those left standing look again.
  if (first_ == nullptr) {
    for (Seat& seat : seats_) seat.standing = false;
  }
  wake_everyone();
}

void Gangs::seat(TaskPlan& plan) {
  for (uint32_t member = 0; member < plan.members.size(); ++member) {
    uint32_t block = 0;
    for (Seat& seat : seats_) {
      if (seat.member != member) continue;
      RONDO_ASSERT(seat.standing && seat.claim.plan == nullptr);
      seat.claim = {&plan, member, block++};
      seat.standing = seat.available = false;
    }
    RONDO_ASSERT(block == plan.members[member].block_count);
  }
  waiting_count_.fetch_sub(1);
  if (plan.needs_caller) needing_caller_.fetch_sub(1);
}

bool Gangs::match(const TaskPlan& plan) {
  for (Seat& seat : seats_) seat.member = kNoMember;
  if (!plan.same_cube) return match_within(plan, 0, info_.core_count);
  for (uint32_t end = info_.core_count, first = end; end != 0; end = first) {
    while (first != 0 && info_.cores[first - 1].cube == info_.cores[end - 1].cube) --first;
    if (match_within(plan, first, end)) return true;
    for (uint32_t core = first; core < end; ++core) seats_[core].member = kNoMember;
  }
  return false;
}

bool Gangs::match_within(const TaskPlan& plan, uint32_t first, uint32_t end) {
  if (plan.block_count > end - first) return false;
  for (uint32_t member = 0; member < plan.members.size(); ++member) {
    for (uint32_t block = 0; block < plan.members[member].block_count; ++block) {
      for (size_t other = 0; other <= member; ++other) seats_[other].member_visited = false;
      if (!find_core(plan, member, first, end)) return false;
    }
  }
  return true;
}

// An augmenting path: takes a free core, core 0 last, or else one whose member can move.
bool Gangs::find_core(const TaskPlan& plan, uint32_t member, uint32_t first,
                      uint32_t end) {  // NOLINT(misc-no-recursion)
  seats_[member].member_visited = true;
  for (const bool displacing : {false, true}) {
    for (uint32_t core = end; core-- > first;) {
      Seat& seat = seats_[core];
      if (!seat.available || (seat.member != kNoMember) != displacing) continue;
      if (!plan.members[member].runs_on(info_, core)) continue;
      if (displacing &&
          (seats_[seat.member].member_visited || !find_core(plan, seat.member, first, end)))
        continue;
      seat.member = member;
      return true;
    }
  }
  return false;
}

void Gangs::wake_everyone() {
  waiting_kernels_.wake_all(*chip_);
  for (uint32_t core = 0; core < info_.core_count && info_.sleeper_count->load() != 0; ++core) {
    platform::wake_core(*chip_, core);
  }
}

// The barrier's operations are sequentially consistent, and pair with platform::await_gang().
uint32_t Gangs::wait_at_barrier(TaskPlan& plan, uint32_t core) {
  const uint32_t round = plan.barrier_round.load();
  const uint32_t counts = plan.barrier_counts.fetch_add(kOneWaiting) + kOneWaiting;
  RONDO_ASSERT(counts / kOneWaiting <= counts % kOneWaiting);
  if (counts / kOneWaiting == counts % kOneWaiting) {
    end_round(plan, counts % kOneWaiting);
  } else if (!kNests || (round & kNestsBit) == 0) {
    platform::await_gang(*chip_, core, plan.barrier_round, round);
  }
  return round;
}

void Gangs::note_nesting(TaskPlan& plan) {
  if ((plan.barrier_round.fetch_or(kNestsBit) & kNestsBit) == 0)
    platform::signal_gang(*chip_, plan.barrier_round);
}

void Gangs::drop_from_barrier(TaskPlan& plan) {
  const uint32_t counts = plan.barrier_counts.fetch_sub(1) - 1;
  if (counts != 0 && counts / kOneWaiting == counts % kOneWaiting)
    end_round(plan, counts % kOneWaiting);
}

void Gangs::end_round(TaskPlan& plan, uint32_t running) {
  plan.barrier_counts.store(running);
  const bool nests = (plan.barrier_round.fetch_add(kOneRound) & kNestsBit) != 0;
  platform::signal_gang(*chip_, plan.barrier_round);
  if (kNests && nests) waiting_kernels_.wake_all(*chip_);
}

}  // namespace rondo
