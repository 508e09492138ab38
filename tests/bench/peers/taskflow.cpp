// A Taskflow graph, built and run, and then run again. Destroying it is not timed. One of the
// workers drives it, which saves a sleep and a wake-up in each run.
#include <optional>
#include <taskflow/taskflow.hpp>

#include "driver.h"

namespace {

using namespace peers;

class TaskflowPinner : public tf::WorkerInterface {
 public:
  explicit TaskflowPinner(const Driver& driver) : driver_(driver) {}

  void scheduler_prologue(tf::Worker& worker) override { driver_.pin(worker.id()); }
  void scheduler_epilogue(tf::Worker& /*worker*/, std::exception_ptr /*thrown*/) override {}

 private:
  const Driver& driver_;
};

}  // namespace

int main(int argc, char** argv) {
  const Driver driver(argc, argv);
  const ExplicitGraph given(driver);
  tf::Executor executor(driver.thread_count(), std::make_unique<TaskflowPinner>(driver));
  std::optional<tf::Taskflow> graph;
  std::vector<tf::Task> nodes(driver.task_count());

  const auto run = [&] { executor.corun(*graph); };
  const auto build_and_run = [&] {
    graph.emplace();
    for (const Task& task : given.tasks) nodes[task.id] = graph->emplace([&task] { kernel(task); });
    for (const auto [from, to] : given.edges) nodes[from].precede(nodes[to]);
    run();
  };
  const auto measure = [&] {
    driver.measure("taskflow-build", build_and_run, [&] { graph.reset(); });
    driver.measure("taskflow-rerun", run);
  };
  executor.async(measure).wait();
}
