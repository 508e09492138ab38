// What the drivers share. Each is run as `DRIVER GRAPH GRAIN TASKS THREADS`, and prints a line for
// each way of running the graph: its name, the nanoseconds a task, and the result's checksum.
#pragma once

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "graphs.h"

namespace peers {

class Driver {
 public:
  Driver(int argc, char** argv) {
    if (argc == 5) {
      graph_ = argv[1];
      grain = number(argv[2]);
      size_ = number(argv[3]);
      thread_count_ = number(argv[4]);
      task_count_ = generate(graph_, size_, [](const Task& /*task*/) {});
    }
    if (task_count_ == 0 || thread_count_ == 0) {
      std::fprintf(stderr, "usage: %s independent|chain|stencil|cholesky|fan GRAIN TASKS THREADS\n",
                   argv[0]);
      std::exit(2);
    }
    sched_getaffinity(0, sizeof allowed_, &allowed_);
  }

  [[nodiscard]] uint32_t task_count() const { return task_count_; }
  [[nodiscard]] uint32_t thread_count() const { return thread_count_; }

  template <class Emit>
  void for_each_task(Emit emit) const {
    generate(graph_, size_, emit);
  }

  // `run` runs the whole graph, after `prepare`, which is not timed. The first pass warms up.
  template <class Run, class Prepare = void (*)()>
  void measure(
      const char* name, Run run, Prepare prepare = [] {}) const {
    std::chrono::duration<double, std::nano> elapsed{};
    for (int pass = 0; pass < 2; ++pass) {
      prepare();
      reset_cells();
      const auto began = std::chrono::steady_clock::now();
      run();
      elapsed = std::chrono::steady_clock::now() - began;
    }
    std::printf("%s %.2f %016" PRIx64 "\n", name, elapsed.count() / task_count_, checksum());
  }

  // Keeps the calling thread to one of the processors that the program was started on.
  void pin(size_t thread) const {
    thread %= CPU_COUNT(&allowed_);
    int processor = 0;
    while (!CPU_ISSET(processor, &allowed_) || thread-- != 0) ++processor;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0) std::perror("sched_setaffinity");
  }

 private:
  static uint32_t number(const char* text) {
    return static_cast<uint32_t>(std::strtoul(text, nullptr, 10));
  }

  std::string_view graph_;
  uint32_t size_ = 0;
  uint32_t task_count_ = 0;
  uint32_t thread_count_ = 0;
  cpu_set_t allowed_{};
};

// The graph with its edges, for the runtimes that do not infer them. Finding them is not timed.
struct ExplicitGraph {
  struct Edge {
    uint32_t from, to;
  };

  explicit ExplicitGraph(const Driver& driver) {
    struct History {
      std::vector<uint32_t> writer, readers;
    };
    std::vector<History> histories(kCellCount);
    driver.for_each_task([&](const Task& task) {
      std::vector<uint32_t> before;
      for (uint32_t i = 0; i < task.access_count; ++i) {
        History& history = histories[task.accesses[i].cell];
        const bool writes = (task.accesses[i].mode & kOut) != 0;
        const auto& latest = writes && !history.readers.empty() ? history.readers : history.writer;
        before.insert(before.end(), latest.begin(), latest.end());
        if (writes) {
          history = {{task.id}, {}};
        } else {
          history.readers.push_back(task.id);
        }
      }
      std::sort(before.begin(), before.end());
      before.erase(std::unique(before.begin(), before.end()), before.end());
      for (const uint32_t predecessor : before) edges.push_back({predecessor, task.id});
      if (before.empty()) roots.push_back(task.id);
      tasks.push_back(task);
    });
  }

  std::vector<Task> tasks;
  std::vector<Edge> edges;
  std::vector<uint32_t> roots;
};

}  // namespace peers
