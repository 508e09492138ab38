// A oneTBB flow graph, built and run, and then run again. Destroying it is not timed.
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/task_scheduler_observer.h>

#include <deque>
#include <optional>

#include "driver.h"

namespace {

using namespace peers;
namespace flow = tbb::flow;

class TbbPinner : public tbb::task_scheduler_observer {
 public:
  explicit TbbPinner(const Driver& driver) : driver_(driver) {}

  void on_scheduler_entry(bool /*is_worker*/) override {
    driver_.pin(tbb::this_task_arena::current_thread_index());
  }

 private:
  const Driver& driver_;
};

class FlowGraph {
 public:
  explicit FlowGraph(const ExplicitGraph& given) : given_(given) {
    for (const Task& task : given.tasks)
      nodes_.emplace_back(graph_, [&task](flow::continue_msg /*message*/) { kernel(task); });
    for (const auto [from, to] : given.edges) flow::make_edge(nodes_[from], nodes_[to]);
  }

  void run() {
    for (const uint32_t root : given_.roots) nodes_[root].try_put({});
    graph_.wait_for_all();
  }

 private:
  const ExplicitGraph& given_;
  flow::graph graph_;
  std::deque<flow::continue_node<flow::continue_msg>> nodes_;
};

}  // namespace

int main(int argc, char** argv) {
  const Driver driver(argc, argv);
  const ExplicitGraph given(driver);
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                    driver.thread_count());
  TbbPinner pinner(driver);
  pinner.observe(true);
  std::optional<FlowGraph> graph;
  driver.measure(
      "tbb-build", [&] { graph.emplace(given).run(); }, [&] { graph.reset(); });
  driver.measure("tbb-rerun", [&] { graph->run(); });
  pinner.observe(false);
}
