// The benchmarks. Each prints its figures, and throws if a result is wrong.
#pragma once

namespace bench {

void views();
void scale();
void scale_fresh();
void columns();
void growing_reads();
void cliffs();
void callers();
void kernels();
void latency();
void cholesky();
void record();
void record_scale();
void slowdown();
void ffi();
void diagnostics();

}  // namespace bench
