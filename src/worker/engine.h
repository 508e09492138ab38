// The part of a worker that runs graphs: it makes the chip, the other executors, the memory spaces
// and the first slot for runs, and joins them up. Methods are for the thread that has the turn,
// unless they are const.
#pragma once

#include "worker/run_slot.h"

namespace rondo {

class Engine {
 public:
  explicit Engine(const Allocator& allocator);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  Status start(const rondo_worker_options& options, MakeChildren make_children, rondo_error* error);

  void stop();  // Joins every thread.

  Status read_config(const rondo_call_config* given, rondo_call_config& out,
                     rondo_error* error) const;
  Status read_request(const rondo_args* args, const rondo_call_config* config, bool timed,
                      RunRequest& out, rondo_error* error) const;

  // That of the runs which take turns. Any thread.
  RunSlot& slot() { return slot_; }
  // A further one, for runs that overlap. Any thread, one at a time.
  Status make_slot(uint32_t index, RunSlot*& out, rondo_error* error);
  void destroy_slot(RunSlot* slot);

  // Any thread.
  Status allocate(uint32_t space, uint32_t dtype, uint32_t ndim, const int64_t* shape,
                  rondo_tensor& out, rondo_error* error);
  // `has_turn` is false in a kernel, whose views outlive their scopes.
  Status copy(const rondo_tensor* to, const rondo_tensor* from, bool has_turn,
              rondo_error* error) const;
  // For the orchestration. It follows the tasks that use the views, as if it were one.
  Status copy_in_order(Orchestrator& orchestrator, const rondo_tensor* to, const rondo_tensor* from,
                       rondo_error* error);
  Status check_own_block(const rondo_tensor* tensor, rondo_error* error) const;
  Status free(const rondo_tensor* tensor, rondo_error* error);
  void mark_to_free(Origin block) { blocks_.mark(block); }  // Any thread.
  void free_marked() { blocks_.free_marked(); }

  [[nodiscard]] platform::Chip& chip() const { return *chip_; }
  [[nodiscard]] const platform::ChipInfo& chip_info() const { return platform::chip_info(*chip_); }
  [[nodiscard]] const Orchestrator& orchestrator() const { return slot_.orchestrator(); }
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
  void set_membership(Membership membership) { slot_.run().membership = membership; }

 private:
  struct Destroy {
    template <class Executors>
    void operator()(Executors* executors) const {
      executors->destroy();
    }
  };

  [[nodiscard]] uint32_t queue_capacity() const;
  Status start_devices(const rondo_worker_options& options, rondo_error* error);
  Status start_children(const rondo_worker_options& options, MakeChildren make_children,
                        rondo_error* error);

  Allocator allocator_;
  platform::Chip* chip_ = nullptr;
  uint32_t epoch_ = 0;
  bool is_stopped_ = false;
  rondo_runtime_env default_sizes_{};
  // These come before all that lies in their memory.
  std::unique_ptr<Children, Destroy> children_;
  std::unique_ptr<Devices, Destroy> devices_;
  Spaces spaces_;
  BlockTable blocks_;
  RunSlot slot_{allocator_, spaces_, blocks_, 0};
  // What a modelled chip was made from, since each further slot has one like it.
  rondo_worker_options options_{};
  Array<char> platform_options_;
};

}  // namespace rondo
