# The programs that the pages quote, beyond the examples.
if(RONDO_SANITIZER)
  return()
endif()

rondo_add_plugin(manual_scale scale.c)
set_target_properties(manual_scale PROPERTIES OUTPUT_NAME scale)

foreach(name host tutorial from_openmp access)
  add_executable(manual_${name} ${name}.c)
  target_link_libraries(manual_${name} PRIVATE rondo::onboard)
  add_test(NAME manual.${name} COMMAND manual_${name})
endforeach()
add_executable(manual_device device.c)
target_link_libraries(manual_device PRIVATE rondo::sim)
add_test(NAME manual.device COMMAND manual_device)

find_package(PkgConfig REQUIRED)
pkg_check_modules(manual_blas REQUIRED IMPORTED_TARGET openblas)
target_link_libraries(manual_host PRIVATE PkgConfig::manual_blas)
add_dependencies(manual_host manual_scale)

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  target_link_libraries(manual_from_openmp PRIVATE OpenMP::OpenMP_C)
else()
  target_compile_options(manual_from_openmp PRIVATE -Wno-unknown-pragmas)
endif()

rondo_add_unittest(manual.pages test_pages RONDO_BUILD=${PROJECT_BINARY_DIR}
  RONDO_TUTORIAL=$<TARGET_FILE:manual_tutorial> RONDO_SCALE_PLUGIN=$<TARGET_FILE:manual_scale>)
