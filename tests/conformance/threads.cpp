// Guarantee 10, for what a kernel takes from its thread: floating-point mode, stack, signal mask
// and processors. Also the options that control the worker's threads.
#ifdef _WIN32
#include <windows.h>
#else
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#endif

#include <bit>
#include <cfenv>
#include <cfloat>
#include <csignal>
#include <mutex>
#include <set>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "support/harness.h"

using namespace harness;

namespace {

// A worker with options that the harness's Chip does not have.
class Threaded {
 public:
  explicit Threaded(rondo_worker_options options) {
    options.struct_size = sizeof options;
    made.status = rondo_worker_create(&options, &worker_, &made.error);
  }
  Threaded(const Threaded&) = delete;
  ~Threaded() { rondo_worker_destroy(worker_); }
  operator rondo_worker*() const { return worker_; }

  Outcome made;

 private:
  rondo_worker* worker_ = nullptr;
};

// Calls `body` once on each core, all at the same time.
Script on_every_core(rondo_worker* worker, const std::function<void(uint32_t core)>& body) {
  return [=](Orch& orch) {
    orch.submit({}, [=](Call call) { body(call->core); },
                {.blocks = rondo_worker_core_count(worker), .flags = RONDO_TASK_SYNC_START});
  };
}

void set_flush_to_zero([[maybe_unused]] bool flushes) {
#if defined(__x86_64__)
  _MM_SET_FLUSH_ZERO_MODE(flushes ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#elif defined(__aarch64__)
  uint64_t fpcr = 0;
  asm volatile("mrs %0, fpcr" : "=r"(fpcr));
  asm volatile("msr fpcr, %0" : : "r"(flushes ? fpcr | 1 << 24 : fpcr & ~(1 << 24)));
#endif
}

struct InMode {
  InMode(int rounding, bool flushes) {
    std::fegetenv(&before);
    std::fesetround(rounding);
    set_flush_to_zero(flushes);
  }
  ~InMode() { std::fesetenv(&before); }
  std::fenv_t before{};
};

// Results that differ between any two modes.
using Results = std::tuple<double, double, long double, uint64_t, int>;
Results compute() {
  volatile double one = 1;
  volatile double tiny = DBL_MIN;
  volatile long double long_one = 1;
  return {one / 3, -one / 3, long_one / 3, std::bit_cast<uint64_t>(tiny / 4), std::fegetround()};
}

#ifdef __linux__
struct Blocking {
  explicit Blocking(int number) {
    sigemptyset(&signals);
    sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
  }
  ~Blocking() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  // Takes the signal, if it is pending.
  [[nodiscard]] bool take() const {
    const timespec at_once{};
    return sigtimedwait(&signals, nullptr, &at_once) > 0;
  }
  sigset_t signals{};
  sigset_t before{};
};

// Whether a program that this thread starts ends on SIGTERM.
bool spawned_program_can_be_ended() {
  const char* words[] = {"sleep", "20", nullptr};
  pid_t child = 0;
  if (posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char**>(words), environ) != 0)
    return false;
  kill(child, SIGTERM);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status);
}
#endif

// On Linux, 0 on the main thread.
size_t own_stack_bytes() {
#ifdef _WIN32
  ULONG_PTR low = 0, high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  return high - low;
#else
  if (gettid() == getpid()) return 0;
  pthread_attr_t attributes;
  size_t bytes = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
#endif
}

// The smallest stack of any thread of the worker that runs a kernel or an orchestration.
size_t least_stack_bytes(rondo_worker* worker) {
  size_t bytes[3] = {};
  Graph graph(worker, {}, [&](Orch& orch) {
    bytes[2] = own_stack_bytes();
    on_every_core(worker, [&](uint32_t core) { bytes[core] = own_stack_bytes(); })(orch);
  });
  CHECK_OK(graph.start().wait());
  return *std::min_element(bytes, bytes + 3);
}

