/* Linked with -static, which must work where cJSON has no archive. */
#include <rondo/rondo.h>

int main(void) {
  rondo_worker* worker;
  if (rondo_worker_create(NULL, &worker, NULL) != RONDO_OK) return 1;
  return rondo_worker_destroy(worker);
}
