// Four threads send independent requests to one pool. A request is a chain of three tasks, of which
// the middle one waits 5 ms for input and holds no core. `rondo-start` starts each thread's
// requests all at once, and `rondo-worker-each` gives each thread a worker of its own.
#include <omp.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "program.h"

namespace {

using Clock = std::chrono::steady_clock;

constexpr int kThreads = 4;
constexpr auto kInputTime = std::chrono::milliseconds(5);

// Calls each function that long after it was posted.
class Input {
 public:
  Input() = default;
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() {
    post(nullptr);
    thread_.join();
  }

  void post(std::function<void()> arrives) {
    const std::lock_guard<std::mutex> guard(lock_);
    due_.emplace_back(Clock::now() + kInputTime, std::move(arrives));
    posted_.notify_one();
  }

 private:
  void serve() {
    while (true) {
      std::unique_lock<std::mutex> guard(lock_);
      posted_.wait(guard, [&] { return !due_.empty(); });
      const auto [time, arrives] = std::move(due_.front());
      due_.pop_front();
      guard.unlock();
      if (!arrives) return;
      std::this_thread::sleep_until(time);
      arrives();
    }
  }

  std::mutex lock_;
  std::condition_variable posted_;
  std::deque<std::pair<Clock::time_point, std::function<void()>>> due_;
  std::thread thread_{[this] { serve(); }};
};

void work(double* x) {
  for (int step = 0; step < 20000; ++step) *x = *x * 0.999 + 1;
}

void serve_with_openmp(double* x, Input& input) {
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t event{};
#pragma omp task depend(inout : x[0])
    work(x);
#pragma omp task depend(inout : x[0]) detach(event) shared(input)
    input.post([event] { omp_fulfill_event(event); });
#pragma omp task depend(inout : x[0])
    work(x);
  }
}

rondo::Program make_request(Input& input, bool overlaps) {
  rondo::Program request("request");
  const rondo::Kernel compute =
      request.kernel("work", [](rondo::Call& call) { work(call.tensor(0).data<double>()); });
  const rondo::Kernel read = request.kernel("input", [&input](rondo::Call& call) {
    input.post([open = std::make_shared<rondo::Completion>(call.defer())] { open->complete(); });
  });
  request.orchestration([=](rondo::Orch& orch, const rondo::Args& args) {
    for (const rondo::Kernel kernel : {compute, read, compute})
      orch.submit(kernel, {inout(args.tensor(0))});
  });
  if (overlaps) request.concurrent();
  return request;
}

}  // namespace

int main(int argc, char** argv) try {
  const program::CommandLine line(argc, argv, {"omp", "rondo", "rondo-start", "rondo-worker-each"},
                                  "REQUESTS");
  const int each = line.size(0, 25);
  std::vector<double> values(size_t{kThreads} * each);
  Input input;
  rondo::Worker shared(program::worker_options());
  const rondo::Callable overlapping = shared.bind(make_request(input, true));

  const auto send = [&](double* first) {
    const auto value = [&](int index) { return inout(rondo::Tensor(first + index, {1})); };
    if (line.mode() == "omp") {
      for (int index = 0; index < each; ++index) serve_with_openmp(first + index, input);
    } else if (line.mode() == "rondo") {
      for (int index = 0; index < each; ++index) overlapping.run({value(index)});
    } else if (line.mode() == "rondo-start") {
      std::vector<rondo::Run> runs;
      runs.reserve(each);
      for (int index = 0; index < each; ++index) runs.push_back(overlapping.start({value(index)}));
    } else {
      rondo::Worker own(program::worker_options());
      const rondo::Callable alone = own.bind(make_request(input, false));
      for (int index = 0; index < each; ++index) alone.run({value(index)});
    }
  };
  const double milliseconds = program::milliseconds_of([&] {
    std::thread threads[kThreads];
    for (size_t index = 0; index < kThreads; ++index)
      threads[index] = std::thread(send, &values[index * each]);
    for (std::thread& thread : threads) thread.join();
  });

  double expected = 0;
  work(&expected);
  work(&expected);
  return program::report(milliseconds, values == std::vector<double>(values.size(), expected));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
