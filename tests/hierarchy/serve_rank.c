/* A rank other than 0 of the pod that family.h makes. It leaves MPI to Rondo. */
#include <rondo/rondo.h>
#include <stdio.h>

int main(void) {
  const rondo_worker_options options = {
      .struct_size = sizeof options, .level = RONDO_LEVEL_POD, .core_count = 2, .child_count = 1};
  rondo_worker* worker = NULL;
  rondo_error error;
  if (rondo_worker_create(&options, &worker, &error) || rondo_worker_serve(worker, &error)) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  return rondo_worker_destroy(worker);
}
