// All that an orchestration asked for in one run. The run streams as usual while the log is
// written, and replay, verification and diagnostics all work from it afterwards.
//
// Writing must cost less than a task that runs inline, so no view is looked up. The log keeps a
// view's address and the number of its geometry, which is nearly always that of the last task's
// argument in the same place. Once the run is over, number_views() finds which views are the same,
// and gives the Calls that a CallReader reads.
#pragma once

#include "memory/view_table.h"
#include "orchestrator/call_listener.h"

namespace rondo {

enum class Call : uint32_t { kNode, kScopeBegin, kScopeEnd, kAlloc, kWait };

struct CallTotals {
  uint64_t nodes = 0;
  uint64_t allocs = 0;
  uint64_t scalars = 0;
  uint64_t geometries = 0;   // Distinct ones.
  uint64_t spill_bytes = 0;  // What the nodes' launches need for their lists.
  uint64_t widest_node = 0;  // Its words and its views.
  bool has_plans = false;
  bool reuses_heap = false;
};

// A finished log.
struct Calls {
  // One view that a call names, with its access.
  class Use {
   public:
    static constexpr uint32_t kAccessBits = 3;
    Use(ViewId view, uint32_t access) : bits_(view << kAccessBits | access) {}
    [[nodiscard]] ViewId view() const { return bits_ >> kAccessBits; }
    [[nodiscard]] uint32_t access() const { return bits_ & ((1U << kAccessBits) - 1); }

   private:
    uint32_t bits_;
  };

  [[nodiscard]] uint64_t bytes() const { return words.bytes() + uses.bytes() + views.bytes(); }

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
  struct Use {
    void* data;
    uint64_t origin;
    ViewId geometry;
    uint32_t access;
  };

  explicit CallLog(const Allocator& allocator)
      : allocator_(allocator), words_(allocator), uses_(allocator) {}

  void clear();  // Keeps the memory.

  void add_node(const Submission& submission) override;
  void add_scope_begin(bool manual) override;
  void add_scope_end() override;
  bool add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override;
  void add_wait(const rondo_tensor& tensor, uint32_t access) override;

  // Not kDone once a call has been lost, after which the log takes no more.
  [[nodiscard]] LogResult result() const { return result_; }
  [[nodiscard]] std::span<const Use> uses() const { return {uses_.data(), uses_.size()}; }
  // A lower bound on what the calls and their compiled graph take together.
  [[nodiscard]] uint64_t compiled_bytes() const {
    return totals_.nodes * (sizeof(TaskSlotState) + sizeof(TaskLaunch)) + totals_.spill_bytes +
           words_.bytes() + uses_.size() * sizeof(Calls::Use) +
           uint64_t{geometries_.size()} * sizeof(rondo_tensor);
  }

  // kTooLarge if the distinct views alone would take more than `byte_limit`.
  LogResult number_views(uint64_t byte_limit, Calls& out) const;

 private:
  struct Recent {
    rondo_tensor tensor;
    ViewId geometry;
  };

  bool grow(size_t words, size_t uses);
  uint32_t* add_call(Call call, uint32_t flags, size_t words, size_t uses);
  void add_uses(std::span<const rondo_arg> args);
  void add_general_node(const Submission& submission);
  void look_up(const rondo_tensor& tensor, Recent& recent);
  void lose(LogResult reason);

  Allocator allocator_;
  Vector<uint32_t> words_;
  Vector<Use> uses_;
  size_t word_room_ = 0;  // The capacity of `words_`, or 0 once a call has been lost.
  CallTotals totals_;
  LogResult result_ = LogResult::kDone;
  ViewTable geometries_;
  Recent recent_[8] = {};  // By an argument's place.
};

// Reads calls back, one at a time. The views that it gives point into `Calls::views`.
class CallReader {
 public:
  struct Alloc {
    uint64_t offset;  // In the ring's heap.
    uint64_t bytes;
    uint32_t ring;
  };

  [[nodiscard]] bool open(const Allocator& allocator, const Calls& calls, const Kernel* kernels);

  [[nodiscard]] bool at_end() const { return at_ == end_; }
  Call next();

  // Of the call just read.
  [[nodiscard]] std::span<const uint32_t> words() const { return {call_begin_, at_}; }
  [[nodiscard]] std::span<const Calls::Use> uses() const { return {first_use_, use_}; }
  [[nodiscard]] const Submission& node() const { return node_; }
  [[nodiscard]] const Alloc& alloc() const { return alloc_; }
  [[nodiscard]] bool is_manual() const { return is_manual_; }

 private:
  void read_node(uint32_t flags);
  uint64_t read_wide();

  const uint32_t* call_begin_ = nullptr;
  const uint32_t* at_ = nullptr;
  const uint32_t* end_ = nullptr;
  const Calls::Use* first_use_ = nullptr;
  const Calls::Use* use_ = nullptr;
  const rondo_tensor* views_ = nullptr;
  Array<rondo_task> members_;
  Array<rondo_arg> args_;
  Array<uint64_t> wide_values_;
  Submission node_{};
  Alloc alloc_{};
  bool is_manual_ = false;
};

}  // namespace rondo
