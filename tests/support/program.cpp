#include "support/program.h"

#include <algorithm>

#include "support/random.h"

namespace harness {
namespace {

constexpr uint32_t kThreeBytes = 0x30801;
constexpr size_t kDeepestScope = 6;
constexpr size_t kMostJobsInManualScope = 40;

bool writes(const Operand& operand) { return (operand.access & RONDO_INOUT) != RONDO_IN; }

bool go_together(const Operand& a, const Operand& b) {
  return std::min(a.access, b.access) >= RONDO_INTO_SUM ||
         (a.access == RONDO_COMMUTE && b.access == RONDO_COMMUTE);
}

uint64_t aligned(int64_t bytes) {
  return (bytes + RONDO_HEAP_ALIGN - 1) / RONDO_HEAP_ALIGN * RONDO_HEAP_ALIGN;
}

// Arguments may alias in any way, so only heap blocks are known to be apart.
bool may_conflict(const Operand& a, const Operand& b) {
  if (!a.touched || !b.touched || !(writes(a) || writes(b)) || go_together(a, b)) return false;
  if (a.buffer == b.buffer) return a.low < b.high && b.low < a.high;
  return a.buffer < kFirstHeapBuffer && b.buffer < kFirstHeapBuffer;
}

bool may_conflict(const Job& a, const Job& b) {
  for (const Operand& first : a.operands) {
    for (const Operand& second : b.operands) {
      if (may_conflict(first, second)) return true;
    }
  }
  return false;
}

class Generator {
 public:
  Generator(uint64_t seed, const ProgramShape& shape) : random_(seed), shape_(shape) {
    program_.buffer_bytes = shape.buffer_bytes;
    for (int buffer = 0; buffer < kFirstHeapBuffer; ++buffer) add_buffer(shape.buffer_bytes);
  }

  Program generate() {
    for (int step = 0; step < shape_.step_count; ++step) {
      if (shape_.loop_percent != 0 && random_.percent(shape_.loop_percent)) {
        step += add_loop();
      } else {
        add_step();
      }
    }
    return std::move(program_);
  }

 private:
  struct Scope {
    bool manual = false;
    std::vector<int> buffers;
    std::vector<std::pair<size_t, rondo_task_id>> jobs;  // Of a manual scope.
    uint64_t heap_bytes = 0;
  };

  void add_step() {
    const int roll = random_.between(0, 99);
    const bool crowded = scopes_.back().jobs.size() > kMostJobsInManualScope;
    if ((roll < 6 || crowded) && scopes_.size() > 1) return end_scope();
    if (roll < 12 && scopes_.size() <= kDeepestScope) return begin_scope();
    if (roll < 18) return alloc();
    if (roll < 21 && shape_.waits) return wait({.operands = {operand()}});
    if (roll < 28 && sometimes()) return release();
    if (!rarely()) return submit(Step::kTask, 0, {plain_job()});
    if (random_.percent(50)) return group();
    Job job = new_job();
    spread(job, shape_.cores);
    submit(Step::kTask, RONDO_TASK_SYNC_START, {job});
  }

  // A task, or if `waits` a wait for its one operand.
  struct LoopStep {
    Job job;
    bool waits = false;
  };

  // Often the last loop again. Returns how many steps it made.
  int add_loop() {
    if (loop_.empty() || random_.percent(50)) {
      loop_.resize(random_.one_of({1, 2, 5, 12}));
      for (LoopStep& step : loop_) {
        step.waits = shape_.waits && random_.percent(10);
        step.job = step.waits ? Job{.operands = {operand()}} : plain_job();
        step.job.after.clear();
        if (random_.percent(80)) step.job.priority = 0;
      }
    }
    const int length = random_.between(20, 120);
    const int deviation_percent = random_.one_of({0, 2, 10});
    for (int at = 0; at < length; ++at) {
      LoopStep step = loop_[at % loop_.size()];
      if (random_.percent(deviation_percent) && !deviate(step.job)) continue;
      for (Operand& each : step.job.operands) {
        if (!live_[each.buffer]) each = operand();
      }
      if (scopes_.back().jobs.size() > kMostJobsInManualScope) return at;
      if (step.waits) {
        wait(step.job);
      } else {
        submit(Step::kTask, 0, {step.job});
      }
    }
    return length;
  }

