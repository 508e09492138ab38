# A user's project in plain C, which builds Rondo as a part of itself.
cmake_minimum_required(VERSION 3.22)
project(program LANGUAGES C)

include(FetchContent)
FetchContent_Declare(rondo GIT_REPOSITORY ${RONDO_URL} GIT_TAG main)
FetchContent_MakeAvailable(rondo)
add_executable(program program.c)
target_link_libraries(program PRIVATE rondo::onboard)

add_executable(program_static program.c)
target_link_libraries(program_static PRIVATE rondo::onboard_static)
