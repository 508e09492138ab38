#include "mpi/mpi_fabric.h"

#include <rondo/collective.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>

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

// Submit has refused any other.
MPI_Datatype number_type(uint32_t dtype) {
  const std::pair<uint32_t, MPI_Datatype> types[] = {
      {RONDO_I8, MPI_INT8_T},    {RONDO_U8, MPI_UINT8_T},   {RONDO_I16, MPI_INT16_T},
      {RONDO_U16, MPI_UINT16_T}, {RONDO_I32, MPI_INT32_T},  {RONDO_U32, MPI_UINT32_T},
      {RONDO_I64, MPI_INT64_T},  {RONDO_U64, MPI_UINT64_T}, {RONDO_F32, MPI_FLOAT}};
  for (const auto& [ours, theirs] : types) {
    if (ours == dtype) return theirs;
  }
  return MPI_DOUBLE;
}

MPI_Op operation_of(uint32_t reduction) {
  const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
  static_assert(RONDO_REDUCE_SUM == 0 && RONDO_REDUCE_PRODUCT == 1 && RONDO_REDUCE_MIN == 2 &&
                RONDO_REDUCE_MAX == 3);
  return operations[reduction];
}

const int* offsets_of(const int* counts, size_t size, std::vector<int>& offsets) {
  offsets.resize(size);
  std::exclusive_scan(counts, counts + size, offsets.begin(), 0);
  return offsets.data();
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
    for (auto& [bytes, type] : types_) MPI_Type_free(&type);
    for (auto& [ranks, group] : groups_) MPI_Comm_free(&group);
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

// The first use of a group waits for its other members, who have their orders already.
MPI_Comm MpiFabric::communicator_of(std::span<const int> ranks) {
  const auto [entry, is_new] = groups_.try_emplace({ranks.begin(), ranks.end()}, MPI_COMM_NULL);
  if (!is_new) return entry->second;
  constexpr int kGroupTag = 100;  // Apart from the pod's own.
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm_group(communicator_, &all);
  MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &some);
  MPI_Comm_create_group(communicator_, some, kGroupTag, &entry->second);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  return entry->second;
}

MPI_Datatype MpiFabric::type_of_size(uint32_t bytes) {
  const auto [entry, is_new] = types_.try_emplace(bytes, MPI_DATATYPE_NULL);
  if (is_new) {
    MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &entry->second);
    MPI_Type_commit(&entry->second);
  }
  return entry->second;
}

void MpiFabric::exchange(Transfer transfer, const Exchange& part) {
  const Guard guard(mpi_mutex());
  MPI_Comm group = communicator_of(part.ranks);
  MPI_Datatype element = type_of_size(part.element_bytes);
  MPI_Request* request = new_request(transfer);
  const size_t count = part.ranks.size();
  switch (part.kind) {
    case RONDO_ALL_REDUCE:
      MPI_Iallreduce(MPI_IN_PLACE, part.output, part.output_count, number_type(part.dtype),
                     operation_of(part.reduction), group, request);
      break;
    case RONDO_ALL_GATHER:
      MPI_Iallgatherv(part.input, part.send_counts[0], element, part.output, part.receive_counts,
                      offsets_of(part.receive_counts, count, receive_offsets_), element, group,
                      request);
      break;
    case RONDO_REDUCE_SCATTER:
      MPI_Ireduce_scatter(part.input, part.output, part.send_counts, number_type(part.dtype),
                          operation_of(part.reduction), group, request);
      break;
    case RONDO_BROADCAST:
      MPI_Ibcast(part.output, part.output_count, element, static_cast<int>(part.root), group,
                 request);
      break;
    default:
      MPI_Ialltoallv(part.input, part.send_counts,
                     offsets_of(part.send_counts, count, send_offsets_), element, part.output,
                     part.receive_counts, offsets_of(part.receive_counts, count, receive_offsets_),
                     element, group, request);
  }
}

}  // namespace rondo
