// The arrays that an orchestration or a kernel submits without having been given them.
//
// Each must outlive its tasks. One that nothing else refers to is a temporary, and is let go during
// the run. One that the orchestration made cannot be replayed, since a replay would not make it.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "tensor.h"

namespace rondo::python {

class Captures {
 public:
  // `held` is the run's dict of owners by id, and `memory` its RunMemory.
  Captures(nb::handle held, nb::handle memory) : held_(nb::borrow(held)), memory_(memory) {}

  // The run itself keeps this owner.
  void ignore(nb::handle owner) { entries_[owner.ptr()].is_argument = true; }

  // True if the owner is new. Only tasks that inference orders can be waited for.
  bool keep(const Tensor& tensor, bool is_ordered);

  [[nodiscard]] bool holds_any() const { return nb::len(held_) != 0; }

  // Whether enough has been kept since the last let_go to be worth another.
  [[nodiscard]] bool is_heavy() const { return new_bytes_ > kLightBytes; }

  // Drops the temporaries, but for the newest `spared`, which keep the cores busy. It first calls
  // `wait(view)` with the bytes of each. That also holds back an orchestration that makes
  // temporaries faster than its tasks use them up.
  template <class Wait>
  void let_go(size_t spared, Wait wait) {
    for (PyObject* const owner : oldest_temporaries(spared)) {
      wait(entries_.at(owner).bytes());
      drop(owner);
    }
  }

  // Whether the orchestration, which has returned, made any of them itself.
  [[nodiscard]] bool has_own_array(const AllocationTag& tag) const;

  void clear() {
    entries_.clear();
    held_.reset();
  }

 private:
  // Temporaries below this much in all are not worth a wait.
  static constexpr uint64_t kLightBytes = uint64_t{16} << 20;
  // About what holding an array costs, apart from its elements.
  static constexpr uint64_t kOverheadBytes = 256;

  struct Entry {
    [[nodiscard]] rondo_tensor bytes() const { return view_of_bytes(low, high, space); }

    uintptr_t low = UINTPTR_MAX, high = 0;  // Around all its views so far.
    uint64_t age = 0;                       // Larger if it was submitted later.
    uint32_t space = 0;
    bool is_argument = false;
    bool must_stay = false;
  };

  std::vector<PyObject*> oldest_temporaries(size_t spared);
  void drop(PyObject* owner);

  nb::object held_;
  nb::handle memory_;
  std::unordered_map<PyObject*, Entry> entries_;
  uint64_t new_bytes_ = 0;
  uint64_t clock_ = 0;
};

}  // namespace rondo::python
