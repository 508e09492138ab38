// Hosts and pods beside the bare mechanisms under them. It is a job of two MPI ranks, and rank 1
// sleeps through the cases that it has no part in.
#include <mpi.h>
#include <rondo/rondo.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <exception>

#include "measure.h"

using namespace bench;

namespace {

constexpr int kRounds = 9;
constexpr double kNoBudget = 1e9;  // Both ranks must take the same number of rounds.
constexpr int kTrips = 20'000;
int own_rank = 0;

void meet() {
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) usleep(2000);
}

// Does it once to warm up, and then times it.
template <class Body>
Sample time_each(int count, Body body) {
  body();
  const double began = now_ns();
  body();
  return {(now_ns() - began) / count};
}

Case on_rank_0(const Case& take) {
  return [take] {
    const Sample sample = own_rank == 0 ? take() : Sample{};
    meet();
    return sample;
  };
}

class Parent {
 public:
  using Script = std::function<void(rondo_orch*)>;

  Parent(uint32_t level, uint32_t children) {
    rondo_worker_options options{};
    options.struct_size = sizeof options;
    options.level = level;
    options.child_count = children;
    check(rondo_worker_create(&options, &worker, &error_));
    if (rondo_worker_rank(worker) != 0) return;
    rondo_callable_desc child{};
    child.struct_size = sizeof child;
    rondo_callable_desc desc = child;
    child.name = "empty";
    child.library = LEVELS_PLUGIN;
    rondo_kernel_desc kernel{};
    kernel.struct_size = sizeof kernel;
    kernel.child = &child;
    desc.kernels = &kernel;
    desc.kernel_count = 1;
    desc.user_data = this;
    desc.orchestration = [](rondo_orch* orch, const rondo_args* /*args*/, void* self) {
      (*static_cast<Parent*>(self)->script_)(orch);
      return 0;
    };
    check(rondo_bind_callable(worker, &desc, &callable_, &error_));
  }
  Parent(const Parent&) = delete;
  ~Parent() {
    rondo_unbind_callable(callable_);
    rondo_worker_destroy(worker);
  }

  void run(const Script& script) {
    script_ = &script;
    check(rondo_run_prepared(callable_, nullptr, nullptr, nullptr, &error_));
  }

  // On the last child.
  Sample time_empty_tasks(int runs, int tasks_a_run) {
    const uint32_t target = rondo_worker_child_count(worker) - 1;
    rondo_task task{};
    task.struct_size = sizeof task;
    task.targets = &target;
    task.target_count = 1;
    const Script script = [&](rondo_orch* orch) {
      for (int i = 0; i < tasks_a_run; ++i) rondo_submit(orch, &task, nullptr);
    };
    return time_each(runs * tasks_a_run, [&] {
      for (int i = 0; i < runs; ++i) run(script);
    });
  }

  rondo_worker* worker = nullptr;

 private:
  void check(rondo_status status) const { require(status == RONDO_OK, error_.message); }

  rondo_callable* callable_ = nullptr;
  const Script* script_ = nullptr;
  rondo_error error_{};
};

Sample shared_memory_round_trip() {
  struct alignas(128) Line {
    std::atomic<int> count;  // Each release pairs with the other process's acquire.
  };
  auto* lines = static_cast<Line*>(
      mmap(nullptr, 2 * sizeof(Line), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto await = [](const Line& line, int count) {
    while (line.count.load(std::memory_order_acquire) != count) {
    }
  };
  const pid_t child = fork();
  if (child == 0) {
    for (int trip = 1; trip <= 2 * kTrips; ++trip) {
      await(lines[0], trip);
      lines[1].count.store(trip, std::memory_order_release);
    }
    _exit(0);
  }
  int trip = 0;
  const Sample sample = time_each(kTrips, [&] {
    for (int i = 0; i < kTrips; ++i) {
      lines[0].count.store(++trip, std::memory_order_release);
      await(lines[1], trip);
    }
  });
  waitpid(child, nullptr, 0);
  munmap(lines, 2 * sizeof(Line));
  return sample;
}

Sample mpi_ping_pong() {
  return time_each(kTrips, [] {
    long word = 0;
    for (int i = 0; i < kTrips; ++i) {
      if (own_rank == 0) MPI_Send(&word, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(&word, 1, MPI_LONG, 1 - own_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (own_rank == 1) MPI_Send(&word, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    }
  });
}

Sample pod_task() {
  Parent pod(RONDO_LEVEL_POD, 1);
  return own_rank == 0 ? pod.time_empty_tasks(1, kTrips) : Sample{};
}

constexpr int kFloats = 4 << 20;
constexpr int kReductions = 10;

Sample mpi_all_reduce() {
  std::vector<float> input(kFloats, 1), output(kFloats);
  return time_each(kReductions, [&] {
    for (int i = 0; i < kReductions; ++i)
      MPI_Allreduce(input.data(), output.data(), kFloats, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  });
}

Sample host_all_reduce() {
  Parent host(RONDO_LEVEL_HOST, 2);
  std::vector<float> values(kFloats, 1);
  const int64_t count = kFloats;
  rondo_tensor plain, views[4];
  rondo_tensor_wrap(&plain, values.data(), RONDO_F32, 1, &count);
  for (uint32_t i = 0; i < 4; ++i) {
    rondo_malloc(host.worker, 1 + i % 2, RONDO_F32, 1, &count, &views[i], nullptr);
    rondo_copy(host.worker, &views[i], &plain, nullptr);
  }
  rondo_collective sum{};
  sum.struct_size = sizeof sum;
  sum.kind = RONDO_ALL_REDUCE;
  sum.inputs = views;
  sum.outputs = views + 2;
  sum.member_count = 2;
  const Sample sample = time_each(kReductions, [&] {
    for (int i = 0; i < kReductions; ++i)
      host.run([&](rondo_orch* orch) { rondo_submit_collective(orch, &sum); });
  });
  rondo_copy(host.worker, &plain, &views[3], nullptr);
  require(values == std::vector<float>(kFloats, 2), "the all-reduce is wrong");
  return sample;
}

}  // namespace

int main(int argc, char** argv) try {
  int level = 0;
  int size = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  require(size == 2, "run it under mpirun -n 2 --bind-to none");
  const std::vector<Sample> taken =
      medians({on_rank_0(shared_memory_round_trip),
               on_rank_0([] { return Parent(RONDO_LEVEL_HOST, 1).time_empty_tasks(1, kTrips); }),
               on_rank_0([] { return Parent(RONDO_LEVEL_HOST, 1).time_empty_tasks(kTrips, 1); }),
               mpi_ping_pong, pod_task, mpi_all_reduce, on_rank_0(host_all_reduce)},
              kRounds, kNoBudget);
  MPI_Finalize();
  if (own_rank != 0) return 0;
  std::puts("levels");
  print_figure("shared-memory round trip", taken[0].ns, "ns");
  print_at_most("pipelined empty child task", taken[1].ns / taken[0].ns, 4);
  print_at_most("warm one-task host run", taken[2].ns / taken[0].ns, 10);
  print_figure("MPI ping-pong", taken[3].ns, "ns");
  print_at_most("pod task", taken[4].ns / taken[3].ns, 3);
  print_figure("MPI_Allreduce of 16 MiB", taken[5].ns / 1e6, "ms");
  print_at_most("host all-reduce", taken[6].ns / taken[5].ns, 1);
  return missed_a_target() ? 3 : 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "failed: %s\n", failure.what());
  return 1;
}
