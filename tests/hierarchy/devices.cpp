// A host's devices, which its children drive. Only sim has some on every machine. Under
// RONDO_TEST_POD the host is that of a pod's one rank.
#include "hierarchy/family.h"

using namespace harness;

namespace {

struct DeviceHost {
  DeviceHost(uint32_t device_count, const uint32_t* devices, uint64_t cache_bytes = 0) {
    const rondo_worker_options options{.struct_size = sizeof options,
                                       .level = is_pod() ? RONDO_LEVEL_POD : RONDO_LEVEL_HOST,
                                       .child_count = 2,
                                       .device_count = device_count,
                                       .devices = devices,
                                       .device_cache_bytes = cache_bytes};
    status = rondo_worker_create(&options, &worker, &error);
  }
  DeviceHost(const DeviceHost&) = delete;
  ~DeviceHost() { rondo_worker_destroy(worker); }

  // Two tasks, each of which adds 5 to a half of `x` on that device of some chip.
  Outcome add_on_device(std::vector<int64_t>& x, uint64_t device) const {
    const rondo_callable_desc child = from_plugin(is_pod() ? "device_host" : "device_chip");
    const auto half = static_cast<int64_t>(x.size() / 2);
    return Graph(worker, {.child = &child},
                 [&](Orch& orch) {
                   for (int64_t* first : {x.data(), x.data() + half})
                     ask(orch, {inout(words(first, half))}, {device, 5});
                 })
        .run();
  }

  rondo_worker* worker = nullptr;
  rondo_status status = RONDO_OK;
  rondo_error error{};
};

}  // namespace

TEST_CASE("children run stream kernels on their share of the devices, and their work is summed") {
  const DeviceHost host(4, nullptr);
  REQUIRE(host.status == RONDO_OK);
  CHECK(rondo_worker_device_count(host.worker) == 0);
  std::vector<int64_t> x(200, 1);
  for (const uint64_t device : {0, 1}) {
    const Outcome outcome = host.add_on_device(x, device);
    CHECK_OK(outcome);
    CHECK((outcome.stats.device_task_count == 2 && outcome.stats.device_launch_count == 2));
    CHECK((outcome.stats.bytes_to_devices == 1600 && outcome.stats.bytes_from_devices == 1600));
  }
  CHECK(x == std::vector<int64_t>(200, 11));
  CHECK_STATUS(host.add_on_device(x, 2), RONDO_INVALID_ARGUMENT);
}

TEST_CASE("each child gets its own ordinals, and the limit on its cache") {
  const uint32_t ordinals[] = {3, 1, 2, 999};
  CHECK_THAT(DeviceHost(4, ordinals).error.message, contains("child 1: there is no device 999"));
  std::vector<int64_t> x(1 << 16);
  CHECK_STATUS(DeviceHost(2, ordinals, 4096).add_on_device(x, 0), RONDO_OUT_OF_MEMORY);
}

TEST_CASE("devices that cannot be dealt out evenly are refused") {
  const DeviceHost host(3, nullptr);
  CHECK(host.status == RONDO_INVALID_ARGUMENT);
  CHECK_THAT(host.error.message, contains("device_count 3") && contains("2 children"));
}
