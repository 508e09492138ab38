// The way of a predicted call, from the orchestrator down to the window. It is in one file so that
// it can be one function.
#include "orchestrator/orchestrator.h"
#include "orchestrator/task_window_inline.h"

namespace rondo {
namespace {

// Keeps the compiler from loading two fields as one. The caller may just have stored one of them,
// and the wider load would then wait until all earlier stores had reached the cache.
inline uint32_t alone(uint32_t field) {
  asm("" : "+r"(field));
  return field;
}

// `known` has a dimension, and is in space 0.
inline bool is_same_view(const rondo_tensor& given, const rondo_tensor& known) {
  if (given.data != known.data ||
      ((given.dtype ^ known.dtype) | (given.ndim ^ known.ndim) | (given.flags ^ known.flags) |
       given.space) != 0 ||
      given.shape[0] != known.shape[0] || given.strides[0] != known.strides[0])
    return false;
  for (size_t dim = known.ndim - 1; dim != 0; --dim) {
    if (given.shape[dim] != known.shape[dim] || given.strides[dim] != known.strides[dim])
      return false;
  }
  return true;
}

// True for most plain tasks. The window bounds their counts of arguments.
inline bool has_no_options(const rondo_task& task) {
  return (task.flags | static_cast<uint32_t>(task.priority) | task.target_count | task.reserved |
          task.after_count | task.block_count / 2) == 0 &&
         task.config == nullptr;
}

// Edges that are asked for, left out or shared among members are not those of the views alone.
bool is_predictable(const Submission& submission, uint64_t manual) {
  const rondo_task& task = submission.members[0];
  if (submission.is_group || submission.part != Part::kWhole || task.after_count != 0 ||
      manual != 0)
    return false;
  return submission.is_plain ||
         std::all_of(
             task.args.tensors, task.args.tensors + task.args.tensor_count,
             [](const rondo_arg& arg) { return arg.access <= (RONDO_INOUT | RONDO_NO_DEP); });
}

}  // namespace

// ---- The window ----

template <class FitStamps>
RONDO_HOT_INLINE inline bool TaskWindow::expects(const rondo_args& args, FitStamps fit_stamps) {
  const PredictedStep& step = predictor().expected();
  if (args.tensor_count != step.unchecked_key || args.tensor_count == PredictedStep::kNoKey ||
      args.scalar_count > kMostExpectedScalars || !predictor().is_sure() ||
      (args.tensors == nullptr && args.tensor_count != 0) ||
      (args.scalars == nullptr && args.scalar_count != 0))
    return false;
  const rondo_arg* known = step.args;
  prefetch(known + tuning::kStepViewsFetchedAhead);
  uint64_t stamps = 0;
  for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count)) {
    if (arg.tensor == nullptr || ((arg.access ^ known->access) | arg.reserved) != 0 ||
        !is_same_view(*arg.tensor, *known->tensor))
      return false;
    stamps |= arg.tensor->origin;
    ++known;
  }
  return stamps == 0 || fit_stamps();
}

[[gnu::noinline]] void TaskWindow::clear_cells() {
  if (predictor().next_cells_are_in_use()) list_predicted();
  predictor().clear_next_cells();
}

inline void TaskWindow::clear_cells_if_due() {
  if (predictor().must_clear_cells()) [[unlikely]]
    clear_cells();
}

inline void TaskWindow::pass(TaskIndex task, rondo_task_id next_id) {
  if (predictor().pass(task)) [[unlikely]]
    predictor().turn({in_flight(), next_id});
}

// Those that are unretired.
RONDO_HOT_INLINE inline std::span<const TaskIndex> TaskWindow::expected_predecessors() {
  TaskIndex* const first = map_.scratch();
  return {first, predictor().list_predecessors(first)};
}

