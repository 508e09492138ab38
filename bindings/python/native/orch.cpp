// Calling a Python orchestration, and what it may call. _native.pyi documents the classes.
#include <pthread.h>

#include <unordered_set>

#include "callback.h"

namespace rondo::python {
namespace {

using namespace nb::literals;

struct TaskOptions {
  nb::handle after, targets, config;
  uint32_t blocks;
  bool sync_start;
  int32_t priority;
};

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

// A rondo_task, with everything that it points to.
struct Task {
  rondo_task task{};
  Arguments arguments;
  std::vector<rondo_task_id> after;
  std::vector<uint32_t> targets;
  rondo_call_config config{};
  nb::object config_pointees;
  nb::object orch;  // Set once Python has the task.
};

class Orch {
 public:
  Orch(rondo_orch* orch, const Callback& callback, nb::handle state)
      : orch_(orch),
        api_(*callback.api),
        kernels_(callback.kernels),
        state_(state),
        captured_(state.attr("captured")),
        memory_(state.attr("memory")) {}

  // The run keeps its arguments, and a replay has other ones.
  Tensor argument(const rondo_tensor& view, nb::handle owner) {
    kept_.insert(owner.ptr());
    return {view, nb::borrow(owner), nb::hasattr(owner, "lend_to")};
  }

  void close() {
    orch_ = nullptr;
    scratch_ = {};
    captured_.reset();
  }

  void prepare(Task& out, nb::handle kernel, const nb::args& values, const TaskOptions& options) {
    const Turn turn(*this);
    const KernelEntry& entry = find(kernel);
    out.arguments.read(values, entry.parameters);
    for (const Tensor& tensor : out.arguments.tensors()) keep(tensor);
    read_numbers(options.after, "after", out.after);
    read_numbers(options.targets, "targets", out.targets);
    if (options.blocks == 0) raise_error(RONDO_INVALID_ARGUMENT, "blocks must be at least 1");
    rondo_task& task = out.task = {};
    task.struct_size = sizeof task;
    task.kernel = entry.index;
    task.args = out.arguments.args();
    task.after = out.after.data();
    task.after_count = out.after.size();
    task.block_count = options.blocks;
    task.flags = options.sync_start ? RONDO_TASK_SYNC_START : 0;
    task.priority = options.priority;
    task.targets = out.targets.data();
    task.target_count = out.targets.size();
    if (options.config.is_none()) return;
    if (!nb::hasattr(options.config, "_pointees"))
      throw nb::type_error("config must be a CallConfig");
    out.config_pointees = options.config.attr("_pointees");
    out.config = read_config(options.config.attr("_raw"));
    const nb::object data = state_.attr("task_data")(options.config, entry.parameters.is_python);
    out.config.run_data = pointer_at<void>(nb::cast<uintptr_t>(data));
    task.config = &out.config;
  }

  rondo_task_id submit(nb::handle kernel, const nb::args& values, const TaskOptions& options) {
    prepare(scratch_, kernel, values, options);
    rondo_task_id id = 0;
    call([&] { return api_.submit(orch_, &scratch_.task, &id); });
    return id;
  }

  rondo_task_id submit_group(nb::handle self, const nb::tuple& members, bool same_cube) {
    std::vector<const rondo_task*> tasks;
    for (const nb::handle member : members) {
      if (!nb::isinstance<Task>(member) || !nb::cast<const Task&>(member).orch.is(self))
        throw nb::type_error("a group's members come from this orchestration's task()");
      tasks.push_back(&nb::cast<const Task&>(member).task);
    }
    rondo_task_id id = 0;
    const uint32_t flags = same_cube ? RONDO_GROUP_SAME_CUBE : 0;
    call([&] { return api_.submit_group(orch_, tasks.data(), tasks.size(), flags, &id); });
    return id;
  }

