// A host's children as processes: their start, their memory, and every way in which they end.
#include <unistd.h>

#include <csignal>

#include "hierarchy/processes.h"
#include "support/random.h"
#include "support/sanitized.h"

using namespace harness;

TEST_CASE("shared memory is used in place, whenever it was allocated") {
  Family host(2);
  host.facts_of(0);
  const rondo_tensor late = host.malloc_words(1);
  at(late) = 0;
  const Token token;
  const Outcome outcome = host.run(token.config(), [&](Orch& orch) {
    const rondo_tensor heap = orch.alloc_words(1);
    at(heap) = 0;
    for (const rondo_tensor& view : {late, heap}) ask(orch, {inout(view)}, {kAwaitCancel});
    // Neither task has ended, so nothing can have been copied back.
    eventually([&] { return load_shared(late) == 1 && load_shared(heap) == 1; });
    at(late) += at(heap);
    token.trigger();
  });
  CHECK_STATUS(outcome, RONDO_CANCELLED);
  CHECK(at(late) == 2);
}

TEST_CASE("ready tasks start although the orchestration never calls in again") {
  Family host(1);
  const rondo_tensor x = host.malloc_words(1);
  at(x) = 0;
  bool all_ran = false;
  CHECK_OK(host.run([&](Orch& orch) {
    for (int task = 0; task < 20; ++task) ask(orch, {inout(x)}, {kAdd, 1});
    all_ran = eventually([&] { return load_shared(x) == 20; });
  }));
  CHECK(all_ran);
}

TEST_CASE("an idle child takes the task, and higher priorities go first") {
  Family host(2);
  const rondo_tensor meeting = host.malloc_words(1);
  at(meeting) = 0;
  const Token token;
  ChildFacts facts[3] = {};
  host.run(token.config(), [&](Orch& orch) {
    ask(orch, {}, {kAwaitCancel}, {.targets = {0}});
    for (const int index : {0, 1, 2}) ask(orch, {place_for(facts[index])}, {kIdentify});
    for (ChildFacts& one : facts) orch.wait(in(place_for(one).view));
    token.trigger();
  });
  for (const ChildFacts& one : facts) CHECK(one.pid == host.facts_of(1).pid);

  // The first child is kept by a group that waits for a count of 2, and so the rest queue.
  at(meeting) = -1;
  CHECK_OK(host.run([&](Orch& orch) {
    orch.group({request({no_dep(meeting)}, {kMeet}, {.targets = {0}})});
    for (const int priority : {0, 2, 1})
      ask(orch, {place_for(facts[priority])}, {kIdentify}, {.priority = priority, .targets = {0}});
    __atomic_add_fetch(&at(meeting), 1, __ATOMIC_SEQ_CST);
  }));
  CHECK(facts[2].orchestrations < facts[1].orchestrations);
  CHECK(facts[1].orchestrations < facts[0].orchestrations);
}

TEST_CASE("groups start whole, among other groups and single tasks") {
  constexpr int kGroups = 60;
  const rondo_tensor counts = family().malloc_words(kGroups);
  std::fill_n(&at(counts), kGroups, 0);
  Random random(1);
  std::vector<int64_t> sizes;
  CHECK_OK(family().run([&](Orch& orch) {
    for (int group = 0; group < kGroups; ++group) {
      const Member member =
          request({inout(element(counts, group))}, {kMeet}, {.priority = random.between(0, 1)});
      orch.group(std::vector(sizes.emplace_back(random.between(1, kFamilySize)), member));
      ask(orch, {}, {kDoNothing}, {.targets = {uint32_t(random.between(0, kFamilySize - 1))}});
    }
  }));
  CHECK(std::vector(&at(counts), &at(counts) + kGroups) == sizes);
}

TEST_CASE("a child's config sizes its rings") {
  const rondo_call_config small = rings({.heap = 1024});
  CHECK_OK(family().run(small, [](Orch& orch) { ask(orch, {}, {kAllocate, 4096}); }));
  const Outcome outcome = family().run([&](Orch& orch) {
    ask(orch, {}, {kAllocate, 4096}, {.config = &small});
  });
  CHECK_STATUS(outcome, RONDO_HEAP_EXHAUSTED);
  CHECK_THAT(outcome.message(), contains("raise ring_heap[0] from 1024"));
}

