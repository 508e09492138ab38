#include "scheduler/boards.h"

#include "scheduler/block_claims.h"

namespace rondo {

void Boards::show_priority(Board& board) {
  const TaskPlan* first = board.tickets.first();
  const int64_t priority = first == nullptr ? kNoPriority : first->priority;
  if (board.priority.load() != priority) board.priority.store(priority);
}

void Boards::insert(Ticket& ticket) {
  boards_[ticket.board].tickets.insert(ticket);
  show_priority(boards_[ticket.board]);
  if (use_.load() != kInUse) use_.store(kInUse);
}

void Boards::remove(Ticket& ticket) {
  RONDO_ASSERT(ticket.listed);
  boards_[ticket.board].tickets.remove(ticket);
  show_priority(boards_[ticket.board]);
}

bool Boards::empty() const {
  return std::ranges::all_of(boards_.begin(), boards_.end(), [](const Board& board) {
    return board.priority.load() == kNoPriority;
  });
}

// A ticket that this misses is posted later, and its poster then undoes the mark.
void Boards::note_if_empty(uint32_t core) {
  uint32_t seen = kInUse;
  if (use_.load() != kInUse || !use_.compare_exchange_strong(seen, kChecked + core)) return;
  seen = kChecked + core;
  use_.compare_exchange_strong(seen, empty() ? kUnused : kInUse);
}

bool Boards::create(const Allocator& allocator, platform::Chip& chip, const CoreGroups& groups) {
  groups_ = &groups;
  chip_ = &chip;
  info_ = platform::chip_info(chip);
  shared_places_ =
      std::min((info_.core_count - 1) / tuning::kCoresABoard + 1, tuning::kMostSharedBoards);
  kind_count_ = info_.has_kinds ? RONDO_CORE_VECTOR + 1 : 1;
  if (!boards_.create(allocator, uint64_t{shared_places_ + info_.cube_count} * kind_count_ + 1))
    return false;
  for (uint32_t index = 0; index < callers_board(); ++index) {
    const uint32_t place = index / kind_count_;
    if (place >= shared_places_) boards_[index].cube = place - shared_places_;
    boards_[index].kind = index % kind_count_;
  }
  return true;
}

template <class Visit>
void Boards::for_each_board_of(uint32_t core, Visit visit) const {
  const platform::CoreInfo self = info_.cores[core];
  for (uint32_t turn = 0; turn <= shared_places_; ++turn) {
    const uint32_t place = turn == 0 ? shared_places_ + self.cube
                                     : (shared_place_of(core) + turn - 1) % shared_places_;
    for (uint32_t kind = kind_count_; kind-- > 0;) {
      if (kind == RONDO_CORE_ANY || self.kind == RONDO_CORE_ANY || kind == self.kind)
        visit(place * kind_count_ + kind);
    }
  }
}

void Boards::post(TaskPlan& plan, uint32_t core) {
  const Member& member = plan.members[0];
  const std::span<Ticket> tickets = plan.tickets;
  const Word wanted_cores = std::min<Word>(plan.block_count, info_.core_count);
  reset_claims(plan);
  plan.order =
      plan.id + (!kIsMinimal && info_.is_seeded ? platform::seeded_choice(*chip_, plan.id) : 0);
  if (member.kernel->core_kind == kCallerKind) {
    plan.tickets = tickets.first(1);  // Its cubes say nothing more.
    tickets[0].board = callers_board();
    {
      const Lock lock(boards_[callers_board()].mutex);
      insert(tickets[0]);
    }
    if (info_.sleeper_count->load() != 0) platform::wake_core(*chip_, 0);
    return;
  }
  // Core 0 posts all that is ready at submit, so it takes the chip-wide boards in turn.
  const uint32_t shared_place = core == 0 || core >= info_.core_count
                                    ? static_cast<uint32_t>(plan.id) % shared_places_
                                    : shared_place_of(core);
  // All locks are held at once, in ascending order, so no ticket is posted after its withdrawal.
  // The task cannot finish, and free its plan, before the last is released.
  for (size_t i = 0; i < tickets.size(); ++i) {
    const uint32_t place = member.cubes.empty() ? shared_place : shared_places_ + member.cubes[i];
    tickets[i].board = place * kind_count_ + member.kernel->core_kind;
    boards_[tickets[i].board].mutex.lock();
    insert(tickets[i]);
  }
  for (const Ticket& ticket : tickets) {
    const uint32_t board = ticket.board;
    boards_[board].mutex.unlock();
    if (info_.sleeper_count->load() != 0) wake_for(board, wanted_cores);
  }
}

void Boards::wake_for(uint32_t board, Word wanted_cores) {
  const uint32_t cube = boards_[board].cube, kind = boards_[board].kind;
  if (!kIsMinimal && cube == platform::kAnyCube && kind == RONDO_CORE_ANY)
    return groups_->wake(*chip_, board / kind_count_ * groups_->count() / shared_places_,
                         wanted_cores);
  while (wanted_cores-- != 0 && platform::wake_one(*chip_, cube, kind)) {
  }
}

Boards::Offer Boards::scan(uint32_t core) const {
  Offer best = core == 0 ? callers_offer() : Offer{};
  for_each_board_of(core, [&](uint32_t index) {
    const int64_t priority = boards_[index].priority.load();
    if (priority > best.priority) best = {priority, index};
  });
  return best;
}

// Tasks that are released together are posted most urgent first, but a scan may pass the board of
// one just before it is posted, and come to that of the next just after. A further scan sees both.
Boards::Offer Boards::best_offer(uint32_t core) const {
  if (!may_hold_tickets()) return {};
  Offer best = scan(core);
  for (int64_t before = kNoPriority; best.priority != before;)
    before = std::exchange(best, scan(core)).priority;
  return best;
}

Claim Boards::take(Offer offer, uint32_t core) {
  Board& board = boards_[offer.board];
  ClaimedBlock claimed;
  {
    const Lock lock(board.mutex);
    TaskPlan* plan = board.tickets.first();
    if (plan == nullptr || plan->priority < offer.priority) return {};
    claimed = claim_block(*plan, core, info_.core_count);
    if (claimed.is_last || claimed.claim.plan == nullptr) remove(*board.tickets.top());
  }
  if (claimed.is_last && claimed.claim.plan->tickets.size() > 1) withdraw(*claimed.claim.plan);
  return claimed.claim;
}

Claim Boards::take_next(TaskPlan& plan, uint32_t core) {
  const ClaimedBlock claimed = claim_block(plan, core, info_.core_count);
  if (claimed.is_last) withdraw(plan);
  return claimed.claim;
}

Word Boards::take_rest(TaskPlan& plan) {
  const Word count = claim_all_blocks(plan);
  if (count != 0) withdraw(plan);
  return count;
}

void Boards::withdraw(TaskPlan& plan) {
  for (Ticket& ticket : plan.tickets) {
    Board& board = boards_[ticket.board];
    const Lock lock(board.mutex);
    if (ticket.listed) remove(ticket);
  }
}

void Boards::pass_on(uint32_t core) {
  if (!may_hold_tickets()) return;
  for_each_board_of(core, [&](uint32_t index) {
    if (boards_[index].priority.load() != kNoPriority) wake_for(index, 1);
  });
}

}  // namespace rondo
