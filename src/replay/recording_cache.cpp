#include "replay/recording_cache.h"

namespace rondo {

RecordingCache::~RecordingCache() {
  while (newest_ != nullptr) drop(newest_);
}

void RecordingCache::configure(uint32_t entries, uint64_t bytes, bool verifies) {
  if (entries != 0) entry_limit_ = entries;
  if (bytes != 0) byte_limit_ = bytes;
  verifies_ = verifies;
}

Recording* RecordingCache::find(const rondo_args& args, Membership membership, Rings rings,
                                const BlockTable& blocks, uint32_t& miss) {
  miss = RONDO_MISS_NEW_KEY;
  for (Recording** link = &newest_; *link != nullptr;) {
    Recording* entry = *link;
    const bool has_signature = entry->membership == membership && entry->key.has_signature(args);
    if (entry->key.uses_freed_memory(blocks)) {
      if (has_signature) miss = RONDO_MISS_FREED;
      drop(*link);
      continue;
    }
    if (has_signature && !entry->key.has_aliasing(args)) {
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

Recording* RecordingCache::begin(const rondo_args& args, Rings rings) {
  auto* recording = allocator_.create<Recording>(allocator_);
  if (recording == nullptr || !recording->key.set_args(args, rings)) {
    discard(recording);
    return nullptr;
  }
  for (const Recording* other = newest_; other != nullptr; other = other->older)
    recording->key.pin_what_overlaps(other->key);
  return recording;
}

uint32_t RecordingCache::store(Recording* recording, const GraphLog& log, const Kernel* kernels,
                               const Run& run, Scheduler& scheduler, BlockTable& blocks) {
  const bool keeps_log = verifies_ || kHasObservers;
  uint32_t obstacle = log.abandoned();
  bool out_of_memory = log.out_of_memory();
  if (obstacle == RONDO_MISS_NONE) {
    const Compilation result = compile_graph(log, kernels, run.rings(), scheduler, allocator_,
                                             byte_limit_, recording->compiled);
    out_of_memory = result == Compilation::kOutOfMemory ||
                    (result == Compilation::kDone &&
                     (!recording->key.set_views(log, run.rings(), blocks) ||
                      !recording->words.reserve(allocator_, keeps_log ? log.words().size() : 0)));

    if (result == Compilation::kTooLarge || recording->bytes() > byte_limit_)
      obstacle = RONDO_MISS_TOO_LARGE;
  }
  if (out_of_memory) {
    discard(recording);  // The next run may have better luck.
    return RONDO_MISS_TOO_LARGE;
  }
  if (obstacle != RONDO_MISS_NONE) {
    recording->compiled = {};
    recording->words = {};
  }
  platform::expect_dense_use(recording->words.data(), recording->words.bytes());
  std::copy_n(log.words().data(), recording->words.size(), recording->words.data());
  recording->widest_node = log.totals().widest_node;
  recording->obstacle = obstacle;
  recording->membership = run.membership;
  recording->task_count = run.root.task_count();
  recording->peaks = run.peaks();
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
