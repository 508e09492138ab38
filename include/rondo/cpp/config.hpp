/** @file
 * Settings of one run, and cancelling it. */
#ifndef RONDO_CPP_CONFIG_HPP
#define RONDO_CPP_CONFIG_HPP

#include <rondo/cancel_token.h>
#include <rondo/config_json.h>

#include <rondo/cpp/span.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <memory>

namespace rondo {
inline namespace v1 {

/** A size for each ring, given as one value for all or as four. 0 takes the default. */
struct RingSizes : std::array<uint64_t, RONDO_RING_COUNT> {
  /** The same for every ring. */
  RingSizes(uint64_t all = 0) : RingSizes(all, all, all, all) {}
  /** By scope depth. */
  RingSizes(uint64_t first, uint64_t second, uint64_t third, uint64_t deeper)
      : array{{first, second, third, deeper}} {}
  /** From a field of rondo_runtime_env. */
  RingSizes(const uint64_t (&sizes)[RONDO_RING_COUNT])
      : RingSizes(sizes[0], sizes[1], sizes[2], sizes[3]) {}
};

/** Ring sizes, as in rondo_runtime_env. */
struct RuntimeEnv {
  RingSizes ring_task_window; /**< Tasks. */
  RingSizes ring_heap;        /**< Bytes. */
  RingSizes ring_dep_pool;    /**< Edges. */

  RuntimeEnv() = default;
  /** Such as a run's `resolved` sizes. */
  RuntimeEnv(const rondo_runtime_env& raw)
      : ring_task_window(raw.ring_task_window),
        ring_heap(raw.ring_heap),
        ring_dep_pool(raw.ring_dep_pool) {}

  /** For the C surface. */
  rondo_runtime_env raw() const {
    rondo_runtime_env env;
    std::copy(ring_task_window.begin(), ring_task_window.end(), env.ring_task_window);
    std::copy(ring_heap.begin(), ring_heap.end(), env.ring_heap);
    std::copy(ring_dep_pool.begin(), ring_dep_pool.end(), env.ring_dep_pool);
    return env;
  }
};

/** A switch that cancels the runs whose Config holds it. Copies are the same switch. */
class CancelToken {
 public:
  /** A new switch. */
  CancelToken() {
    rondo_cancel_token* token = nullptr;
    detail::check(rondo_cancel_token_create(&token), "cannot make a cancel token");
    token_.reset(token, rondo_cancel_token_destroy);
  }

  /** No switch. */
  CancelToken(std::nullptr_t) {}

  /** Cancels for good. Any thread, and safe in a signal handler. */
  void cancel() const noexcept {
    if (token_) rondo_cancel_token_trigger(token_.get());
  }

  /** For the C surface. */
  rondo_cancel_token* raw() const { return token_.get(); }

 private:
  std::shared_ptr<rondo_cancel_token> token_;
};

/** Settings of one run, as in rondo_call_config. */
struct Config {
  RuntimeEnv runtime_env;               /**< Ring sizes. */
  std::chrono::milliseconds timeout{0}; /**< Queueing included; 0: none. */
  CancelToken cancel = nullptr;         /**< Cancels the run. */
  uint32_t diagnostics = 0;             /**< Bits such as RONDO_DIAGNOSTIC_SPANS. */
  std::string output_prefix;            /**< The folder that they go under. */
  std::string dump_tasks;               /**< Such as "1-10,gemm"; by default, all. */
  void* run_data = nullptr;             /**< Handed to the orchestration and kernels. */
  std::vector<uint64_t> run_scalars;    /**< Only kernels see them; see scalar_bits(). */
  void* stream = nullptr;               /**< A CUstream whose work the run's device tasks follow. */
  int32_t priority = 0;                 /**< Added to each task's; see @ref overlapping. */
  /** Called once with the run's status when a run of Callable::run() or Callable::start() has
   * ended, on the thread that carried it out. It must not wait for the worker. What it throws is
   * dropped. */
  std::function<void(rondo_status)> on_done;

  /** Reads the format of @ref config_files. `name` starts each message. */
  static Config from_json(const std::string& text, const std::string& name = "") {
    rondo_call_config* read = nullptr;
    detail::checked(rondo_call_config_from_json, text.data(), text.size(), detail::or_null(name),
                    &read);
    const std::unique_ptr<rondo_call_config, void (*)(rondo_call_config*)> owner(
        read, rondo_call_config_destroy);
    Config config;
    config.runtime_env = read->runtime_env;
    config.timeout = std::chrono::milliseconds(std::min<uint64_t>(read->timeout_ms, INT64_MAX));
    config.diagnostics = read->diagnostics;
    if (read->output_prefix != nullptr) config.output_prefix = read->output_prefix;
    if (read->dump_tasks != nullptr) config.dump_tasks = read->dump_tasks;
    config.run_scalars.assign(read->run_scalars, read->run_scalars + read->run_scalar_count);
    return config;
  }

  /** All but `cancel`, `run_data`, `stream`, `priority` and `on_done`. */
  std::string to_json() const {
    const rondo_call_config config = raw();
    size_t length = 0;
    detail::checked(rondo_call_config_to_json, &config, nullptr, size_t{0}, &length);
    std::string text(length + 1, '\0');
    detail::checked(rondo_call_config_to_json, &config, &text[0], text.size(), nullptr);
    text.resize(length);
    return text;
  }

  /** For the C surface, without `on_done`. It points into this object. */
  rondo_call_config raw() const {
    if (timeout.count() < 0) throw Error(RONDO_INVALID_ARGUMENT, "the timeout is negative");
    rondo_call_config config = detail::sized<rondo_call_config>();
    config.runtime_env = runtime_env.raw();
    config.timeout_ms = static_cast<uint64_t>(timeout.count());
    config.cancel = cancel.raw();
    config.diagnostics = diagnostics;
    config.output_prefix = detail::or_null(output_prefix);
    config.dump_tasks = detail::or_null(dump_tasks);
    config.run_data = run_data;
    config.stream = stream;
    config.priority = priority;
    config.run_scalars = run_scalars.data();
    config.run_scalar_count = detail::count_of(run_scalars);
    return config;
  }
};

}  // namespace v1
}  // namespace rondo

#endif
