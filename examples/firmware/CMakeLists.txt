# `run` builds this once for each file boards/NAME.cmake.
if(NOT RONDO_BOARD)
  return()
endif()

add_library(board OBJECT boards/${RONDO_BOARD}.c boards/common.c)
target_include_directories(board PUBLIC boards)
target_compile_definitions(board PUBLIC BOARD_PROCESSORS=${RONDO_BOARD_PROCESSORS})
target_link_libraries(board PUBLIC rondo::bare)
target_link_options(board INTERFACE -nostartfiles LINKER:--gc-sections
  -L${CMAKE_CURRENT_SOURCE_DIR}/boards -T${RONDO_BOARD}.ld)

# Nothing stands in for the system calls, so this would not link if anything used the heap.
add_executable(firmware main.c pipeline.c stream.c)
target_link_libraries(firmware PRIVATE board)
