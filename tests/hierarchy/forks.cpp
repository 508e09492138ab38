// The cases that fork. The sanitizers' runtimes do not survive a fork with threads.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "hierarchy/processes.h"

using namespace harness;

namespace {

// Loaded out of the global scope, as Python loads its modules.
template <class Function>
Function* function_in(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(handle != nullptr);
  return reinterpret_cast<Function*>(dlsym(handle, symbol));
}

}  // namespace

TEST_CASE("forked children get their own cores and thread defaults too", "[unsanitized]") {
  check_shares_and_defaults(RONDO_WORKER_FORK);
}

TEST_CASE("thread pools that were loaded before the fork have one thread on each core of a child",
          "[unsanitized]") {
  const bool is_chosen_by_user = GENERATE(false, true);
  unsetenv("OMP_NUM_THREADS");
  unsetenv("OPENBLAS_NUM_THREADS");
  static auto* const blas = function_in<int()>("libopenblas.so.0", "openblas_get_num_threads");
  static auto* const omp = function_in<int()>("libgomp.so.1", "omp_get_max_threads");
  function_in<void(int)>("libopenblas.so.0", "openblas_set_num_threads")(3);
  function_in<void(int)>("libgomp.so.1", "omp_set_num_threads")(3);
  if (is_chosen_by_user) setenv("OPENBLAS_NUM_THREADS", "3", 1);

  auto kernel = sized<rondo_kernel_desc>();
  kernel.fn = [](Call call) {
    at(tensor(call, 0), call->block_index) = 10 * blas() + omp();
    return 0;
  };
  auto child = sized<rondo_callable_desc>();
  child.kernels = &kernel;
  child.kernel_count = 1;
  child.orchestration = [](rondo_orch* orch, const rondo_args* args, void*) {
    const rondo_task task{.struct_size = sizeof task,
                          .args = *args,
                          .block_count = 2,
                          .flags = RONDO_TASK_SYNC_START};
    return rondo_submit(orch, &task, nullptr);
  };
  Family host(1, RONDO_WORKER_FORK);
  int64_t seen[2] = {};
  CHECK_OK(Graph(host, {.child = &child}, [&](Orch& orch) {
             ask(orch, {out(words(seen, 2))}, {});
           }).run());
  for (const int64_t counts : seen) CHECK(counts == (is_chosen_by_user ? 31 : 11));
  CHECK((blas() == 3 && omp() == 3));
}

TEST_CASE("forked children run callables that were bound by pointer before the first run",
          "[unsanitized]") {
  Family host(2, RONDO_WORKER_FORK);
  int64_t captured = 5, x = 0;
  auto kernel = std::make_unique<rondo_kernel_desc>(sized<rondo_kernel_desc>());
  kernel->user_data = &captured;
  kernel->fn = [](Call call) {
    if (call->args.scalars[0] == kExit) _exit(3);
    at(tensor(call, 0)) += *static_cast<int64_t*>(call->user_data);
    return 0;
  };
  auto child = sized<rondo_callable_desc>();
  child.kernels = kernel.get();
  child.kernel_count = 1;
  child.orchestration = [](rondo_orch* orch, const rondo_args* args, void*) {
    const rondo_task task{.struct_size = sizeof task, .args = *args};
    return rondo_submit(orch, &task, nullptr);
  };
  Graph graph(host, {.child = &child},
              [&](Orch& orch) { ask(orch, {inout(word(x))}, {orch.scalar(0)}); });
  const rondo_kernel_desc kept = std::exchange(*kernel, {});
  CHECK_OK(graph.run({{}, {kAdd}}));
  CHECK_STATUS(graph.run({{}, {kExit}}), RONDO_CHILD_LOST);
  CHECK_OK(graph.run({{}, {kAdd}}));
  CHECK(x == 10);
  child.kernels = &kept;
  CHECK_THROWS_WITH(Graph(host, {.child = &child}, {}), contains("before the first run"));
  CHECK(host.facts_of(1).parent_pid == getpid());
}

