/** @file
 * Workers, and memory that lasts across runs. */
#ifndef RONDO_CPP_WORKER_HPP
#define RONDO_CPP_WORKER_HPP

#include <rondo/device.h>
#include <rondo/worker.h>

#include <rondo/cpp/callable.hpp>

namespace rondo {
inline namespace v1 {

/** Settings of a worker, as in rondo_worker_options. */
struct WorkerOptions {
  uint32_t level = RONDO_LEVEL_CHIP;          /**< Such as RONDO_LEVEL_HOST. */
  uint32_t core_count = 0;                    /**< Per chip; 0: RONDO_CORES, or all there are. */
  uint32_t cube_count = 0;                    /**< 0: by shared cache. */
  uint32_t child_count = 0;                   /**< A host's chips, or those of each rank. */
  uint32_t flags = 0;                         /**< Such as RONDO_WORKER_FORK. */
  std::string platform_options;               /**< A JSON object for the linked platform. */
  const rondo_allocator* allocator = nullptr; /**< The source of all the worker's memory. */
  int32_t communicator = 0;                   /**< A pod's, from MPI_Comm_c2f; 0: the world. */
  uint32_t device_count = 0;                  /**< Accelerators; 0: as many as `devices` lists. */
  std::vector<uint32_t> devices;              /**< Their ordinals; by default 0, 1, ... */
  uint64_t device_cache_bytes = 0;            /**< The most memory taken on each; 0: nine tenths. */
  uint64_t stack_bytes = 0;                   /**< Of each thread; 0: as the main thread's. */
  std::vector<uint32_t> processors; /**< One for each core. It stands in for a `core_count` of 0. */
  /** Called first and last on each thread that the worker starts. What it throws is dropped. */
  std::function<void(uint32_t core, bool starting)> on_thread;
  uint32_t run_count = 0; /**< The most concurrent runs in progress at once; 0: 16. */

  /** For the C surface. It points into this object. */
  rondo_worker_options raw() const {
    rondo_worker_options options = detail::sized<rondo_worker_options>();
    options.level = level;
    options.core_count =
        count_beside(core_count, processors, "core_count differs from the size of processors");
    options.cube_count = cube_count;
    options.child_count = child_count;
    options.flags = flags;
    options.platform_options = detail::or_null(platform_options);
    options.allocator = allocator;
    options.communicator = communicator;
    options.device_count =
        count_beside(device_count, devices, "device_count differs from the size of devices");
    options.devices = devices.empty() ? nullptr : devices.data();
    options.device_cache_bytes = device_cache_bytes;
    options.stack_bytes = stack_bytes;
    options.run_count = run_count;
    options.processors = processors.empty() ? nullptr : processors.data();
    if (on_thread) {
      options.thread_context = const_cast<WorkerOptions*>(this);
      options.on_thread = [](void* self, uint32_t core, int32_t starting) {
        static_cast<const WorkerOptions*>(self)->on_thread(core, starting != 0);
      };
    }
    return options;
  }

 private:
  static uint32_t count_beside(uint32_t count, const std::vector<uint32_t>& list,
                               const char* fault) {
    if (count != 0 && !list.empty() && count != list.size())
      throw Error(RONDO_INVALID_ARGUMENT, fault);
    return list.empty() ? count : detail::count_of(list);
  }
};

/** Memory from Worker::malloc(), freed with this object or with the worker, whichever goes first.
 * Dropping it waits for the runs already started; inside one, it leaves the memory to the worker.
 */
class Buffer {
 public:
  /** Holds nothing. */
  Buffer() = default;
  /** Leaves `other` empty. */
  Buffer(Buffer&& other) noexcept = default;
  /** Frees what this held, once `other` goes. */
  Buffer& operator=(Buffer other) noexcept {
    std::swap(worker_, other.worker_);
    std::swap(tensor_, other.tensor_);
    return *this;
  }
  ~Buffer() {
    if (const auto worker = worker_.lock()) rondo_free(worker.get(), &tensor_.raw(), nullptr);
  }

  /** A view of all of it. Throws once the memory is gone. */
  Tensor tensor() const {
    if (worker_.expired())
      throw Error(RONDO_STALE_TENSOR, "the buffer is empty, or its worker is gone");
    return tensor_;
  }

 private:
  friend class Worker;
  std::weak_ptr<rondo_worker> worker_;
  Tensor tensor_;
};

/** Cores, a host's chips or a pod's ranks, and the rings that feed them. Any thread may use it.
 * Its destructor waits for its runs and joins its threads. */
class Worker {
 public:
  /** Starts the threads and children. Every rank of a pod makes one. */
  explicit Worker(const WorkerOptions& options = {}) {
    // The threads call its hook until they are joined.
    std::unique_ptr<WorkerOptions> kept(new WorkerOptions(options));
    const rondo_worker_options raw_options = kept->raw();
    rondo_worker* worker = nullptr;
    detail::checked(rondo_worker_create, &raw_options, &worker);
    const WorkerOptions* owned = kept.release();
    raw_.reset(worker, [owned](rondo_worker* ended) {
      if (rondo_worker_destroy(ended) == RONDO_OK) delete owned;
    });
  }
  /** Calls on the other then throw. */
  Worker(Worker&&) = default;
  /** Likewise. */
  Worker& operator=(Worker&&) = default;

  /** Binds the program as it now is. */
  Callable bind(const Program& program) const { return {raw(), program}; }

  /** Runs an orchestration that submits lambdas, once. It takes an `Orch&`. Returns and throws as
   * Callable::run() does. */
  template <class Function>
  Stats run(Function orchestration, const Config& config = {}) const {
    return bind(Program("", std::move(orchestration))).run({}, config);
  }

  /** Uninitialised row-major memory. On a chip, space n is device n - 1. Above, it is resident in
   * child n - 1: only that child's tasks, collectives and copy() may touch it, and it turns stale
   * if the child is lost. */
  Buffer malloc(uint32_t dtype, Shape shape, uint32_t space = 0) const {
    rondo_tensor tensor;
    detail::checked(rondo_malloc, raw(), space, dtype, detail::count_of(shape), shape.data(),
                    &tensor);
    Buffer buffer;
    buffer.worker_ = raw_;
    buffer.tensor_ = Tensor(tensor);
    return buffer;
  }

  /** The same by type. */
  template <class T>
  Buffer malloc(Shape shape, uint32_t space = 0) const {
    return malloc(dtype_of<T>(), shape, space);
  }

  /** Copies between views of one shape and dtype, after the runs already started. */
  void copy(const Tensor& to, const Tensor& from) const {
    detail::checked(rondo_copy, raw(), &to.raw(), &from.raw());
  }

  /** Blocks until the runs already started have ended. Their results stay with each Run. */
  void wait() const { detail::checked(rondo_worker_wait, raw(), UINT64_MAX); }

  /** Whether they ended within `patience`. */
  template <class Rep, class Period>
  bool wait_for(std::chrono::duration<Rep, Period> patience) const {
    rondo_error error;
    const rondo_status status = rondo_worker_wait(raw(), detail::patience_ns(patience), &error);
    if (status != RONDO_OK && status != RONDO_PENDING) throw Error(error);
    return status == RONDO_OK;
  }

  /** Gives back the memory of the rings that no run is using. */
  void trim() const { detail::checked(rondo_worker_trim, raw()); }

  /** The ring sizes that a run under `config` would get. */
  RuntimeEnv resolve_rings(const Config& config = {}) const {
    const rondo_call_config raw_config = config.raw();
    rondo_runtime_env resolved;
    detail::checked(rondo_worker_resolve_rings, raw(), &raw_config, &resolved);
    return resolved;
  }

  /** The caller's included. */
  uint32_t core_count() const { return rondo_worker_core_count(raw()); }
  /** The number of cubes. */
  uint32_t cube_count() const { return rondo_worker_cube_count(raw()); }
  /** A host's chips or a pod's ranks; 0 for a chip. */
  uint32_t child_count() const { return rondo_worker_child_count(raw()); }
  /** A chip's accelerators. */
  uint32_t device_count() const { return rondo_worker_device_count(raw()); }
  /** This process's rank in a pod, or else 0. Only rank 0 binds, runs and allocates. */
  uint32_t rank() const { return rondo_worker_rank(raw()); }

  /** On a pod's other ranks, runs what rank 0 sends until that destroys its worker. One thread may
   * call it. */
  void serve() const { detail::checked(rondo_worker_serve, raw()); }

  /** The first core of a cube, and how many it has. */
  std::pair<uint32_t, uint32_t> cube_cores(uint32_t cube) const {
    std::pair<uint32_t, uint32_t> cores;
    detail::check(rondo_worker_cube_cores(raw(), cube, &cores.first, &cores.second),
                  "no such cube");
    return cores;
  }

  /** For the C surface. */
  rondo_worker* raw() const { return raw_.get(); }

 private:
  std::shared_ptr<rondo_worker> raw_;
};

/** An accelerator's name, memory and multiprocessors. */
using DeviceInfo = rondo_device_info;

/** As rondo_device_describe(). Throws RONDO_NOT_FOUND past the last device. */
inline DeviceInfo describe_device(uint32_t ordinal) {
  DeviceInfo info = detail::sized<DeviceInfo>();
  detail::checked(rondo_device_describe, ordinal, &info);
  return info;
}

/** "onboard", "minimal" or "sim", whichever was linked. */
inline std::string platform_name() { return rondo_platform_name(); }

/** The library's release, such as "0.1.0". */
inline std::string version() { return rondo_version(); }

}  // namespace v1
}  // namespace rondo

#endif
