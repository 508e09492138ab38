# The extension module, for the wheel and for tests/python. Python_EXECUTABLE has
# the packages that pyproject.toml's build requires.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(rondo_python FREE_THREADED NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_include_directories(rondo_python PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(rondo_python SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
set(package ${PROJECT_BINARY_DIR}/python/rondo)
set_target_properties(rondo_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
# Most of the compiler's time goes to nanobind: its headers once a file, and its library at -O3.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS) # The linter wants files one by one.
  set_target_properties(rondo_python PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
target_compile_options(rondo_python PRIVATE -O2)
get_target_property(nanobind_library rondo_python LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind-static) # Its name says if there is a GIL.
target_compile_options(${nanobind_library} PRIVATE -O2 -w)
# Not ours to lint.
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/rondo/*.h)
add_custom_command(OUTPUT ${package}/_abi.py
  COMMAND ${CMAKE_COMMAND} -E rm -f ${package}/_abi.py
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate_abi.py
          ${CMAKE_C_COMPILER} ${PROJECT_SOURCE_DIR}/include ${package}/_abi.py
  DEPENDS generate_abi.py ${headers} VERBATIM)
target_sources(rondo_python PRIVATE ${package}/_abi.py)

if(SKBUILD)
  install(FILES ${package}/_abi.py DESTINATION .)
  install(TARGETS rondo_python LIBRARY DESTINATION .)
  # A wheel holds no links, so each further name of a library would be another copy of it.
  set_target_properties(rondo_onboard rondo_sim PROPERTIES VERSION 1)
  if(TARGET rondo_mpi)
    set_target_properties(rondo_mpi PROPERTIES VERSION 1)
  endif()
  return()
endif()

# Links give the build tree the wheel's layout, so PYTHONPATH=BUILD/python imports the package.
file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rondo CONFIGURE_DEPENDS
     rondo/*.py rondo/*.pyi rondo/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rondo/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/include SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)
get_target_property(library_folder rondo_onboard BINARY_DIR)
file(CREATE_LINK ${library_folder} ${package}/lib SYMBOLIC)
add_dependencies(rondo_python rondo_onboard rondo_sim)
