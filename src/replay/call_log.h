// All that an orchestration asked for in one run. The run streams as usual while the log is
// written, and replay, verification and diagnostics all work from it afterwards.
//
// Writing must cost less than a task that runs inline, and most of that cost is new memory. So a
// plain task takes one word, and one more for each view. Once the run is over, finish() gives the
// Calls that a CallReader reads.
#pragma once

#include "orchestrator/call_listener.h"
#include "replay/view_numbers.h"

namespace rondo {

enum class Call : uint32_t { kNode, kScopeBegin, kScopeEnd, kAlloc, kWait, kRelease };

// A reducing task is logged both as it was submitted and as the nodes that carry it out.
enum class Reading { kAsAsked, kAsRun };

struct CallTotals {
  // What the nodes' states and launches take, and those launches' lists.
  [[nodiscard]] uint64_t graph_bytes(uint64_t uses) const {
    return nodes * (sizeof(TaskSlotState) + sizeof(TaskLaunch)) + uses * sizeof(rondo_arg) +
           spill_bytes;
  }

  uint64_t nodes = 0;
  uint64_t parts = 0;  // Those of the nodes that carry out reducing tasks.
  uint64_t allocs = 0;
  uint64_t suspect_scalars = 0;
  uint64_t geometries = 0;   // Distinct ones.
  uint64_t spill_bytes = 0;  // What the nodes' launches need beyond an argument for each use.
  uint64_t widest_node = 0;  // Its words and its views.
  bool has_plans = false;
  bool commutes = false;  // Or reduces.
  bool reuses_heap = false;
};

// A finished log.
struct Calls {
  // One view that a call names, with its access.
  class Use {
   public:
    static constexpr uint32_t kAccessBits = 5;
    Use(ViewId view, uint32_t access)
        : bits_(view << kAccessBits | (access < kHigh ? access : kHigh + access / kHigh)) {}
    [[nodiscard]] ViewId view() const { return bits_ >> kAccessBits; }
    [[nodiscard]] uint32_t access() const {
      const uint32_t code = bits_ & ((1U << kAccessBits) - 1);
      return kIsMinimal || code < kHigh ? code : (code - kHigh) * kHigh;
    }

   private:
    static constexpr uint32_t kHigh = 16;  // An access from here on is a multiple of it.
    uint32_t bits_;
  };

  [[nodiscard]] uint64_t bytes() const { return words.bytes() + uses.bytes() + views.bytes(); }
  // A lower bound on what their compiled graph takes.
  [[nodiscard]] uint64_t graph_bytes() const { return totals.graph_bytes(uses.size()); }
  [[nodiscard]] bool copy_from(const Calls& other, const Allocator& allocator);

