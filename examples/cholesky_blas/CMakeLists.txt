find_package(PkgConfig REQUIRED)
pkg_check_modules(lapacke REQUIRED IMPORTED_TARGET openblas lapacke)

# The loop nest, the matrix and the residual are those of the cholesky example.
rondo_add_example(cholesky_blas
  SOURCES main.c ../cholesky/graph.c ../cholesky/matrix.c ../cholesky/tiles.c
  LIBRARIES PkgConfig::lapacke TEST_ARGS 150 32)
