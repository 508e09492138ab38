#include "launch.h"

#include <memory>

#include "feed.h"
#include "orch.h"

namespace rondo::python {

Launch::Launch(uintptr_t api, Devices devices)
    : api_(*pointer_at<const rondo_api>(api)), devices_(std::move(devices)), cancellation_(api_) {}

Launch::~Launch() {
  if (started_ != nullptr) {
    const LeavePython left;
    api_.run_release(started_);
  }
}

nb::list Launch::prepare(const nb::tuple& values, bool is_python, nb::handle config,
                         uintptr_t run_data, nb::handle memory, uint64_t context_word) {
  arguments_.read(values, {is_python, {}, {}}, devices_, context_word);
  config_ = read_config(config);
  config_.cancel = cancellation_.token();
  config_.run_data = pointer_at<void>(run_data);
  config_.done_data = this;
  stats_ = {};
  is_done_ = false;
  listeners_.clear();
  nb::list owners;
  for (const Tensor& tensor : arguments_.tensors())
    owners.append(tensor.is_lent ? tensor.owner.attr("lend_to")(memory) : tensor.owner);
  return owners;
}

bool Launch::notify(nb::object function) {
  const std::lock_guard lock(listeners_mutex_);
  if (!is_done_) listeners_.push_back(std::move(function));
  return !is_done_;
}

std::vector<nb::object> Launch::take_listeners() {
  const std::lock_guard lock(listeners_mutex_);
  is_done_ = true;
  return std::exchange(listeners_, {});
}

void Launch::on_done(void* launch, rondo_status how) {
  std::vector<nb::object> listeners = static_cast<Launch*>(launch)->take_listeners();
  if (listeners.empty()) return;
  const EnterPython entered;
  const CurrentOrch none(nullptr);
  for (const nb::object& listener : listeners) call_unheard(listener, how);
  listeners.clear();
}

// The results go to locals first, since several threads may wait for one run.
template <class Call>
rondo_status Launch::block(Call call) {
  const CancelOnInterrupt guard(cancellation_);
  const CurrentOrch none(nullptr);
  const Feed::OutsideJob outside;
  guard.raise_if_interrupted();
  rondo_run_stats stats{};
  stats.struct_size = sizeof stats;
  rondo_error error{};
  const rondo_status status = without_gil([&] { return call(&stats, &error); });
  if (const nb::ft_lock_guard lock(mutex_); !holds_result()) {
    stats_ = stats;
    error_ = error;
  }
  guard.raise_if_interrupted();
  return status;
}

rondo_status Launch::run(uintptr_t callable) {
  // The vectors keep their room for the next run.
  const std::unique_ptr<Arguments, decltype([](Arguments* used) { used->clear(); })> arguments(
      &arguments_);
  const rondo_args args = arguments->args();
  if (!listeners_.empty()) config_.on_done = on_done;
  return block([&](rondo_run_stats* stats, rondo_error* error) {
    return api_.run_prepared(pointer_at<rondo_callable>(callable), &args, &config_, stats, error);
  });
}

rondo_status Launch::start(uintptr_t callable) {
  const Arguments arguments = std::move(arguments_);
  const rondo_args args = arguments.args();
  config_.on_done = on_done;
  const LeavePython left;
  return api_.run_start(pointer_at<rondo_callable>(callable), &args, &config_, &started_, &error_);
}

void Launch::wait_with(nb::handle function) {
  const CancelOnInterrupt guard(cancellation_);
  do {
    guard.raise_if_interrupted();
  } while (!nb::cast<bool>(function()));
  guard.raise_if_interrupted();
}

rondo_status Launch::wait(uint64_t patience_ns) {
  return block([&](rondo_run_stats* stats, rondo_error* error) {
    return api_.run_wait(started_, patience_ns, stats, error);
  });
}

}  // namespace rondo::python
