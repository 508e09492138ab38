// Guarantee 7: what a worker leaves alone in its process.
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <fstream>

#include "support/harness.h"
#include "support/sanitized.h"

using namespace harness;

namespace {

// A number from /proc/self/status.
int64_t process_status(const std::string& key) {
  std::ifstream file("/proc/self/status");
  std::string token;
  while (file >> token && token != key) {
  }
  int64_t value = -1;
  file >> value;
  return value;
}

cpu_set_t affinity() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  return set;
}

// Whether `body` returns true in a forked child.
bool holds_in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

// A sanitizer's locks do not survive a fork, and a thread that is just starting holds them.
void await_threads(Chip& chip) {
  const TaskOptions on_all_cores{.blocks = rondo_worker_core_count(chip),
                                 .flags = RONDO_TASK_SYNC_START};
  CHECK_OK(chip.run([&](Orch& orch) {
    orch.submit(
        {}, [](Call call) { return rondo_kernel_barrier(call); }, on_all_cores);
  }));
}

// Memory as it comes where transparent huge pages are set to "always".
const rondo_allocator kHugePages{
    [](void* /*context*/, size_t bytes, size_t /*alignment*/) -> void* {
      void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (memory == MAP_FAILED) return nullptr;
      madvise(memory, bytes, MADV_HUGEPAGE);
      return memory;
    },
    [](void* /*context*/, void* memory, size_t bytes) { munmap(memory, bytes); }, nullptr};

void small_graph(Orch& orch) {
  for (int depth = 0; depth < RONDO_RING_COUNT; ++depth) {
    const rondo_tensor block = orch.alloc_words(64);
    for (int i = 0; i < 16; ++i) {
      orch.submit({out(element(block, i))}, [](Call call) { at(tensor(call, 0)) = 1; });
    }
    orch.submit({in(block)});
    rondo_scope_begin(orch, 0);
  }
}

}  // namespace

TEST_CASE("a chip of one core starts no thread, and destroy joins those of others", "[onboard]") {
  CHECK_OK(Chip().run(small_graph));  // A sanitizer starts its own thread with the first of ours.
  const auto thread_count = [] { return process_status("Threads:"); };
  const int64_t before = thread_count();
  {
    const Chip chip({.cores = 1});
    CHECK_OK(Graph(chip, {}, small_graph).start().wait());
    CHECK(thread_count() <= before);
  }
  {
    const Chip chip({.cores = 5});
    CHECK_OK(Graph(chip, {}, small_graph).start().wait());
    CHECK(thread_count() > before);
  }
  CHECK(eventually([&] { return thread_count() <= before; }));
}

TEST_CASE("idle cores sleep, between runs and behind a slow kernel", "[onboard]") {
  // Processor time that others use while this thread naps: load can only lower it.
  const auto quiet = [] {
    const std::clock_t before = std::clock();
    nap_ms(40);
    return std::clock() - before < CLOCKS_PER_SEC / 250;
  };
  Chip chip({.cores = 4});
  bool slept = false;
  int64_t x = 0;
  CHECK_OK(chip.run(rings({.window = 4, .pool = 4}), [&](Orch& orch) {
    orch.submit({out(word(x))}, [&] { slept = eventually(quiet); });
    for (int i = 0; i < 10; ++i) orch.submit({inout(word(x))}, [&] { ++x; });
  }));
  CHECK((slept && x == 10));
  CHECK(eventually(quiet));
}

TEST_CASE("the core count follows the caller's affinity, which is left as found", "[onboard]") {
  const cpu_set_t allowed = affinity();
  CHECK(rondo_worker_core_count(Chip({.cores = 0})) <= static_cast<uint32_t>(CPU_COUNT(&allowed)));

  Chip pinned({.cores = 2U * CPU_COUNT(&allowed) + 1, .flags = RONDO_WORKER_PIN});
  CHECK_OK(pinned.run(small_graph));
  const cpu_set_t after = affinity();
  CHECK(CPU_EQUAL(&allowed, &after));

  uint32_t cores = 0;
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    cores = rondo_worker_core_count(Chip({.cores = 0}));
  }).join();
  CHECK(cores == 1);
}

TEST_CASE("a worker installs no signal handler") {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int number = 1; number < 32; ++number) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  Chip chip;
  CHECK_OK(chip.run(small_graph));
  CHECK((handlers() == before));
}

TEST_CASE("default rings stay under 8 MiB resident through many small runs", "[onboard]") {
  const rondo_allocator* allocator = GENERATE(as<const rondo_allocator*>(), nullptr, &kHugePages);
  const int64_t before_kib = process_status("RssAnon:");
  Chip chip({.flags = RONDO_WORKER_NO_INLINE, .allocator = allocator});
  for (int run = 0; run < 1000; ++run) CHECK_OK(chip.run(small_graph));
  // A sanitizer's shadow memory would count too.
  if (!kSanitized) CHECK(process_status("RssAnon:") - before_kib < 8192);
}

TEST_CASE("in a forked child an inherited worker is refused, and can be destroyed") {
  const uint32_t cores = GENERATE(1, 3);
  Chip chip({.cores = cores});
  Graph graph(chip, {}, small_graph);
  const rondo_tensor block = chip.malloc_words(1);
  CHECK_OK(graph.start().wait());
  await_threads(chip);

  CHECK(holds_in_child([&] {
    rondo_run* run = nullptr;
    rondo_tensor other{};
    bool refused = true;
    for (const rondo_status status :
         {graph.run().status, rondo_run_start(graph, nullptr, nullptr, &run, nullptr),
          rondo_prewarm(graph, nullptr, nullptr),
          rondo_malloc(chip, 0, RONDO_U8, 0, nullptr, &other, nullptr),
          rondo_copy(chip, &block, &block, nullptr), rondo_free(chip, &block, nullptr)}) {
      refused &= status == RONDO_INVALID_STATE;
    }
    graph.unbind();
    // ThreadSanitizer cannot follow new threads in the child of a threaded process.
    return refused && chip.destroy() == RONDO_OK &&
           Chip({.cores = kSanitized ? 1 : cores}).run(small_graph).status == RONDO_OK;
  }));
  CHECK_OK(graph.run());
}

TEST_CASE("a child forked during a run does not wait for it", "[onboard]") {
  Chip chip;
  await_threads(chip);
  Gate gate;
  Graph graph(chip, {}, [&](Orch& orch) { orch.submit({}, gate.body()); });
  Started run = graph.start();
  CHECK(eventually([&] { return gate.reached(); }));
  CHECK(holds_in_child([&] {
    const bool refused = run.wait().status == RONDO_INVALID_STATE;
    run.release();
    return refused && chip.destroy() == RONDO_OK;
  }));
  gate.open();
  CHECK_OK(run.wait());
}
