// A thread outside any worker, on which deferred tasks do their work.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace harness {

class Outsider {
 public:
  Outsider();
  ~Outsider();

  // The newest errand goes first, which upsets the order of submission.
  void post(std::function<void()> errand);

 private:
  void serve();

  std::mutex lock_;  // Guards `errands_` and `closing_`.
  std::condition_variable changed_;
  std::vector<std::function<void()>> errands_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace harness
