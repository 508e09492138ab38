// Graphs of nearly empty tasks, each written once for Rondo and for serial execution.
#pragma once

#include <rondo/rondo.h>

#include <cstdint>
#include <functional>
#include <initializer_list>

namespace bench {

// Hashes the first and last word of each view that it reads into those of its last view. The
// scalar salts the hash, so that two updates do not commute.
int32_t mix_kernel(const rondo_kernel_call* call);

// Where a workload's calls go: to Rondo, or with no `orch` straight to the kernel.
class Emitter {
 public:
  explicit Emitter(rondo_orch* orch) : orch_(orch) {}

  void submit(std::initializer_list<rondo_arg> uses);
  void begin_scope();
  void end_scope();
  // One word. In serial execution, it lasts for the next kSerialWords - 1 calls.
  rondo_tensor allocate_word();

  [[nodiscard]] rondo_orch* orch() const { return orch_; }
  [[nodiscard]] uint64_t task_count() const { return task_count_; }

 private:
  static constexpr uint32_t kSerialWords = 8;

  rondo_orch* orch_;
  uint64_t task_count_ = 0;
  uint32_t serial_words_[kSerialWords] = {};
  uint32_t serial_word_count_ = 0;
};

inline rondo_arg in(const rondo_tensor& view) { return {&view, RONDO_IN, 0}; }
inline rondo_arg out(const rondo_tensor& view) { return {&view, RONDO_OUT, 0}; }
inline rondo_arg inout(const rondo_tensor& view) { return {&view, RONDO_INOUT, 0}; }

constexpr int64_t kLineWords = 16;

struct Workload {
  int64_t word_count;
  // Is given a flat view of that many 32-bit words.
  std::function<void(Emitter&, const rondo_tensor&)> emit;
};

// Each makes whole rounds until it has at least `tasks` tasks.

// The baseline: a periodic three-point stencil over two rows of 64 cells, four views a task.
Workload repeated_stencil(uint64_t tasks);
// The same pattern on ever new cells of at least 4 words, with no view used twice.
Workload fresh_stencil(uint64_t tasks, int64_t cell_words);
// Tiles of one grid, each made from the same tile of another and the halo round it.
Workload halo_tiles(uint64_t tasks);
// The stencil by way of temporaries: two scopes and two allocations for each three tasks.
Workload scoped_stencil(uint64_t tasks);

// The part of `words` that starts at `first`, as a matrix whose rows are `stride` apart.
rondo_tensor box(const rondo_tensor& words, int64_t first, int64_t rows, int64_t columns,
                 int64_t stride);

}  // namespace bench
