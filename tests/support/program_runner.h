// Runs a random program on a worker, and compares all that it did with a serial run.
#pragma once

#include <list>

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

  // Several runs are all started before any is waited for.
  Comparison compare(const Placement& placement, const rondo_call_config& config, int runs = 1);

 private:
  using Bytes = std::vector<unsigned char>;

  void orchestrate(Orch& orch);
  Member member_for(size_t job, const std::vector<rondo_tensor>& buffers, bool in_gang);
  void give_to_child(size_t job, Member& task);
  int32_t run_block(Call call, size_t job, bool in_gang);
  int32_t nest(Call call, size_t job, uint64_t levels);
  int32_t poll(Call call, size_t job);
  std::string difference(const Bytes& arena, const std::vector<uint64_t>& hashes, int runs) const;

  const Program& program_;
  Bytes arena_;
  std::vector<uint64_t> hashes_;                            // By job: what it read.
  std::vector<std::atomic<uint32_t>> block_counts_;         // By job.
  std::vector<bool> is_for_child_;                          // By job.
  std::vector<std::list<std::deque<Body>>> nested_bodies_;  // By job, and then by handle.
  uint64_t run_count_ = 0;
  Outsider outsider_;
  uint32_t child_count_;
  Graph graph_;
};

}  // namespace harness