  Array<uint32_t> words;      // Everything but the views.
  Array<Use> uses;            // In the order of the calls.
  Array<rondo_tensor> views;  // Distinct, numbered by first use, and without origins.
  CallTotals totals;
};

// How a piece of work on a log ended.
enum class LogResult { kDone, kOutOfMemory, kTooLarge, kInterrupted };

// Notes go to memory that no cache has held since the last run. The address need not be valid.
template <class T>
void fetch_ahead(const Vector<T>& notes) {
  constexpr uintptr_t kLeadBytes = 1024;
  const uintptr_t ahead = reinterpret_cast<uintptr_t>(notes.end()) + kLeadBytes;
  prefetch_for_write(reinterpret_cast<void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
}

class CallLog final : public CallListener {
 public:
  // It gives up once the calls and their compiled graph are sure to outgrow `byte_limit`.
  explicit CallLog(const Allocator& allocator, uint64_t byte_limit = UINT64_MAX)
      : allocator_(allocator),
        byte_limit_(byte_limit),
        words_(allocator),
        uses_(allocator),
        views_(allocator),
        steps_(allocator) {}

  void clear();  // Keeps the memory.
  // Says which values, from `first` to `last`, the totals count as suspect.
  void suspect_scalars(uint64_t first, uint64_t last) {
    first_suspect_ = first;
    suspect_span_ = last - first;
  }

  void add_node(const Submission& submission) override;
  void add_predicted_node(const Submission& submission, uint64_t step) override;
  void add_scope_begin(bool manual) override;
  void add_scope_end() override;
  bool add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override;
  void add_release(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override;
  void move_private(std::span<std::byte> from, std::byte* to) override;
  void add_wait(const rondo_tensor& tensor, uint32_t access) override;

  // Not kDone once a call has been lost, after which the log takes no more.
  [[nodiscard]] LogResult result() const { return result_; }
  void lose(LogResult reason);
  [[nodiscard]] const ViewNumbers& views() const { return views_; }

  LogResult finish(Calls& out) const;

 private:
  // Where a predicted step was logged last, so that its views need not be numbered again.
  struct Step {
    uint64_t name;
    size_t first_use;
  };

  [[nodiscard]] bool is_too_large() const;
  bool grow(size_t words, size_t uses);
  uint32_t* add_call(uint32_t header, size_t words, size_t uses);
  void add_block(Call call, uint32_t ring, uint64_t offset, uint64_t bytes);
  uint32_t* add_scalars(uint32_t* at, const rondo_args& args);
  bool begin_short_node(const rondo_task& task);
  void add_new_step(const Submission& submission, uint64_t step);
  bool add_uses(std::span<const rondo_arg> args);
  void add_general_node(const Submission& submission);

  Allocator allocator_;
  uint64_t byte_limit_;
  Vector<uint32_t> words_;
  Vector<Calls::Use> uses_;
  size_t word_room_ = 0;  // Where the next call of grow() is due; 0 once a call has been lost.
  uint64_t first_suspect_ = 0;
  uint64_t suspect_span_ = 0;
  CallTotals totals_;
  LogResult result_ = LogResult::kDone;
  ViewNumbers views_;
  Vector<Step> steps_;  // By the low bits of their names.
};

// Reads calls back, one at a time. The views that it gives point into `Calls::views`.
class CallReader {
 public:
  struct Alloc {
    uint64_t offset;  // In the ring's heap.
    uint64_t bytes;
    uint32_t ring;
  };

  [[nodiscard]] bool open(const Allocator& allocator, const Calls& calls, const Kernel* kernels,
                          Reading reading);

  [[nodiscard]] bool at_end() const { return at_ == end_; }
  Call next();

  // Of the call just read.
  [[nodiscard]] std::span<const uint32_t> words() const { return {call_begin_, call_end_}; }
  [[nodiscard]] std::span<const Calls::Use> uses() const { return {first_use_, uses_end_}; }
  [[nodiscard]] const Submission& node() const { return node_; }
  [[nodiscard]] const Alloc& alloc() const { return alloc_; }  // Or the block released.
  [[nodiscard]] bool is_manual() const { return is_manual_; }

 private:
  void read_short_node(uint32_t flags);
  void read_node(uint32_t flags);
  uint64_t read_wide();
  void skip_other_reading();

  const uint32_t* call_begin_ = nullptr;
  const uint32_t* call_end_ = nullptr;
  const uint32_t* at_ = nullptr;
  const uint32_t* end_ = nullptr;
  const Calls::Use* first_use_ = nullptr;
  const Calls::Use* uses_end_ = nullptr;
  const Calls::Use* use_ = nullptr;
  const rondo_tensor* views_ = nullptr;
  const Kernel* kernels_ = nullptr;
  bool has_parts_ = false;
  Reading reading_{};
  Array<rondo_task> members_;
  Array<rondo_arg> args_;
  Array<uint64_t> wide_values_;
  Submission node_{};
  Alloc alloc_{};
  bool is_manual_ = false;
  bool was_short_ = false;  // Of the last node. If so, the next such one sets only a few fields.
};

}  // namespace rondo
