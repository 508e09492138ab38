// The entry point of librondo_mpi, which starts MPI if the program has not.
#include <unistd.h>

#include <algorithm>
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

// A launcher of another MPI starts each process, which this MPI then takes for a job of its own.
rondo_status check_launcher(rondo_error* error) {
  int world_size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &world_size);
  if (world_size > 1) return RONDO_OK;
  const char* witness = nullptr;
  for (const char* variable :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* text = std::getenv(variable);
    const long count = text == nullptr ? 0 : std::strtol(text, nullptr, 10);
    if (count == 1) return RONDO_OK;  // A job of one, perhaps started from within a larger one.
    if (count > 1) witness = variable;
  }
  if (witness == nullptr) return RONDO_OK;
  char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(library, &length);
  char message[sizeof error->message];
  (void)std::snprintf(message, sizeof message,
                      "a launcher started %.20s processes (%s), but MPI sees only this one. Start "
                      "the job with the launcher of the MPI that Rondo was built with: %.*s",
                      std::getenv(witness), witness,
                      static_cast<int>(std::min<size_t>(std::strcspn(library, ",\n"), 100)),
                      library);
  return refuse(error, RONDO_INVALID_STATE, message);
}

// All ranks refuse together, so that none is left waiting for the others.
rondo_status check_thread_level(MPI_Comm communicator, rondo_error* error) {
  int level = 0;
  MPI_Query_thread(&level);
  MPI_Allreduce(MPI_IN_PLACE, &level, 1, MPI_INT, MPI_MIN, communicator);
  if (level >= MPI_THREAD_SERIALIZED) return RONDO_OK;
  char message[sizeof error->message];
  (void)std::snprintf(
      message, sizeof message,
      "a rank's MPI provides only %s, and a pod calls MPI from threads of its own. "
      "Start MPI with MPI_Init_thread and MPI_THREAD_SERIALIZED, or leave that to Rondo",
      level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED");
  return refuse(error, RONDO_INVALID_STATE, message);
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
  if (given != MPI_COMM_SELF) {
    if (const rondo_status status = check_launcher(error)) return status;
  }
  if (const rondo_status status = check_thread_level(given, error)) return status;
  *out = new (std::nothrow) MpiFabric(given);
  return *out != nullptr ? RONDO_OK : refuse(error, RONDO_OUT_OF_MEMORY, "out of memory for a pod");
}
