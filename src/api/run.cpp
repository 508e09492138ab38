#include "api/handles.h"
#include "base/sized_struct.h"

using namespace rondo;

namespace {

// Lets `call` fill stats of this release's size, and passes on what the caller's has room for.
template <class Call>
Status with_stats(rondo_run_stats* stats, rondo_error* error, Call call) {
  if (stats == nullptr) return call(nullptr);
  RONDO_TRY(check_struct_size(stats->struct_size, "rondo_run_stats", error));
  rondo_run_stats whole{};
  const Status status = call(&whole);
  write_sized(whole, stats);
  return status;
}

}  // namespace

rondo_status rondo_prewarm(rondo_callable* callable, const rondo_call_config* config,
                           rondo_error* error) {
  if (callable == nullptr) return refuse_null("callable", error);
  BoundCallable& bound = *unwrap(callable);
  bound.references.add();
  const Status status = bound.worker.prewarm(&bound, config, error);
  bound.drop();
  return status;
}

rondo_status rondo_run_prepared(rondo_callable* callable, const rondo_args* args,
                                const rondo_call_config* config, rondo_run_stats* stats,
                                rondo_error* error) {
  return with_stats(stats, error, [&](rondo_run_stats* whole) {
    return callable != nullptr
               ? unwrap(callable)->worker.run(*unwrap(callable), args, config, whole, error)
               : refuse_null("callable", error);
  });
}

rondo_status rondo_run_start(rondo_callable* callable, const rondo_args* args,
                             const rondo_call_config* config, rondo_run** out, rondo_error* error) {
  if (out == nullptr) return refuse_null("out", error);
  *out = nullptr;
  return callable != nullptr
             ? unwrap(callable)->worker.start_run(*unwrap(callable), args, config, *out, error)
             : refuse_null("callable", error);
}

rondo_status rondo_run_wait(rondo_run* run, uint64_t patience_ns, rondo_run_stats* stats,
                            rondo_error* error) {
  return with_stats(stats, error, [&](rondo_run_stats* whole) {
    return run != nullptr
               ? unwrap(run)->worker.wait_for_run(*unwrap(run), patience_ns, whole, error)
               : refuse_null("run", error);
  });
}

void rondo_run_release(rondo_run* run) {
  if (run != nullptr) unwrap(run)->worker.release_run(*unwrap(run));
}
