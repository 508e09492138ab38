#include "support/program_runner.h"

#include <algorithm>
#include <span>
#include <utility>

#include "support/child_plugin.h"
#include "support/elements.h"
#include "support/sanitized.h"
#include "support/serial_reduction.h"

namespace harness {
namespace {

using Views = std::vector<rondo_tensor>;

rondo_tensor bytes_at(unsigned char* data, int64_t count) {
  return strided(data, RONDO_U8, {count}, {1});
}

Views views_of(const Job& job, const Views& buffers) {
  Views views;
  for (const Operand& operand : job.operands) {
    rondo_tensor& view = views.emplace_back(operand.geometry);
    view.data = static_cast<unsigned char*>(buffers[operand.buffer].data) + operand.offset;
    view.origin = buffers[operand.buffer].origin;
  }
  return views;
}

Views views_of(Call call) {
  Views views;
  for (uint32_t i = 0; i < call->args.tensor_count; ++i)
    views.push_back(*call->args.tensors[i].tensor);
  return views;
}

uint64_t work(const Program& program, size_t job, const Views& views) {
  std::vector<rondo_arg> touched;
  for (size_t i = 0; i < views.size(); ++i) {
    const Operand& operand = program.jobs[job].operands[i];
    const bool is_private = operand.access >= RONDO_INTO_SUM;
    if (operand.touched)
      touched.push_back({&views[i], is_private ? uint32_t{RONDO_INOUT} : operand.access, 0});
  }
  return hash_and_fill(job, touched.data(), touched.size());
}

Views placed_buffers(const Program& program, unsigned char* arena, const Placement& placement) {
  Views buffers;
  for (const int64_t offset : placement) {
    buffers.push_back(bytes_at(arena + offset, program.buffer_bytes));
  }
  buffers.push_back(bytes_at(arena, program.buffer_bytes));
  return buffers;
}

std::vector<uint64_t> run_serially(const Program& program, Views buffers) {
  std::vector<std::vector<unsigned char>> heap;
  std::vector<uint64_t> hashes;
  for (const Step& step : program.steps) {
    if (step.kind == Step::kAlloc) {
      buffers.push_back(bytes_at(heap.emplace_back(step.bytes).data(), step.bytes));
    }
    std::deque<SerialReduction> reductions;
    for (size_t job = step.first_job; job < step.first_job + step.job_count; ++job) {
      Views views = views_of(program.jobs[job], buffers);
      for (size_t i = 0; i < views.size(); ++i) {
        const uint32_t access = program.jobs[job].operands[i].access;
        if (access >= RONDO_INTO_SUM)
          views[i] = reductions.emplace_back(views[i], access).private_view();
      }
      hashes.push_back(work(program, job, views));
    }
    for (const SerialReduction& reduction : reductions) reduction.fold();
  }
  return hashes;
}

}  // namespace

ProgramRunner::ProgramRunner(const Program& program, rondo_worker* worker, GraphSetup setup)
    : program_(program),
      arena_(kArenaBuffers * program.buffer_bytes),
      hashes_(program.jobs.size()),
      block_counts_(program.jobs.size()),
      is_for_child_(program.jobs.size()),
      nested_bodies_(program.jobs.size()),
      child_count_(setup.child != nullptr ? rondo_worker_child_count(worker) : 0),
      graph_(worker, setup, [this](Orch& orch) { orchestrate(orch); }) {}

Comparison ProgramRunner::compare(const Placement& placement, const rondo_call_config& config,
                                  int runs) {
  Random filler(++run_count_);
  for (unsigned char& byte : arena_) byte = filler.next() & 0xFF;
  std::fill(hashes_.begin(), hashes_.end(), 0);
  for (auto& count : block_counts_) count = 0;

  Bytes expected = arena_;
  std::vector<uint64_t> hashes;
  for (int run = 0; run < runs; ++run)
    hashes = run_serially(program_, placed_buffers(program_, expected.data(), placement));

  const Views buffers = placed_buffers(program_, arena_.data(), placement);
  Uses uses;
  for (int i = 0; i < kArgumentCount; ++i) uses.push_back(inout(buffers[i]));
  std::deque<Started> earlier;
  for (int run = 1; run < runs; ++run) earlier.emplace_back(graph_, Arguments(uses), config);
  Outcome outcome = graph_.run({uses}, config);
  for (Started& run : earlier) {
    if (const Outcome other = run.wait(); other.status != RONDO_OK) outcome = other;
  }
  if (outcome.status != RONDO_OK) return {outcome, "the run failed: " + outcome.message()};
  if (outcome.stats.task_count != program_.task_count) return {outcome, "task_count is wrong"};
  return {outcome, difference(expected, hashes, runs)};
}

std::string ProgramRunner::difference(const Bytes& arena, const std::vector<uint64_t>& hashes,
                                      int runs) const {
  for (size_t job = 0; job < hashes.size(); ++job) {
    const char* fault = nullptr;
    if (hashes_[job] != hashes[job]) fault = " read other bytes than in a serial run";
    if (block_counts_[job] != runs * program_.jobs[job].blocks && !is_for_child_[job])
      fault = " ran the wrong number of blocks";
    if (fault != nullptr) return "job " + std::to_string(job) + fault;
  }
  return arena == arena_ ? "" : "memory differs from that of a serial run";
}

void ProgramRunner::orchestrate(Orch& orch) {
  Views buffers;
  for (int i = 0; i < kArgumentCount; ++i) buffers.push_back(orch.tensor(i));
  buffers.push_back(bytes_at(arena_.data(), program_.buffer_bytes));

  for (const Step& step : program_.steps) {
    const size_t first = step.first_job;
    switch (step.kind) {
      case Step::kBeginScope:
        rondo_scope_begin(orch, step.flags);
        break;
      case Step::kEndScope:
        rondo_scope_end(orch);
        break;
      case Step::kAlloc:
        buffers.push_back(orch.alloc_bytes(step.bytes));
        break;
      case Step::kRelease:
        if (rondo_release(orch, &buffers[step.buffer]) != RONDO_OK) return;
        break;
      case Step::kWait: {
        const Views views = views_of(program_.jobs[first], buffers);
        if (orch.wait({views[0], program_.jobs[first].operands[0].access}) != RONDO_OK) return;
        hashes_[first] = work(program_, first, views);
        ++block_counts_[first];
        break;
      }
      case Step::kTask: {
        Member task = member_for(first, buffers, step.flags != 0);
        task.options.flags = step.flags;
        if (child_count_ != 0 && step.flags == 0) give_to_child(first, task);
        orch.submit(task.uses, task.body, task.options);
        break;
      }
      case Step::kGroup: {
        std::vector<Member> members;
        for (size_t job = first; job < first + step.job_count; ++job) {
          members.push_back(member_for(job, buffers, true));
        }
        orch.group(members, step.flags);
        break;
      }
    }
    if (orch.status() != RONDO_OK) return;
  }
}

Member ProgramRunner::member_for(size_t job, const Views& buffers, bool in_gang) {
  const Job& plan = program_.jobs[job];
  Member member;
  for (const rondo_tensor& view : views_of(plan, buffers)) {
    member.uses.push_back({view, plan.operands[member.uses.size()].access});
  }
  member.body = [this, job, in_gang](Call call) { return run_block(call, job, in_gang); };
  member.options.after = plan.after;
  member.options.blocks = plan.blocks;
  member.options.priority = plan.priority;
  if (child_count_ == 0) member.options.targets = plan.targets;
  return member;
}

// Staging reads all that a job declares, even where another job is writing, which ThreadSanitizer
// would report. So under a sanitizer, a job that declares more than it uses stays a plain kernel.
void ProgramRunner::give_to_child(size_t job, Member& task) {
  const Job& plan = program_.jobs[job];
  const auto is_touched = [](const Operand& operand) { return operand.touched; };
  if (plan.blocks != 1 || plan.deferral != Deferral::kNone ||
      (kSanitized && !std::ranges::all_of(plan.operands, is_touched))) {
    return;
  }
  is_for_child_[job] = task.options.is_for_child = true;
  Uses idle;
  const Uses declared = std::exchange(task.uses, {});
  for (size_t index = 0; index < declared.size(); ++index)
    (plan.operands[index].touched ? task.uses : idle).push_back(declared[index]);
  task.options.scalars = {kHashAndFill, job, task.uses.size()};
  task.uses.insert(task.uses.end(), idle.begin(), idle.end());
  task.uses.push_back(out(strided(&hashes_[job], RONDO_U64, {}, {})));
  for (uint32_t more = 0; more < mix(job) % 3; ++more)
    task.options.targets.push_back(mix(job + more + 1) % child_count_);
}

int32_t ProgramRunner::run_block(Call call, size_t job, bool in_gang) {
  const Job& plan = program_.jobs[job];
  // Relaxed, or the count would order tasks in the eyes of ThreadSanitizer. The run's end orders
  // it.
  block_counts_[job].fetch_add(1, std::memory_order_relaxed);
  if (!plan.targets.empty() && call->cube != plan.targets[0]) {
    return rondo_kernel_fail(call, 1, "ran outside its target");
  }
  // A group's members may overlap, so they take turns.
  for (uint32_t turn = 0; in_gang && turn <= call->member_index; ++turn) {
    if (rondo_kernel_barrier(call) != RONDO_OK) return rondo_kernel_fail(call, 2, "no barrier");
  }
  if (call->block_index != plan.working_block) return 0;

  if (plan.deferral == Deferral::kNested) return nest(call, job, 1 + mix(job) % 3);
  if (plan.deferral == Deferral::kPolled) return poll(call, job);
  const Views views = views_of(call);
  rondo_completion* completion = nullptr;
  if (plan.deferral != Deferral::kNone && rondo_kernel_defer(call, &completion) != RONDO_OK) {
    return rondo_kernel_fail(call, 3, "could not defer");
  }
  if (plan.deferral == Deferral::kWorkedOutside) {
    outsider_.post([this, job, views, completion] {
      hashes_[job] = work(program_, job, views);
      rondo_complete(completion, 0);
    });
    return 0;
  }
  if (completion != nullptr) rondo_complete(completion, 0);
  hashes_[job] = work(program_, job, views);
  return 0;
}

// A descendant does the job. At each level it must first see what some siblings have counted.
int32_t ProgramRunner::nest(Call call, size_t job, uint64_t levels) {
  const size_t operand_count = program_.jobs[job].operands.size();
  if (levels == 0) {
    Views views = views_of(call);
    views.resize(operand_count);
    hashes_[job] = work(program_, job, views);
    return 0;
  }
  rondo_orch* handle = nullptr;
  if (rondo_kernel_orch(call, &handle) != RONDO_OK) return rondo_kernel_fail(call, 4, "no handle");
  Orch orch(handle, &call->args, nested_bodies_[job].emplace_back());
  Random random(job + levels);
  const rondo_tensor count = orch.alloc_words(1);
  orch.submit({out(count)}, [](Call own) { at(tensor(own, 0)) = 0; });
  const int counters = random.between(0, 5);
  for (int counter = 0; counter < counters; ++counter) {
    orch.submit({{count, random.one_of<uint32_t>({RONDO_INOUT, RONDO_COMMUTE, RONDO_INTO_SUM})}},
                [](Call own) { ++at(tensor(own, 0)); }, {.priority = random.between(0, 1)});
  }
  if (random.percent(30) && (orch.wait(in(count)) != RONDO_OK || at(count) != counters))
    return rondo_kernel_fail(call, 5, "a wait returned too soon");

  Uses uses;
  for (const rondo_arg& arg : std::span(call->args.tensors, operand_count))
    uses.push_back({*arg.tensor, arg.access});
  uses.push_back(in(count));
  orch.submit(uses, [this, job, levels, counters, operand_count](Call own) {
    if (at(tensor(own, static_cast<int>(operand_count))) != counters)
      return rondo_kernel_fail(own, 6, "ran before its siblings");
    return nest(own, job, levels - 1);
  });
  if (random.percent(50)) rondo_release(orch, &count);
  return 0;
}

// The job is done by the last of a few tests.
int32_t ProgramRunner::poll(Call call, size_t job) {
  const auto test = [](void* body) { return (*static_cast<Body*>(body))(nullptr); };
  Body& body = nested_bodies_[job].emplace_back().emplace_back(
      [this, job, views = views_of(call),
       tests_left = std::make_shared<uint64_t>(mix(job) % 4)]() -> int32_t {
        if ((*tests_left)-- != 0) return RONDO_PENDING;
        hashes_[job] = work(program_, job, views);
        return RONDO_OK;
      });
  return rondo_kernel_poll(call, test, &body);
}

}  // namespace harness
