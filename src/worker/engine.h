// The part of a worker that runs graphs: it makes the executors, the memory spaces and the run, and
// joins them up. Methods are for the thread that has the turn, unless they are const.
#pragma once

#include <optional>

#include "callable/callable.h"
#include "device/chip_devices.h"
#include "scheduler/modelled_cores.h"
#include "trace/tracer.h"

namespace rondo {

// A run whose config has been read and checked.
struct RunRequest {
  rondo_args args;
  rondo_call_config config;  // With `runtime_env` resolved.
  Interrupts interrupts;
  uint64_t began_ns;                        // 0 if nobody wants the times.
  std::optional<platform::Caller> starter;  // Of an asynchronous run.
};

class Engine {
 public:
  explicit Engine(const Allocator& allocator);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  Status start(const rondo_worker_options& options, MakeChildren make_children, rondo_error* error);

  Status read_config(const rondo_call_config* given, rondo_call_config& out,
                     rondo_error* error) const;
  Status read_request(const rondo_args* args, const rondo_call_config* config, bool timed,
                      RunRequest& out, rondo_error* error) const;

  Status prewarm(const rondo_call_config& config, rondo_error* error) {
    return run_.size_rings(config.runtime_env, allocator_, spaces_.allocator(0), error);
  }
  void give_back_rings() { run_.give_back_rings(); }
  // The same for rondo_prewarm(), which has a span.
  Status prewarm(const Callable& callable, const rondo_call_config& config, rondo_error* error);

  // Fills all of `stats` but `resolved` and `host_wall_ns`.
  Status run(Callable& callable, const RunRequest& request, rondo_run_stats* stats,
             rondo_error* error);

  // Any thread.
  Status allocate(uint32_t space, uint32_t dtype, uint32_t ndim, const int64_t* shape,
                  rondo_tensor& out, rondo_error* error);
  // `has_turn` is false in a kernel, whose views outlive their scopes.
  Status copy(const rondo_tensor* to, const rondo_tensor* from, bool has_turn,
              rondo_error* error) const;
  // For the orchestration. It follows the tasks that use the views, as if it were one.
  Status copy_in_order(const rondo_tensor* to, const rondo_tensor* from, rondo_error* error);
  Status check_own_block(const rondo_tensor* tensor, rondo_error* error) const;
  Status free(const rondo_tensor* tensor, rondo_error* error);
  void free_later(const rondo_tensor& tensor) {
    blocks_.mark(Origin(tensor.origin));
  }  // Any thread.
  void free_marked() { blocks_.free_marked(); }

  [[nodiscard]] platform::Chip& chip() const { return *chip_; }
  [[nodiscard]] const platform::ChipInfo& chip_info() const { return scheduler_.chip_info(); }
  [[nodiscard]] const Orchestrator& orchestrator() const { return orchestrator_; }
  [[nodiscard]] const RunState& run_state() const { return run_.state; }
  Scheduler& scheduler() { return scheduler_; }
  [[nodiscard]] const Spaces& spaces() const { return spaces_; }

  [[nodiscard]] Children* children() const {
    return unless_minimal(children_.get());
  }  // Null on a chip.
  [[nodiscard]] Devices* devices() const {
    return unless_minimal(devices_.get());
  }  // Null without any.
  [[nodiscard]] bool is_pod() const { return children() != nullptr && children()->are_remote(); }
  [[nodiscard]] uint32_t own_rank() const {
    return children() != nullptr ? children()->own_rank() : 0;
  }
  Status check_rank(rondo_error* error) const;
  void set_membership(Membership membership) { run_.membership = membership; }

 private:
  struct Destroy {
    template <class Executors>
    void operator()(Executors* executors) const {
      executors->destroy();
    }
  };

  Status check_copy(const rondo_tensor* to, const rondo_tensor* from, bool has_turn,
                    rondo_error* error) const;
  Status start_devices(const rondo_worker_options& options, rondo_error* error);
  Status start_children(const rondo_worker_options& options, MakeChildren make_children,
                        rondo_error* error);
  Status run_traced(Callable& callable, const RunRequest& request, rondo_run_stats* stats,
                    rondo_error* error);
  Status carry_out(Callable& callable, const RunRequest& request, rondo_run_stats* stats,
                   rondo_error* error);
  void run_graph(Callable& callable, const RunRequest& request, rondo_run_stats* stats);

  Allocator allocator_;
  platform::Chip* chip_ = nullptr;
  uint32_t epoch_ = 0;
  rondo_runtime_env default_sizes_{};
  // These come before all that lies in their memory.
  std::unique_ptr<Children, Destroy> children_;
  std::unique_ptr<Devices, Destroy> devices_;
  Spaces spaces_;
  BlockTable blocks_;
  Scheduler scheduler_;
  ModelledCores modelled_cores_{scheduler_};
  Replayer replayer_{scheduler_};
  Run run_{scheduler_, blocks_};
  Orchestrator orchestrator_{run_, scheduler_, spaces_, blocks_};
  trace::Tracer tracer_{scheduler_, orchestrator_};
};

}  // namespace rondo
