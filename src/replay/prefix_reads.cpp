#include "replay/prefix_reads.h"

#include <bit>

namespace rondo {
namespace {

// Whether `longer` is `shorter` and more of one dimension. If so `part` is what it adds.
bool extends(const rondo_tensor& shorter, const rondo_tensor& longer, rondo_tensor& part) {
  if (shorter.data != longer.data || shorter.ndim != longer.ndim) return false;
  const auto dim = static_cast<uint32_t>(
      std::mismatch(shorter.shape, shorter.shape + shorter.ndim, longer.shape).first -
      shorter.shape);
  if (dim == shorter.ndim || shorter.shape[dim] > longer.shape[dim]) return false;
  part = shorter;
  part.shape[dim] = longer.shape[dim];
  return same_geometry(part, longer) &&
         take_slice(part, dim, shorter.shape[dim], longer.shape[dim], 1);
}

}  // namespace

bool PrefixReads::open() {
  constexpr uint64_t kMostSeries = 1 << 16;
  return series_.create(allocator_,
                        std::min(std::bit_ceil(uint64_t{calls_.views.size()}), kMostSeries)) &&
         uses_.reserve(allocator_, most_stand_ins(calls_)) && entries_.push({});
}

PrefixReads::Series& PrefixReads::series_of(const rondo_tensor& view) const {
  uint64_t hash = address_of(view);
  for (uint32_t dim = 0; dim < view.ndim; ++dim)
    hash = hash * kHashFactor + static_cast<uint64_t>(view.strides[dim]);
  return series_[static_cast<size_t>((hash ^ hash >> 32) * kHashFactor >> 40) &
                 (series_.size() - 1)];
}

void PrefixReads::add_entry(uint32_t& list, TaskIndex task) {
  if (keep(entries_, {task, list})) list = static_cast<uint32_t>(entries_.size() - 1);
}

bool PrefixReads::take(TaskIndex node, ViewId view, Vector<TaskIndex>& found) {
  const rondo_tensor& tensor = calls_.views[view];
  Series& series = series_of(tensor);
  if (series.chain != kNoChain &&
      (chains_[series.chain].has_ended || series.length > kShortestChain))
    series = {};
  if (series.last != view) {
    rondo_tensor part;
    const bool grows = series.last != kNoView && parts_.size() < uses_.size() &&
                       extends(calls_.views[series.last], tensor, part);
    if (series.chain != kNoChain && !grows) {
      ++series.length;
      return false;
    }
    series.last = view;
    if (series.chain == kNoChain) {
      series.length = grows ? series.length + 1 : 0;
      if (series.length < kShortestChain || !keep(chains_, {})) return false;
      series.chain = static_cast<uint32_t>(chains_.size() - 1);
      part = tensor;
    }
    series.length = 0;
    const Chain before = chains_[series.chain];
    if (before.writers != 0)
      keep(inherited_, {series.chain, entries_[before.readers].task, before.writers});
    add_part(series.chain, part, found);
  } else if (series.chain == kNoChain) {
    return false;
  } else if (const Chain& chain = chains_[series.chain]; chain.writers != 0) {
    keep(inherited_, {series.chain, entries_[chain.readers].task, chain.writers});
  }
  add_entry(chains_[series.chain].readers, node);
  return true;
}

void PrefixReads::add_part(uint32_t chain, const rondo_tensor& part, Vector<TaskIndex>& found) {
  const size_t number = parts_.size();
  if (!keep(parts_, {chain, chains_[chain].readers})) return;
  map_.begin_task(static_cast<TaskIndex>(calls_.totals.nodes + number), 0, &uses_[number]);
  map_.use(map_.intern(part), RONDO_IN);
  for (const TaskIndex writer : map_.predecessors()) {
    add_entry(chains_[chain].writers, writer);
    keep(found, writer);
  }
}

void PrefixReads::add_predecessors(TaskIndex node, Vector<TaskIndex>& found) {
  ++call_count_;
  for (const TaskIndex earlier : map_.predecessors()) {
    if (earlier < calls_.totals.nodes) {
      keep(found, earlier);
      continue;
    }
    const Part& part = parts_[static_cast<size_t>(earlier - calls_.totals.nodes)];
    Chain& chain = chains_[part.chain];
    chain.has_ended = true;
    if (std::exchange(chain.listed_call, call_count_) != call_count_)
      chain.listed_place = chain.readers;
    for (uint32_t& place = chain.listed_place; place > part.earlier_readers;
         place = entries_[place].older) {
      if (entries_[place].task != node) keep(found, entries_[place].task);
    }
  }
}

}  // namespace rondo