TEST_CASE("a host's callable may be a plugin's, and hold its child by pointer") {
  const rondo_callable_desc desc = from_plugin("host");
  rondo_callable* callable = nullptr;
  REQUIRE(rondo_bind_callable(family(), &desc, &callable, nullptr) == RONDO_OK);
  ChildFacts facts{};
  const Arguments arguments({place_for(facts)}, {kIdentify});
  CHECK(rondo_run_prepared(callable, arguments.get(), nullptr, nullptr, nullptr) == RONDO_OK);
  CHECK(facts.parent_pid == getpid());
  rondo_unbind_callable(callable);
}

TEST_CASE("a rebuilt plugin is loaded anew, and never in place of the one that was bound") {
  const fs::path path = fs::temp_directory_path() / ("rondo child " + std::to_string(getpid()));
  const auto install = [&](const char* build) {
    fs::remove(path);
    fs::copy_file(build, path);
  };
  Family host(2);
  host.child.library = path.c_str();
  install(RONDO_TEST_CHILD);
  CHECK(host.facts_of(0).build == 1);
  install(RONDO_TEST_OTHER_CHILD);
  CHECK(host.facts_of(0).build == 2);
  Graph graph(host, host.setup(), [](Orch& orch) { ask(orch, {}, {0}, {.targets = {1}}); });
  install(RONDO_TEST_CHILD);
  CHECK_THAT(graph.run().message(), contains("another build"));
  fs::remove(path);
}

TEST_CASE("children get their own cores and thread defaults, and the parent's stay") {
  check_shares_and_defaults(0);
}

TEST_CASE("a child disregards Ctrl-C, but the programs that its kernels start need not") {
  const auto before = std::signal(SIGINT, SIG_DFL);  // A shell's background jobs ignore it.
  Family host(1);
  (void)std::signal(SIGINT, before);
  const int64_t pid = host.facts_of(0).pid;
  kill(static_cast<pid_t>(pid), SIGINT);
  const ChildFacts facts = host.facts_of(0);
  CHECK((facts.pid == pid && facts.passes_on_signals == 1));
}

TEST_CASE("a child that dies in a task is named, and replaced by the next run") {
  const auto [what, number, text] = GENERATE(std::tuple{kRaise, SIGSEGV, "signal 11 (SIGSEGV)"},
                                             std::tuple{kExit, 0, "exited with status 0"});
  Family host(2);
  const int64_t pid = host.facts_of(1).pid;
  const rondo_tensor kept = host.malloc_words(1, 1), lost = host.malloc_words(1, 2);
  int64_t x = 0;
  const Outcome outcome = host.run([&, what = what, number = number](Orch& orch) {
    ask(orch, {}, {kAwaitCancel}, {.targets = {0}});
    ask(orch, {inout(word(x))}, {what, uint64_t(number)}, {.targets = {1}});
    orch.submit({out(word(x))}, [&] { x = 1; });
  });
  CHECK_STATUS(outcome, RONDO_CHILD_LOST);
  CHECK_THAT(outcome.message(), contains("child 1") && contains(text) && contains("task 2"));
  CHECK((outcome.error.task == 2 && x == 0 && is_reaped(pid)));
  const rondo_tensor fresh = host.malloc_words(1, 2);
  CHECK_STATUS(host.run([&](Orch& orch) { ask(orch, {in(lost)}, {0}); }), RONDO_STALE_TENSOR);
  CHECK_OK(host.run([&](Orch& orch) { ask(orch, {in(kept)}, {0}), ask(orch, {in(fresh)}, {0}); }));
  CHECK(host.facts_of(1).pid != pid);
}

TEST_CASE("a child that dies between runs fails the next one, once") {
  Family host(2);
  const int64_t pid = host.facts_of(1).pid;
  kill(static_cast<pid_t>(pid), SIGKILL);
  REQUIRE(eventually([&] { return is_reaped(pid); }));
  const Outcome outcome = host.run([](Orch& orch) { ask(orch, {}, {kDoNothing}); });
  CHECK_STATUS(outcome, RONDO_CHILD_LOST);
  CHECK_THAT(outcome.message(), contains("child 1") && contains("SIGKILL"));
  CHECK(host.facts_of(1).pid != pid);
}