TEST_CASE("children do not outlive the process that made them", "[unsanitized]") {
  const rondo_tensor report = family().malloc_words(1);  // Shared with the forked copy too.
  at(report) = 0;
  const pid_t parent = fork();
  if (parent == 0) {
    Family doomed(1);
    const rondo_tensor own = doomed.malloc_words(1);
    at(own) = 0;
    doomed.run([&](Orch& orch) {
      ask(orch, {inout(own)}, {kHang});
      eventually([&] { return load_shared(own) != 0; });
      at(report) = at(own);
      (void)raise(SIGKILL);
    });
    _exit(1);
  }
  waitpid(parent, nullptr, 0);
  REQUIRE(at(report) != 0);
  CHECK(eventually([&] { return has_ended(at(report)); }));
}

TEST_CASE("a forked copy of a host is refused, and destroying it leaves the original whole",
          "[unsanitized]") {
  Family host(1);
  const rondo_tensor block = host.malloc_words(1 << 16);
  at(block, 1 << 15) = 7;
  const int64_t pid = host.facts_of(0).pid;
  const pid_t copy = fork();
  if (copy == 0) {
    const bool is_refused = rondo_free(host, &block, nullptr) == RONDO_INVALID_STATE;
    _exit(is_refused && host.destroy() == RONDO_OK ? 0 : 1);
  }
  int status = -1;
  waitpid(copy, &status, 0);
  CHECK((status == 0 && at(block, 1 << 15) == 7 && host.facts_of(0).pid == pid));
}

TEST_CASE("a forked child may use captured memory as scratch, but not leave a result there",
          "[unsanitized]") {
  enum : uint64_t { kLeaves, kCopiesByTask, kCopiesByHand, kWritesBoth };
  static int64_t captured;
  auto kernel = sized<rondo_kernel_desc>();
  kernel.name = "increment";
  kernel.fn = [](Call call) {
    const int64_t next = at(tensor(call, 0)) + 1;
    for (uint32_t index = 0; index < call->args.tensor_count; ++index) {
      if (call->args.tensors[index].access != RONDO_IN) at(tensor(call, index)) = next;
    }
    return 0;
  };
  auto child = sized<rondo_callable_desc>();
  child.kernels = &kernel;
  child.kernel_count = 1;
  child.orchestration = [](rondo_orch* orch, const rondo_args* args, void*) {
    const rondo_tensor own = word(captured);
    const rondo_tensor* result = args->tensors[0].tensor;
    const auto submit = [&](std::vector<rondo_arg> uses) {
      const rondo_task task{.struct_size = sizeof task,
                            .args = {uses.data(), nullptr, static_cast<uint32_t>(uses.size()), 0}};
      return rondo_submit(orch, &task, nullptr);
    };
    captured = 10;
    const uint64_t way = args->scalars[0];
    if (way == kWritesBoth) return submit({{&own, RONDO_INOUT, 0}, {result, RONDO_OUT, 0}});
    submit({{&own, RONDO_INOUT, 0}});
    if (way == kCopiesByTask) submit({{&own, RONDO_IN, 0}, {result, RONDO_OUT, 0}});
    if (way == kCopiesByHand && rondo_wait(orch, &own, RONDO_IN) == RONDO_OK)
      at(*result) = captured;
    return 0;
  };
  Family host(1, RONDO_WORKER_FORK);
  int64_t result = 0;
  uint64_t way = kLeaves;
  Graph graph(host, {.child = &child}, [&](Orch& orch) { ask(orch, {out(word(result))}, {way}); });
  const Outcome lost = graph.run();
  CHECK_STATUS(lost, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(lost.message(),
             contains("'increment' wrote its tensors[0] to the forked child's own"));
  for (way = kCopiesByTask; way <= kWritesBoth; ++way) {
    result = 0;
    CHECK_OK(graph.run());
    CHECK(result == (way == kCopiesByTask ? 12 : 11));
  }
}