  Tensor alloc(nb::handle shape, nb::handle dtype) {
    int64_t extents[RONDO_MAX_DIMS];
    const uint32_t ndim = read_shape(shape, extents);
    const auto code = nb::cast<uint32_t>(imports.dtype_code(dtype));
    rondo_tensor view;
    call([&] { return api_.alloc(orch_, code, ndim, extents, &view); });
    return {view, memory_, true};
  }

  void wait(nb::handle value) {
    Arguments arguments;
    arguments.read(nb::make_tuple(value), {});
    if (arguments.tensors().empty()) throw nb::type_error("wait() takes an array");
    const rondo_arg arg = arguments.args().tensors[0];
    call([&] { return api_.wait(orch_, arg.tensor, arg.access); });
  }

  void begin_scope(uint32_t flags) {
    call([&] { return api_.scope_begin(orch_, flags); });
  }

  // A run that has failed refuses this too, which must not hide the exception in flight.
  void end_scope(bool is_unwinding) {
    call([&] {
      const rondo_status status = api_.scope_end(orch_);
      return is_unwinding ? RONDO_OK : status;
    });
  }

  void keep(const Tensor& tensor) {
    if (tensor.owner.is(memory_) || kept_.contains(tensor.owner.ptr())) return;
    captured_.attr("append")(tensor.owner);
    if (tensor.is_lent) captured_.attr("append")(tensor.owner.attr("lend_to")(memory_));
    kept_.insert(tensor.owner.ptr());
  }

  void keep_array(nb::handle array) {
    const Turn turn(*this);
    keep(to_tensor(array));
  }

  nb::object state() {
    const Turn turn(*this);
    return nb::borrow(state_);
  }

  template <auto kFunction>
  uint32_t ask() {
    const Turn turn(*this);
    return (api_.*kFunction)(orch_);
  }

  uintptr_t address() {
    const Turn turn(*this);
    return address_of(orch_);
  }

 private:
  // A kernel may run inside any call, and other threads meanwhile: both must be kept out.
  class Turn {
   public:
    explicit Turn(Orch& orch) : orch_(orch) {
      if (orch.orch_ == nullptr) raise_error(RONDO_INVALID_STATE, "the orchestration has returned");
      if (orch.is_busy_ || pthread_equal(orch.thread_, pthread_self()) == 0) {
        raise_error(RONDO_INVALID_STATE,
                    "only the orchestration may use its Orch, not a kernel or another thread");
      }
      orch.is_busy_ = true;
    }
    ~Turn() { orch_.is_busy_ = false; }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Orch& orch_;
  };

  template <class Call>
  void call(Call native) {
    const Turn turn(*this);
    const rondo_status status = without_gil(native);
    if (status == RONDO_OK) return;
    const nb::object error = imports.refusal(status);
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw nb::python_error();
  }

  const KernelEntry& find(nb::handle kernel) const {
    PyObject* entry = PyDict_GetItemWithError(kernels_.ptr(), kernel.ptr());
    if (entry == nullptr) {
      PyErr_Clear();  // What has no hash is there under its id.
      entry = PyDict_GetItem(kernels_.ptr(), nb::int_(address_of(kernel.ptr())).ptr());
    }
    if (entry != nullptr) return *nb::inst_ptr<KernelEntry>(entry);
    raise_error(RONDO_NOT_FOUND, std::string(nb::repr(kernel).c_str()) +
                                     " is not among the kernels that this callable was bound with");
  }

