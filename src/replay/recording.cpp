#include "replay/recording.h"

#include <cinttypes>

namespace rondo {

void Recording::replay(const rondo_args& args, Run& run, Replayer& replayer) {
  Graph& graph = compiled.graph;
  if (graph.task_count == 0) return;
  key.move_views(args, run.rings(), compiled.descriptors);
  choice.replay(graph, compiled.typical_task_ns, run.root.runs_inline(), run.state, replayer);
}

Status Recording::verify(const GraphLog& log, const Kernel* kernels, const Allocator& allocator,
                         rondo_error* error) const {
  const ViewTable& views = log.views();
  const rondo_tensor* fresh = views.size() == 0 ? nullptr : &views[0];
  GraphLogReader reader;
  if (log.out_of_memory() ||
      !reader.open(allocator, log.words(), log.totals().widest_node, kernels, fresh)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory to verify the static graph");
  }
  rondo_task_id task = 1;
  const auto broken = [&](const char* kernel, const char* how) {
    fail(error, RONDO_ORCHESTRATION_FAILED,
         "the graph is not static: task %" PRIu64 "%s%.100s%s %s", task,
         *kernel == '\0' ? "" : " (kernel '", kernel, *kernel == '\0' ? "" : "')", how);
    error->task = task;
    return error->status;
  };
  // Views are numbered by first use, so equal words name views that should be equal.
  const auto is_same = [&](const rondo_arg& arg) {
    const rondo_tensor& recorded = compiled.descriptors[static_cast<size_t>(arg.tensor - fresh)];
    return same_geometry(recorded, *arg.tensor) &&
           (recorded.data == arg.tensor->data || is_empty(recorded));
  };
  const uint32_t* kept = words.begin();
  while (!reader.at_end()) {
    const uint32_t* begin = reader.position();
    const bool is_node = reader.next() == GraphLog::Event::kNode;
    const char* kernel = is_node ? kernels[reader.node().members[0].kernel].name : "";
    if (is_node && task > task_count) return broken(kernel, "is not in the recording");
    if (reader.position() - begin > words.end() - kept ||
        !std::equal(begin, reader.position(), kept)) {
      return broken(kernel, is_node ? "differs from the recording"
                                    : "follows other scopes or allocations than in the recording");
    }
    kept += reader.position() - begin;
    if (!is_node) continue;
    for (const rondo_task& member : reader.node().members) {
      if (!std::all_of(member.args.tensors, member.args.tensors + member.args.tensor_count,
                       is_same)) {
        return broken(kernel, "has other views than in the recording");
      }
    }
    ++task;
  }
  if (log.abandoned() != RONDO_MISS_NONE)
    return broken("", "follows a wait, or more work than the recording has");
  return kept == words.end()
             ? RONDO_OK
             : broken(
                   "",
                   "is in the recording, or scopes or allocations before it are, but did not come");
}

}  // namespace rondo