RONDO_HOT_INLINE inline void TaskWindow::link_expected(TaskIndex task, Ring& ring) {
  const uint32_t most = predictor().expected().edge_count;
  if (most > edge_room(ring)) [[unlikely]] {
    wait_until(Resource::kDepPool,
               [&] { return expected_predecessors().size() <= edge_room(ring); });
  }
  slots_[task].cell = predictor().cell();
  link(task, expected_predecessors(), ring);
}

RONDO_HOT_INLINE inline void TaskWindow::add_expected(const Kernel& kernel, const rondo_args& args,
                                                      rondo_task_id id, Ring& ring) {
  reclaim_if_due();
  clear_cells_if_due();
  wait_until(Resource::kTaskWindow, [&ring] { return ring.task_window.room() != 0; });
  const TaskIndex task = take_slot(*kernel.profile, id, ring, kIsPassed);
  TaskLaunch& launch = launches_[task];
  uint64_t* scalars = launch.scalars;
  if (args.scalar_count > TaskLaunch::kInlineScalars) {
    prefetch_for_write(&inline_args_[task] + tuning::kSlotsFetchedAhead);
    scalars = new (&inline_args_[task]) uint64_t[kMostExpectedScalars];
  }
  launch.args = {predictor().expected().args, scalars, alone(args.tensor_count), args.scalar_count};
  for (uint32_t i = 0; i < args.scalar_count; ++i) {
    scalars[i] = args.scalars[i];
    asm("");  // Or the loop becomes a call of memcpy.
  }
  launch.kernel = &kernel;
  launch.id = id;
  launch.plan = nullptr;
  link_expected(task, ring);
  pass(task, id + 1);
}

TaskIndex TaskWindow::add_expected_with_room(const Submission& submission, rondo_task_id id,
                                             Ring& ring) {
  reclaim_if_due();
  Carver spill(nullptr);
  const TaskIndex task = open_slot(submission, id, ring, spill);
  write_launch(submission, states_[task], id, launches_[task], inline_args_[task].args, spill,
               [&](const rondo_args& args, rondo_arg* interned) {
                 std::copy_n(predictor().expected().args, args.tensor_count, interned);
               });
  if (launches_[task].plan != nullptr && !admit_plan(task)) return kNoTask;
  link_expected(task, ring);
  return task;
}

bool TaskWindow::add_with_predictor(const Submission& submission, rondo_task_id id, Ring& ring,
                                    uint64_t manual) {
  const rondo_task& given = submission.members[0];
  bool is_met = false;
  if (is_predictable(submission, manual)) {
    is_met = predictor().meet(static_cast<uint16_t>(given.args.tensor_count), given.args.tensors,
                              {in_flight(), id});
  } else {
    predictor().lose_track();
  }
  const bool is_predicted = is_met && predictor().is_sure();
  if (is_predicted && submission.is_plain && given.args.scalar_count <= kMostExpectedScalars) {
    add_expected(submission.kernels[given.kernel], given.args, id, ring);
    is_predicting_ = predictor().expected().unchecked_key != PredictedStep::kNoKey;
    return true;
  }
  if (is_met) clear_cells_if_due();
  if (!is_predicted) list_predicted();
  const TaskIndex task = is_predicted ? add_expected_with_room(submission, id, ring)
                                      : add_inferred(submission, id, ring, manual);
  if (task == kNoTask) return false;
  if (is_met) {
    if (!is_predicted) predictor().note_inferred();
    slots_[task].state |= kIsPassed;
    slots_[task].cell = predictor().cell();
    pass(task, id + 1);
  }
  return true;
}

void TaskWindow::pass_over(const rondo_args& args, rondo_task_id id) {
  if (predictor().rests() ||
      !predictor().meet(static_cast<uint16_t>(args.tensor_count), args.tensors, {0, id}))
    return;
  clear_cells_if_due();
  pass(kNoTask, id + 1);
}

