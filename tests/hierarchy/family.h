// A worker with children that serve tests/support/child_plugin.h.
//
// Cases tagged [pod] get a host from family(), or the whole job's pod under RONDO_TEST_POD, where
// the other ranks run serve_rank.c.
#pragma once

#include <chrono>

#include "support/child_plugin.h"
#include "support/harness.h"

namespace harness {

constexpr uint32_t kFamilySize = 5;

inline bool is_pod() { return std::getenv("RONDO_TEST_POD") != nullptr; }

inline rondo_callable_desc from_plugin(const char* name, const char* library = RONDO_TEST_CHILD) {
  auto desc = sized<rondo_callable_desc>();
  desc.name = name;
  desc.library = library;
  return desc;
}

class Family : public Chip {
 public:
  explicit Family(uint32_t children, uint32_t flags = 0, uint32_t level = RONDO_LEVEL_HOST)
      : Chip({.cores = 2, .flags = flags, .cubes = 1, .level = level, .children = children}),
        child(from_plugin(level == RONDO_LEVEL_POD ? "host" : "chip")) {}

  GraphSetup setup(uint32_t flags = 0) const { return {.flags = flags, .child = &child}; }
  Outcome run(const Script& script) { return run(rings(), script); }
  Outcome run(const rondo_call_config& config, const Script& script) {
    return Graph(*this, setup(), script).run({}, config);
  }
  ChildFacts facts_of(uint32_t index);

  rondo_callable_desc child;
};

inline Family& family() {
  static Family shared(is_pod() ? 1 : kFamilySize, 0,
                       is_pod() ? RONDO_LEVEL_POD : RONDO_LEVEL_HOST);
  return shared;
}

inline Member request(const Uses& uses, std::vector<uint64_t> scalars, TaskOptions options = {}) {
  options.scalars = std::move(scalars);
  options.is_for_child = true;
  return {uses, {}, std::move(options)};
}

inline rondo_task_id ask(Orch& orch, const Uses& uses, std::vector<uint64_t> scalars,
                         const TaskOptions& options = {}) {
  return orch.submit(uses, {}, request({}, std::move(scalars), options).options);
}

inline Use place_for(ChildFacts& facts) {
  return out(words(&facts.pid, sizeof facts / sizeof facts.pid));
}

inline ChildFacts Family::facts_of(uint32_t index) {
  ChildFacts facts{};
  CHECK_OK(
      run([&](Orch& orch) { ask(orch, {place_for(facts)}, {kIdentify}, {.targets = {index}}); }));
  return facts;
}

// Whether it came true within a time that only a hang would take.
template <class Predicate>
bool eventually(Predicate is_true) {
  for (int looks = 0; looks < 60'000; ++looks) {
    if (is_true()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

inline int64_t load_shared(const rondo_tensor& view) {
  return __atomic_load_n(&at(view), __ATOMIC_SEQ_CST);
}

}  // namespace harness
