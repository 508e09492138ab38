// rondo._native: the calls that are too frequent for ctypes. It links no runtime, and reaches
// whichever one a worker has through its rondo_api.
#include <nanobind/stl/vector.h>

#include "callback.h"
#include "feed.h"
#include "launch.h"
#include "pod_memory.h"

namespace rondo::python {
namespace {

using namespace nb::literals;

void define_callbacks(nb::module_& module) {
  nb::class_<Callback>(module, "Callback")
      .def(
          "__init__",
          [](Callback* self, uintptr_t api, const Devices& devices, nb::handle states,
             bool is_in_child, nb::handle function, nb::handle device_function, bool takes_call,
             int64_t scratch_bytes, nb::handle kernels, bool is_static, uint32_t executor_count) {
            new (self) Callback{pointer_at<const rondo_api>(api),
                                function,
                                device_function,
                                takes_call,
                                scratch_bytes,
                                kernels,
                                is_static,
                                executor_count,
                                devices,
                                states,
                                is_in_child};
          },
          "api"_a, "devices"_a, "states"_a, "is_in_child"_a, "function"_a = nb::none(),
          "device_function"_a = nb::none(), "takes_call"_a = false, "scratch_bytes"_a = 0,
          "kernels"_a = nb::none(), "is_static"_a = false, "executor_count"_a = 1)
      .def_prop_ro("address", [](const Callback& self) { return address_of(&self); });

  nb::class_<KernelEntry>(module, "KernelEntry")
      .def("__init__",
           [](KernelEntry* self, uint32_t index, bool is_python, bool is_child,
              std::vector<uint32_t> access, const char* scalar_types, nb::str run_scalar_types) {
             new (self) KernelEntry{index,
                                    {is_python, std::move(access), scalar_types},
                                    is_child,
                                    std::move(run_scalar_types)};
           });

  module.def("scalar_bits", scalar_bits);
  module.attr("CALL_DEVICE_KERNEL") = address_of(call_device_kernel);
  module.attr("CALL_ORCHESTRATION") = address_of(call_orchestration);
  module.attr("CALL_KERNEL") = address_of(call_kernel);
  module.attr("CALL_THREAD_HOOK") = address_of(call_thread_hook);
  module.def("survive_forks", survive_forks);
}

void define_launch(nb::module_& module) {
  nb::class_<Launch>(module, "Launch")
      .def(nb::init<uintptr_t, Devices>())
      .def("prepare", &Launch::prepare, "values"_a, "is_python"_a, "config"_a.none(), "run_data"_a,
           "memory"_a, "context_word"_a,
           nb::sig("def prepare(self, values: tuple[object, ...], is_python: bool, config: object, "
                   "run_data: int, memory: object, context_word: int) -> list[object]"))
      .def("run", &Launch::run)
      .def("start", &Launch::start)
      .def("wait", &Launch::wait)
      .def("wait_with", &Launch::wait_with)
      .def("notify", &Launch::notify)
      .def("drop_listeners", [](Launch& self) { self.take_listeners(); })
      .def("cancel", &Launch::cancel)
      .def_prop_ro("stats", &Launch::stats)
      .def_prop_ro("error", &Launch::error)
      .def_prop_ro("is_cancelled", &Launch::is_cancelled)
      .def_prop_ro("is_started", &Launch::is_started)
      .def_prop_ro("has_ended", &Launch::has_ended)
      .def_prop_ro("recorded", &Launch::recorded);
}

}  // namespace
}  // namespace rondo::python

NB_MODULE(_native, module) {
  using namespace rondo::python;
  nb::set_leak_warnings(false);  // A daemon thread or a global may hold a tensor at exit.
  load_numpy();
  load_imports();
  define_tensor(module);
  define_orch(module);
  define_kernel_call(module);
  define_callbacks(module);
  define_launch(module);
  define_feed(module);
  define_pod_memory(module);
}
