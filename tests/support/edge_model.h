// Random views of a few bytes, and the order that tasks on them must have.
#pragma once

#include <rondo/rondo.h>

#include <bitset>
#include <vector>

#include "support/random.h"

namespace harness {

constexpr size_t kMostModelTasks = 1024;
using TaskBits = std::bitset<kMostModelTasks>;

struct ModelUse {
  int first;
  int length;
  uint32_t access;
};
using ModelTask = std::vector<ModelUse>;

inline ModelUse random_use(Random& random, std::initializer_list<uint32_t> accesses) {
  return {random.between(0, 11), random.one_of({0, 1, 1, 1, 1, 2, 2, 4, 8}),
          random.one_of(accesses)};
}

inline rondo_tensor view_of(const ModelUse& use) {
  static char memory[32];
  rondo_tensor view{};
  const int64_t length = use.length;
  rondo_tensor_wrap(&view, memory + use.first, RONDO_U8, 1, &length);
  return view;
}

inline bool conflict(const ModelTask& a, const ModelTask& b) {
  for (const ModelUse& x : a) {
    for (const ModelUse& y : b) {
      const bool share =
          std::max(x.first, y.first) < std::min(x.first + x.length, y.first + y.length);
      const bool alike = x.access == y.access && (x.access & RONDO_OUT) == 0;
      if (share && !alike && ((x.access | y.access) & RONDO_NO_DEP) == 0) return true;
    }
  }
  return false;
}

// For each task, all that it follows if it follows every earlier one that it conflicts with.
class ModelOrder {
 public:
  // Returns those that it conflicts with.
  TaskBits add(const ModelTask& task) {
    TaskBits direct, all;
    for (size_t earlier = 0; earlier < tasks_.size(); ++earlier) {
      if (conflict(tasks_[earlier], task)) all |= with_ancestors(earlier), direct.set(earlier);
    }
    tasks_.push_back(task);
    ancestors_.push_back(all);
    return direct;
  }
  [[nodiscard]] const TaskBits& ancestors(size_t task) const { return ancestors_[task]; }
  [[nodiscard]] TaskBits with_ancestors(size_t task) const {
    return TaskBits(ancestors_[task]).set(task);
  }

 private:
  std::vector<ModelTask> tasks_;
  std::vector<TaskBits> ancestors_;
};

}  // namespace harness
