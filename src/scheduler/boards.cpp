#include "scheduler/boards.h"

namespace rondo {

void Boards::insert(Ticket& ticket) {
  Board& board = boards_[ticket.board];
  if (board.tickets.first() == nullptr) filled_count_.fetch_add(1);
  board.tickets.insert(ticket);
  board.priority.store(board.tickets.first()->priority);
}

void Boards::remove(Ticket& ticket) {
  RONDO_ASSERT(ticket.listed);
  Board& board = boards_[ticket.board];
  board.tickets.remove(ticket);
  const TaskPlan* first = board.tickets.first();
  board.priority.store(first == nullptr ? kNoPriority : first->priority);
  if (first == nullptr) filled_count_.fetch_sub(1);
}

bool Boards::create(const Allocator& allocator, platform::Chip& chip) {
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
    const uint32_t place =
        turn == 0 ? shared_places_ + self.cube : (core + turn - 1) % shared_places_;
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
  plan.next_block.store(0, std::memory_order_relaxed);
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
  // All locks are held at once, in ascending order, so no ticket is posted after its withdrawal.
  // The task cannot finish, and free its plan, before the last is released.
  for (size_t i = 0; i < tickets.size(); ++i) {
    const uint32_t place =
        member.cubes.empty() ? core % shared_places_ : shared_places_ + member.cubes[i];
    tickets[i].board = place * kind_count_ + member.kernel->core_kind;
    boards_[tickets[i].board].mutex.lock();
    insert(tickets[i]);
  }
  for (const Ticket& ticket : tickets) {
    Board& board = boards_[ticket.board];
    board.mutex.unlock();
    for (Word woken = 0; woken < wanted_cores && info_.sleeper_count->load() != 0; ++woken) {
      if (!platform::wake_one(*chip_, board.cube, board.kind)) break;
    }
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
  if (empty()) return {};
  Offer best = scan(core);
  for (int64_t before = kNoPriority; best.priority != before && filled_count_.load() > 1;)
    before = std::exchange(best, scan(core)).priority;
  return best;
}

Claim Boards::take(Offer offer) {
  Board& board = boards_[offer.board];
  TaskPlan* plan = nullptr;
  Word block = 0;
  {
    const Lock lock(board.mutex);
    plan = board.tickets.first();
    if (plan == nullptr || plan->priority < offer.priority) return {};
    block = plan->next_block.fetch_add(1, std::memory_order_relaxed);
    if (block + 1 >= plan->block_count) remove(*board.tickets.top());
    if (block >= plan->block_count) return {};
  }
  if (block + 1 == plan->block_count && plan->tickets.size() > 1) withdraw(*plan);
  return {plan, 0, static_cast<uint32_t>(block)};
}

Claim Boards::take_next(TaskPlan& plan) {
  const Word block = plan.next_block.fetch_add(1, std::memory_order_relaxed);
  if (block >= plan.block_count) return {};
  if (block + 1 == plan.block_count) withdraw(plan);
  return {&plan, 0, static_cast<uint32_t>(block)};
}

Word Boards::take_rest(TaskPlan& plan) {
  const Word block = plan.next_block.exchange(plan.block_count, std::memory_order_relaxed);
  if (block >= plan.block_count) return 0;
  withdraw(plan);
  return plan.block_count - block;
}

void Boards::withdraw(TaskPlan& plan) {
  for (Ticket& ticket : plan.tickets) {
    Board& board = boards_[ticket.board];
    const Lock lock(board.mutex);
    if (ticket.listed) remove(ticket);
  }
}

void Boards::pass_on(uint32_t core) {
  if (empty()) return;
  for_each_board_of(core, [&](uint32_t index) {
    const Board& board = boards_[index];
    if (board.priority.load() != kNoPriority) platform::wake_one(*chip_, board.cube, board.kind);
  });
}

}  // namespace rondo
