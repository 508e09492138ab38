// Column tiles of a row-major matrix interleave, so each one's address range meets every other's.
#include <atomic>

#include "benchmarks.h"
#include "job.h"

namespace bench {
namespace {

constexpr int64_t kRows = 4;
constexpr int64_t kTileColumns = kLineWords;
constexpr int64_t kTileWords = kRows * kTileColumns;
constexpr uint32_t kGateKernel = 1;

// A deferred task that stays unfinished until open() is called.
class Gate {
 public:
  static int32_t kernel(const rondo_kernel_call* call) {
    auto* gate = static_cast<Gate*>(call->run_data);
    const rondo_status status = rondo_kernel_defer(call, &gate->completion_);
    if (status == RONDO_OK) gate->arrive();
    return status;
  }

  void close(rondo_orch* orch, const rondo_tensor& latch) {
    arrivals_ = 0;
    const rondo_arg use = inout(latch);
    rondo_task task{};
    task.struct_size = sizeof task;
    task.kernel = kGateKernel;
    task.args = {&use, nullptr, 1, 0};
    rondo_submit(orch, &task, nullptr);
  }

  void open() { arrive(); }

 private:
  // The kernel may start before or after open(): the later of the two completes the task.
  void arrive() {
    if (arrivals_.fetch_add(1) == 1) rondo_complete(completion_, 0);
  }

  std::atomic<int> arrivals_{0};
  rondo_completion* completion_ = nullptr;
};

rondo_tensor column_tile(const rondo_tensor& words, int64_t matrix, int64_t tiles, int64_t index) {
  return box(words, matrix + index * kTileColumns, kRows, kTileColumns, tiles * kTileColumns);
}

// One matrix after another, all of whose tiles are submitted while the gate holds them back.
Workload live_tiles(int64_t tiles, Gate& gate) {
  constexpr int64_t kMatrixWords = 50'000 * kTileWords;
  return {kMatrixWords + 1, [tiles, &gate](Emitter& emitter, const rondo_tensor& words) {
            rondo_orch* orch = emitter.orch();
            const rondo_tensor latch = box(words, kMatrixWords, 1, 1, 1);
            for (int64_t matrix = 0; matrix < kMatrixWords; matrix += tiles * kTileWords) {
              if (orch != nullptr) gate.close(orch, latch);
              for (int64_t i = 0; i < tiles; ++i) {
                emitter.submit({in(latch), inout(column_tile(words, matrix, tiles, i))});
              }
              if (orch == nullptr) continue;
              gate.open();
              if (rondo_wait(orch, &latch, RONDO_INOUT) != RONDO_OK) return;
            }
          }};
}

Workload repeated_tiles(int64_t tiles) {
  return {tiles * kTileWords, [=](Emitter& emitter, const rondo_tensor& words) {
            for (int64_t i = 0; i < 200'000; ++i) {
              emitter.submit({inout(column_tile(words, 0, tiles, i % tiles))});
            }
          }};
}

}  // namespace

void columns() {
  Gate gate;
  rondo_call_config config{};
  config.struct_size = sizeof config;
  config.run_data = &gate;
  // Every held task must fit, or submit would wait for a gate that only it can open.
  config.runtime_env.ring_task_window[0] = 16'384;
  config.runtime_env.ring_dep_pool[0] = 65'536;
  const auto live = inferred_costs({live_tiles(1'000, gate), live_tiles(10'000, gate)},
                                   {mix_kernel, Gate::kernel}, &config);
  print_figure("1,000 unfinished tiles", live[0].ns, "ns a task");
  print_figure("10,000 unfinished tiles", live[1].ns, "ns a task");
  print_at_most("unfinished, 10,000 / 1,000", live[1].ns / live[0].ns, 2);

  const auto repeated = inferred_costs({repeated_tiles(1'000), repeated_tiles(10'000)});
  print_figure("1,000 repeated tiles", repeated[0].ns, "ns a task");
  print_figure("10,000 repeated tiles", repeated[1].ns, "ns a task");
  print_at_most("repeated, 10,000 / 1,000", repeated[1].ns / repeated[0].ns, 2);
}

}  // namespace bench
