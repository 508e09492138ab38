#include "feed.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>

#include "orch.h"

namespace rondo::python {
namespace {

constexpr std::chrono::milliseconds kMoment{10};
// 6 MB of slices. A picture of more would show nothing further.
constexpr size_t kMostSlices = size_t{1} << 18;

}  // namespace

Feed::Feed(uintptr_t api, nb::object failures, Devices devices)
    : api_(*pointer_at<const rondo_api>(api)),
      failures_(std::move(failures)),
      devices_(std::move(devices)) {}

Feed::Frame::Frame(Feed& root, const rondo_kernel_call& call, bool is_on_device)
    : root(root), call(call), is_on_device(is_on_device), outer_(std::exchange(innermost_, this)) {}

// A generator may have left its block open, and the children's jobs are in the feed.
Feed::Frame::~Frame() {
  if (feed.is_valid()) {
    Feed& own = *nb::inst_ptr<Feed>(feed);
    own.await_children();
    own.frame_ = nullptr;
    own.handle_ = nullptr;
    own.end();
  }
  innermost_ = outer_;
}

nb::object Feed::of_job() {
  Frame& frame = *innermost_;
  if (frame.is_on_device) return nb::none();
  if (frame.feed.is_valid()) return frame.feed;
  const Feed& root = frame.root;
  rondo_orch* handle = nullptr;
  if (root.api_.kernel_orch(&frame.call, &handle) != RONDO_OK) throw std::bad_alloc();
  auto* const made = new Feed(address_of(&root.api_), root.failures_, root.devices_);
  made->frame_ = &frame;
  made->handle_ = handle;
  return frame.feed = nb::cast(made, nb::rv_policy::take_ownership);
}

void Feed::await_children() {
  if (is_of_this_job()) note(without_gil([&] { return api_.kernel_wait(&frame_->call); }));
}

// A call that fails returns only when the handle's tasks have ended.
void Feed::note(rondo_status status) {
  if (status == RONDO_OK) return;
  status_ = status;
  end();
}

// Passes on what has been queued.
void Feed::hand_over() {
  if (!is_of_this_job()) return has_requests_.notify_one();
  std::vector<Request> batch;
  {
    const std::lock_guard lock(mutex_);
    batch.swap(requests_);
  }
  note(without_gil([&]() -> rondo_status {
    for (const Request& request : batch) {
      if (const rondo_status status = carry_out(handle_, request); status != RONDO_OK)
        return status;
    }
    return RONDO_OK;
  }));
  const std::lock_guard lock(mutex_);
  carried_out_count_ = request_count_;
}

// A job on a core gets the caller's own array, so its view only has to cover the right bytes.
Feed::View Feed::view_of(nb::handle array, uint32_t access, bool is_for_device) const {
  if (!is_for_device && access < RONDO_INTO_SUM && is_a(array, imports.ndarray)) {
    const rondo_tensor view = footprint_of_ndarray(array);
    // It may have padding or pointers, which are not the runtime's to call unwritten.
    if ((access & RONDO_OUT) != 0 && view.dtype == RONDO_U8) access |= RONDO_IN;
    return {view, complete_access(access, view)};
  }
  Tensor tensor = to_tensor(array);
  devices_.place(tensor);
  return {tensor.view, complete_access(access, tensor.view)};
}

// Under the lock. The runtime numbers tasks in the order of their submission, so the id is known.
rondo_task_id Feed::queue(Request request) {
  last_task_ += request.is_wait ? 0 : 1;
  request.id = last_task_;
  requests_.push_back(std::move(request));
  ++request_count_;
  return last_task_;
}

std::vector<rondo_task_id> Feed::queue_markers(std::span<const View> views, rondo_task_id after) {
  std::vector<rondo_task_id> markers;
  for (size_t first = 0; first < views.size(); first += RONDO_MAX_TENSORS) {
    const auto part =
        views.subspan(first, std::min<size_t>(views.size() - first, RONDO_MAX_TENSORS));
    Request marker{.views = {part.begin(), part.end()}, .after = {after}};
    for (View& view : marker.views)
      view.access = view.access == RONDO_COMMUTE ? uint32_t{RONDO_INOUT} : view.access | RONDO_IN;
    markers.push_back(queue(std::move(marker)));
  }
  return markers;
}

rondo_task_id Feed::push(uint32_t kernel, nb::object job, const nb::list& uses,
                         const nb::list& after, int32_t priority, uint32_t label,
                         bool is_for_device) {
  Request request{.kernel = kernel, .priority = priority};
  request.views.reserve(uses.size() / 2);
  for (size_t i = 0; i + 1 < uses.size(); i += 2)
    request.views.push_back(view_of(uses[i], nb::cast<uint32_t>(uses[i + 1]), is_for_device));
  for (const nb::handle task : after) request.after.push_back(nb::cast<rondo_task_id>(task));

  const auto reduces = [](const View& view) { return view.access >= RONDO_INTO_SUM; };
  Job made{std::move(job), label, std::ranges::any_of(request.views, reduces)};

  // Views that do not fit go to markers before the task, and to others after it.
  std::vector<View> further;
  if (request.views.size() > RONDO_MAX_TENSORS) {
    further.assign(request.views.begin() + RONDO_MAX_TENSORS, request.views.end());
    request.views.resize(RONDO_MAX_TENSORS);
    if (is_for_device ||
        std::ranges::any_of(further, [](const View& view) { return view.tensor.space != 0; }))
      raise_error(RONDO_INVALID_ARGUMENT, "a task that uses a device takes at most 256 arrays");
    if (std::ranges::any_of(further, reduces))
      raise_error(RONDO_INVALID_ARGUMENT, "a task reduces only into its first 256 arrays");
  }
  rondo_task_id id = 0;
  {
    const std::lock_guard lock(mutex_);
    if (has_ended_ || is_closed_) return 0;
    for (const rondo_task_id marker : queue_markers(further, 0)) request.after.push_back(marker);
    jobs_.try_emplace(last_task_ + 1, std::move(made));
    id = queue(std::move(request));
    queue_markers(further, id);
  }
  hand_over();
  return id;
}

uint64_t Feed::request_task(rondo_task_id task) {
  const View token{view_of_bytes(address_of(&token_), address_of(&token_) + 1, 0), RONDO_INOUT};
  std::unique_lock lock(mutex_);
  queue({.priority = INT32_MAX, .views = {token}, .after = {task}});
  queue({.is_wait = true, .views = {token}});
  const uint64_t request = request_count_;
  lock.unlock();
  hand_over();
  return request;
}

uint64_t Feed::request_array(nb::handle array, uint32_t access) {
  const View view = view_of(array, access, false);
  std::unique_lock lock(mutex_);
  queue({.is_wait = true, .views = {view}});
  const uint64_t request = request_count_;
  lock.unlock();
  hand_over();
  return request;
}

template <class Condition>
bool Feed::await(Condition condition) {
  const LeavePython left;
  std::unique_lock lock(mutex_);
  return has_news_.wait_for(lock, kMoment, [&] { return has_ended_ || condition(); });
}

bool Feed::await_task(rondo_task_id task) {
  return await([&] {
    awaited_task_ = task;
    return !jobs_.contains(task);
  });
}

bool Feed::await_finished(uint64_t count) {
  return await([&] {
    awaited_count_ = count;
    return finished_count_ >= count;
  });
}

bool Feed::await_request(uint64_t request) {
  return await([&] { return carried_out_count_ >= request; });
}

bool Feed::is_finished(rondo_task_id task) {
  const std::lock_guard lock(mutex_);
  return !jobs_.contains(task);
}

std::vector<rondo_task_id> Feed::unfinished_tasks() {
  std::vector<rondo_task_id> tasks;
  const std::lock_guard lock(mutex_);
  tasks.reserve(jobs_.size());
  for (const auto& [task, job] : jobs_) tasks.push_back(task);
  return tasks;
}

bool Feed::has_ended() {
  const std::lock_guard lock(mutex_);
  return has_ended_;
}

uint64_t Feed::finished_count() {
  const std::lock_guard lock(mutex_);
  return finished_count_;
}

void Feed::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  has_requests_.notify_one();
}

