// A plugin whose callable multiplies a vector by a scalar.
#include <rondo/plugin.h>

#include <rondo/rondo.hpp>

static const rondo_callable_desc* scale() {
  static const rondo::Program program = [] {
    rondo::Program made("scale");
    const rondo::Kernel multiply = made.kernel("multiply", [](rondo::Call& call) {
      const double factor = call.scalar<double>(0);
      if (factor == 0) throw std::domain_error("a factor of 0 loses the data");
      for (double& value : call.tensor(0).elements<double>()) value *= factor;
    });
    made.orchestration([=](rondo::Orch& orch, const rondo::Args& args) {
      orch.submit(multiply, {rondo::inout(args.tensor(0)), args.scalar<double>(0)});
    });
    return made;
  }();
  return program.desc();
}

RONDO_PLUGIN_CALLABLES(scale());