  // False if the job is to be left out.
  bool deviate(Job& job) {
    const int roll = random_.between(0, 3);
    if (roll == 0) add_step();
    if (roll == 1 && !job.operands.empty()) job.operands.back() = operand();
    if (roll == 2 && !job.operands.empty())
      job.operands[0].access = job.operands[0].access == RONDO_IN ? RONDO_INOUT : RONDO_IN;
    return roll != 3;
  }

  bool rarely() { return random_.between(0, 999) < shape_.gang_permille; }

  bool sometimes() { return shape_.access_percent != 0 && random_.percent(shape_.access_percent); }

  int add_buffer(int64_t bytes) {
    sizes_.push_back(bytes);
    live_.push_back(true);
    return static_cast<int>(sizes_.size()) - 1;
  }

  void begin_scope() {
    const bool manual = random_.percent(30);
    scopes_.emplace_back().manual = manual;
    program_.steps.push_back(
        {.kind = Step::kBeginScope, .flags = manual ? uint32_t{RONDO_SCOPE_MANUAL} : 0});
  }

  void end_scope() {
    for (const int buffer : scopes_.back().buffers) live_[buffer] = false;
    scopes_.pop_back();
    program_.steps.push_back({.kind = Step::kEndScope});
  }

  // Heap memory starts undefined, so a task fills each block first.
  void alloc() {
    const int64_t bytes = random_.between(1, 700);
    Operand whole{.buffer = add_buffer(bytes), .high = bytes, .access = RONDO_OUT};
    whole.geometry = {.dtype = RONDO_U8, .ndim = 1, .shape = {bytes}, .strides = {1}};
    scopes_.back().buffers.push_back(whole.buffer);
    scopes_.back().heap_bytes += aligned(bytes);

    const size_t ring = std::min<size_t>(scopes_.size(), RONDO_RING_COUNT) - 1;
    uint64_t held = 0;
    for (size_t depth = ring; depth < scopes_.size(); ++depth) held += scopes_[depth].heap_bytes;
    program_.heap_needed[ring] = std::max(program_.heap_needed[ring], held);

    program_.steps.push_back({.kind = Step::kAlloc, .bytes = bytes});
    submit(Step::kTask, 0, {{.operands = {whole}, .priority = random_.between(-2, 2)}});
    used_.push_back(whole);
  }

  void release() {
    Scope& scope = scopes_[random_.next() % scopes_.size()];
    if (scope.buffers.empty()) return;
    const int buffer = scope.buffers[random_.next() % scope.buffers.size()];
    std::erase(scope.buffers, buffer);
    live_[buffer] = false;
    scope.heap_bytes -= aligned(sizes_[buffer]);
    program_.steps.push_back({.kind = Step::kRelease, .buffer = buffer});
  }

  void wait(const Job& job) {
    program_.waits = true;
    program_.steps.push_back(
        {.kind = Step::kWait, .first_job = program_.jobs.size(), .job_count = 1});
    program_.jobs.push_back(job);
  }

  void group() {
    const bool one_cube = random_.percent(30);
    uint32_t cores_left = one_cube ? shape_.cores / shape_.cubes : shape_.cores;
    std::vector<Job> members;
    do {
      members.push_back(new_job());
      spread(members.back(), std::min(cores_left, 2U));
      cores_left -= members.back().blocks;
    } while (cores_left > 0 && random_.percent(70));
    submit(Step::kGroup, one_cube ? RONDO_GROUP_SAME_CUBE : 0, members);
  }

  void submit(Step::Kind kind, uint32_t flags, std::vector<Job> jobs) {
    const rondo_task_id id = ++program_.task_count;
    program_.steps.push_back({kind, flags, program_.jobs.size(), jobs.size()});
    Scope& scope = scopes_.back();
    for (Job& job : jobs) {
      for (const auto& [earlier, earlier_id] : scope.jobs) {
        if (earlier_id != id && may_conflict(program_.jobs[earlier], job)) {
          job.after.push_back(earlier_id);
        }
      }
      if (scope.manual) scope.jobs.emplace_back(program_.jobs.size(), id);
      program_.jobs.push_back(std::move(job));
    }
  }

  Job plain_job() {
    Job job = new_job();
    if (random_.percent(10)) spread(job, 5);
    if (random_.percent(3)) job.deferral = Deferral::kCompletedEarly;
    if (rarely()) job.deferral = Deferral::kWorkedOutside;
    if (sometimes() && random_.percent(30))
      job.deferral = random_.percent(80) ? Deferral::kNested : Deferral::kPolled;
    if (rarely()) job.targets.push_back(random_.between(0, shape_.cubes - 1));
    return job;
  }

