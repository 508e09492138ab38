// A pod's Fabric over a duplicate of the caller's communicator.
#pragma once

#include <mpi.h>

#include <map>
#include <mutex>
#include <vector>

#include "hierarchical/fabric.h"

namespace rondo {

// All of Rondo's MPI calls take turns under this, so MPI_THREAD_SERIALIZED is enough.
std::mutex& mpi_mutex();

class MpiFabric final : public Fabric {
 public:
  explicit MpiFabric(MPI_Comm given);

  void send(Transfer transfer, uint32_t peer, int tag, const void* data, size_t bytes) override;
  void receive(Transfer transfer, uint32_t peer, int tag, void* data, size_t bytes) override;
  void exchange(Transfer transfer, const Exchange& part) override;
  bool is_done(Transfer transfer) override;
  [[noreturn]] void end_job(const char* reason) override;
  void close() override;

 private:
  MPI_Request* new_request(Transfer transfer);
  MPI_Comm communicator_of(std::span<const int> ranks);
  MPI_Datatype type_of_size(uint32_t bytes);

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int finalize_key_ = MPI_KEYVAL_INVALID;
  bool is_closing_ = false;
  std::vector<std::vector<MPI_Request>> transfers_;
  std::map<std::vector<int>, MPI_Comm> groups_;
  std::map<uint32_t, MPI_Datatype> types_;
  // MPI reads these until the exchange is done, and a rank has one at a time.
  std::vector<int> send_offsets_;
  std::vector<int> receive_offsets_;
};

}  // namespace rondo
