# `cpack` in a build folder makes a .tar.gz, and a .deb where dpkg's tools are installed.
set(CPACK_GENERATOR TGZ)
find_program(RONDO_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(RONDO_DPKG_SHLIBDEPS AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(APPEND CPACK_GENERATOR DEB)
endif()

string(TOLOWER ${CMAKE_SYSTEM_NAME} system_name)
set(CPACK_PACKAGE_FILE_NAME rondo-${PROJECT_VERSION}-${system_name}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "The Rondo maintainers")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "The shared and static libraries, the headers and the rondo program.")
set(CPACK_SOURCE_GENERATOR "") # git archive does that.
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcjson-dev, libffi-dev, pkg-config") # For static links.

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
include(CPack)