  rondo_orch* orch_;
  const rondo_api& api_;
  nb::handle kernels_, state_;
  nb::object captured_;  // A list that outlives the run's tasks, and its recording.
  nb::object memory_;
  std::unordered_set<PyObject*> kept_;
  Task scratch_;
  pthread_t thread_ = pthread_self();
  bool is_busy_ = false;
};

struct Scope {
  nb::object orch;
  uint32_t flags;
};

// Gives `function` the keywords of submit() and task().
template <class Function>
void define_with_options(nb::class_<Orch>& type, const char* name, Function function) {
  type.def(
      name,
      [function](nb::pointer_and_handle<Orch> self, nb::handle kernel, const nb::args& values,
                 nb::handle after, uint32_t blocks, bool sync_start, int32_t priority,
                 nb::handle targets, nb::handle config) {
        return function(self, kernel, values,
                        TaskOptions{after, targets, config, blocks, sync_start, priority});
      },
      "kernel"_a, "args"_a, "after"_a = nb::none(), "blocks"_a = 1, "sync_start"_a = false,
      "priority"_a = 0, "targets"_a = nb::none(), "config"_a = nb::none());
}

}  // namespace

int32_t call_orchestration(rondo_orch* orch, const rondo_args* args, void* user_data) {
  const EnterPython entered;
  const Callback& callback = *static_cast<const Callback*>(user_data);
  const nb::handle state = callback.state(callback.api->orch_run_data(orch));
  nb::object object;
  int32_t code = 0;
  try {
    const nb::object owners = state.attr("begin_orchestration")();
    object = nb::cast(Orch(orch, callback, state));
    nb::list values;
    values.append(object);
    unpack(*args, values, [&](uint32_t index) {
      const nb::object owner =
          owners.is_none() ? nb::object(state.attr("memory")) : nb::object(owners[index]);
      return nb::inst_ptr<Orch>(object)->argument(*args->tensors[index].tensor, owner);
    });
    callback.function(*values);
  } catch (const std::exception&) {
    code = callback.api->orch_fail(orch, 1, report_exception(state, caught_exception(), 0).c_str());
  }
  if (object.is_valid()) nb::inst_ptr<Orch>(object)->close();
  return code;
}

void define_orch(nb::module_& module) {
  using Self = nb::pointer_and_handle<Orch>;
  nb::class_<Task>(module, "Task", nb::is_final()).def_prop_ro("_address", [](const Task& self) {
    return address_of(&self.task);
  });

  nb::class_<Scope>(module, "Scope", nb::is_final())
      .def("__enter__",
           [](const Scope& self) { nb::cast<Orch&>(self.orch).begin_scope(self.flags); })
      .def("__exit__", [](const Scope& self, const nb::args& raised) {
        nb::cast<Orch&>(self.orch).end_scope(!raised.empty() && !raised[0].is_none());
      });

  nb::class_<Orch> type(module, "Orch", nb::is_final());
  define_with_options(type, "submit",
                      [](Self self, const auto&... task) { return self.p->submit(task...); });
  define_with_options(type, "task", [](Self self, const auto&... task) {
    nb::object object = nb::cast(Task{});
    Task& made = nb::cast<Task&>(object);
    self.p->prepare(made, task...);
    made.orch = nb::borrow(self.h);
    return object;
  });
  type.def(
          "submit_group",
          [](Self self, nb::handle members, bool same_cube) {
            return self.p->submit_group(self.h, nb::tuple(members), same_cube);
          },
          "members"_a, nb::kw_only(), "same_cube"_a = false)
      .def(
          "scope",
          [](Self self, bool manual) {
            return Scope{nb::borrow(self.h), manual ? uint32_t{RONDO_SCOPE_MANUAL} : 0};
          },
          nb::kw_only(), "manual"_a = false)
      .def("alloc", &Orch::alloc, "shape"_a, "dtype"_a)
      .def("wait", &Orch::wait)
      .def_prop_ro("run_data", [](Orch& self) { return nb::object(self.state().attr("run_data")); })
      .def_prop_ro("rank", &Orch::ask<&rondo_api::orch_rank>)
      .def_prop_ro("member_count", &Orch::ask<&rondo_api::orch_member_count>)
      .def_prop_ro("child_count", &Orch::ask<&rondo_api::orch_child_count>)
      .def_prop_ro("_state", &Orch::state)
      .def_prop_ro("_address", &Orch::address)
      .def("_keep", &Orch::keep_array);
}

}  // namespace rondo::python