// False if the wait is still to be made.
bool TaskWindow::wait_as_predicted(const rondo_tensor& tensor, bool write, rondo_task_id next_id) {
  const rondo_arg arg{&tensor, write ? uint32_t{RONDO_OUT} : uint32_t{RONDO_IN}, 0};
  if (predictor().rests() || !predictor().meet_wait(arg, {in_flight(), next_id})) return false;
  clear_cells_if_due();
  const bool is_predicted = predictor().is_sure();
  if (is_predicted) {
    std::span<const uint16_t> edges = predictor().expected().edges();
    wait_until(Resource::kWait, [&] {
      while (!edges.empty() && predictor().task_at(edges.front()) == kNoTask)
        edges = edges.subspan(1);
      return edges.empty();
    });
  }
  pass(kNoTask, next_id);
  return is_predicted;
}

// They have their edges already, so those that the map finds are not used.
void TaskWindow::list_latest() {
  predictor().visit_latest([&](TaskIndex task) {
    Slot& slot = slots_[task];
    if ((slot.state & kIsListed) != 0) return;
    const TaskLaunch& launch = launches_[task];
    const rondo_args args = launch.plan != nullptr ? launch.plan->members[0].args : launch.args;
    if ((slot.state & kHasRoom) == 0) {
      const uint32_t count = args.tensor_count;
      const size_t bytes =
          count > InlineArgs::kCapacity ? Carver::bytes_for<TensorMap::Use>(count) : 0;
      void* block = nullptr;
      wait_until(Resource::kTaskWindow, [&] {
        return slot.id == 0 ||
               (has_table_room(count) && (bytes == 0 || (block = spill_.take(bytes)) != nullptr));
      });
      if (slot.id == 0) return;
      give_room(slot, count, block, bytes);
    }
    slot.state |= kBorrows;
    predictor().add_borrower();
    predictor().note_inferred();
    begin_in_map(task, 0);
    rondo_arg unused[RONDO_MAX_TENSORS];
    map_.use_all(args, unused);
  });
}

// ---- Above it ----

template <class FitStamps>
RONDO_HOT_INLINE inline bool Domain::expects(const Kernel& kernel, const rondo_args& args,
                                             FitStamps fit_stamps) {
  return inline_.passes_up(kernel) && window_.expects(args, fit_stamps);
}

RONDO_HOT_INLINE inline rondo_task_id Domain::add_expected(const Kernel& kernel,
                                                           const rondo_args& args) {
  const rondo_task_id id = ++last_id_;
  window_.add_expected(kernel, args, id, *ring_);
  help_after_submit();
  return id;
}

[[gnu::noinline]] bool Orchestrator::plainly_fit_stamps(const rondo_args& args) const {
  return std::all_of(args.tensors, args.tensors + args.tensor_count, [&](const rondo_arg& arg) {
    return arg.tensor->origin == 0 ||
           (rondo::is_plainly_valid(*arg.tensor) && plainly_fits_stamp(*arg.tensor));
  });
}

Status Orchestrator::submit_predicted(const rondo_task* task, rondo_task_id* out_id) {
  Domain& domain = run_.root;
  if (bars_short_way_ || run_.state.halted() || task == nullptr ||
      task->struct_size != sizeof *task || task->kernel >= table_.given_count ||
      !has_no_options(*task) || table_.kernels[task->kernel].core_kind != RONDO_CORE_ANY ||
      !domain.expects(table_.kernels[task->kernel], task->args,
                      [&] { return plainly_fit_stamps(task->args); })) [[unlikely]] {
    domain.stop_predicting();
    return submit_unpredicted(task, out_id);
  }
  if (listener_ != nullptr) [[unlikely]]
    listener_->add_predicted_node({{task, 1}, table_.kernels.data()}, domain.name_of_expected());
  const Busy busy(*this);
  const rondo_task_id id = domain.add_expected(table_.kernels[task->kernel], task->args);
  if (out_id != nullptr) *out_id = id;
  return RONDO_OK;
}

}  // namespace rondo
