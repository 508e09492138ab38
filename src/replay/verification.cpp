#include "replay/verification.h"

#include <cinttypes>

#include "replay/heap_blocks.h"

namespace rondo {
namespace {

Status no_memory_to_verify(rondo_error* error) {
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory to verify the static graph");
}

Status not_static(rondo_error* error, rondo_task_id task, const char* kernel, const char* how) {
  fail(error, RONDO_ORCHESTRATION_FAILED, "the graph is not static: task %" PRIu64 "%s%.100s%s %s",
       task, *kernel == '\0' ? "" : " (kernel '", kernel, *kernel == '\0' ? "" : "')", how);
  error->task = task;
  return error->status;
}

Status stored(rondo_error* error, const char* where) {
  return fail(error, RONDO_ORCHESTRATION_FAILED,
              "the graph is not static: the orchestration itself stores in %s, which a replay "
              "would not; make that store a task",
              where);
}

// Logs the calls, and sees that rondo_alloc blocks stay as they were given.
class Rehearsal final : public CallListener {
 public:
  Rehearsal(const Allocator& allocator, RunState& run, uint64_t recorded_nodes)
      : CallListener(true),
        run_(run),
        recorded_nodes_(recorded_nodes),
        log_(allocator),
        blocks_(allocator) {}

  void add_node(const Submission& submission) override {
    // One node too many is enough to tell of.
    if (nodes_++ <= recorded_nodes_) log_.add_node(submission);
  }
  void add_scope_begin(bool manual) override {
    log_.add_scope_begin(manual);
    first_blocks_[++depth_] = blocks_.size();
  }
  void add_scope_end() override {
    log_.add_scope_end();
    check_blocks_from(first_blocks_[depth_--]);
  }
  bool add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override {
    log_.add_alloc(ring, heap, memory, bytes);
    rondo_error error;
    // A release tells only the aligned size.
    if (!blocks_.push({memory, static_cast<size_t>(align_up(bytes, RONDO_HEAP_ALIGN))})) {
      no_memory_to_verify(&error);
      run_.fail(error);
      return false;
    }
    mark_unfilled(blocks_.back());
    return true;
  }
  // The next block to have this memory will be marked anew.
  void add_release(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override {
    log_.add_release(ring, heap, memory, bytes);
    check({memory, static_cast<size_t>(bytes)});
  }
  void move_private(std::span<std::byte> /*from*/, std::byte* /*to*/) override {}
  void add_wait(const rondo_tensor& /*tensor*/, uint32_t /*access*/) override {
    rondo_error error;
    not_static(&error, nodes_ + 1, "", "follows a wait that is not in the recording");
    run_.fail(error);
  }

  void check_blocks_from(size_t first) {
    for (size_t index = first; index < blocks_.size(); ++index) check(blocks_[index]);
    blocks_.truncate(first);
  }

  [[nodiscard]] const CallLog& log() const { return log_; }

 private:
  void check(std::span<std::byte> block) {
    if (is_unfilled(block)) return;
    rondo_error error;
    stored(&error, "a rondo_alloc block");
    run_.fail(error);
  }

  RunState& run_;
  uint64_t recorded_nodes_;
  uint64_t nodes_ = 0;
  CallLog log_;
  Vector<std::span<std::byte>> blocks_;  // Of the open scopes.
  size_t first_blocks_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  uint32_t depth_ = 0;
};

// A hash of memory. Each step is one to one, so a change within one word always changes it.
class Digest {
 public:
  explicit Digest(RunState& run) : run_(run) {}

  void add(const Footprint& print) { add_steps(print, print.step_count, print.begin); }
  [[nodiscard]] uint64_t value() const { return value_; }

 private:
  void add_steps(const Footprint& print, uint32_t steps, uint64_t begin) {
    if (steps == 0) {
      add_bytes(begin, begin + static_cast<uint64_t>(print.run));
      return;
    }
    const Footprint::Step& step = print.steps[steps - 1];
    for (int64_t index = 0; index <= step.last && run_.status() == RONDO_OK; ++index)
      add_steps(print, steps - 1, begin + static_cast<uint64_t>(index * step.bytes));
  }

  void add_bytes(uint64_t begin, uint64_t end) {
    constexpr uint32_t kWordsBetweenPolls = 1 << 16;
    for (; begin < end; begin += sizeof(uint64_t)) {
      if (++words_ % kWordsBetweenPolls == 0 && run_.halted()) return;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* bytes = reinterpret_cast<const void*>(static_cast<uintptr_t>(begin));
      uint64_t word = 0;
      if (end - begin >= sizeof word) {
        std::memcpy(&word, bytes, sizeof word);
      } else {
        std::memcpy(&word, bytes, static_cast<size_t>(end - begin));
      }
      value_ = std::rotl((value_ ^ word) * kHashFactor, 29);
    }
  }

