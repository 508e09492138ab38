// A pod's Fabric over a duplicate of the caller's communicator.
#pragma once

#include <mpi.h>

#include <mutex>
#include <vector>

#include "fabric.h"

namespace rondo {

// All of Rondo's MPI calls take turns under this, so MPI_THREAD_SERIALIZED is enough.
std::mutex& mpi_mutex();

class MpiFabric final : public Fabric {
 public:
  explicit MpiFabric(MPI_Comm given);

  void send(Transfer transfer, uint32_t peer, int tag, const void* data, size_t bytes) override;
  void receive(Transfer transfer, uint32_t peer, int tag, void* data, size_t bytes) override;
  bool is_done(Transfer transfer) override;
  [[noreturn]] void end_job(const char* reason) override;
  void close() override;

 private:
  MPI_Request* new_request(Transfer transfer);

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int finalize_key_ = MPI_KEYVAL_INVALID;
  bool is_closing_ = false;
  std::vector<std::vector<MPI_Request>> transfers_;
};

}  // namespace rondo
