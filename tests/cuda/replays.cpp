// Replays as CUDA graphs.
#include <thread>

#include "cuda_backend.h"
#include "support/harness.h"

using namespace devices;
using gpu::cu;
using gpu::Twin;

namespace {

constexpr Setup kStaticRig{.callable_flags = RONDO_CALLABLE_STATIC_GRAPH};
constexpr uint64_t kTaskCount = 12;

// Two chains that keep meeting. Each task's salt is its number.
void braid(const rondo_tensor& a, const rondo_tensor& b,
           const std::function<void(const Uses&, uint64_t)>& add) {
  for (uint64_t task = 0; task < kTaskCount; task += 3) {
    add({inout(a)}, task);
    add({inout(b)}, task + 1);
    add({in(a), inout(b)}, task + 2);
  }
}

// The views of `on` are the arguments, and those of `twin` get the serial result.
rondo_run_stats run_braid(Rig& rig, std::array<rondo_tensor, 2> on,
                          std::array<rondo_tensor, 2> twin, uint64_t run_scalar = 0) {
  rondo_call_config config = rings();
  config.run_scalars = &run_scalar;
  config.run_scalar_count = 1;
  const Outcome outcome = rig.run(
      [](rondo_orch* orch, const rondo_args& args) {
        braid(*args.tensors[0].tensor, *args.tensors[1].tensor,
              [&](const Uses& uses, uint64_t salt) { submit(orch, kDevice, uses, salt); });
      },
      {inout(on[0]), inout(on[1])}, config);
  CHECK_OK(outcome);
  braid(twin[0], twin[1],
        [&](const Uses& uses, uint64_t salt) { mix_serially(uses, salt + run_scalar); });
  return outcome.stats;
}

rondo_run_stats run_braid(Twin& a, Twin& b, uint64_t run_scalar = 0) {
  const auto stats = run_braid(a.rig, {a.there, b.there}, {a.here(), b.here()}, run_scalar);
  CHECK(a.is_right());
  CHECK(b.is_right());
  return stats;
}

bool is_capturing(Call call) {
  int status = gpu::kNotCapturing;
  cu().cuStreamIsCapturing(static_cast<gpu::Stream>(call->stream), &status);
  return status != gpu::kNotCapturing;
}

}  // namespace

TEST_CASE("a replay is one launch, and calls no kernel while nothing changes") {
  Rig rig(kStaticRig);
  Twin a(rig, 1), b(rig, 2);
  for (int round = 0; round < 3; ++round) run_braid(a, b);
  int calls = 0;
  const gpu::BeforeLaunch count([&](Call) { return ++calls, 0; });
  const auto stats = run_braid(a, b);
  CHECK(stats.replayed == 1);
  CHECK(stats.device_task_count == kTaskCount);
  CHECK(stats.device_launch_count == 1);
  CHECK(calls == 0);
}

TEST_CASE("new addresses and run scalars are patched into a graph") {
  Rig rig(kStaticRig);
  Twin a(rig, 1), b(rig, 2), c(rig, 3);
  for (int round = 0; round < 3; ++round) run_braid(a, b);
  if (cu().stand_in != nullptr) cu().stand_in->configure({});
  CHECK(run_braid(c, a).device_launch_count == 1);
  CHECK(b.is_right());
  CHECK(run_braid(c, a, 77).device_launch_count == 1);
  CHECK(run_braid(a, b, 78).device_launch_count == 1);
  if (cu().stand_in != nullptr) {
    CHECK(gpu::calls_of("cuGraphExecUpdate_v2") == 3);
    CHECK(gpu::calls_of("cuGraphInstantiateWithFlags") == 0);
  }
}

TEST_CASE("a replay over host memory sees new contents and new addresses") {
  Rig rig(kStaticRig);
  std::vector<unsigned char> bytes[3] = {pattern(64, 1), pattern(64, 2), pattern(64, 3)};
  std::vector<unsigned char> twins[3] = {bytes[0], bytes[1], bytes[2]};
  for (const int first : {0, 0, 0, 0, 2, 2, 0}) {
    ++bytes[first][0], ++twins[first][0];
    run_braid(rig, {whole(bytes[first]), whole(bytes[1])}, {whole(twins[first]), whole(twins[1])});
    CHECK(std::ranges::equal(bytes, twins));
  }
}

TEST_CASE("a kernel that cannot be captured is found out, and launched as usual") {
  Rig rig(kStaticRig);
  Twin a(rig, 1), b(rig, 2), note(rig, 3);
  const int flaw = GENERATE(0, 1, 2, 3, 4);
  CAPTURE(flaw);
  std::atomic<int> host_calls = 0;
  uint64_t round = 0;
  int captures = 0;
  const gpu::BeforeLaunch misbehave([&](Call call) -> int32_t {
    if (call->args.scalars[0] != 5) return 0;
    captures += is_capturing(call) ? 1 : 0;
    const auto stream = static_cast<gpu::Stream>(call->stream);
    gpu::Address memory = 0;
    const uint64_t local = round;
    switch (flaw) {
      case 0:
        return cu().cuStreamSynchronize(stream);
      case 1:
        if (cu().cuMemAlloc(&memory, 8) != gpu::kSuccess) throw std::bad_alloc();
        return cu().cuMemFree(memory);
      case 2:  // It ignores the refusal.
        cu().cuStreamSynchronize(stream);
        return 0;
      case 3:  // The driver would capture the address of a variable that is about to go.
        return cu().cuMemcpyAsync(gpu::address(note.there.data), gpu::address(&local), 8, stream);
      default:
        return cu().cuLaunchHostFunc(
            stream, [](void* count) { ++*static_cast<std::atomic<int>*>(count); }, &host_calls);
    }
  });
  for (round = 0; round < 5; ++round) {
    CHECK(run_braid(a, b).device_launch_count > 1);
    if (flaw == 3) CHECK(rig.download(note.there)[0] == round);
  }
  CHECK(captures == 1);
  CHECK(host_calls == (flaw == 4 ? 5 : 0));
}