void Feed::end() {
  std::vector<nb::object> unrun;  // Dropped after the lock.
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  for (auto& [task, job] : jobs_) unrun.push_back(std::move(job.function));
  has_news_.notify_all();
}

nb::bytes Feed::slices() {
  std::unique_lock lock(mutex_);
  const std::vector<Slice> copy = slices_;
  lock.unlock();
  return nb::bytes(copy.data(), copy.size() * sizeof(Slice));
}

rondo_status Feed::carry_out(rondo_orch* orch, const Request& request) const {
  if (request.is_wait) return api_.wait(orch, &request.views[0].tensor, request.views[0].access);
  rondo_arg args[RONDO_MAX_TENSORS];
  uint32_t count = 0;
  for (const View& view : request.views) args[count++] = {&view.tensor, view.access, 0};
  rondo_task task{};
  task.struct_size = sizeof task;
  task.kernel = request.kernel;
  // A nested task goes by its ancestor's id, so it says which job it is.
  const uint64_t job[] = {address_of(this), request.id};
  task.args = {args, job, count, handle_ != nullptr ? 2U : 0U};
  task.after = request.after.data();
  task.after_count = request.after.size();
  task.priority = request.priority;
  return api_.submit(orch, &task, nullptr);
}

int32_t Feed::orchestrate(rondo_orch* orch, const rondo_args* /*args*/, void* user_data) {
  const rondo_api& api = *static_cast<const rondo_api*>(user_data);
  Feed& feed = *static_cast<Feed*>(api.orch_run_data(orch));
  for (std::vector<Request> batch;; batch.clear()) {
    {
      std::unique_lock lock(feed.mutex_);
      feed.has_requests_.wait(lock, [&] { return feed.is_closed_ || !feed.requests_.empty(); });
      if (feed.requests_.empty()) return 0;
      batch.swap(feed.requests_);
    }
    size_t uncounted = 0;
    for (const Request& request : batch) {
      if (feed.carry_out(orch, request) != RONDO_OK) return 0;  // The run holds the reason.
      ++uncounted;
      if (!request.is_wait && &request != &batch.back()) continue;
      const std::lock_guard lock(feed.mutex_);
      feed.carried_out_count_ += std::exchange(uncounted, 0);
      feed.has_news_.notify_all();
    }
  }
}

