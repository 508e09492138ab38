// What a run takes from its caller, and what it leaves alone.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>

#include "cuda_backend.h"
#include "support/harness.h"

using namespace devices;
using gpu::cu;
using gpu::Twin;

namespace {

gpu::Context current_context() {
  gpu::Context context = nullptr;
  gpu::must(cu().cuCtxGetCurrent(&context));
  return context;
}

void mix_once(Twin& twin, const rondo_call_config& config = rings()) {
  CHECK_OK(twin.rig.run(
      [&](rondo_orch* orch, const rondo_args&) { submit(orch, kDevice, {inout(twin.there)}, 2); },
      {}, config));
  mix_serially({inout(twin.here())}, 2);
}

// Enough that a real GPU is still at it when the run begins.
void mix_often(Twin& twin, gpu::Stream stream) {
  for (int round = 0; round < 50; ++round) {
    gpu::must(gpu::launch_mix(stream, work_of({inout(twin.there)}, 1)));
    mix_serially({inout(twin.here())}, 1);
  }
}

}  // namespace

TEST_CASE("a run follows what the caller's stream held") {
  Rig rig;
  Twin twin(rig);
  const gpu::On on(0);
  const gpu::OwnStream own;
  const gpu::OwnStream blocking(0, 0);
  const gpu::OwnStream elsewhere(1);
  rondo_call_config config = rings();
  SECTION("its own") {
    mix_often(twin, own);
    config.stream = own;
  }
  SECTION("the default one") { mix_often(twin, nullptr); }
  SECTION("one that the default one waits for") { mix_often(twin, blocking); }
  SECTION("one of a GPU that the worker has not opened") {
    mix_often(twin, own);
    gpu::Event event = nullptr;
    gpu::must(cu().cuEventCreate(&event, 0));
    gpu::must(cu().cuEventRecord(event, own));
    gpu::must(cu().cuStreamWaitEvent(elsewhere, event, 0));
    gpu::must(cu().cuEventDestroy(event));
    config.stream = elsewhere;
  }
  mix_once(twin, config);
  gpu::must(cu().cuCtxSynchronize());
  CHECK(twin.is_right());
}

TEST_CASE("a core's task follows the caller's stream too, if it reads a device's memory") {
  Rig rig;
  Twin twin(rig);
  const gpu::On on(0);
  const gpu::OwnStream own;
  mix_often(twin, own);
  rondo_call_config config = rings();
  config.stream = own;
  CHECK_OK(rig.run(
      [&](rondo_orch* orch, const rondo_args&) { submit(orch, kCore, {inout(twin.there)}, 2); }, {},
      config));
  mix_serially({inout(twin.here())}, 2);
  gpu::must(cu().cuCtxSynchronize());
  CHECK(twin.is_right());
}

TEST_CASE("rondo_copy inside a run follows the run's stream") {
  Rig rig;
  Twin twin(rig);
  const gpu::On on(0);
  const gpu::OwnStream own;
  mix_often(twin, own);
  rondo_call_config config = rings();
  config.stream = own;
  CHECK_OK(rig.run([&](rondo_orch*, const rondo_args&) { CHECK(twin.is_right()); }, {}, config));
  gpu::must(cu().cuCtxSynchronize());
}

TEST_CASE("rondo_copy follows the default stream") {
  Rig rig;
  Twin twin(rig);
  const gpu::On on(0);
  mix_often(twin, nullptr);
  CHECK(twin.is_right());
}

TEST_CASE("a kernel has its device's context, and the caller keeps its own") {
  const gpu::Context callers = GENERATE(0, 1) == 0 ? nullptr : gpu::context_of(2);
  gpu::must(cu().cuCtxSetCurrent(callers));
  {
    Rig rig({.device_count = 2});
    Twin first(rig, 1, 1), second(rig, 2, 2);
    int matches = 0;
    const gpu::BeforeLaunch look([&](Call call) {
      matches += current_context() == gpu::context_of(call->device) ? 1 : 0;
      return 0;
    });
    mix_once(first);
    mix_once(second);
    CHECK(matches == 2);
    CHECK((first.is_right() && second.is_right()));
    CHECK(current_context() == callers);
  }
  CHECK(current_context() == callers);
  gpu::must(cu().cuCtxSetCurrent(nullptr));
}