std::vector<uint32_t> own_processors() {
  std::vector<uint32_t> ids;
#ifdef _WIN32
  GROUP_AFFINITY set{};
  GetThreadGroupAffinity(GetCurrentThread(), &set);
  for (uint32_t bit = 0; bit < 64; ++bit) {
    if ((set.Mask >> bit & 1) != 0) ids.push_back(set.Group * 64 + bit);
  }
#else
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  for (uint32_t id = 0; id < CPU_SETSIZE; ++id) {
    if (CPU_ISSET(id, &set)) ids.push_back(id);
  }
#endif
  return ids;
}

using ProcessorsByCore = std::vector<std::vector<uint32_t>>;

ProcessorsByCore processors_by_core(rondo_worker* worker, uint32_t flags = 0) {
  ProcessorsByCore seen(rondo_worker_core_count(worker));
  CHECK_OK(Graph(worker, {.flags = flags},
                 on_every_core(worker, [&](uint32_t core) { seen[core] = own_processors(); }))
               .run());
  return seen;
}

}  // namespace

TEST_CASE("every core computes in the caller's floating-point mode, run after run") {
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_CALLABLE_STATIC_GRAPH});
  Chip chip({.cores = 3});
  std::vector<Results> seen(3);
  Graph graph(chip, {.flags = flags},
              on_every_core(chip, [&](uint32_t core) { seen[core] = compute(); }));
  const int roundings[] = {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD, FE_TOWARDZERO};
  for (int run = 0; run < 120; ++run) {
    const InMode mode(roundings[run % 4], run % 3 == 0);
    CHECK_OK(graph.run());
    REQUIRE((seen == std::vector(3, compute())));
  }
}

TEST_CASE("a started run has the mode of its start, whoever carries it out") {
  const uint32_t cores = GENERATE(1, 3);
  Chip chip({.cores = cores});
  std::vector<Results> seen(cores);
  Graph graph(chip, {}, on_every_core(chip, [&](uint32_t core) { seen[core] = compute(); }));
  for (const int rounding : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    const InMode at_start(rounding, rounding == FE_UPWARD);
    const Results expected = compute();
    Started run = graph.start();
    const InMode at_wait(FE_TOWARDZERO, false);
    const Results own = compute();
    CHECK_OK(run.wait());
    CHECK((seen == std::vector(cores, expected)));
    CHECK((compute() == own));
  }
}

TEST_CASE("a mode that a kernel sets reaches neither the caller nor a later run") {
  Chip chip({.cores = 2});
  const Results expected = compute();
  std::atomic<int> wrong = 0;
  Graph graph(chip, {}, on_every_core(chip, [&](uint32_t) {
                wrong += compute() != expected;
                std::fesetround(FE_UPWARD);
                set_flush_to_zero(true);
              }));
  for (int run = 0; run < 300; ++run) wrong += graph.run().status != RONDO_OK;
  CHECK(wrong == 0);
  CHECK((compute() == expected));
}

#ifdef __linux__
TEST_CASE("a program that a kernel starts can be signalled") {
  Chip chip({.cores = 2});
  std::atomic<int> ended = 0;
  Graph graph(chip, {},
              on_every_core(chip, [&](uint32_t) { ended += spawned_program_can_be_ended(); }));
  CHECK_OK(graph.run());
  CHECK_OK(graph.start().wait());
  CHECK(ended == 4);
}

// A thread of the worker that took one of these would end the process.
TEST_CASE("a signal that the application blocks waits for it, during runs and after them") {
  Chip chip({.cores = 3});
  Graph quiet(chip, {}, on_every_core(chip, [](uint32_t) {}));
  Graph signalling(chip, {}, on_every_core(chip, [](uint32_t) { kill(getpid(), SIGUSR1); }));
  for (int round = 0; round < 20; ++round) {
    const auto run = [&](Graph& graph) {
      return round % 2 == 0 ? graph.run() : graph.start().wait();
    };
    CHECK_OK(run(quiet));
    const Blocking blocking(SIGUSR1);
    kill(getpid(), SIGUSR1);
    CHECK(blocking.take());
    CHECK_OK(run(signalling));
    CHECK(blocking.take());
  }
}

