// rondo._native: the calls that are too frequent for ctypes. It links no runtime, and reaches
// whichever one a worker has through its rondo_api.
#include "callback.h"
#include "launch.h"
#include "pod_memory.h"

namespace rondo::python {
namespace {

using namespace nb::literals;

void define_callbacks(nb::module_& module) {
  nb::class_<Callback>(module, "Callback")
      .def(
          "__init__",
          [](Callback* self, uintptr_t api, nb::handle function, nb::handle kernels,
             bool takes_call, int64_t scratch_bytes, nb::handle child_state) {
            new (self) Callback{pointer_at<const rondo_api>(api),
                                function,
                                kernels,
                                takes_call,
                                scratch_bytes,
                                child_state};
          },
          "api"_a, "function"_a, "kernels"_a = nb::none(), "takes_call"_a = false,
          "scratch_bytes"_a = 0, "child_state"_a = nb::none())
      .def_prop_ro("address", [](const Callback& self) { return address_of(&self); });

  nb::class_<KernelEntry>(module, "KernelEntry")
      .def("__init__", [](KernelEntry* self, uint32_t index, bool is_python,
                          const nb::bytes& access, uint64_t float_scalars) {
        const char* const first = access.c_str();
        new (self) KernelEntry{index, {is_python, {first, first + access.size()}, float_scalars}};
      });

  module.attr("CALL_ORCHESTRATION") = address_of(call_orchestration);
  module.attr("CALL_KERNEL") = address_of(call_kernel);
  module.def("survive_forks", survive_forks);
}

void define_launch(nb::module_& module) {
  nb::class_<Launch>(module, "Launch")
      .def(nb::init<uintptr_t>())
      .def("prepare", &Launch::prepare, "values"_a, "is_python"_a, "config"_a.none(), "run_data"_a,
           "memory"_a)
      .def("run", &Launch::run)
      .def("start", &Launch::start)
      .def("wait", &Launch::wait)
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
  define_pod_memory(module);
}
