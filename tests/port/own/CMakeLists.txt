# A user's port. tests/port/run copies this folder out of the tree, and builds Rondo against it.
find_package(Threads REQUIRED)
rondo_add_port(standard
  SOURCES system.cpp ${RONDO_ONBOARD_SOURCES}
  LIBRARIES Threads::Threads)

add_executable(left_out left_out.c)
target_link_libraries(left_out PRIVATE rondo::standard)
add_test(NAME standard.left_out COMMAND left_out)
