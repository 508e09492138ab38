// All that an orchestration asked for in one run, as compact words. The run streams as usual while
// this is written, and compile_graph() works out the edges afterwards.
#pragma once

#include "memory/view_table.h"
#include "orchestrator/call_listener.h"
#include "replay/heap_blocks.h"
#include "ring/heap.h"

namespace rondo {

class GraphLog final : public CallListener {
 public:
  enum class Event : uint32_t { kNode, kScopeBegin, kScopeEnd, kAlloc };

  struct Alloc {
    uint64_t offset;
    uint64_t bytes;
    uint32_t ring;
  };

  // What the compiled graph will need.
  struct Totals {
    uint64_t nodes = 0;
    uint64_t uses = 0;
    uint64_t allocs = 0;
    uint64_t spill_bytes = 0;
    uint64_t widest_node = 0;  // Its members, and the words of its lists.
    bool has_plans = false;
    bool reuses_heap = false;
  };

  GraphLog(const Allocator& allocator, uint64_t byte_limit)
      : allocator_(allocator),
        byte_limit_(byte_limit),
        words_(allocator),
        blocks_(allocator),
        sources_(allocator) {}

  void add_node(const Submission& submission) override;
  void add_scope_begin(bool manual) override;
  void add_scope_end() override;
  bool add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override;
  void add_wait(const rondo_tensor& /*tensor*/, uint32_t /*access*/) override {
    abandon(RONDO_MISS_WAITED);
  }

  // Stops logging; `reason` is a RONDO_MISS_* value.
  void abandon(uint32_t reason) {
    if (abandoned_ == RONDO_MISS_NONE) abandoned_ = reason;
  }
  [[nodiscard]] uint32_t abandoned() const { return abandoned_; }
  [[nodiscard]] bool out_of_memory() const { return out_of_memory_; }

  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] const ViewTable& views() const { return views_; }  // Numbered by first use.
  [[nodiscard]] std::span<const uint32_t> words() const { return {words_.data(), words_.size()}; }
  // How each view was made: bits of Source.
  enum Source : uint8_t { kFromArgument = 1, kFromElsewhere = 2 };
  [[nodiscard]] uint8_t sources_of(ViewId view) const { return sources_[view]; }
  // Of the compiled graph, less its long lists of successors.
  [[nodiscard]] uint64_t compiled_bytes() const;

 private:
  uint32_t* extend(size_t words);
  ViewId intern(const rondo_tensor& tensor);
  void check_unfilled(const rondo_tensor& tensor);
  void run_out_of_memory();

  Allocator allocator_;
  uint64_t byte_limit_;
  Vector<uint32_t> words_;
  ViewTable views_;
  HeapBlocks blocks_;
  uint64_t unused_blocks_ = 0;
  Vector<uint8_t> sources_;
  Totals totals_;
  uint32_t abandoned_ = RONDO_MISS_NONE;
  bool out_of_memory_ = false;
};

// Reads a log's words back, an event at a time.
class GraphLogReader {
 public:
  // The nodes that it gives point into `descriptors`, which is indexed by view.
  [[nodiscard]] bool open(const Allocator& allocator, std::span<const uint32_t> words,
                          uint64_t widest_node, const Kernel* kernels,
                          const rondo_tensor* descriptors);

  [[nodiscard]] bool at_end() const { return at_ == end_; }
  [[nodiscard]] const uint32_t* position() const { return at_; }
  GraphLog::Event next();

  // Of the event just read.
  [[nodiscard]] const Submission& node() const { return node_; }
  [[nodiscard]] const GraphLog::Alloc& alloc() const { return alloc_; }
  [[nodiscard]] bool is_manual() const { return is_manual_; }

 private:
  void read_node(uint32_t header);
  uint64_t read_wide();

  const uint32_t* at_ = nullptr;
  const uint32_t* end_ = nullptr;
  const rondo_tensor* descriptors_ = nullptr;
  Array<rondo_task> members_;
  Array<rondo_arg> args_;
  Array<uint64_t> wide_values_;
  Submission node_;
  GraphLog::Alloc alloc_{};
  bool is_manual_ = false;
};

}  // namespace rondo
