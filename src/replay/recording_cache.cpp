#include "replay/recording_cache.h"

#include <rondo/callable.h>

namespace rondo {

RecordingCache::~RecordingCache() {
  while (kReplays && newest_ != nullptr) drop(newest_);
}

void RecordingCache::configure(uint32_t entries, uint64_t bytes, uint32_t flags) {
  if (entries != 0) entry_limit_ = entries;
  if (bytes != 0) byte_limit_ = bytes;
  verifies_ = (flags & RONDO_CALLABLE_VERIFY_GRAPH) != 0;
  has_private_run_data_ = (flags & RONDO_CALLABLE_PRIVATE_RUN_DATA) != 0;
}

Recording* RecordingCache::find(const RunInputs& inputs, Membership membership, Rings rings,
                                const BlockTable& blocks, uint32_t& miss) {
  miss = RONDO_MISS_NEW_KEY;
  for (Recording** link = &newest_; *link != nullptr;) {
    Recording* entry = *link;
    const bool has_signature =
        entry->membership == membership && entry->key.has_signature(inputs.args);
    if (entry->key.uses_freed_memory(blocks)) {
      if (has_signature) miss = RONDO_MISS_FREED;
      drop(*link);
      continue;
    }
    if (has_signature && !entry->key.serves(inputs)) {
      miss = std::max<uint32_t>(miss, RONDO_MISS_ALIASING);
    } else if (has_signature &&
               !(verifies_ ? entry->key.has_budgets(rings) : entry->key.fits(rings))) {
      miss = RONDO_MISS_HEAP;
    } else if (has_signature) {
      *link = entry->older;
      entry->older = std::exchange(newest_, entry);
      miss = entry->obstacle == RONDO_MISS_NONE && verifies_ ? uint32_t{RONDO_MISS_VERIFYING}
                                                             : entry->obstacle;
      return entry;
    }
    link = &entry->older;
  }
  return nullptr;
}

Recording* RecordingCache::begin(const RunInputs& inputs, Rings rings) {
  auto* recording = allocator_.create<Recording>(allocator_);
  if (recording == nullptr || !recording->key.set_inputs(inputs, rings)) {
    discard(recording);
    return nullptr;
  }
  return recording;
}

// The link to the most recently used recording that could differ from this one only in addresses,
// or to null.
Recording** RecordingCache::find_earlier(const Recording& recording, Rings rings) {
  Recording** link = &newest_;
  for (; *link != nullptr; link = &(*link)->older) {
    const Recording& other = **link;
    if (other.obstacle == RONDO_MISS_NONE && other.membership == recording.membership &&
        other.key.has_signature(recording.key.stamped_args()) && other.key.has_budgets(rings))
      break;
  }
  return link;
}

// Works out the key and the graph from the log, unless it finds an obstacle.
LogResult RecordingCache::complete(Recording& recording, const LoggedRun& logged,
                                   Scheduler& scheduler, BlockTable& blocks) {
  if (logged.log.out_of_memory()) return LogResult::kOutOfMemory;
  recording.obstacle = logged.log.obstacle();
  if (recording.obstacle != RONDO_MISS_NONE) return LogResult::kDone;
  const CallLog& log = logged.log.log();
  const Rings rings = logged.run.rings();
  const LogResult numbered = log.number_views(byte_limit_, recording.calls);
  if (numbered != LogResult::kDone) return numbered;

  const Recording* earlier = *find_earlier(recording, rings);
  if (!recording.key.set_views({log, recording.calls, logged.table.kernels.data(),
                                logged.used_run_data, earlier != nullptr ? &earlier->key : nullptr,
                                earlier != nullptr ? &earlier->calls : nullptr},
                               rings, blocks, recording.obstacle)) {
    return LogResult::kOutOfMemory;
  }
  if (recording.obstacle != RONDO_MISS_NONE) return LogResult::kDone;

  const CompileRequest request{recording.calls, logged.table.kernels.data(), rings,
                               logged.run.state.interrupts(), byte_limit_};
  const LogResult compiled =
      logged.placement != nullptr
          ? logged.placement->compile(request, recording.calls, logged.table, recording.compiled,
                                      recording.placed)
          : compile_graph(request, scheduler, allocator_, recording.compiled);
  return compiled == LogResult::kDone && recording.bytes() > byte_limit_ ? LogResult::kTooLarge
                                                                         : compiled;
}

uint32_t RecordingCache::store(Recording* recording, const LoggedRun& logged, Scheduler& scheduler,
                               BlockTable& blocks) {
  const Run& run = logged.run;
  recording->membership = run.membership;
  recording->task_count = run.root.task_count();
  recording->peaks = run.peaks();
  const LogResult result = complete(*recording, logged, scheduler, blocks);
  if (result == LogResult::kOutOfMemory || result == LogResult::kInterrupted) {
    discard(recording);  // The next run may have better luck.
    return RONDO_MISS_TOO_LARGE;
  }
  if (result == LogResult::kTooLarge) recording->obstacle = RONDO_MISS_TOO_LARGE;
  const uint32_t obstacle = recording->obstacle;
  if (obstacle != RONDO_MISS_NONE) {
    recording->placed.reset();
    recording->compiled = {};
    recording->calls = {};
  } else if (Recording*& earlier = *find_earlier(*recording, run.rings());
             earlier != nullptr && recording->key.serves_addresses_of(earlier->key)) {
    drop(earlier);
  }
  if (recording->bytes() > byte_limit_) {
    discard(recording);
    return obstacle;
  }
  if (run.root.runs_inline() && !verifies_) {
    Graph& graph = recording->compiled.graph;
    graph.lanes =
        ReplayChoice::lanes_for(graph, recording->compiled.typical_task_ns, scheduler, allocator_);
    if (recording->bytes() > byte_limit_) graph.lanes = {};
  }

  recording->older = std::exchange(newest_, recording);
  Recording** link = &newest_;
  uint64_t bytes = 0;
  for (uint32_t kept = 0;
       *link != nullptr && kept < entry_limit_ && (bytes += (*link)->bytes()) <= byte_limit_;
       ++kept)
    link = &(*link)->older;
  while (*link != nullptr) drop(*link);
  return obstacle;
}

}  // namespace rondo
