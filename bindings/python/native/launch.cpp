#include "launch.h"

#include "interrupt.h"

namespace rondo::python {

Launch::Launch(uintptr_t api) : api_(*pointer_at<const rondo_api>(api)) {
  if (api_.cancel_token_create(&token_) != RONDO_OK) throw std::bad_alloc();
}

Launch::~Launch() {
  if (started_ != nullptr) {
    const nb::gil_scoped_release released;
    api_.run_release(started_);
  }
  api_.cancel_token_destroy(token_);
}

nb::list Launch::prepare(const nb::tuple& values, bool is_python, nb::handle config,
                         uintptr_t run_data, nb::handle memory) {
  arguments_.read(values, {is_python, {}, 0});
  config_ = read_config(config);
  config_.cancel = token_;
  config_.run_data = pointer_at<void>(run_data);
  nb::list owners;
  for (const Tensor& tensor : arguments_.tensors())
    owners.append(tensor.is_lent ? tensor.owner.attr("lend_to")(memory) : tensor.owner);
  return owners;
}

// The results go to locals first, since several threads may wait for one run.
template <class Call>
rondo_status Launch::block(Call call) {
  const CancelOnInterrupt guard(api_, token_);
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  rondo_run_stats stats{};
  stats.struct_size = sizeof stats;
  rondo_error error{};
  PyThreadState* const released = PyEval_SaveThread();
  const rondo_status status = call(&stats, &error);
  PyEval_RestoreThread(released);
  if (!has_ended()) {
    stats_ = stats;
    error_ = error;
  }
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return status;
}

rondo_status Launch::run(uintptr_t callable) {
  const Arguments arguments = std::move(arguments_);
  const rondo_args args = arguments.args();
  return block([&](rondo_run_stats* stats, rondo_error* error) {
    return api_.run_prepared(pointer_at<rondo_callable>(callable), &args, &config_, stats, error);
  });
}

rondo_status Launch::start(uintptr_t callable) {
  const Arguments arguments = std::move(arguments_);
  const rondo_args args = arguments.args();
  const nb::gil_scoped_release released;
  return api_.run_start(pointer_at<rondo_callable>(callable), &args, &config_, &started_, &error_);
}

rondo_status Launch::wait(uint64_t patience_ns) {
  return block([&](rondo_run_stats* stats, rondo_error* error) {
    return api_.run_wait(started_, patience_ns, stats, error);
  });
}

}  // namespace rondo::python
