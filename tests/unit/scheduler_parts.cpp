// Each concurrent part of the scheduler by itself, under several threads. What the parts hand over
// is plain data here, so that ThreadSanitizer sees any order that they fail to give.
#include <deque>
#include <vector>

#include "scheduler/boards.h"
#include "scheduler/finished_log.h"
#include "scheduler/gangs.h"
#include "scheduler/ready_queue.h"
#include "support/harness.h"

namespace {

using namespace rondo;

constexpr uint32_t kThreads = 3;

template <class Body>
void on_threads(uint32_t count, Body body) {
  std::vector<std::jthread> threads;
  for (uint32_t index = 0; index < count; ++index) threads.emplace_back(body, index);
}

// A core in each cube. No core is started: the test's threads stand for them.
struct BareChip {
  BareChip() {
    auto options = harness::sized<rondo_worker_options>();
    options.core_count = options.cube_count = kThreads;
    REQUIRE(platform::create_chip(options, platform::system_allocator(), &chip, nullptr) ==
            RONDO_OK);
  }
  BareChip(const BareChip&) = delete;
  ~BareChip() { platform::destroy_chip(chip); }

  platform::Chip* chip = nullptr;
};

struct PlannedTask {
  PlannedTask(uint32_t index, uint32_t blocks, std::vector<uint32_t> targets)
      : cubes(std::move(targets)),
        tickets(std::max<size_t>(cubes.size(), 1), Ticket{.plan = &plan}),
        member{{}, &kernel, cubes, blocks},
        claims(blocks) {
    plan.members = {&member, 1};
    plan.tickets = tickets;
    plan.id = index;
    plan.block_count = blocks;
    plan.priority = static_cast<int32_t>(index * 7 % 5) - 2;
  }

  [[nodiscard]] bool ran_each_block_once() const {
    return std::ranges::count(claims, 1) == std::ssize(claims);
  }

  Kernel kernel{};
  TaskPlan plan{};
  std::vector<uint32_t> cubes;
  std::vector<Ticket> tickets;
  rondo::Member member;
  std::vector<int> claims;
};

}  // namespace

TEST_CASE("ready queues give each task to one taker, through thefts and overflow") {
  constexpr uint32_t kEach = 10'000, kBurst = 20;
  std::vector<TaskSlotState> tasks(size_t{kThreads} * kEach);
  std::array<ReadyQueue, kThreads> queues;
  for (ReadyQueue& queue : queues) REQUIRE(queue.reserve(platform::system_allocator(), 8));
  std::atomic<size_t> taken = 0;
  on_threads(kThreads, [&](uint32_t self) {
    ReadyQueue& own = queues[self];
    for (uint32_t made = 0, turn = 0; taken.load(std::memory_order_relaxed) < tasks.size();
         ++turn) {
      for (uint32_t left = kBurst; turn % 16 == 0 && left != 0 && made < kEach; --left) {
        TaskSlotState& task = tasks[self * kEach + made++];
        task.rank = 1;
        own.stage(&task);
      }
      own.publish();
      TaskSlotState* task = own.pop();
      if (task == nullptr) task = own.steal_from(queues[turn % kThreads]);
      if (task == nullptr) {
        if (made == kEach) std::this_thread::yield();
        continue;
      }
      ++task->rank;
      taken.fetch_add(1, std::memory_order_relaxed);
    }
  });
  CHECK(std::ranges::all_of(tasks, [](const TaskSlotState& task) { return task.rank == 2; }));
  CHECK(std::ranges::all_of(queues, &ReadyQueue::empty));
}

