// What a pod needs of MPI. librondo_mpi implements it and is loaded when a pod is first made, so
// that nothing else depends on MPI. Any thread may call; an MPI error ends the job.
#pragma once

#include <rondo/status.h>

#include <cstddef>
#include <cstdint>

namespace rondo {

class Fabric {
 public:
  // A set of operations in progress, numbered by the caller.
  using Transfer = uint32_t;

  uint32_t rank = 0;
  uint32_t size = 0;
  bool is_oversubscribed = false;  // This machine has more ranks than processors.

  // Messages may have any size. One that is received may be shorter than `bytes` if below 1 GiB.
  virtual void send(Transfer transfer, uint32_t peer, int tag, const void* data, size_t bytes) = 0;
  virtual void receive(Transfer transfer, uint32_t peer, int tag, void* data, size_t bytes) = 0;
  virtual bool is_done(Transfer transfer) = 0;

  [[noreturn]] virtual void end_job(const char* reason) = 0;
  virtual void close() = 0;

 protected:
  ~Fabric() = default;
};

// The type of librondo_mpi's one export. It is a collective call over the communicator.
using OpenFabric = rondo_status (*)(const char* release, int32_t communicator, Fabric** out,
                                    rondo_error* error);
constexpr const char* kOpenFabricSymbol = "rondo_mpi_open_v1";

}  // namespace rondo