  Job new_job() {
    Job job;
    for (int count = random_.one_of({0, 1, 1, 2, 2, 2, 3, 3, 9}); count > 0; --count) {
      Operand& added = job.operands.emplace_back(operand());
      added.touched = !random_.percent(scopes_.back().manual ? 30 : 4);
      if (!added.touched && random_.percent(30)) added.access |= RONDO_NO_DEP;
      if (sometimes()) commute_or_reduce(added);
    }
    if (random_.percent(40)) job.priority = random_.between(-3, 3);
    if (random_.percent(5)) {
      job.after.push_back(random_.between(0, static_cast<int64_t>(program_.task_count)));
    }
    return job;
  }

  void commute_or_reduce(Operand& operand) {
    operand.access = RONDO_COMMUTE;
    if (operand.geometry.dtype == kThreeBytes || random_.percent(50)) return;
    operand.access = random_.one_of(
        {RONDO_INTO_SUM, RONDO_INTO_SUM, RONDO_INTO_PRODUCT, RONDO_INTO_MIN, RONDO_INTO_MAX});
    operand.geometry.dtype = (operand.geometry.dtype & ~0xFFU) | (RONDO_U8 & 0xFFU);  // Unsigned.
  }

  void spread(Job& job, uint32_t most_blocks) {
    job.blocks = random_.between(1, most_blocks);
    job.working_block = random_.between(0, job.blocks - 1);
  }

  Operand operand() {
    Operand chosen = random_.percent(shape_.repeat_percent) ? old_view() : new_view();
    chosen.access = random_.one_of({RONDO_IN, RONDO_IN, RONDO_OUT, RONDO_INOUT});
    return chosen;
  }

  // Mostly a recent one, but also those that the view table may have dropped.
  Operand old_view() {
    if (used_.empty()) return new_view();
    const auto count = static_cast<int64_t>(used_.size());
    const int64_t oldest = random_.percent(70) ? std::max<int64_t>(0, count - 12) : 0;
    const Operand view = used_[random_.between(oldest, count - 1)];
    return live_[view.buffer] ? view : new_view();
  }

  int live_buffer() {
    const std::vector<int>& blocks = scopes_[random_.next() % scopes_.size()].buffers;
    if (blocks.empty() || random_.percent(50)) return random_.between(0, kCapturedBuffer);
    return blocks[random_.next() % blocks.size()];
  }

  Operand new_view() {
    Operand view{.buffer = live_buffer()};
    const int64_t capacity = sizes_[view.buffer];
    do {
      choose_geometry(view);
    } while (view.high - view.low > capacity);
    int64_t start = random_.between(0, capacity - (view.high - view.low));
    if (random_.percent(80)) start -= start % 8;
    view.offset = start - view.low;
    view.high += view.offset;
    view.low = start;
    used_.push_back(view);
    return view;
  }

  // Leaves `low` and `high` relative to element 0.
  void choose_geometry(Operand& view) {
    rondo_tensor& geometry = view.geometry = {};
    geometry.dtype = random_.one_of<uint32_t>(
        {RONDO_U8, RONDO_F16, RONDO_I32, RONDO_F32, RONDO_F64, RONDO_I64, kThreeBytes});
    geometry.ndim = random_.one_of({0, 1, 1, 1, 2, 2, 2, 3, RONDO_MAX_DIMS});
    const auto size = static_cast<int64_t>(rondo_dtype_size(geometry.dtype));
    view.low = 0;
    view.high = size;
    for (uint32_t dim = 0; dim < geometry.ndim; ++dim) {
      geometry.shape[dim] = random_.percent(1) ? 0 : random_.between(1, 1 + 7 / geometry.ndim);
      geometry.strides[dim] = random_.one_of({1, 1, 1, 2, 3, 4, 8, 8, 16, 0, -1, -2, -5, -8});
      const int64_t reach = std::max<int64_t>(geometry.shape[dim] - 1, 0) * geometry.strides[dim];
      (reach < 0 ? view.low : view.high) += reach * size;
    }
  }

  Random random_;
  ProgramShape shape_;
  Program program_;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);
  std::vector<int64_t> sizes_;  // By buffer.
  std::vector<bool> live_;      // By buffer.
  std::vector<Operand> used_;
  std::vector<LoopStep> loop_;
};

}  // namespace

Program generate_program(uint64_t seed, const ProgramShape& shape) {
  return Generator(seed, shape).generate();
}

}  // namespace harness