void Feed::call(const Job& job, const rondo_kernel_call& call, bool is_on_device) {
  const Frame frame(*this, call, is_on_device);
  if (devices_.ordinals.empty() && !job.reduces) {
    job.function();
    return;
  }
  const int32_t ordinal = ordinal_of(call, devices_);
  // The arrays may be of the worker's memory, which must stay if one is kept, as by a traceback.
  nb::list owner;
  const auto pin_if_kept = [&] {
    if (Py_REFCNT(owner.ptr()) > 1) owner.append(failures_.attr("pin")());
  };
  try {
    nb::list arrays;
    for (uint32_t i = 0; i < call.args.tensor_count; ++i)
      arrays.append(kernel_array(call, i, owner, ordinal));
    job.function(is_on_device ? nb::cast(address_of(call.stream)) : nb::none(), ordinal, arrays);
  } catch (const std::exception&) {
    pin_if_kept();
    throw;
  }
  pin_if_kept();
}

int32_t Feed::run_job(const rondo_kernel_call* call, bool is_on_device) {
  Feed& root = *static_cast<Feed*>(call->run_data);
  const bool is_nested = call->args.scalar_count != 0;
  Feed& feed = is_nested ? *pointer_at<Feed>(call->args.scalars[0]) : root;
  const rondo_task_id id = is_nested ? call->args.scalars[1] : call->task;
  const EnterPython entered;
  const CurrentOrch none(nullptr);
  Job job;
  {
    const std::lock_guard lock(feed.mutex_);
    job = std::move(feed.jobs_.at(id));
  }
  const uint64_t start_ns = feed.api_.span_now_ns();
  try {
    root.call(job, *call, is_on_device);
  } catch (const std::exception&) {
    const std::string text = report_exception(feed.failures_, caught_exception(), call->task);
    root.close();  // The run's thread may be asleep, and would not learn of it.
    return feed.api_.kernel_fail(call, 1, text.c_str());
  }
  job.function.reset();
  const Slice slice{start_ns, feed.api_.span_now_ns(), job.label, call->core};
  const std::lock_guard lock(feed.mutex_);
  feed.jobs_.erase(id);
  ++feed.finished_count_;
  if (!is_nested && feed.slices_.size() < kMostSlices) feed.slices_.push_back(slice);
  if (id == feed.awaited_task_ || feed.finished_count_ == feed.awaited_count_)
    feed.has_news_.notify_all();
  return 0;
}

void define_feed(nb::module_& module) {
  nb::class_<Feed>(module, "Feed")
      .def(nb::init<uintptr_t, nb::object, Devices>())
      .def("push", &Feed::push,
           nb::sig("def push(self, kernel: int, job: object, uses: list[object], after: list[int], "
                   "priority: int, label: int, is_for_device: bool, /) -> int"))
      .def("request_task", &Feed::request_task)
      .def("request_array", &Feed::request_array)
      .def("await_task", &Feed::await_task)
      .def("await_request", &Feed::await_request)
      .def("close", &Feed::close)
      .def("end", &Feed::end)
      .def("await_finished", &Feed::await_finished)
      .def("is_finished", &Feed::is_finished)
      .def("await_children", &Feed::await_children)
      .def_static("is_in_job", &Feed::is_in_job)
      .def_static("of_job", &Feed::of_job, nb::sig("def of_job() -> Feed | None"))
      .def_prop_ro("is_of_this_job", &Feed::is_of_this_job)
      .def_prop_ro("status", &Feed::status)
      .def_prop_ro("failures", &Feed::failures, nb::sig("def failures(self) -> typing.Any"))
      .def_prop_ro("unfinished_tasks", &Feed::unfinished_tasks)
      .def_prop_ro("has_ended", &Feed::has_ended)
      .def_prop_ro("finished_count", &Feed::finished_count)
      .def_prop_ro("slices", &Feed::slices)
      .def_prop_ro("address", [](const Feed& self) { return address_of(&self); });
  module.attr("FEED_ORCHESTRATION") = address_of(Feed::orchestrate);
  module.attr("FEED_JOB") = address_of(Feed::run_on_core);
  module.attr("FEED_DEVICE_JOB") = address_of(Feed::run_on_device);
  module.attr("FEED_MARKER") = address_of(Feed::run_marker);
}

}  // namespace rondo::python
