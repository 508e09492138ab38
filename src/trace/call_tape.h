// What an orchestration asked for, as far as its graph depends on it.
//
// A GraphLog looks each view up as it comes, which costs more than an inline task does. Here a view
// is just its address and the number of its geometry, which is nearly always that of the last
// task's argument in the same place.
#pragma once

#include "orchestrator/task_window.h"

namespace rondo::trace {

template <class T>
struct Notes : Vector<T> {
  Notes() : Vector<T>(platform::system_allocator()) {}
};

// Notes go to memory that no cache has held since the last run. The address need not be valid.
template <class T>
void fetch_ahead(const Vector<T>& notes) {
  constexpr uintptr_t kLeadBytes = 1024;
  prefetch_for_write(
      reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(notes.end()) + kLeadBytes));
}

// The view's number in `table`, which grows to take it. kNoView if there is no memory.
ViewId find_or_add(ViewTable& table, const rondo_tensor& tensor);

class CallTape {
 public:
  enum class Kind : uint8_t { kTask, kScope, kManualScope, kScopeEnd, kAlloc, kWait };

  // A task has the next `use_count` uses and `after_count` ids, and a wait one use. An allocation
  // has the next block.
  struct Call {
    Kind kind;
    uint16_t members = 0;
    uint32_t kernel = 0;
    uint32_t use_count = 0;
    uint32_t after_count = 0;
    uint32_t spill_bytes = 0;
    uint32_t blocks = 0;  // A gang has at most one for each core.
  };

  struct Use {
    void* data;
    ViewId geometry;
    uint32_t access;
  };

  void clear();

  void add_task(const Submission& submission);
  void add_scope_begin(bool manual) { add(calls_, {manual ? Kind::kManualScope : Kind::kScope}); }
  void add_scope_end() { add(calls_, {Kind::kScopeEnd}); }
  void add_alloc(std::span<std::byte> block);
  void add_wait(const rondo_tensor& tensor, uint32_t access);

  // False if memory ran out, or the calls and uses became too many to count in 32 bits.
  [[nodiscard]] bool is_whole() const {
    return is_whole_ && calls_.size() + uses_.size() <= INT32_MAX;
  }
  [[nodiscard]] const Notes<Call>& calls() const { return calls_; }
  [[nodiscard]] const Notes<Use>& uses() const { return uses_; }
  [[nodiscard]] const Notes<rondo_task_id>& afters() const { return afters_; }
  [[nodiscard]] const Notes<std::span<std::byte>>& blocks() const { return blocks_; }
  [[nodiscard]] rondo_tensor view_of(const Use& use) const {
    rondo_tensor view = geometries_[use.geometry];
    view.data = use.data;
    return view;
  }

 private:
  struct Recent {
    rondo_tensor tensor;
    ViewId geometry;
  };

  template <class T>
  void add(Notes<T>& notes, const T& note) {
    if (!notes.push(note)) is_whole_ = false;
  }
  void add_large_task(const Submission& submission);
  void add_uses(std::span<const rondo_arg> args);
  void look_up(const rondo_tensor& tensor, Recent& recent);

  Notes<Call> calls_;
  Notes<Use> uses_;
  Notes<rondo_task_id> afters_;
  Notes<std::span<std::byte>> blocks_;
  ViewTable geometries_;
  Recent recent_[8] = {};  // By an argument's place.
  bool is_whole_ = true;
};

}  // namespace rondo::trace
