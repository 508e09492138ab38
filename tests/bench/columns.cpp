// Views whose address ranges meet those of very many others: column tiles of a row-major matrix,
// and the growing reads of a key-value cache.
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

// Each token writes its place in two caches of four heads, and reads each up to there. The gate
// holds back the reads.
Workload live_cache_reads(int64_t tokens, Gate& gate) {
  constexpr int64_t kTokensAWait = 16;
  const int64_t head_words = tokens * kTileColumns, cache_words = kRows * head_words;
  return {2 * (cache_words + tokens) + 1, [=, &gate](Emitter& emitter, const rondo_tensor& words) {
            rondo_orch* orch = emitter.orch();
            const rondo_tensor latch = box(words, 2 * (cache_words + tokens), 1, 1, 1);
            if (orch != nullptr) gate.close(orch, latch);
            for (int64_t at = 0; at < 2 * tokens; ++at) {
              const int64_t token = at / 2, cache = at % 2 * cache_words;
              const rondo_tensor place = column_tile(words, cache, tokens, token);
              emitter.submit({inout(place)});
              emitter.submit({in(latch),
                              in(box(words, cache, kRows, (token + 1) * kTileColumns, head_words)),
                              out(box(words, 2 * cache_words + at, 1, 1, 1))});
              if (orch != nullptr && token % kTokensAWait == 0) rondo_wait(orch, &place, RONDO_IN);
            }
            if (orch != nullptr) gate.open();
          }};
}

// Every held task must fit, or submit would wait for a gate that only it can open.
rondo_call_config config_for(Gate& gate, uint64_t window) {
  rondo_call_config config{};
  config.struct_size = sizeof config;
  config.run_data = &gate;
  config.runtime_env.ring_task_window[0] = window;
  config.runtime_env.ring_dep_pool[0] = 4 * window;
  return config;
}

}  // namespace

void growing_reads() {
  Gate gate;
  rondo_call_config config = config_for(gate, 1 << 19);
  config.runtime_env.ring_dep_pool[0] = 1 << 24;
  const auto cost =
      inferred_costs({live_cache_reads(15'000, gate), live_cache_reads(150'000, gate)},
                     {mix_kernel, Gate::kernel}, &config);
  print_figure("30,000 unfinished reads", cost[0].ns, "ns a task");
  print_figure("300,000 unfinished reads", cost[1].ns, "ns a task");
  print_at_most("300,000 / 30,000", cost[1].ns / cost[0].ns, 2);
}

void columns() {
  Gate gate;
  const rondo_call_config config = config_for(gate, 16'384);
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
