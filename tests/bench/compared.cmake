# The programs that `run figures` compares. Only the target bench_compared builds them, into the
# folder `compared`. One whose library is missing is left out.
find_package(OpenMP COMPONENTS C CXX)
find_package(TBB CONFIG QUIET)
find_program(RONDO_CLANG clang++)
add_custom_target(bench_compared)
set(compared_folder ${CMAKE_CURRENT_BINARY_DIR}/compared)
file(MAKE_DIRECTORY ${compared_folder})

# Adds the target bench_<name>, linked with the libraries that follow the source.
function(rondo_add_compared name source)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${compared_folder})
  target_compile_options(bench_${name} PRIVATE -O2)
  target_link_libraries(bench_${name} PRIVATE Threads::Threads ${ARGN})
  add_dependencies(bench_compared bench_${name})
endfunction()

# The same with Clang, since LLVM's OpenMP library is quickest through its own entry points.
function(rondo_add_compared_by_clang name source)
  if(NOT RONDO_CLANG)
    return()
  endif()
  set(program ${compared_folder}/${name})
  add_custom_command(OUTPUT ${program} DEPENDS ${source} DEPFILE ${program}.d VERBATIM
    COMMAND ${RONDO_CLANG} -std=c++20 -O2 -DNDEBUG -fopenmp=libomp -MD -MF ${program}.d
      -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${program} ${ARGN})
  add_custom_target(bench_${name} DEPENDS ${program})
  add_dependencies(bench_compared bench_${name})
endfunction()

add_subdirectory(peers)
add_subdirectory(programs)
