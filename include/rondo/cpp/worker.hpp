/** @file
 * Workers, and memory that lasts across runs. */
#ifndef RONDO_CPP_WORKER_HPP
#define RONDO_CPP_WORKER_HPP

#include <rondo/worker.h>

#include <rondo/cpp/callable.hpp>

namespace rondo {
inline namespace v1 {

/** Settings of a worker, as in rondo_worker_options. */
struct WorkerOptions {
  uint32_t level = RONDO_LEVEL_CHIP;          /**< Such as RONDO_LEVEL_HOST. */
  uint32_t core_count = 0;                    /**< Per chip; 0: what the process may use. */
  uint32_t cube_count = 0;                    /**< 0: by shared cache. */
  uint32_t child_count = 0;                   /**< A host's chips, or those of each rank. */
  uint32_t flags = 0;                         /**< Such as RONDO_WORKER_FORK. */
  std::string platform_options;               /**< A JSON object for the linked platform. */
  const rondo_allocator* allocator = nullptr; /**< The source of all the worker's memory. */
  int32_t communicator = 0;                   /**< A pod's, from MPI_Comm_c2f; 0: the world. */

  /** For the C surface. It points into this object. */
  rondo_worker_options raw() const {
    rondo_worker_options options = detail::sized<rondo_worker_options>();
    options.level = level;
    options.core_count = core_count;
    options.cube_count = cube_count;
    options.child_count = child_count;
    options.flags = flags;
    options.platform_options = detail::or_null(platform_options);
    options.allocator = allocator;
    options.communicator = communicator;
    return options;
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
    const rondo_worker_options raw_options = options.raw();
    rondo_worker* worker = nullptr;
    detail::checked(rondo_worker_create, &raw_options, &worker);
    raw_.reset(worker, rondo_worker_destroy);
  }
  /** Calls on the other then throw. */
  Worker(Worker&&) = default;
  /** Likewise. */
  Worker& operator=(Worker&&) = default;

  /** Binds the program as it now is. */
  Callable bind(const Program& program) const { return {raw(), program}; }

  /** Uninitialised row-major memory. In space n it is resident in child n - 1: only that child's
   * tasks, collectives and copy() may touch it, and it turns stale if the child is lost. */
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

/** "onboard", "minimal" or "sim", whichever was linked. */
inline std::string platform_name() { return rondo_platform_name(); }

/** The library's release, such as "0.1.0". */
inline std::string version() { return rondo_version(); }

}  // namespace v1
}  // namespace rondo

#endif
