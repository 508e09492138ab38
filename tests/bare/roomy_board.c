#include "test_board.h"

/* The arena starts and ends off the boundary, which the library must allow for. */
static _Alignas(RONDO_HEAP_ALIGN) unsigned char memory[(HAS_FEATURES ? 8 : 1) << 20];
const rondo_board rondo_bare_board = BOARD_WITH(memory + 3, sizeof memory - 8);
