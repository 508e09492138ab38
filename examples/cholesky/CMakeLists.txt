find_package(PkgConfig REQUIRED)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET GLOBAL openblas)

# A library, so that tests/bench times these very kernels.
add_library(cholesky_parts STATIC gpu.c graph.c libraries.c matrix.c tiles.c)
target_include_directories(cholesky_parts PUBLIC ..)
target_link_libraries(cholesky_parts PUBLIC rondo::onboard PkgConfig::openblas m ${CMAKE_DL_LIBS})

# The tile does not divide the order, so the edge tiles are narrower.
rondo_add_example(cholesky SOURCES main.c LIBRARIES cholesky_parts TEST_ARGS 150 32)
rondo_test_example_refuses(cholesky zero_tile "TILE must be a whole number" 100 0)
