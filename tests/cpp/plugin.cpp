// A plugin whose callable multiplies a vector by a scalar.
#include <rondo/plugin.h>

#include <rondo/rondo.hpp>

static const rondo_callable_desc* scale() {
  static const rondo::Program program("scale", [](rondo::Orch& orch, const rondo::Args& args) {
    const double factor = args.scalar<double>(0);
    const auto multiply = [factor](rondo::View<double> values) {
      if (factor == 0) throw std::domain_error("a factor of 0 loses the data");
      for (double& value : values.elements()) value *= factor;
    };
    orch.submit(multiply, rondo::inout(args.tensor(0)));
  });
  return program.desc();
}

RONDO_PLUGIN_CALLABLES(scale());