TEST_CASE("a kernel that chooses another GPU does not leave it chosen") {
  Rig rig;
  const gpu::On on(0);
  const gpu::BeforeLaunch wander([](Call) { return cu().cuCtxSetCurrent(gpu::context_of(1)), 1; });
  CHECK_STATUS(rig.run([](rondo_orch* orch, const rondo_args&) { submit(orch, kDevice, {}, 0); }),
               RONDO_KERNEL_FAILED);
  CHECK(current_context() == gpu::context_of(0));
}

TEST_CASE("a worker does not spoil a capture that another thread has begun") {
  const gpu::On on(0);
  const gpu::OwnStream own;
  gpu::must(cu().cuStreamBeginCapture(own, gpu::kGlobalMode));
  gpu::must(gpu::launch_empty(own));
  Outcome plain, following;
  auto bytes = pattern(64);
  std::thread([&] {
    Rig rig;
    const Rig::Script script = [&](rondo_orch* orch, const rondo_args&) {
      submit(orch, kDevice, {inout(whole(bytes))}, 1);
    };
    plain = rig.run(script);
    rondo_call_config config = rings();
    config.stream = own;
    following = rig.run(script, {}, config);
  }).join();
  gpu::Graph graph = nullptr;
  REQUIRE(cu().cuStreamEndCapture(own, &graph) == gpu::kSuccess);
  gpu::must(cu().cuGraphDestroy(graph));
  CHECK_OK(plain);
  CHECK_STATUS(following, RONDO_DEVICE_FAILED);
  CHECK_THAT(following.message(), contains("being captured"));
}

TEST_CASE("a stream function sees the caller's rounding and signal mask on any thread") {
  struct Seen {
    std::atomic<int> launches = 0;
    std::atomic<int> matches = 0;
    int64_t cell = 0;
  } seen;
  const auto look = [](Call call) {
    Seen& own = *static_cast<Seen*>(call->run_data);
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    own.matches += std::fegetround() == FE_UPWARD && sigismember(&mask, SIGUSR1) == 0 ? 1 : 0;
    return ++own.launches, 0;
  };
  constexpr uint32_t kSize = sizeof(rondo_kernel_desc);
  const rondo_kernel_desc kernels[] = {{.struct_size = kSize, .stream_fn = look},
                                       {.struct_size = kSize, .fn = [](Call) { return 0; }}};
  auto desc = sized<rondo_callable_desc>();
  desc.kernels = kernels;
  desc.kernel_count = 2;
  desc.user_data = &seen;
  desc.orchestration = [](rondo_orch* orch, const rondo_args*, void* user_data) {
    Seen& own = *static_cast<Seen*>(user_data);
    const Arguments arguments({inout(word(own.cell))});
    for (const uint32_t kernel : {0, 1, 0}) {
      const rondo_task task{.struct_size = sizeof task, .kernel = kernel, .args = *arguments.get()};
      rondo_submit(orch, &task, nullptr);
    }
    // This thread stays away, so another must issue the last task.
    while (own.launches < 2) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return 0;
  };
  const Rig rig;
  rondo_callable* callable = nullptr;
  REQUIRE(rondo_bind_callable(rig, &desc, &callable, nullptr) == RONDO_OK);
  rondo_call_config config = rings();
  config.run_data = &seen;
  // The thread that carries out started runs would otherwise inherit the mode.
  CHECK_OK(Started(callable, {}, config).wait());
  for (const bool is_started : {false, true}) {
    seen.launches = seen.matches = 0;
    std::fesetround(FE_UPWARD);
    if (is_started) {
      Started run(callable, {}, config);
      while (seen.launches < 2) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      CHECK_OK(run.wait());
    } else {
      CHECK(rondo_run_prepared(callable, nullptr, &config, nullptr, nullptr) == RONDO_OK);
    }
    std::fesetround(FE_TONEAREST);
    CHECK(seen.matches == 2);
  }
  rondo_unbind_callable(callable);
}

TEST_CASE("a forked child is told that it cannot use CUDA, and leaves the parent's alone") {
  auto rig = std::make_unique<Rig>();
  Twin twin(*rig);
  mix_once(twin);
  const pid_t child = fork();
  if (child == 0) {
    auto info = sized<rondo_device_info>();
    rondo_error error;
    const bool is_told = rondo_device_describe(0, &info, &error) == RONDO_UNSUPPORTED &&
                         std::strstr(error.message, "forked") != nullptr;
    rig.reset();
    _exit(is_told ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  mix_once(twin);
  CHECK(twin.is_right());
}
