// Stands in for both cuBLAS and cuSOLVER. Each call is a kernel that uses OpenBLAS, whose
// column-major routines have the same contracts.
#include "cholesky/libraries.h"

#include <cblas.h>

#include <algorithm>

#include "stand_in/control.h"

extern "C" {
#define STAND_IN_DECLARE(name, parameters) int name parameters;
CUBLAS_FUNCTIONS(STAND_IN_DECLARE)
CUSOLVER_FUNCTIONS(STAND_IN_DECLARE)
#undef STAND_IN_DECLARE
void dpotrf_(const char* triangle, const int* n, double* a, const int* lda, int* info,
             size_t triangle_length);
}

namespace {

constexpr int kInvalid = 7;

struct Handle {
  void* stream = nullptr;
};

// `work` is plain data, so the driver can copy it as a kernel's parameter.
template <class Work>
int enqueue(void* handle, const Work& work) {
  const auto kernel = [](const void* parameter) { (*static_cast<const Work*>(parameter))(); };
  return rondo_stand_in.launch(static_cast<Handle*>(handle)->stream, kernel, &work, sizeof work);
}

struct Matrix {
  [[nodiscard]] bool is_valid() const { return rows > 0 && columns > 0 && lda >= rows; }
  [[nodiscard]] double* reach() const {
    const size_t count = static_cast<size_t>(columns - 1) * lda + rows;
    return static_cast<double*>(rondo_stand_in.reach(data, count * sizeof(double)));
  }

  const double* data;
  int rows, columns, lda;
};

// One that has these rows and columns once `op` has been applied.
Matrix operand(int op, const double* data, int rows, int columns, int lda) {
  return op == OP_N ? Matrix{data, rows, columns, lda} : Matrix{data, columns, rows, lda};
}

CBLAS_UPLO triangle(int fill) { return fill == FILL_UPPER ? CblasUpper : CblasLower; }
CBLAS_TRANSPOSE transposition(int op) { return op == OP_N ? CblasNoTrans : CblasTrans; }

}  // namespace

int cublasCreate_v2(void** handle) {
  *handle = new Handle;
  return 0;
}

int cublasDestroy_v2(void* handle) {
  delete static_cast<Handle*>(handle);
  return 0;
}

int cublasSetStream_v2(void* handle, void* stream) {
  static_cast<Handle*>(handle)->stream = stream;
  return 0;
}

int cublasDtrsm_v2(void* handle, int side, int fill, int op, int diag, int m, int n,
                   const double* alpha, const double* a, int lda, double* b, int ldb) {
  const Matrix left{a, m, m, lda};
  const Matrix target{b, m, n, ldb};
  if (side != SIDE_LEFT || diag != DIAG_NON_UNIT || !left.is_valid() || !target.is_valid())
    return kInvalid;
  return enqueue(handle, [=, scale = *alpha] {
    cblas_dtrsm(CblasColMajor, CblasLeft, triangle(fill), transposition(op), CblasNonUnit, m, n,
                scale, left.reach(), lda, target.reach(), ldb);
  });
}

int cublasDsyrk_v2(void* handle, int fill, int op, int n, int k, const double* alpha,
                   const double* a, int lda, const double* beta, double* c, int ldc) {
  const Matrix left = operand(op, a, n, k, lda);
  const Matrix target{c, n, n, ldc};
  if (!left.is_valid() || !target.is_valid()) return kInvalid;
  return enqueue(handle, [=, scale = *alpha, kept = *beta] {
    cblas_dsyrk(CblasColMajor, triangle(fill), transposition(op), n, k, scale, left.reach(), lda,
                kept, target.reach(), ldc);
  });
}

int cublasDgemm_v2(void* handle, int op_a, int op_b, int m, int n, int k, const double* alpha,
                   const double* a, int lda, const double* b, int ldb, const double* beta,
                   double* c, int ldc) {
  const Matrix left = operand(op_a, a, m, k, lda);
  const Matrix right = operand(op_b, b, k, n, ldb);
  const Matrix target{c, m, n, ldc};
  if (!left.is_valid() || !right.is_valid() || !target.is_valid()) return kInvalid;
  return enqueue(handle, [=, scale = *alpha, kept = *beta] {
    cblas_dgemm(CblasColMajor, transposition(op_a), transposition(op_b), m, n, k, scale,
                left.reach(), lda, right.reach(), ldb, kept, target.reach(), ldc);
  });
}

int cusolverDnCreate(void** handle) { return cublasCreate_v2(handle); }
int cusolverDnDestroy(void* handle) { return cublasDestroy_v2(handle); }
int cusolverDnSetStream(void* handle, void* stream) { return cublasSetStream_v2(handle, stream); }

int cusolverDnDpotrf_bufferSize(void* /*handle*/, int /*fill*/, int n, double* /*a*/, int /*lda*/,
                                int* count) {
  *count = 3 * n;
  return 0;
}

int cusolverDnDpotrf(void* handle, int fill, int n, double* a, int lda, double* workspace,
                     int count, int* info) {
  const Matrix target{a, n, n, lda};
  if (!target.is_valid() || count < 3 * n) return kInvalid;
  return enqueue(handle, [=] {
    std::fill_n(Matrix{workspace, count, 1, count}.reach(), count, 0.0);
    dpotrf_(fill == FILL_UPPER ? "U" : "L", &n, target.reach(), &lda,
            static_cast<int*>(rondo_stand_in.reach(info, sizeof *info)), 1);
  });
}
