set(RONDO_BOARD virt)
set(RONDO_BOARD_PROCESSORS 4)
set(RONDO_BARE_FEATURES meshes nesting polling reductions release replay
    CACHE STRING "This board has room for all of them")
set(cpu cortex-a15)
include(${CMAKE_CURRENT_LIST_DIR}/arm.cmake)
