// One recorded run of a static-graph callable.
#pragma once

#include "orchestrator/run.h"
#include "replay/replay_choice.h"
#include "replay/replay_key.h"

namespace rondo {

struct Recording {
  explicit Recording(const Allocator& allocator) : key(allocator) {}

  void replay(const rondo_args& args, Run& run, Replayer& replayer);

  // Compares a fresh log of the same key with the one that was kept. The views have been moved to
  // its run.
  Status verify(const GraphLog& log, const Kernel* kernels, const Allocator& allocator,
                rondo_error* error) const;

  [[nodiscard]] uint64_t bytes() const {
    return sizeof *this + key.bytes() + compiled.bytes() + words.bytes();
  }

  Recording* older = nullptr;
  ReplayKey key;
  Membership membership;  // Part of the key too.
  // If set, a RONDO_MISS_* value: the entry only remembers that this key cannot be recorded.
  uint32_t obstacle = RONDO_MISS_NONE;
  CompiledGraph compiled;
  uint64_t task_count = 0;
  rondo_runtime_env peaks{};
  Array<uint32_t> words;  // The log, kept for verify() and for the diagnostics of replays.
  uint64_t widest_node = 0;

  ReplayChoice choice;
};

}  // namespace rondo
