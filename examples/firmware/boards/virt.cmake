set(RONDO_BOARD virt)
set(RONDO_BOARD_PROCESSORS 4)
set(RONDO_BARE_FEATURES meshes nesting polling reductions release replay
<<<<<<< HEAD
    CACHE STRING "There is room for all")
=======
    CACHE STRING "This board has room for all of them")
>>>>>>> 3c8c5f1 (Make polling a feature of bare metal, and spend no completion there)
set(cpu cortex-a15)
include(${CMAKE_CURRENT_LIST_DIR}/arm.cmake)
