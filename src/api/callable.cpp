#include "api/handles.h"

using namespace rondo;

rondo_status rondo_bind_callable(rondo_worker* worker, const rondo_callable_desc* desc,
                                 rondo_callable** out, rondo_error* error) {
  if (worker == nullptr || out == nullptr) Callable::release_unloaded(desc);
  return make_handle<BoundCallable>(out, error, [&](BoundCallable*& made) {
    return worker != nullptr ? unwrap(worker)->bind(desc, made, error)
                             : refuse_null("worker", error);
  });
}

void rondo_unbind_callable(rondo_callable* callable) {
  if (callable != nullptr) unwrap(callable)->drop();
}
