// Children that never answer. Each must be waited out for seconds, so all are set going at once.
#include <unistd.h>

#include <csignal>

#include "hierarchy/processes.h"

using namespace harness;

namespace {

// A host of two children, and one run on it that goes on in the background.
struct Trial {
  void start(const Script& script) {
    graph = std::make_unique<Graph>(host, host.setup(), script);
    run = std::make_unique<Started>(*graph, Arguments(), token.config());
  }

  // Child 0 spins in a kernel until it is killed.
  void start_hanging() {
    const rondo_tensor pid = host.malloc_words(1);
    at(pid) = 0;
    start([pid](Orch& orch) { ask(orch, {inout(pid)}, {kHang}, {.targets = {0}}); });
    REQUIRE(eventually([&] { return load_shared(pid) != 0; }));
  }

  // Member 0 dies or fails once member 1 hangs.
  void start_group(uint64_t how) {
    const rondo_tensor count = host.malloc_words(1);
    at(count) = 0;
    start([=](Orch& orch) {
      orch.group(std::vector(2, request({inout(count)}, {kFailOrHang, how})));
    });
  }

  Outcome use(const rondo_tensor& view) {
    return host.run([&](Orch& orch) { ask(orch, {in(view)}, {kDoNothing}); });
  }

  Family host{2};
  int64_t first_pid = host.facts_of(0).pid;
  Token token;
  std::unique_ptr<Graph> graph;
  std::unique_ptr<Started> run;
};

}  // namespace

TEST_CASE("every wait for a stuck child ends, and resident tensors are not lost lightly") {
  Trial holder, stuck, stopped, bereaved, abandoned, slow;

  const rondo_tensor resident = holder.host.malloc_words(1, 1);
  holder.start_hanging();
  holder.token.trigger();

  const rondo_tensor freed = stuck.host.malloc_words(1, 1);
  const rondo_tensor elsewhere = stuck.host.malloc_words(1, 2);
  REQUIRE(rondo_free(stuck.host, &freed, nullptr) == RONDO_OK);
  stuck.start_hanging();
  stuck.token.trigger();

  kill(static_cast<pid_t>(stopped.first_pid), SIGSTOP);
  stopped.start([&](Orch& orch) {
    ask(orch, {}, {kDoNothing}, {.targets = {0}});
    stopped.token.trigger();
  });

  const rondo_tensor partners = bereaved.host.malloc_words(1, 2);
  bereaved.start_group(kExit);
  abandoned.start_group(kFail);

  // Nobody has cancelled this run, so a task that has begun may take its time.
  const rondo_tensor begun = slow.host.malloc_words(1);
  at(begun) = 0;
  slow.start([&](Orch& orch) {
    ask(orch, {inout(begun)}, {kSleep, 3500}, {.targets = {0}});
    eventually([&] { return load_shared(begun) != 0; });
    ask(orch, {}, {kFail, 42, 10}, {.targets = {1}});
  });

  setenv("RONDO_TEST_ENDLESS_LOAD", "1", 1);
  Family loader(1);
  unsetenv("RONDO_TEST_ENDLESS_LOAD");
  rondo_call_config hurried = rings();
  hurried.timeout_ms = 50;
  CHECK_STATUS(loader.run([&](Orch& orch) { ask(orch, {}, {kDoNothing}, {.config = &hurried}); }),
               RONDO_TIMED_OUT);

  for (Trial* trial : {&stuck, &stopped}) {
    CHECK_STATUS(trial->run->wait(), RONDO_CANCELLED);
    CHECK(trial->host.facts_of(0).pid != trial->first_pid);
  }
  CHECK_OK(stuck.use(elsewhere));

  const Outcome loss = bereaved.run->wait();
  CHECK_STATUS(loss, RONDO_CHILD_LOST);
  CHECK_THAT(loss.message(), contains("child 0"));
  CHECK_OK(bereaved.use(partners));
  CHECK_STATUS(abandoned.run->wait(), RONDO_KERNEL_FAILED);

  CHECK_STATUS(slow.run->wait(), RONDO_KERNEL_FAILED);
  CHECK(slow.host.facts_of(0).pid == slow.first_pid);

  CHECK(holder.run->wait(0).status == RONDO_PENDING);
  CHECK(!has_ended(holder.first_pid));
  holder.token.trigger();
  CHECK_STATUS(holder.run->wait(), RONDO_CANCELLED);
  CHECK_STATUS(holder.use(resident), RONDO_STALE_TENSOR);
}

TEST_CASE("a task's own timeout holds for the first task of a callable on a stopped child") {
  Family host(1);
  const int64_t pid = host.facts_of(0).pid;
  kill(static_cast<pid_t>(pid), SIGSTOP);
  REQUIRE(eventually(
      [&] { return first_line(folder_of(pid) / "stat").find(") T") != std::string::npos; }));
  rondo_call_config hurried = rings();
  hurried.timeout_ms = 50;
  CHECK_STATUS(host.run([&](Orch& orch) { ask(orch, {}, {kDoNothing}, {.config = &hurried}); }),
               RONDO_TIMED_OUT);
  CHECK(host.facts_of(0).pid != pid);
}
