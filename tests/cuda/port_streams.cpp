// The port's marks, polling thread and graphs.
#include <atomic>

#include "devices/rig.h"
#include "port.h"

using namespace devices;
using gpu::cu;
using gpu::Port;
namespace platform = rondo::platform;

namespace {

void nap_until(const std::function<bool()>& is_over) {
  while (!is_over()) platform::nap(100'000);
}

Port::Kernel mixing(const Uses& uses) {
  return [work = work_of(uses, 1)](void* stream) { return gpu::launch_mix(stream, work); };
}

}  // namespace

TEST_CASE("the polling thread steps while marks are outstanding, and then sleeps") {
  std::atomic<int> steps = 0;
  std::atomic<uintptr_t> thread = 0;
  Port port(1, [&] {
    thread = platform::thread_id();
    return ++steps % 5 != 0;
  });
  for (const int expected : {5, 10}) {
    platform::request_step(port);
    nap_until([&] { return steps >= expected; });
    platform::nap(5'000'000);
    CHECK(steps == expected);
  }
  CHECK(platform::is_core_thread(*port.chip, thread));
}

TEST_CASE("a mark's time lies between its placing and its being seen, however old the clock") {
  Port port;
  for (const uint64_t idle_ns : {0, 1'050'000'000, 0}) {
    platform::nap(idle_ns);
    const uint64_t before = platform::now_ns();
    port.finish(0, 3, true);
    const uint64_t after = platform::now_ns();
    platform::nap(20'000'000);
    const uint64_t time = platform::mark_time_ns(port, {0, 3});
    CHECK(time >= before);
    CHECK(time <= after + 10'000'000);  // The clocks are matched only when the device is opened.
    CHECK(platform::mark_time_ns(port, {0, 3}) == time);
    CHECK(platform::query_mark(port, {0, 3}, nullptr) == RONDO_OK);
  }
}

TEST_CASE("the driver tells a device's own addresses from others") {
  Port port(2);
  const int local = 0;
  const auto* first = static_cast<const char*>(port.allocate(0, 100).data);
  CHECK(gpu::address(first) % 256 == 0);
  CHECK_FALSE(platform::is_foreign_address(port, 0, first + 99));
  CHECK(platform::is_foreign_address(port, 0, &local));
  CHECK(platform::is_foreign_address(port, 1, first) == (gpu::ordinals()[1] != 0));
  CHECK(platform::device_allocate(port, 0, uint64_t{1} << 50) == nullptr);
}

TEST_CASE("a graph's steps follow those that they name, through empty ones too") {
  Port port;
  const rondo_tensor a = port.allocate(0, 64);
  const rondo_tensor b = port.allocate(0, 64);
  const rondo_tensor result = port.allocate(0, 64);
  const auto rows = [](const rondo_tensor& all) { return tile(all, 8, 0, 0, 8, 4); };
  platform::DeviceGraph* graph = nullptr;
  const auto step = [&](const std::vector<uint32_t>& earlier,
                        const std::function<void()>& enqueue) {
    REQUIRE(platform::begin_step(port, earlier));
    enqueue();
    REQUIRE(platform::end_step(port));
  };
  constexpr uint32_t kIn = platform::kCaptureStream;
  REQUIRE(platform::begin_capture(port, 0, graph));
  step({}, [&] { port.launch(kIn, mixing({inout(a)})); });
  step({}, [&] { port.launch(kIn, mixing({inout(b)})); });
  step({0, 1}, [] {});
  step({0, 2}, [&] { port.launch(kIn, mixing({in(a), inout(b)})); });
  step({3}, [&] { port.copy(kIn, rows(result), rows(b)); });
  REQUIRE(platform::end_capture(port, true));

  for (uint64_t round = 0; round < 2; ++round) {
    auto first = pattern(64, round);
    auto second = pattern(64, round + 10);
    port.copy_now(a, whole(first));
    port.copy_now(b, whole(second));
    REQUIRE(platform::launch_graph(port, 2, *graph, nullptr) == RONDO_OK);
    port.finish(2);
    mix_serially({inout(whole(first))}, 1);
    mix_serially({inout(whole(second))}, 1);
    mix_serially({in(whole(first)), inout(whole(second))}, 1);
    auto got = second;
    port.copy_now(rows(whole(got)), rows(result));
    CHECK(got == second);
  }
  platform::destroy_graph(graph);
}

TEST_CASE("a graph whose steps change is built anew, and one that is not kept never runs") {
  Port port;
  auto expected = pattern(64);
  auto bytes = expected;
  const rondo_tensor there = port.allocate(0, 64);
  port.copy_now(there, whole(bytes));
  platform::DeviceGraph* graph = nullptr;
  for (const uint32_t count : {1, 3, 2, 0, 3}) {
    REQUIRE(platform::begin_capture(port, 0, graph));
    for (uint32_t step = 0; step < count; ++step) {
      const uint32_t earlier = step - 1;
      REQUIRE(platform::begin_step(port, {&earlier, std::min(step, 1U)}));
      port.launch(platform::kCaptureStream, mixing({inout(there)}));
      REQUIRE(platform::end_step(port));
      if (count != 2) mix_serially({inout(whole(expected))}, 1);
    }
    REQUIRE(platform::end_capture(port, count != 2) == (count != 2));
    if (count != 2) REQUIRE(platform::launch_graph(port, 0, *graph, nullptr) == RONDO_OK);
    port.finish(0);
  }
  port.copy_now(whole(bytes), there);
  CHECK(bytes == expected);
  platform::destroy_graph(graph);
}

TEST_CASE("a launch makes two calls beside the kernel's in its own context", "[stand_in]") {
  Port port;
  const gpu::On on(0);
  const gpu::Pretend pretend;
  port.launch(0, [](void*) { return 0; });
  CHECK(gpu::counts().calls == 2);
}
