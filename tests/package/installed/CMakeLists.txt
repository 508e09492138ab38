# A user's project in plain C, built against an installed Rondo.
cmake_minimum_required(VERSION 3.22)
project(program LANGUAGES C)

find_package(rondo REQUIRED)
add_executable(program program.c)
target_link_libraries(program PRIVATE rondo::onboard)

foreach(library IN LISTS LIBRARIES)
  add_executable(program_${library} program.c)
  target_link_libraries(program_${library} PRIVATE rondo::${library})
endforeach()

rondo_add_plugin(scale scale.c) # builds scale.so
