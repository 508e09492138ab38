# This installs the build at hand, so nothing is compiled twice.
if(NOT RONDO_SANITIZER)
  rondo_add_unittest(package.installed test_installed
    RONDO_BUILD=${PROJECT_BINARY_DIR} RONDO_LIBDIR=${CMAKE_INSTALL_LIBDIR})
endif()
