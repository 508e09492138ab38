// Runs a random program on a worker, and compares all that it did with a serial run.
#pragma once

#include "support/chip.h"
#include "support/outsider.h"
#include "support/program.h"

namespace harness {

// Where each argument starts, in bytes from the captured buffer. At most kArenaBuffers - 1 buffers.
using Placement = std::array<int64_t, kArgumentCount>;
constexpr int kArenaBuffers = 10;

struct Comparison {
  Outcome outcome;
  std::string difference;  // Empty if the runs agree.
};

class ProgramRunner {
 public:
  ProgramRunner(const Program& program, rondo_worker* worker, GraphSetup setup);

  Comparison compare(const Placement& placement, const rondo_call_config& config);

 private:
  using Bytes = std::vector<unsigned char>;

  void orchestrate(Orch& orch);
  Member member_for(size_t job, const std::vector<rondo_tensor>& buffers, bool in_gang);
  void give_to_child(size_t job, Member& task);
  int32_t run_block(Call call, size_t job, bool in_gang);
  std::string difference(const Bytes& arena, const std::vector<uint64_t>& hashes) const;

  const Program& program_;
  Bytes arena_;
  std::vector<uint64_t> hashes_;                     // By job: what it read.
  std::vector<std::atomic<uint32_t>> block_counts_;  // By job.
  std::vector<bool> is_for_child_;                   // By job.
  uint64_t run_count_ = 0;
  Outsider outsider_;
  uint32_t child_count_;
  Graph graph_;
};

}  // namespace harness
