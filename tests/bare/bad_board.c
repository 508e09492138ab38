/* A board that lacks a hook is refused by name. */
#include "test_board.h"

static unsigned char memory[16384];
const rondo_board rondo_bare_board = {memory, sizeof memory, board_now_ns, board_wait, NULL, NULL,
                                      1};

int main(void) {
  rondo_worker* worker;
  CHECK_FAILS(rondo_worker_create(NULL, &worker, &error), RONDO_INVALID_ARGUMENT,
              "rondo_bare_board.wake is null");
  CHECK_FAILS(rondo_bare_become_core(&error), RONDO_INVALID_ARGUMENT, "wake is null");
  return 0;
}
