set(RONDO_BOARD mps2-an385)
set(RONDO_BOARD_PROCESSORS 1)
set(cpu cortex-m3)
include(${CMAKE_CURRENT_LIST_DIR}/arm.cmake)
