// The entry point of librondo_mpi, which starts MPI if the program has not.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "mpi/mpi_fabric.h"

namespace rondo {
namespace {

pid_t initialising_process = 0;

// At exit and no sooner, since MPI cannot be started a second time.
void finalize() {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (is_finalized == 0 && getpid() == initialising_process) MPI_Finalize();
}

rondo_status refuse(rondo_error* error, rondo_status status, const char* message) {
  if (error == nullptr) return status;
  *error = {status, 0, 0, {}};
  (void)std::snprintf(error->message, sizeof error->message, "%s", message);
  return status;
}

rondo_status ensure_initialised(rondo_error* error) {
  int flag = 0;
  MPI_Finalized(&flag);
  if (flag != 0) return refuse(error, RONDO_INVALID_STATE, "MPI has been finalized");
  MPI_Initialized(&flag);
  if (flag != 0) return RONDO_OK;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &flag) != MPI_SUCCESS)
    return refuse(error, RONDO_INVALID_STATE, "MPI could not be initialised");
  initialising_process = getpid();
  (void)std::atexit(finalize);
  return RONDO_OK;
}

}  // namespace
}  // namespace rondo

extern "C" __attribute__((visibility("default"))) rondo_status rondo_mpi_open_v1(
    const char* release, int32_t communicator, rondo::Fabric** out, rondo_error* error) {
  using namespace rondo;
  if (std::strcmp(release, RONDO_VERSION_TEXT) != 0) {
    return refuse(error, RONDO_UNSUPPORTED,
                  "librondo_mpi is of Rondo " RONDO_VERSION_TEXT ", and the runtime is not");
  }
  const std::lock_guard<std::mutex> guard(mpi_mutex());
  if (const rondo_status status = ensure_initialised(error)) return status;
  MPI_Comm given = communicator == 0 ? MPI_COMM_WORLD : MPI_Comm_f2c(communicator);
  if (given == MPI_COMM_NULL || given == MPI_Comm{}) {
    return refuse(error, RONDO_INVALID_ARGUMENT,
                  "communicator is not what MPI_Comm_c2f gives for a live communicator");
  }
  int is_inter = 0;
  MPI_Comm_test_inter(given, &is_inter);
  if (is_inter != 0)
    return refuse(error, RONDO_INVALID_ARGUMENT, "communicator is an inter-communicator");
  *out = new (std::nothrow) MpiFabric(given);
  return *out != nullptr ? RONDO_OK : refuse(error, RONDO_OUT_OF_MEMORY, "out of memory for a pod");
}