  RunState& run_;
  uint64_t value_ = 0;
  uint32_t words_ = 0;
};

// A digest of each argument, and a last one of all else that the recorded tasks use outside the
// heaps. Memory of other spaces is beyond an orchestration's reach.
void digest_memory(const Recording& recording, const rondo_args& args, RunState& run,
                   uint64_t* digests) {
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    const rondo_tensor& tensor = *args.tensors[index].tensor;
    Digest digest(run);
    if (tensor.space == 0 && !is_empty(tensor)) digest.add(footprint_of(tensor));
    digests[index] = digest.value();
  }
  Digest digest(run);
  uint64_t done = 0;  // Growing prefixes of one array would otherwise be read again and again.
  for (const ViewId view : recording.key.views_outside_arguments()) {
    const rondo_tensor& tensor = recording.calls.views[view];
    if (tensor.space != 0) continue;
    Footprint print = footprint_of(tensor);
    if (print.step_count == 0) {
      if (print.end <= done) continue;
      const uint64_t begin = std::max(print.begin, std::exchange(done, print.end));
      print = footprint_of_range(begin, print.end - begin);
    }
    digest.add(print);
  }
  digests[args.tensor_count] = digest.value();
}

// Whether two calls of a RONDO_KERNEL_PADDED_SCALARS kernel differ only past their scalars' first
// bytes. Each scalar is two of a call's words, so it is enough to count the words that differ.
bool differ_in_padding(const CallReader& now, const CallReader& then) {
  if (now.words().size() != then.words().size()) return false;
  const rondo_args &ours = now.node().members[0].args, &theirs = then.node().members[0].args;
  if (ours.scalar_count != theirs.scalar_count) return false;
  size_t unexplained = 0;
  for (size_t at = 0; at < now.words().size(); ++at)
    unexplained += static_cast<size_t>(now.words()[at] != then.words()[at]);
  for (uint32_t index = 0; index < ours.scalar_count; ++index) {
    if (std::memcmp(&ours.scalars[index], &theirs.scalars[index], 1) != 0) return false;
    const uint64_t changed = ours.scalars[index] ^ theirs.scalars[index];
    unexplained -= size_t{static_cast<uint32_t>(changed) != 0} + size_t{changed >> 32 != 0};
  }
  return unexplained == 0;
}

Status compare_calls(const Calls& recorded, const CallLog& log, const Kernel* kernels,
                     const Allocator& allocator, rondo_error* error) {
  Calls fresh;
  CallReader now, then;
  if (log.finish(fresh) != LogResult::kDone ||
      !now.open(allocator, fresh, kernels, Reading::kAsAsked) ||
      !then.open(allocator, recorded, kernels, Reading::kAsAsked)) {
    return no_memory_to_verify(error);
  }
  const auto is_same_view = [&](Calls::Use ours, Calls::Use theirs) {
    const rondo_tensor &a = fresh.views[ours.view()], &b = recorded.views[theirs.view()];
    return ours.access() == theirs.access() && same_geometry(a, b) &&
           (a.data == b.data || is_empty(a));
  };
  rondo_task_id task = 1;
  while (!now.at_end()) {
    const bool is_node = now.next() == Call::kNode;
    const char* kernel = is_node ? kernels[now.node().members[0].kernel].name : "";
    if (is_node && task > recorded.totals.nodes - recorded.totals.parts)
      return not_static(error, task, kernel, "is not in the recording");
    const bool was_recorded = !then.at_end();
    const bool was_node = was_recorded && then.next() == Call::kNode;
    const bool is_padded =
        is_node && was_node && kernels[now.node().members[0].kernel].has_padded_scalars;
    if (!was_recorded || !(is_padded ? differ_in_padding(now, then)
                                     : std::ranges::equal(now.words(), then.words()))) {
      return not_static(error, task, kernel,
                        is_node ? "differs from the recording"
                                : "follows other scopes or allocations than in the recording");
    }
    if (!std::ranges::equal(now.uses(), then.uses(), is_same_view))
      return not_static(error, task, kernel, "has other views than in the recording");
    task += static_cast<uint64_t>(is_node);
  }
  if (then.at_end()) return RONDO_OK;
  return not_static(
      error, task, "",
      "is in the recording, or scopes or allocations before it are, but did not come");
}

}  // namespace

void verify_recording(const Recording& recording, const Program& program, const rondo_args& args,
                      Orchestrator& orchestrator, const Allocator& allocator) {
  RunState& run = orchestrator.run().state;
  // The key's copy, since the orchestration may change the caller's.
  const rondo_args kept = recording.key.stamped_args();
  uint64_t before[RONDO_MAX_TENSORS + 1];
  uint64_t after[RONDO_MAX_TENSORS + 1];
  digest_memory(recording, kept, run, before);
  Rehearsal rehearsal(allocator, run, recording.task_count);
  // The diagnostics are of the replay that follows.
  TaskObserver* const observer = std::exchange(run.observer, nullptr);
  orchestrator.stream(program, args, &rehearsal);
  run.observer = observer;
  rehearsal.check_blocks_from(0);
  if (run.status() != RONDO_OK) return;

  rondo_error error;
  if (compare_calls(recording.calls, rehearsal.log(), program.table.kernels.data(), allocator,
                    &error) != RONDO_OK) {
    run.fail(error);
    return;
  }
  digest_memory(recording, kept, run, after);
  const uint32_t count = kept.tensor_count;
  const auto index =
      static_cast<uint32_t>(std::mismatch(before, before + count + 1, after).first - before);
  if (index > count) return;
  stored(&error, index < count ? "that argument" : "memory that its tasks use");
  if (index < count) prefix(&error, error.status, "the run's tensors[%u]: ", index);
  run.fail(error);
}

}  // namespace rondo