TEST_CASE("a random child is killed at a random moment, and the run after is right") {
  constexpr uint32_t kChildren = 3;
  constexpr int kLanes = 4, kSteps = 10;
  Family host(kChildren);
  int64_t x[kLanes];
  Graph graph(host, host.setup(GENERATE(0U, uint32_t{RONDO_CALLABLE_STATIC_GRAPH})),
              [&](Orch& orch) {
                for (int task = 0; task < kLanes * kSteps; ++task)
                  ask(orch, {inout(word(x[task % kLanes]))}, {kAdd, 1});
              });
  const auto run = [&] {
    std::fill_n(x, kLanes, 0);
    const rondo_status status = graph.run().status;
    if (status == RONDO_OK) REQUIRE(std::count(x, x + kLanes, kSteps) == kLanes);
    return status;
  };
  Random random(9);
  for (int round = 0; round < (kSanitized ? 10 : 100); ++round) {
    const auto pid = static_cast<pid_t>(host.facts_of(random.between(0, kChildren - 1)).pid);
    std::thread killer([pid, delay = random.between(0, 2000)] {
      usleep(delay);
      kill(pid, SIGKILL);
    });
    rondo_status status = RONDO_OK;
    while (status == RONDO_OK) status = run();
    killer.join();
    REQUIRE(status == RONDO_CHILD_LOST);
    REQUIRE(run() == RONDO_OK);
  }
}

TEST_CASE("a child that overwrites the mailboxes cannot harm the parent") {
  Family host(1);
  rondo_call_config config = rings();
  config.timeout_ms = 5000;
  const uint64_t byte = GENERATE(0x00, 0x7F, 0xFF);
  const Outcome outcome = host.run(config, [&](Orch& orch) {
    ask(orch, {}, {kOverwriteMailboxes, byte});
  });
  CHECK((outcome.status >= RONDO_OK && outcome.status < RONDO_PENDING));
  CHECK(eventually([&] {
    int64_t sum = 0;
    const Script add = [&](Orch& orch) { ask(orch, {inout(word(sum))}, {kAdd, 7}); };
    return host.run(config, add).status == RONDO_OK && sum == 7;
  }));
}

TEST_CASE("children outlive the thread that made them") {
  std::unique_ptr<Family> host;
  std::thread([&] { host = std::make_unique<Family>(1); }).join();
  const int64_t pid = host->facts_of(0).pid;
  usleep(500'000);
  CHECK(host->facts_of(0).pid == pid);
  host.reset();
  CHECK(is_reaped(pid));
}

TEST_CASE("shared memory has no name and no permissions, and idle children sleep") {
  const int64_t pid = family().facts_of(0).pid;
  int found = 0;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (fs::read_symlink(entry, ignored).string().find("memfd:rondo-host") == std::string::npos)
      continue;
    ++found;
    CHECK(fs::status(entry).permissions() == fs::perms::none);
  }
  CHECK(found == 1);
  CHECK(eventually(
      [&] { return first_line(folder_of(pid) / "stat").find(") S") != std::string::npos; }));
}

TEST_CASE("a host that cannot start says why, and leaves nothing behind") {
  setenv("RONDO_LIBRARY_DIR", "/no/such/folder", 1);
  CHECK_THROWS_WITH(Family(1), contains("rondo-child-") && contains("/no/such/folder"));
  unsetenv("RONDO_LIBRARY_DIR");

  rondo_status status = RONDO_OUT_OF_MEMORY;
  for (size_t failing = 0; status == RONDO_OUT_OF_MEMORY; ++failing) {
    CAPTURE(failing);
    TrackingAllocator allocator;
    allocator.refuse(failing, 1);
    try {
      Chip host(
          {.cores = 1, .allocator = allocator.hooks(), .level = RONDO_LEVEL_HOST, .children = 2});
      const rondo_callable_desc child = from_plugin("chip");
      status = Graph(host, {.child = &child}, [](Orch& orch) { ask(orch, {}, {0}); }).run().status;
    } catch (const std::runtime_error& error) {
      REQUIRE_THAT(error.what(), contains("RONDO_OUT_OF_MEMORY"));
    }
    REQUIRE(allocator.balanced());
  }
  CHECK(status == RONDO_OK);
}

TEST_CASE("binding a plugin's host callable does not release it") {
  const rondo_callable_desc desc = from_plugin("releasing");
  rondo_callable* callable = nullptr;
  REQUIRE(rondo_bind_callable(family(), &desc, &callable, nullptr) == RONDO_OK);
  CHECK(rondo_run_prepared(callable, nullptr, nullptr, nullptr, nullptr) == RONDO_OK);
  rondo_unbind_callable(callable);
}

TEST_CASE("a task's own timeout leaves out the loading of its plugin") {
  setenv("RONDO_TEST_SLOW_LOAD", "1", 1);
  Family host(1);
  unsetenv("RONDO_TEST_SLOW_LOAD");
  rondo_call_config config = rings();
  config.timeout_ms = kSlowLoadMs - 500;  // With the grace, still less than the load takes.
  CHECK_OK(host.run([&](Orch& orch) { ask(orch, {}, {kDoNothing}, {.config = &config}); }));
}
