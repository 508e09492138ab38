// Workers, callables and runs that clean up after themselves. A constructor throws if refused.
#pragma once

#include <atomic>
#include <string>

#include "support/orch.h"

namespace harness {

using Script = std::function<void(Orch&)>;

struct Outcome {
  rondo_status status = RONDO_OK;
  rondo_error error{};
  rondo_run_stats stats = sized<rondo_run_stats>();

  std::string message() const { return error.message; }
};

// A run from rondo_run_start.
class Started {
 public:
  Started(rondo_callable* callable, const Arguments& arguments, const rondo_call_config& config);
  Started(const Started&) = delete;
  ~Started() { release(); }

  Outcome wait(uint64_t patience_ns = UINT64_MAX);
  void release();

 private:
  rondo_run* run_ = nullptr;
};

struct GraphSetup {
  uint32_t flags = 0;
  uint64_t scratch_bytes = 0;
  uint64_t cache_bytes = 0;
  uint32_t cache_entries = 0;
  uint32_t core_kind = RONDO_CORE_ANY;
  uint64_t (*cost_ns)(Call) = nullptr;
  const rondo_callable_desc* child = nullptr;  // A second kernel, "child".
  uint32_t kernel_flags = 0;
};

inline constexpr GraphSetup kStatic{.flags = RONDO_CALLABLE_STATIC_GRAPH};

// A callable named "scripted", with the one kernel "body".
class Graph {
 public:
  Graph(rondo_worker* worker, GraphSetup setup, Script script);
  Graph(const Graph&) = delete;
  ~Graph() { unbind(); }

  operator rondo_callable*() const { return callable_; }
  int orchestration_count() const { return orchestration_count_; }

  Outcome run(const Arguments& arguments = {}, const rondo_call_config& config = rings());
  Started start(const Arguments& arguments = {}, const rondo_call_config& config = rings());
  void unbind();

 private:
  Script script_;
  std::deque<Body> bodies_;  // Kept for good, since recordings point to them.
  std::atomic<int> orchestration_count_ = 0;
  rondo_callable* callable_ = nullptr;
};

struct ChipSetup {
  uint32_t cores = 2;
  uint32_t flags = 0;
  uint32_t cubes = 0;
  const rondo_allocator* allocator = nullptr;
  const char* platform_options = nullptr;
  uint32_t level = RONDO_LEVEL_CHIP;
  uint32_t children = 0;
  uint32_t runs = 0;
};

// Nothing runs here until the orchestration waits or returns, so tests can tell order exactly.
inline constexpr ChipSetup kQueuedCore{.cores = 1, .flags = RONDO_WORKER_NO_INLINE};

class Chip {
 public:
  explicit Chip(ChipSetup setup = {});
  Chip(const Chip&) = delete;
  ~Chip() { destroy(); }

  operator rondo_worker*() const { return worker_; }

  // Binds the script, runs it once, and unbinds it.
  Outcome run(const Script& script) { return run(rings(), script); }
  Outcome run(const rondo_call_config& config, const Script& script);

  rondo_tensor malloc_words(int64_t count, uint32_t space = 0);
  rondo_status destroy();

 private:
  rondo_worker* worker_ = nullptr;
};

class Token {
 public:
  Token();
  Token(const Token&) = delete;
  ~Token() { destroy(); }

  rondo_call_config config() const;
  void trigger() const { rondo_cancel_token_trigger(token_); }
  void destroy();

 private:
  rondo_cancel_token* token_ = nullptr;
};

}  // namespace harness
