#include "support/program_runner.h"

#include <algorithm>
#include <utility>

#include "support/child_plugin.h"
#include "support/elements.h"
#include "support/sanitized.h"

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

uint64_t work(const Program& program, size_t job, const Views& views) {
  std::vector<rondo_arg> touched;
  for (size_t i = 0; i < views.size(); ++i) {
    const Operand& operand = program.jobs[job].operands[i];
    if (operand.touched) touched.push_back({&views[i], operand.access, 0});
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
    for (size_t job = step.first_job; job < step.first_job + step.job_count; ++job) {
      hashes.push_back(work(program, job, views_of(program.jobs[job], buffers)));
    }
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
      child_count_(setup.child != nullptr ? rondo_worker_child_count(worker) : 0),
      graph_(worker, setup, [this](Orch& orch) { orchestrate(orch); }) {}

Comparison ProgramRunner::compare(const Placement& placement, const rondo_call_config& config) {
  Random filler(++run_count_);
  for (unsigned char& byte : arena_) byte = filler.next() & 0xFF;
  std::fill(hashes_.begin(), hashes_.end(), 0);
  for (auto& count : block_counts_) count = 0;

  Bytes expected = arena_;
  const auto hashes = run_serially(program_, placed_buffers(program_, expected.data(), placement));

  const Views buffers = placed_buffers(program_, arena_.data(), placement);
  Uses uses;
  for (int i = 0; i < kArgumentCount; ++i) uses.push_back(inout(buffers[i]));
  const Outcome outcome = graph_.run({uses}, config);
  if (outcome.status != RONDO_OK) return {outcome, "the run failed: " + outcome.message()};
  if (outcome.stats.task_count != program_.task_count) return {outcome, "task_count is wrong"};
  return {outcome, difference(expected, hashes)};
}

std::string ProgramRunner::difference(const Bytes& arena,
                                      const std::vector<uint64_t>& hashes) const {
  for (size_t job = 0; job < hashes.size(); ++job) {
    const char* fault = nullptr;
    if (hashes_[job] != hashes[job]) fault = " read other bytes than in a serial run";
    if (block_counts_[job] != program_.jobs[job].blocks && !is_for_child_[job])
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

  Views views;
  for (uint32_t i = 0; i < call->args.tensor_count; ++i) {
    views.push_back(*call->args.tensors[i].tensor);
  }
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

}  // namespace harness
