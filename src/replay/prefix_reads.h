// Keeps a second inference linear where tasks read a[0:1], a[0:2], a[0:3] and so on, as they do a
// key-value cache. Searched for one by one, each such view would find the writers of all before it.
//
// So a series of them becomes a chain. Each read adds only its new part to the map, under a
// stand-in task, and inherits the writers that the chain has found so far. A write to any part
// finds that part's stand-in, follows all the tasks that have read it, and ends the chain.
#pragma once

#include "base/build.h"
#include "orchestrator/tensor_map.h"
#include "replay/call_log.h"

namespace rondo {

class PrefixReads {
 public:
  // What a task must follow for the old part of a prefix.
  struct Inherited {
    uint32_t chain;             // Numbered from 0.
    TaskIndex previous_reader;  // It follows all the same writers.
    uint32_t writers;           // A place in the chain's list of them, which later reads share.
  };

  PrefixReads(const Allocator& allocator, const Calls& calls, TensorMap& map)
      : allocator_(allocator),
        calls_(calls),
        map_(map),
        chains_(allocator),
        parts_(allocator),
        entries_(allocator),
        inherited_(allocator) {}

  // The tasks, and the views, that it may add to the map. 0 if the calls can have no chain.
  static uint64_t most_stand_ins(const Calls& calls) {
    return kIsMinimal || calls.totals.geometries < kShortestChain
               ? 0
               : std::min(calls.uses.size(), 2 * calls.views.size());
  }
  [[nodiscard]] bool open();
  [[nodiscard]] bool out_of_memory() const { return out_of_memory_; }

  // ---- For each call ----

  void begin_call() { inherited_.truncate(0); }
  // Before the node begins in the map. If true, the read is a chain's and is not for the map, and
  // the writers of its new part have been added to `found`.
  bool take(TaskIndex node, ViewId view, Vector<TaskIndex>& found);
  // Adds the map's predecessors to `found`, with the real readers in place of stand-ins.
  void add_predecessors(TaskIndex node, Vector<TaskIndex>& found);

  [[nodiscard]] std::span<const Inherited> inherited() const {
    return {inherited_.data(), kIsMinimal ? 0 : inherited_.size()};
  }
  // Visits the writers at a place in a chain's list, less those at an earlier place, or at 0 none.
  template <class Visit>
  void for_each_writer(uint32_t place, uint32_t earlier_place, Visit visit) const {
    for (; place > earlier_place; place = entries_[place].older) visit(entries_[place].task);
  }

 private:
  static constexpr uint32_t kShortestChain = 16;
  static constexpr uint32_t kNoChain = UINT32_MAX;

  // The latest reads of views with one start and one set of strides.
  struct Series {
    ViewId last = kNoView;
    uint32_t chain = kNoChain;
    uint32_t length = 0;  // Until it has a chain; then the reads in a row that did not fit that.
  };

  // The lists of all chains share `entries_`, in which a later entry has a higher place.
  struct Entry {
    TaskIndex task;
    uint32_t older;
  };

  struct Chain {
    uint32_t writers;
    uint32_t readers;
    bool has_ended;
    uint32_t listed_call;  // The call that has been given its readers above `listed_place`.
    uint32_t listed_place;
  };

  // By stand-in.
  struct Part {
    uint32_t chain;
    uint32_t earlier_readers;  // The place of those that did not read it.
  };

  [[nodiscard]] Series& series_of(const rondo_tensor& view) const;
  void add_part(uint32_t chain, const rondo_tensor& part, Vector<TaskIndex>& found);
  void add_entry(uint32_t& list, TaskIndex task);
  template <class T>
  bool keep(Vector<T>& list, const T& value) {
    if (!list.push(value)) out_of_memory_ = true;
    return !out_of_memory_;
  }

  Allocator allocator_;
  const Calls& calls_;
  TensorMap& map_;
  Array<Series> series_;  // By hash. A series that loses its place starts again.
  Array<TensorMap::Use> uses_;
  Vector<Chain> chains_;
  Vector<Part> parts_;
  Vector<Entry> entries_;
  Vector<Inherited> inherited_;
  uint32_t call_count_ = 0;
  bool out_of_memory_ = false;
};

}  // namespace rondo
