/* The few calls of cuBLAS and cuSOLVER that the GPU kernels make. The libraries are loaded at run
 * time, so the example builds without CUDA. Their matrices are column-major. */
#ifndef RONDO_EXAMPLE_LIBRARIES_H
#define RONDO_EXAMPLE_LIBRARIES_H

enum { FILL_LOWER = 0, FILL_UPPER = 1, SIDE_LEFT = 0, OP_N = 0, OP_T = 1, DIAG_NON_UNIT = 0 };

/* Each returns a status, which is 0 for success. */
#define CUBLAS_FUNCTIONS(F)                                                                       \
  F(cublasCreate_v2, (void** handle))                                                             \
  F(cublasDestroy_v2, (void* handle))                                                             \
  F(cublasSetStream_v2, (void* handle, void* stream))                                             \
  F(cublasDtrsm_v2, (void* handle, int side, int fill, int op, int diag, int m, int n,            \
                     const double* alpha, const double* a, int lda, double* b, int ldb))          \
  F(cublasDsyrk_v2, (void* handle, int fill, int op, int n, int k, const double* alpha,           \
                     const double* a, int lda, const double* beta, double* c, int ldc))           \
  F(cublasDgemm_v2,                                                                               \
    (void* handle, int op_a, int op_b, int m, int n, int k, const double* alpha, const double* a, \
     int lda, const double* b, int ldb, const double* beta, double* c, int ldc))

#define CUSOLVER_FUNCTIONS(F)                                                                     \
  F(cusolverDnCreate, (void** handle))                                                            \
  F(cusolverDnDestroy, (void* handle))                                                            \
  F(cusolverDnSetStream, (void* handle, void* stream))                                            \
  F(cusolverDnDpotrf_bufferSize, (void* handle, int fill, int n, double* a, int lda, int* count)) \
  F(cusolverDnDpotrf,                                                                             \
    (void* handle, int fill, int n, double* a, int lda, double* workspace, int count, int* info))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpu_libraries {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define LIBRARY_POINTER(name, parameters) int(*name) parameters;
  CUBLAS_FUNCTIONS(LIBRARY_POINTER)
  CUSOLVER_FUNCTIONS(LIBRARY_POINTER)
#undef LIBRARY_POINTER
} gpu_libraries;

/* Or the end of the program. */
gpu_libraries load_gpu_libraries(void);
void exit_on_library_error(int status, const char* call);

#ifdef __cplusplus
}
#endif

#endif
