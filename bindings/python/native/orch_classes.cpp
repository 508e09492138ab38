// The Python faces of Orch, Task and Scope.
#include "orch.h"

namespace rondo::python {
namespace {

using namespace nb::literals;

constexpr const char* kSubmitDoc = R"(
Adds a task after all earlier ones that it conflicts with, and returns its id.

Args:
    kernel: One of those given to `bind`, or its name.
    args: Arrays, bare or with a mark such as `In`, and ints and floats.
    after: Task ids to wait for, on top of the inferred ones.
    blocks: The kernel runs this many times.
    sync_start: All blocks hold a core at once, and may use `KernelCall.barrier`.
    priority: Among ready tasks, higher starts first.
    targets: Cubes, or a host's children, any of which may run it.
    config: A `CallConfig`, for a kernel that is a child's `Program`.)";

struct Scope {
  nb::object orch;
  uint32_t flags;
};

// Gives `function` the keywords of submit() and task().
template <class Function>
void define_with_options(nb::class_<Orch>& type, const char* name, const char* result,
                         const char* doc, Function function) {
  const std::string numbers =
      "typing.SupportsIndex | collections.abc.Iterable[typing.SupportsIndex | None] | None = None";
  const std::string signature =
      std::string("def ") + name + "(self, kernel: object, *args: object, after: " + numbers +
      ", blocks: int = 1, sync_start: bool = False, priority: int = 0, targets: " + numbers +
      ", config: object = None) -> " + result;
  type.def(
      name,
      [function](nb::pointer_and_handle<Orch> self, nb::handle kernel, const nb::args& values,
                 nb::handle after, uint32_t blocks, bool sync_start, int32_t priority,
                 nb::handle targets, nb::handle config) {
        return function(self, kernel, values,
                        TaskOptions{after, targets, config, blocks, sync_start, priority});
      },
      "kernel"_a, "args"_a, "after"_a = nb::none(), "blocks"_a = 1, "sync_start"_a = false,
      "priority"_a = 0, "targets"_a = nb::none(), "config"_a = nb::none(),
      nb::sig(signature.c_str()), doc);
}

}  // namespace

void define_orch(nb::module_& module) {
  using Self = nb::pointer_and_handle<Orch>;
  nb::class_<Task>(module, "Task", nb::is_final(), "A member for `Orch.submit_group`.")
      .def_prop_ro("_address", [](const Task& self) { return address_of(&self.task); });

  nb::class_<Scope>(module, "Scope", nb::is_final())
      .def("__enter__",
           [](const Scope& self) { nb::cast<Orch&>(self.orch).begin_scope(self.flags); })
      .def(
          "__exit__",
          [](const Scope& self, const nb::args& raised) {
            nb::cast<Orch&>(self.orch).end_scope(!raised.empty() && !raised[0].is_none());
          },
          nb::sig("def __exit__(self, *raised: object) -> None"));

  nb::class_<Orch> type(module, "Orch", nb::is_final(),
                        "What an orchestration or a kernel submits to, until it returns. A refused "
                        "call fails the run.");
  define_with_options(type, "submit", "int", kSubmitDoc,
                      [](Self self, const auto&... task) { return self.p->submit(task...); });
  define_with_options(type, "task", "Task",
                      "Describes a task as `submit` does, for `submit_group`.",
                      [](Self self, const auto&... task) {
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
          "members"_a, nb::kw_only(), "same_cube"_a = false,
          nb::sig("def submit_group(self, members: collections.abc.Iterable[Task], *, same_cube: "
                  "bool = False) -> int"),
          "Adds one node whose members start together, and returns its id.")
      .def(
          "scope",
          [](Self self, bool manual) {
            return Scope{nb::borrow(self.h), manual ? uint32_t{RONDO_SCOPE_MANUAL} : 0};
          },
          nb::kw_only(), "manual"_a = false,
          "A `with` block on the next ring. If `manual`, only `after` orders its own tasks.")
      .def("alloc", &Orch::alloc, "shape"_a, "dtype"_a,
           nb::sig("def alloc(self, shape: int | collections.abc.Sequence[int], dtype: typing.Any) "
                   "-> Tensor"),
           "Uninitialised memory from the ring's heap, to be submitted until its scope ends.")
      .def("release", &Orch::release, "tensor"_a,
           "Ends the life of the `alloc` block that it views, without waiting for its tasks.")
      .def("wait", &Orch::wait,
           "Blocks until the caller itself may touch the array, or with `In`, read it.")
      .def_prop_ro(
          "run_data",
          [](Orch& self) {
            const nb::object state = self.state();
            self.forbid_replay();
            return nb::object(state.attr("run_data"));
          },
          nb::sig("def run_data(self) -> typing.Any"),
          "The config's; None in a child process. A run that reads it is not recorded.")
      .def_prop_ro("rank", &Orch::ask<&rondo_api::orch_rank>,
                   "In a child, its index in the group that it was submitted with; else 0.")
      .def_prop_ro("member_count", &Orch::ask<&rondo_api::orch_member_count>,
                   "The size of that group; 1 outside one.")
      .def_prop_ro("child_count", &Orch::ask<&rondo_api::orch_child_count>,
                   "The children of the worker that runs this; 0 on a chip.")
      .def_prop_ro("_state", &Orch::state, nb::sig("def _state(self) -> typing.Any"))
      .def_prop_ro("_address", &Orch::address)
      .def("_keep", &Orch::keep_array);
}

}  // namespace rondo::python
