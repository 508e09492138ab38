// A bound callable: the runtime's own copy of a desc, its kernels' scratch, and its recordings.
#pragma once

#include "callable/foreign_kernel.h"
#include "callable/plugin.h"
#include "orchestrator/orchestrator.h"
#include "replay/recording_cache.h"

namespace rondo {

Status read_callable_desc(const rondo_callable_desc* given, rondo_callable_desc& out,
                          rondo_error* error);

// Copies `desc.kernels[index]`, whichever release the array was built for. It always has a name.
Status read_kernel(const rondo_callable_desc& desc, uint32_t index, rondo_kernel_desc& out,
                   rondo_error* error);

class Callable {
 public:
  explicit Callable(const Allocator& allocator)
      : allocator_(allocator),
        child_releases_(allocator),
        foreign_kernels_(allocator),
        recordings_(allocator) {}
  Callable(const Callable&) = delete;
  Callable& operator=(const Callable&) = delete;
  // Runs the desc's `release`, also if load() failed.
  ~Callable();

  // Runs `release` for a desc that no Callable will load, if it is readable that far.
  static void release_unloaded(const rondo_callable_desc* desc);

  // With a `path`, it is the callable that those kernels' `child` lead to from a plugin's.
  // `children` is null on a chip, and `devices` on any worker without them.
  Status load(const rondo_callable_desc* given, std::span<const uint32_t> path,
              Scheduler& scheduler, Children* children, rondo_error* error,
              Executor* devices = nullptr);

  [[nodiscard]] const char* name() const { return name_.data(); }
  [[nodiscard]] uint64_t identity() const { return identity_; }
  [[nodiscard]] uint64_t identity_with_children() const;
  // With its own kernels, or a copy of them.
  [[nodiscard]] Program program(std::span<const Kernel> kernels) const {
    const auto given_count = static_cast<uint32_t>(kernels.size() - 1);
    return {orchestration_,
            user_data_,
            {kernels, {kernels[0].profile, kernels.size()}, given_count},
            use_watcher_};
  }
  [[nodiscard]] bool is_concurrent() const { return is_concurrent_; }
  [[nodiscard]] bool has_stream_kernels() const {
    return std::ranges::any_of(kernels_,
                               [](const Kernel& kernel) { return kernel.stream != nullptr; });
  }
  void watch_uses(UseWatcher* watcher) { use_watcher_ = watcher; }
  [[nodiscard]] bool is_static() const { return is_static_; }
  [[nodiscard]] KernelTable kernel_table() const {
    return {{kernels_.data(), kernels_.size()},
            {profiles_.data(), profiles_.size()},
            static_cast<uint32_t>(kernels_.size() - 1)};
  }
  // Diagnostics stand in for the kernels' functions while a run lasts.
  std::span<Kernel> kernels() { return {kernels_.data(), kernels_.size()}; }
  RecordingCache& recordings() { return recordings_; }

 private:
  // A desc's `release`, with its argument.
  struct Release {
    void (*function)(void*) = nullptr;
    void* user_data = nullptr;

    static Release of(const rondo_callable_desc* desc);
    void run() const;
    bool operator==(const Release&) const = default;
  };

  // What one load() is for, and how far it has come.
  struct Site {
    Scheduler& scheduler;
    Children* children;
    Executor* devices;
    Lineage lineage;
  };

  Status load_from_plugin(const rondo_callable_desc& request, std::span<const uint32_t> path,
                          Site& site, rondo_error* error);
  Status load_definition(const rondo_callable_desc& desc, const Site& site, rondo_error* error);
  void note_child_releases(const rondo_callable_desc& desc);
  Status load_kernels(const rondo_callable_desc& desc, const Site& site, rondo_error* error);
  Status load_kernel(const rondo_kernel_desc& desc, const Site& site, Kernel& kernel,
                     rondo_error* error);
  Status load_stream_kernel(const rondo_kernel_desc& desc, const Site& site, Kernel& kernel,
                            rondo_error* error);
  Status load_child(const rondo_callable_desc& desc, const Site& site, Kernel& kernel,
                    rondo_error* error);
  Status load_foreign_kernel(const rondo_kernel_desc& desc, Kernel& kernel, rondo_error* error);

  Plugin plugin_;  // First, so that its code outlasts the rest.
  Allocator allocator_;
  uint64_t identity_ = 0;
  Array<char> name_;
  rondo_orchestration_fn orchestration_ = nullptr;
  void* user_data_ = nullptr;
  Release release_;
  Release plugin_release_;
  UseWatcher* use_watcher_ = nullptr;
  Vector<Release> child_releases_;
  bool is_static_ = false;
  bool is_concurrent_ = false;
  Array<Kernel> kernels_;
  Vector<ForeignKernel*> foreign_kernels_;
  Array<KernelProfile> profiles_;
  Array<StreamKernel> stream_kernels_;  // By kernel, on a worker with devices.
  Array<char> kernel_names_;
  Array<char> scratch_;  // A stretch for each core and one for devices, as long as the largest
                         // kernel needs.
  RecordingCache recordings_;
};

}  // namespace rondo