TEST_CASE("a finished log gives its reader every entry in order, and the work before it") {
  constexpr uint32_t kSlots = 256, kEntries = 20'000;
  FinishedLog log;
  REQUIRE(log.reserve(platform::system_allocator(), kSlots));
  std::vector<uint32_t> results(kEntries);
  std::atomic<uint32_t> freed = 0;
  uint32_t wrong = 0;
  on_threads(2, [&](uint32_t self) {
    for (uint32_t next = 0; next < kEntries;) {
      const uint32_t before = next;
      if (self == 0) {
        log.drain([&](Finished entry) {
          wrong += static_cast<uint32_t>(entry.task != next || results[next] != entry.kernel_ns);
          freed.store(++next);
        });
      } else if (next - freed.load() < kSlots) {
        results[next] = ~next;
        log.promise_entry();
        log.add({next, ~next});
        ++next;
      }
      if (next == before) std::this_thread::yield();
    }
  });
  CHECK(wrong == 0);
  log.note_promises();
  CHECK_FALSE(log.owes_noted_entries());
}

TEST_CASE("boards give each block to one core, in a cube that its task names") {
  const BareChip bare;
  const CoreGroups no_groups;
  Boards boards;
  REQUIRE(boards.create(platform::system_allocator(), *bare.chip, no_groups));
  const std::vector<uint32_t> targets[] = {{}, {1}, {0, 2}, {0, 1, 2}};
  std::deque<PlannedTask> tasks;
  std::atomic<uint64_t> left = 0;
  for (uint32_t index = 0; index < 3000; ++index)
    left += tasks.emplace_back(index, 1 + index % 5, targets[index % 4]).plan.block_count;
  std::atomic<int> misplaced = 0;
  on_threads(kThreads, [&](uint32_t core) {
    for (size_t next = core; left.load(std::memory_order_relaxed) != 0; next += kThreads) {
      if (next < tasks.size()) boards.post(tasks[next].plan, core);
      const Boards::Offer offer = boards.best_offer(core);
      Claim claim = offer.priority == Boards::kNoPriority ? Claim{} : boards.take(offer, core);
      if (claim.plan == nullptr && next >= tasks.size()) std::this_thread::yield();
      while (claim.plan != nullptr) {
        PlannedTask& task = tasks[claim.plan->id];
        misplaced += static_cast<int>(!task.member.runs_on(platform::chip_info(*bare.chip), core));
        ++task.claims[claim.block];
        left.fetch_sub(1, std::memory_order_relaxed);
        claim = claim.block % 2 == 0 ? boards.take_next(task.plan, core) : Claim{};
      }
    }
  });
  CHECK(misplaced == 0);
  CHECK(boards.empty());
  CHECK(std::ranges::all_of(tasks, &PlannedTask::ran_each_block_once));
}

TEST_CASE("gangs are seated whole, and their barrier holds each block until all have come") {
  const BareChip bare;
  Gangs gangs;
  REQUIRE(gangs.create(platform::system_allocator(), *bare.chip));
  std::deque<PlannedTask> tasks;
  std::atomic<uint64_t> left = 0;
  for (uint32_t index = 0; index < 150; ++index) {
    TaskPlan& plan =
        tasks.emplace_back(index, 1 + index * 5 / 4 % kThreads, std::vector<uint32_t>{}).plan;
    REQUIRE(gangs.admit(plan));
    left += plan.block_count;
  }
  std::atomic<int> too_early = 0;
  on_threads(kThreads, [&](uint32_t core) {
    for (size_t next = core; left.load(std::memory_order_relaxed) != 0; next += kThreads) {
      if (next < tasks.size()) gangs.post(tasks[next].plan);
      if (!gangs.concern(core) ||
          gangs.consult(core, Boards::kNoPriority) != Gangs::Verdict::kSeated) {
        platform::nap(20'000);
        continue;
      }
      const Claim claim = gangs.take_seat(core);
      PlannedTask& task = tasks[claim.plan->id];
      ++task.claims[claim.block];
      gangs.wait_at_barrier(task.plan, core);
      too_early += static_cast<int>(!task.ran_each_block_once());
      gangs.drop_from_barrier(task.plan);
      left.fetch_sub(1, std::memory_order_relaxed);
    }
  });
  CHECK(too_early == 0);
  CHECK_FALSE(gangs.any_waiting());
  CHECK(std::ranges::all_of(tasks, &PlannedTask::ran_each_block_once));
}
