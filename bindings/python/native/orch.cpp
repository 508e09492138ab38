#include "orch.h"

#include "context.h"

namespace rondo::python {
namespace {

// From None, an integer, or an iterable in which None is skipped.
template <class T>
void read_numbers(nb::handle given, const char* name, std::vector<T>& numbers) {
  numbers.clear();
  const auto add = [&](nb::handle item) {
    if (item.is_none()) return;
    if (T number = 0; nb::try_cast(item, number)) return numbers.push_back(number);
    raise_error(RONDO_INVALID_ARGUMENT,
                std::string(name) + " cannot hold " + nb::repr(item).c_str());
  };
  if (given.is_none() || PyLong_Check(given.ptr()) || is_a(given, imports.numpy_scalar))
    return add(given);
  for (const nb::handle item : given) add(item);
}

}  // namespace

Orch::Turn::Turn(Orch& orch) : orch_(orch) {
  // Only the orchestration's own thread may look at the rest.
  const bool is_own_thread = pthread_equal(orch.thread_, pthread_self()) != 0;
  if (is_own_thread && orch.orch_ == nullptr)
    raise_error(RONDO_INVALID_STATE, orch.call_ != nullptr ? "the kernel has returned"
                                                           : "the orchestration has returned");
  if (!is_own_thread || orch.is_busy_) {
    raise_error(RONDO_INVALID_STATE,
                "only the orchestration may use its Orch, not a kernel or another thread, and not "
                "once it has returned; each kernel gets its own from call.orch()");
  }
  orch.is_busy_ = true;
}

template <class Call>
void Orch::call(Call native) {
  const Turn turn(*this);
  const rondo_status status = without_gil(native);
  if (status == RONDO_OK) return;
  const nb::object error = imports.refusal(status);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

Orch::Orch(rondo_orch* orch, const Callback& callback, nb::handle state)
    : orch_(orch),
      api_(*callback.api),
      callback_(callback),
      state_(state),
      memory_(state.attr("memory")),
      captures_(nb::object(state.attr("captured")), memory_),
      first_context_(copy_current_context()),
      may_be_recorded_(callback.is_static) {}

Orch::Orch(rondo_orch* orch, const Callback& callback, nb::handle state,
           const rondo_kernel_call& call, nb::handle held)
    : orch_(orch),
      api_(*callback.api),
      callback_(callback),
      call_(&call),
      state_(state),
      memory_(state.attr("memory")),
      captures_(held, memory_),
      first_context_(state.attr(imports.contexts_name)[nb::int_(context_word_of(call.args))]),
      may_be_recorded_(false) {}

void Orch::wait_for_children() {
  call([&] { return api_.kernel_wait(call_); });
}

void Orch::outlast_users_of_own_arrays() {
  if (!captures_.holds_any()) return;
  is_busy_ = true;
  without_gil([&] { return api_.kernel_wait(call_); });  // The run holds any failure.
  is_busy_ = false;
}

Tensor Orch::argument(const rondo_tensor& view, nb::handle owner) {
  captures_.ignore(owner);
  return {view, nb::borrow(owner), nb::hasattr(owner, "lend_to"),
          callback_.devices.ordinal_of(view)};
}

void Orch::check_own_arrays(const AllocationTag& tag) {
  scratch_ = {};
  if (may_be_recorded_ && captures_.has_own_array(tag)) forbid_replay();
}

void Orch::close() {
  orch_ = nullptr;
  scratch_ = {};
  captures_.clear();
  first_context_.reset();
  last_context_.reset();
}

void Orch::prepare(Task& out, nb::handle kernel, const nb::args& values,
                   const TaskOptions& options) {
  const Turn turn(*this);
  const KernelEntry& entry = find(kernel);
  uint64_t word = context_word(entry);
  if (!options.config.is_none()) {
    if (!nb::hasattr(options.config, "_pointees"))
      throw nb::type_error("config must be a CallConfig");
    if (entry.is_child && word != 0)
      word = nb::cast<uint64_t>(state_.attr("task_word")(word, options.config));
  }
  out.arguments.read(values, entry.parameters, callback_.devices, word);
  rondo_task& task = out.task = {};
  task.args = out.arguments.args();
  for (uint32_t i = 0; i < task.args.tensor_count; ++i)
    keep(out.arguments.tensors()[i], (task.args.tensors[i].access & RONDO_NO_DEP) == 0);
  read_numbers(options.after, "after", out.after);
  read_numbers(options.targets, "targets", out.targets);
  if (options.blocks == 0) raise_error(RONDO_INVALID_ARGUMENT, "blocks must be at least 1");
  task.struct_size = sizeof task;
  task.kernel = entry.index;
  task.after = out.after.data();
  task.after_count = out.after.size();
  task.block_count = options.blocks;
  task.flags = options.sync_start ? RONDO_TASK_SYNC_START : 0;
  task.priority = options.priority;
  task.targets = out.targets.data();
  task.target_count = out.targets.size();
  if (options.config.is_none()) return;
  const nb::tuple raw_and_pointees(state_.attr("task_config")(
      options.config, entry.parameters.is_python, entry.run_scalar_types));
  out.config = read_config(raw_and_pointees[0]);
  out.config_pointees = raw_and_pointees;
  task.config = &out.config;
}

rondo_task_id Orch::submit(nb::handle kernel, const nb::args& values, const TaskOptions& options) {
  prepare(scratch_, kernel, values, options);
  rondo_task_id id = 0;
  call([&] { return api_.submit(orch_, &scratch_.task, &id); });
  let_temporaries_go();
  return id;
}

rondo_task_id Orch::submit_group(nb::handle self, const nb::tuple& members, bool same_cube) {
  std::vector<const rondo_task*> tasks;
  for (const nb::handle member : members) {
    if (!nb::isinstance<Task>(member) || !nb::cast<const Task&>(member).orch.is(self))
      throw nb::type_error("a group's members come from this orchestration's task()");
    tasks.push_back(&nb::cast<const Task&>(member).task);
  }
  rondo_task_id id = 0;
  const uint32_t flags = same_cube ? RONDO_GROUP_SAME_CUBE : 0;
  call([&] { return api_.submit_group(orch_, tasks.data(), tasks.size(), flags, &id); });
  let_temporaries_go();
  return id;
}

Tensor Orch::alloc(nb::handle shape, nb::handle dtype) {
  int64_t extents[RONDO_MAX_DIMS];
  const uint32_t ndim = read_shape(shape, extents);
  const auto code = nb::cast<uint32_t>(imports.dtype_code(dtype));
  rondo_tensor view;
  call([&] { return api_.alloc(orch_, code, ndim, extents, &view); });
  return {view, memory_, true};
}

void Orch::release(const Tensor& tensor) {
  call([&] { return api_.release(orch_, &tensor.view); });
}

void Orch::wait(nb::handle value) {
  (void)address();  // Refuses the wrong caller, who may have outlived the callback.
  Arguments arguments;
  arguments.read(nb::make_tuple(value), {}, callback_.devices);
  if (arguments.tensors().empty()) throw nb::type_error("wait() takes an array");
  const rondo_arg arg = arguments.args().tensors[0];
  call([&] { return api_.wait(orch_, arg.tensor, arg.access); });
  forbid_replay();
}

void Orch::begin_scope(uint32_t flags) {
  call([&] { return api_.scope_begin(orch_, flags); });
}

// A run that has failed refuses this too, which must not hide the exception in flight.
void Orch::end_scope(bool is_unwinding) {
  call([&] {
    const rondo_status status = api_.scope_end(orch_);
    return is_unwinding ? RONDO_OK : status;
  });
}

void Orch::keep_array(nb::handle array) {
  const Turn turn(*this);
  keep(to_tensor(array), true);
}

// The runtime records no run that waits, and an empty view waits for nothing. If the run has failed
// the call is refused, and there is no recording either.
void Orch::forbid_replay() {
  if (!std::exchange(may_be_recorded_, false)) return;
  const rondo_tensor nothing = view_of_bytes(0, 0, 0);
  const bool was_busy = std::exchange(is_busy_, true);
  without_gil([&] { return api_.wait(orch_, &nothing, RONDO_IN); });
  is_busy_ = was_busy;
  state_.attr("note_streaming")();
}

nb::object Orch::state() {
  const Turn turn(*this);
  return nb::borrow(state_);
}

uintptr_t Orch::address() {
  const Turn turn(*this);
  return address_of(orch_);
}

const KernelEntry& Orch::find(nb::handle kernel) const {
  PyObject* const kernels = callback_.kernels.ptr();
  PyObject* entry = PyDict_GetItemWithError(kernels, kernel.ptr());
  if (entry == nullptr) {
    PyErr_Clear();  // What has no hash is there under its id.
    entry = PyDict_GetItem(kernels, nb::int_(address_of(kernel.ptr())).ptr());
  }
  if (entry != nullptr) return *nb::inst_ptr<KernelEntry>(entry);
  raise_error(RONDO_NOT_FOUND, std::string(nb::repr(kernel).c_str()) +
                                   " is not among the kernels that this callable was bound with");
}

uint64_t Orch::context_word(const KernelEntry& entry) {
  if (!entry.parameters.is_python) return 0;
  nb::object now = copy_current_context();
  if (!last_context_.is_valid() || !share_their_variables(now, last_context_)) {
    const nb::object first_word =
        call_ != nullptr ? nb::cast(context_word_of(call_->args)) : nb::none();
    const nb::tuple words(
        state_.attr("contexts").attr("words_for")(first_context_, now, first_word));
    kernel_word_ = nb::cast<uint64_t>(words[0]);
    child_word_ = nb::cast<uint64_t>(words[1]);
    last_context_ = std::move(now);
    if (nb::cast<bool>(words[2])) forbid_replay();
  }
  return entry.is_child ? child_word_ : kernel_word_;
}

void Orch::keep(const Tensor& tensor, bool is_ordered) {
  if (captures_.keep(tensor, is_ordered) && tensor.ordinal >= 0 && !tensor.is_lent)
    state_.attr("capture_device_array")(tensor.owner);
}

void Orch::let_temporaries_go() {
  if (!captures_.is_heavy()) return;
  captures_.let_go(callback_.executor_count, [&](const rondo_tensor& bytes) {
    forbid_replay();
    call([&] { return api_.wait(orch_, &bytes, RONDO_INOUT); });
  });
}

void before_touching(nb::handle tensor) {
  if (Orch* const orch = CurrentOrch::get()) orch->wait(tensor);
}

void before_revealing_address() {
  if (Orch* const orch = CurrentOrch::get()) orch->forbid_replay();
}

int32_t call_orchestration(rondo_orch* orch, const rondo_args* args, void* user_data) {
  const EnterPython entered;
  const Callback& callback = *static_cast<const Callback*>(user_data);
  const nb::object state = callback.state(callback.api->orch_run_data(orch));
  nb::object object;
  int32_t code = 0;
  try {
    const nb::tuple begun(state.attr("begin_orchestration")(context_word_of(*args)));
    const nb::object owners = begun[0];
    const InContext context(begun[1]);
    const AllocationTag tag(callback.is_static);
    object = nb::cast(Orch(orch, callback, state));
    Orch& self = *nb::inst_ptr<Orch>(object);
    const CurrentOrch current(&self);
    nb::list values;
    values.append(object);
    unpack(*args, values, [&](uint32_t index) {
      const nb::object owner =
          owners.is_none() ? nb::object(state.attr("memory")) : nb::object(owners[index]);
      return self.argument(*args->tensors[index].tensor, owner);
    });
    if (const nb::object result = callback.function(*values); !result.is_none())
      imports.check_orchestration_result(result);
    self.check_own_arrays(tag);
  } catch (const std::exception&) {
    code = callback.api->orch_fail(orch, 1, report_exception(state, caught_exception(), 0).c_str());
  }
  if (object.is_valid()) nb::inst_ptr<Orch>(object)->close();
  return code;
}

}  // namespace rondo::python
