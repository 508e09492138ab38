// One submitter's order: the tasks that it has in flight, the edges between them, and its scopes.
// It takes requests that have been checked, and shares nothing with other domains.
#pragma once

#include "base/build.h"
#include "orchestrator/backlog.h"
#include "orchestrator/call_listener.h"
#include "orchestrator/inline_runner.h"
#include "tensor/origin.h"

namespace rondo {

class Domain {
 public:
  Domain(Scheduler& scheduler, RunState& run, std::span<Ring, RONDO_RING_COUNT> rings,
         uint16_t worker_tag, uint64_t first_serial)
      : scheduler_(scheduler),
        run_(run),
        rings_(rings),
        window_(scheduler, run),
        inline_(scheduler, window_),
        backlog_(scheduler, window_),
        scope_serial_(first_serial),
        worker_tag_(worker_tag) {}

  void configure(bool runs_inline) { inline_.configure(runs_inline); }
  [[nodiscard]] bool runs_inline() const { return inline_.enabled(); }
  [[nodiscard]] bool reserve(const Allocator& allocator, const rondo_runtime_env& sizes) {
    return window_.reserve(allocator, sizes);
  }

  // Between runs.
  void give_back_tables() {
    std::destroy_at(&window_);
    std::construct_at(&window_, scheduler_, run_);
  }

  void begin(std::span<KernelProfile> profiles);
  void wait_for_all() { window_.wait_for_all(); }
  void end();  // Once every task has finished.

  // ---- Tasks ----

  [[nodiscard]] uint64_t task_count() const { return last_id_; }
  [[nodiscard]] bool could_hold(const Submission& submission) const {
    return window_.could_hold(submission);
  }

  // Gives the node the next id, and runs it here or lets it run. False, and no id is used, if it is
  // a gang that the chip has too few cores for.
  RONDO_HOT_INLINE bool add(const Submission& submission) {
    const rondo_task& task = submission.members[0];
    const Kernel& kernel = submission.kernels[task.kernel];
    const rondo_task_id id = ++last_id_;
    if (!submission.is_plain || !inline_.accepts(kernel) || run_.status() != RONDO_OK)
      return schedule(submission);
    ring_->task_window.touch();
    if (inline_.run(kernel, task.args, id)) [[unlikely]]
      window_.adopt(submission, id, *ring_, scopes_[depth_].manual);
    return true;
  }

  // A shorter way for a plain task whose views have not been checked; see TaskWindow.
  [[nodiscard]] bool is_predicting() const { return window_.is_predicting(); }
  void stop_predicting() { window_.stop_predicting(); }
  template <class FitStamps>
  bool expects(const Kernel& kernel, const rondo_args& args, FitStamps fit_stamps);
  [[nodiscard]] uint64_t name_of_expected() { return window_.name_of_expected(); }
  rondo_task_id add_expected(const Kernel& kernel, const rondo_args& args);

  // Tells a modelled chip of the node that is about to get the next id.
  void note_submit(const Submission& submission);
  // In place of add(), for a node that is not to run.
  rondo_task_id skip() { return ++last_id_; }
  // As add(), for a part of a reducing task.
  bool add_part(const Submission& part);
  // A copy between spaces, which stands outside any manual scope.
  void add_copy(const Submission& copy);

  // Returns once the submitter may touch the view.
  void wait_for(const rondo_tensor& tensor, uint32_t access);
  // The same for a view that only the runtime knows.
  void wait_for_writers(const rondo_tensor& tensor) {
    window_.wait_for(tensor, false, last_id_ + 1);
  }

  // ---- Scopes, and their memory ----

  [[nodiscard]] uint32_t depth() const { return depth_; }
  [[nodiscard]] uint32_t ring_index() const {
    return std::min<uint32_t>(depth_, RONDO_RING_COUNT - 1);
  }
  [[nodiscard]] const Heap& heap() const { return ring_->heap; }
  [[nodiscard]] bool is_in_manual_scope() const { return scopes_[depth_].manual != 0; }
  void open_scope(bool manual);
  void close_scope();

  // Sets the data and origin of `view` to a block that the heap admits. Fails only as the run does.
  Status allocate(uint64_t bytes, CallListener* listener, rondo_tensor& view);
  [[nodiscard]] bool is_open(Origin scope) const {
    return scope.depth() <= depth_ && scopes_[scope.depth()].origin == scope.bits();
  }

  // False for a stamp of the runs around a nested one, which it cannot judge.
  [[nodiscard]] bool may_judge(Origin scope) const {
    return kIsMinimal || !run_.is_nested ||
           (scopes_[0].origin != 0 &&
            scope.is_among_scopes(serial_before_run_, scope_serial_ - serial_before_run_));
  }

  [[nodiscard]] bool leaves_block(Origin scope, uint64_t begin, uint64_t end) const {
    return heap_of(scope).leaves_block(begin, end);
  }

  // ---- Blocks that end before their scope; see release.cpp ----

  static uint32_t ring_of(Origin scope) {
    return std::min<uint32_t>(scope.depth(), RONDO_RING_COUNT - 1);
  }
  [[nodiscard]] const Heap& heap_of(Origin scope) const { return rings_[ring_of(scope)].heap; }
  // Lets the blocks of a scope's ring end in any order. From then on is_open() knows no view of
  // them.
  [[nodiscard]] bool scatter(Origin scope, const Allocator& allocator, const Allocator& source);
  // These two are for a ring that is scattered. Null if the view is stale.
  [[nodiscard]] BlockList::Block* live_block(const rondo_tensor& view) const {
    const Origin origin(view.origin);
    BlockList::Block* block = heap_of(origin).find_block(view.data);
    const bool is_live =
        block != nullptr && block->origin == origin.bits() && is_open(Origin(block->scope));
    return is_live ? block : nullptr;
  }
  void release(BlockList::Block& block);

 private:
  Status allocate_scattered(uint64_t bytes, CallListener* listener, rondo_tensor& view);
  RONDO_HOT_INLINE void hand_out(std::byte* memory, uint64_t bytes, CallListener* listener) {
    const bool is_marked =
        listener != nullptr && listener->add_alloc(ring_index(), ring_->heap, memory, bytes);
    if (scheduler_.is_modelled()) [[unlikely]]
      platform::note_alloc(scheduler_.chip(), {memory, static_cast<size_t>(bytes)}, is_marked);
  }
  bool schedule(const Submission& submission);
  void help_after_submit() {
    if (!kIsMinimal && last_id_ % tuning::kTasksBetweenTrims == 0 && inline_.enabled())
      backlog_.trim();
    if (scheduler_.gangs().need_caller()) [[unlikely]]
      join_gangs();
  }
  void join_gangs();

  void enter_scope(bool manual);

  Scheduler& scheduler_;
  RunState& run_;
  std::span<Ring, RONDO_RING_COUNT> rings_;

  Ring* ring_ = nullptr;  // The current scope's.
  rondo_task_id last_id_ = 0;
  uint32_t depth_ = 0;
  TaskWindow window_;
  InlineRunner inline_;
  Backlog backlog_;
  Scope scopes_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  uint64_t scope_serial_;
  uint64_t serial_before_run_ = 0;
  uint16_t worker_tag_;
  // Set by scatter(), so that a program without rondo_release does not link it.
  decltype(&Domain::allocate_scattered) allocate_scattered_ = nullptr;
};

}  // namespace rondo