TEST_CASE("another thread may allocate and wait while a replay is being captured") {
  Rig rig(kStaticRig);
  Twin a(rig, 1), b(rig, 2);
  const gpu::OwnStream stream;
  std::vector<gpu::Result> results;
  const gpu::BeforeLaunch meddle([&](Call call) {
    if (!is_capturing(call) || !results.empty()) return 0;
    std::thread([&] {
      const gpu::On on(0);
      gpu::Address memory = 0;
      results = {cu().cuMemAlloc(&memory, 8), gpu::launch_empty(stream),
                 cu().cuStreamSynchronize(stream), cu().cuMemFree(memory)};
    }).join();
    return 0;
  });
  for (int round = 0; round < 2; ++round) run_braid(a, b);
  CHECK(run_braid(a, b).device_launch_count == 1);
  CHECK(results == std::vector<gpu::Result>(4, gpu::kSuccess));
}

TEST_CASE("a long replay is several graphs, and a cancel stops those not yet launched",
          "[stand_in]") {
  static constexpr uint64_t kLongTasks = 64;
  static const Token* token_to_trigger = nullptr;
  Rig rig(kStaticRig);
  Twin twin(rig);
  const gpu::BeforeLaunch slow([](Call call) {
    const auto dawdle = [](const void*) {
      if (token_to_trigger != nullptr) token_to_trigger->trigger();
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
    };
    return cu().stand_in->launch(call->stream, dawdle, "", 1);
  });
  const Rig::Script chain = [&](rondo_orch* orch, const rondo_args&) {
    for (uint64_t task = 0; task < kLongTasks; ++task)
      submit(orch, kDevice, {inout(twin.there)}, 0);
  };
  const Token token;
  CHECK_OK(rig.run(chain, {}, token.config()));
  const Outcome whole_run = rig.run(chain, {}, token.config());
  CHECK(whole_run.stats.device_launch_count > 1);
  CHECK(whole_run.stats.device_launch_count <= 4);
  token_to_trigger = &token;
  const Outcome cut_short = rig.run(chain, {}, token.config());
  token_to_trigger = nullptr;
  CHECK_STATUS(cut_short, RONDO_CANCELLED);
  CHECK(cut_short.stats.device_task_count < kLongTasks);
}

TEST_CASE("the kernels around one that stays out of graphs are still captured") {
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_KERNEL_NO_CAPTURE});
  static int captures;
  captures = 0;
  const auto mix = [](Call call) {
    return gpu::launch_mix(call->stream, work_of({inout(tensor(call, 0))}, call->task));
  };
  const auto wait_and_mix = [](Call call) {
    captures += is_capturing(call) ? 1 : 0;
    const gpu::Result result = cu().cuStreamSynchronize(static_cast<gpu::Stream>(call->stream));
    return result != 0 ? result : decltype(mix)()(call);
  };
  constexpr uint32_t kSize = sizeof(rondo_kernel_desc);
  const rondo_kernel_desc kernels[] = {
      {.struct_size = kSize, .stream_fn = mix},
      {.struct_size = kSize, .stream_fn = wait_and_mix, .flags = flags}};
  auto desc = sized<rondo_callable_desc>();
  desc.flags = RONDO_CALLABLE_STATIC_GRAPH;
  desc.kernels = kernels;
  desc.kernel_count = 2;
  desc.orchestration = [](rondo_orch* orch, const rondo_args* args, void*) {
    for (const uint32_t kernel : {0, 0, 0, 1, 0, 0}) {
      const rondo_task task{.struct_size = sizeof task, .kernel = kernel, .args = *args};
      rondo_submit(orch, &task, nullptr);
    }
    return 0;
  };
  Rig rig;
  Twin twin(rig);
  rondo_callable* callable = nullptr;
  REQUIRE(rondo_bind_callable(rig, &desc, &callable, nullptr) == RONDO_OK);
  auto stats = sized<rondo_run_stats>();
  for (int round = 0; round < 4; ++round) {
    CHECK(rondo_run_prepared(callable, Arguments({inout(twin.there)}).get(), nullptr, &stats,
                             nullptr) == RONDO_OK);
    for (uint64_t task = 1; task <= 6; ++task) mix_serially({inout(twin.here())}, task);
    CHECK(twin.is_right());
  }
  CHECK(stats.device_launch_count == 3);
  CHECK(captures == (flags == 0 ? 1 : 0));
  rondo_unbind_callable(callable);
}

TEST_CASE("a cancel during a capture keeps no kernel out of later graphs") {
  Rig rig(kStaticRig);
  Twin twin(rig);
  const Rig::Script chain = [&](rondo_orch* orch, const rondo_args&) {
    for (int task = 0; task < 4; ++task) submit(orch, kDevice, {inout(twin.there)}, 0);
  };
  {
    const Token token;
    const gpu::BeforeLaunch cancel([&](Call call) {
      if (is_capturing(call)) token.trigger();
      return 0;
    });
    CHECK_OK(rig.run(chain, {}, token.config()));
    CHECK_STATUS(rig.run(chain, {}, token.config()), RONDO_CANCELLED);
  }
  // New run scalars make each of these capture again.
  for (uint64_t round = 0; round < 3; ++round) {
    rondo_call_config config = rings();
    config.run_scalars = &round;
    config.run_scalar_count = 1;
    CHECK(rig.run(chain, {}, config).stats.device_launch_count == 1);
  }
}
