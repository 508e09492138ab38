#include "mpi/mpi_fabric.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace rondo {
namespace {

using Guard = std::lock_guard<std::mutex>;

constexpr size_t kLongestPiece = size_t{1} << 30;  // MPI counts in ints.

template <class Post>
void in_pieces(size_t bytes, Post post) {
  size_t offset = 0;
  do {
    const size_t piece = std::min(bytes - offset, kLongestPiece);
    post(offset, static_cast<int>(piece));
    offset += piece;
  } while (offset < bytes);
}

}  // namespace

std::mutex& mpi_mutex() {
  static std::mutex mutex;
  return mutex;
}

MpiFabric::MpiFabric(MPI_Comm given) {
  MPI_Comm_dup(given, &communicator_);
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  int number = 0;
  MPI_Comm_rank(communicator_, &number);
  rank = static_cast<uint32_t>(number);
  MPI_Comm_size(communicator_, &number);
  size = static_cast<uint32_t>(number);

  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &number);
  MPI_Comm_free(&machine);
  is_oversubscribed = number > sysconf(_SC_NPROCESSORS_ONLN);

  // MPI_Finalize deletes this first. Left to go on, it would wait for ranks that wait for this one.
  const auto on_delete = [](MPI_Comm /*self*/, int /*key*/, void* value, void* /*extra*/) -> int {
    auto& fabric = *static_cast<MpiFabric*>(value);
    if (!fabric.is_closing_)
      fabric.end_job("it is leaving without rondo_worker_destroy on its pod");
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &finalize_key_, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key_, this);
}

void MpiFabric::close() {
  {
    const Guard guard(mpi_mutex());
    is_closing_ = true;
    MPI_Comm_delete_attr(MPI_COMM_SELF, finalize_key_);
    MPI_Comm_free_keyval(&finalize_key_);
    MPI_Comm_free(&communicator_);
  }
  delete this;
}

void MpiFabric::end_job(const char* reason) {
  (void)std::fprintf(stderr, "rondo: rank %u is lost, which ends the job: %s\n", rank, reason);
  MPI_Abort(communicator_, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

MPI_Request* MpiFabric::new_request(Transfer transfer) {
  if (transfers_.size() <= transfer) transfers_.resize(transfer + 1);
  return &transfers_[transfer].emplace_back(MPI_REQUEST_NULL);
}

void MpiFabric::send(Transfer transfer, uint32_t peer, int tag, const void* data, size_t bytes) {
  const Guard guard(mpi_mutex());
  in_pieces(bytes, [&](size_t offset, int piece) {
    MPI_Isend(static_cast<const char*>(data) + offset, piece, MPI_BYTE, static_cast<int>(peer), tag,
              communicator_, new_request(transfer));
  });
}

void MpiFabric::receive(Transfer transfer, uint32_t peer, int tag, void* data, size_t bytes) {
  const Guard guard(mpi_mutex());
  in_pieces(bytes, [&](size_t offset, int piece) {
    MPI_Irecv(static_cast<char*>(data) + offset, piece, MPI_BYTE, static_cast<int>(peer), tag,
              communicator_, new_request(transfer));
  });
}

bool MpiFabric::is_done(Transfer transfer) {
  const Guard guard(mpi_mutex());
  if (transfer >= transfers_.size()) return true;
  // The latest is the least likely to be done, and testing it moves the others on too.
  for (std::vector<MPI_Request>& requests = transfers_[transfer]; !requests.empty();
       requests.pop_back()) {
    int done = 0;
    MPI_Test(&requests.back(), &done, MPI_STATUS_IGNORE);
    if (done == 0) return false;
  }
  return true;
}

}  // namespace rondo
