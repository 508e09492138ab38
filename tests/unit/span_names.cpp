// Other tools rely on these names.
#include "trace/span_names.h"

#include "support/catch.h"

namespace {

std::string names_of(uint32_t level) {
  std::string names;
  for (const rondo::trace::SpanName& name : rondo::trace::kLevels[level].spans) {
    if (name.text != nullptr) names.append(name.text).append(" ");
  }
  return names;
}

}  // namespace

TEST_CASE("the table of span names does not change") {
  CHECK(names_of(RONDO_LEVEL_CHIP) ==
        "chip.run chip.prewarm chip.run.bind chip.run.runner_run chip.run.runner_run.device_wall "
        "chip.run.runner_run.device_wall.orch chip.run.runner_run.device_wall.sched "
        "chip.run.validate core. ");
  CHECK(names_of(RONDO_LEVEL_HOST) ==
        "host.run host.prewarm host.graph_build host.submit host.dispatch host.complete ");
  CHECK(names_of(RONDO_LEVEL_POD) ==
        "pod.run pod.prewarm pod.graph_build pod.submit pod.dispatch pod.complete ");
}