TEST_CASE("threads have the stack that the main thread may have, up to a cap") {
  rlimit before{};
  getrlimit(RLIMIT_STACK, &before);
  for (const rlim_t limit : {rlim_t{40} << 20, rlim_t{1} << 46, RLIM_INFINITY}) {
    const rlimit raised{limit, before.rlim_max};
    if (setrlimit(RLIMIT_STACK, &raised) != 0) continue;
    const size_t bytes = least_stack_bytes(Chip({.cores = 2}));
    CHECK(bytes >= size_t{40} << 20);
    CHECK(bytes < size_t{2} << 30);
  }
  setrlimit(RLIMIT_STACK, &before);
}
#endif

TEST_CASE("stack_bytes sizes every thread that runs users' code") {
  CHECK(least_stack_bytes(Threaded({.core_count = 2, .stack_bytes = 48 << 20})) >= 48 << 20);
  const size_t small = least_stack_bytes(Threaded({.core_count = 2, .stack_bytes = 64 << 10}));
  CHECK(small >= 64 << 10);
  CHECK(small < 4 << 20);
  CHECK_THAT(Threaded({.stack_bytes = 100}).made.message(), contains("stack_bytes 100"));
}

TEST_CASE("the hook is first and last on each thread that runs kernels") {
  struct Log {
    std::mutex mutex;
    std::set<std::pair<std::thread::id, uint32_t>> open;
    int unmatched = 0;
  } log;
  const auto hook = [](void* context, uint32_t core, int32_t starting) {
    Log& self = *static_cast<Log*>(context);
    const std::lock_guard lock(self.mutex);
    const std::pair entry(std::this_thread::get_id(), core);
    self.unmatched += starting ? !self.open.insert(entry).second : self.open.erase(entry) == 0;
  };
  {
    const rondo_worker_options options{
        .struct_size = sizeof options, .core_count = 3, .on_thread = hook, .thread_context = &log};
    const Threaded worker(options);
    int announced = 0;
    CHECK_OK(
        Graph(worker, {},
              on_every_core(worker,
                            [&](uint32_t core) {
                              const std::lock_guard lock(log.mutex);
                              announced += log.open.contains({std::this_thread::get_id(), core});
                            }))
            .start()
            .wait());
    CHECK(announced == 3);
  }
  CHECK(log.open.empty());
  CHECK(log.unmatched == 0);
}

TEST_CASE("RONDO_CORES stands in for a core count of 0") {
  setenv("RONDO_CORES", "5", 1);
  CHECK(rondo_worker_core_count(Threaded({})) == 5);
  CHECK(rondo_worker_core_count(Threaded({.core_count = 2})) == 2);
  for (const char* bad : {"many", "-1", "0", "4097", "2x"}) {
    setenv("RONDO_CORES", bad, 1);
    const Threaded worker({});
    CHECK(worker.made.status == RONDO_INVALID_ARGUMENT);
    CHECK_THAT(worker.made.message(), contains("RONDO_CORES"));
  }
  unsetenv("RONDO_CORES");
}

TEST_CASE("each core runs on the processor that it was given", "[onboard]") {
  const std::vector<uint32_t> allowed = own_processors();
  const uint32_t given[] = {allowed.back(), allowed.front(), allowed.back()};
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_CALLABLE_CONCURRENT});
  CHECK(processors_by_core(Threaded({.core_count = 3, .processors = given}), flags) ==
        ProcessorsByCore{{given[0]}, {given[1]}, {given[2]}});

  for (const uint32_t absent : {4095U, UINT32_MAX}) {
    const uint32_t bad[] = {allowed[0], absent};
    CHECK_THAT(Threaded({.core_count = 2, .processors = bad}).made.message(),
               contains("processors[1]"));
  }
  CHECK_THAT(Threaded({.processors = given}).made.message(), contains("core_count"));
  CHECK(own_processors() == allowed);
}

TEST_CASE("pinned workers share no processor while there is another", "[onboard]") {
  const ChipSetup pinned{.cores = 2, .flags = RONDO_WORKER_PIN};
  Chip first(pinned);
  const std::vector<uint32_t> taken = processors_by_core(first)[1];
  REQUIRE(taken.size() == 1);
  for (int round = 0; round < 3; ++round)
    CHECK((processors_by_core(Chip(pinned))[1] != taken || own_processors().size() == 1));
}
