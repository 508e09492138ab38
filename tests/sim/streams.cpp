// The modelled devices, driven through the port's contract with no engine above them.
#include <algorithm>
#include <cstring>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "devices.h"
#include "support/catch.h"

using namespace rondo::platform;

namespace {

rondo_tensor bytes_at(void* data, int64_t count, uint32_t space) {
  return {
      .data = data, .dtype = RONDO_U8, .ndim = 1, .shape = {count}, .strides = {1}, .space = space};
}

struct StreamTask {
  const char* name;
  std::function<void()> body;
  std::vector<rondo_arg> args;
  bool runs_on_cores_too = false;
};

// One device, and a core that has nothing to do.
struct Board {
  explicit Board(const std::string& text) {
    rondo_worker_options options{};
    options.core_count = 1;
    options.platform_options = text.c_str();
    REQUIRE(create_chip(options, system_allocator(), &chip, nullptr) == RONDO_OK);
    const DeviceProgram program{
        this,
        [](void* self) {
          wake_core(*static_cast<Board*>(self)->chip, 0);
          return true;
        },
        [](void* self, void* task, uint32_t /*block*/, void* /*stream*/) {
          return static_cast<Board*>(self)->prepare(*static_cast<StreamTask*>(task));
        },
        [](void* /*self*/, int32_t /*code*/) {}};
    const uint32_t ordinal = 0;
    REQUIRE(open_devices(*chip, {&ordinal, 1}, program, &devices, nullptr) == RONDO_OK);
    start_cores(*chip,
                {nullptr, [](void*, uint32_t) { return false; }, [](void*, uint32_t) {},
                 [](void*, uint32_t) { return kForever; }},
                nullptr);
    ModelledRun run{};
    run.context = this;
    run.has_own_list = [](void* /*self*/, uint32_t /*core*/) { return false; };
    run.fail = [](void* self, const rondo_error& error) {
      static_cast<Board*>(self)->failure = error.message;
    };
    run.overlap = [](const rondo_tensor& a, const rondo_tensor& b) { return a.data == b.data; };
    begin_modelled_run(*chip, run);
  }
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board() {
    end_modelled_run(*chip, nullptr, nullptr);
    close_devices(devices);
    destroy_chip(chip);
  }

  DeviceCall prepare(StreamTask& task) {
    call.args = {.tensors = task.args.data(),
                 .tensor_count = static_cast<uint32_t>(task.args.size())};
    call.user_data = &task;
    const auto kernel = [](const rondo_kernel_call* own) {
      static_cast<StreamTask*>(own->user_data)->body();
      return 0;
    };
    return {
        kernel, {&call, task.name, nullptr, nullptr, 1, 1, false}, &thrown, task.runs_on_cores_too};
  }

  Mark mark(uint32_t stream) {
    const Mark placed{stream, next_slot++};
    CHECK(place_mark(*devices, placed, true, nullptr) == RONDO_OK);
    return placed;
  }

  // Returns when the stream had done all that it was given.
  uint64_t finish(uint32_t stream) {
    awaited = mark(stream);
    serve(*chip, {this, [](void* context, bool /*idle*/) {
                    const Board& self = *static_cast<Board*>(context);
                    return query_mark(*self.devices, self.awaited, nullptr) == RONDO_OK;
                  }});
    return mark_time_ns(*devices, awaited);
  }

  Chip* chip = nullptr;
  Devices* devices = nullptr;
  rondo_kernel_call call{.block_count = 1, .task = 1, .member_count = 1};
  Thrown thrown;
  Mark awaited{};
  uint32_t next_slot = 0;
  std::string failure;
};

// Copies 7 in, adds 1 on the device and copies it out, with or without each wait.
uint8_t add_one_on_device(int seed, bool waits_for_copy, bool waits_for_kernel) {
  Board board("{\"seed\": " + std::to_string(seed) + "}");
  auto* cell = static_cast<uint8_t*>(device_allocate(*board.devices, 0, 1));
  uint8_t value = 7, result = 0;
  const rondo_tensor in = bytes_at(&value, 1, 0), there = bytes_at(cell, 1, 1),
                     out = bytes_at(&result, 1, 0);
  StreamTask add{"add", [&] { ++*cell; }};
  copy_on_stream(*board.devices, kInboundStream, there, in, nullptr);
  if (waits_for_copy) await_mark(*board.devices, 0, board.mark(kInboundStream), nullptr);
  launch_on_stream(*board.devices, 0, &add, 0, nullptr);
  if (waits_for_kernel) await_mark(*board.devices, kOutboundStream, board.mark(0), nullptr);
  copy_on_stream(*board.devices, kOutboundStream, out, there, nullptr);
  for (const uint32_t stream : {kOutboundStream, kInboundStream, 0U}) board.finish(stream);
  return result;
}

}  // namespace

TEST_CASE("seeds keep the order of streams and marks, and show a missing wait") {
  std::set<int> whole, without_first, without_second;
  for (int seed = 0; seed < 40; ++seed) {
    whole.insert(add_one_on_device(seed, true, true));
    without_first.insert(add_one_on_device(seed, false, true));
    without_second.insert(add_one_on_device(seed, true, false));
  }
  CHECK(whole == std::set{8});
  CHECK(without_first.count(7) == 1);
  CHECK(without_second.count(0xFF) == 1);
}

TEST_CASE("device memory is aligned, poisoned and bounded") {
  Board board(R"({"device_capacity": 1000})");
  auto* memory = static_cast<uint8_t*>(device_allocate(*board.devices, 0, 600));
  REQUIRE(memory != nullptr);
  CHECK(reinterpret_cast<uintptr_t>(memory) % 256 == 0);
  CHECK(std::count(memory, memory + 600, 0xFF) == 600);
  CHECK(device_free_bytes(*board.devices, 0) == 400);
  CHECK(device_allocate(*board.devices, 0, 401) == nullptr);
  CHECK_FALSE(is_foreign_address(*board.devices, 0, memory));
  CHECK(is_foreign_address(*board.devices, 1, memory));
  device_free(*board.devices, 0, memory, 600);
  CHECK(device_free_bytes(*board.devices, 0) == 1000);
}

TEST_CASE("launches and copies cost what the options say, and streams overlap") {
  Board board(R"({"device_launch_ns": 5, "device_copy_ns": 30, "device_bytes_per_us": 100,
                  "device_speedup": 4, "default_cost_ns": 800, "device_costs": {"named": 60}})");
  StreamTask alone{"alone", [] {}}, both{"both", [] {}, {}, true}, named{"named", [] {}, {}, true};
  launch_on_stream(*board.devices, 0, &alone, 0, nullptr);
  launch_on_stream(*board.devices, 1, &both, 0, nullptr);
  launch_on_stream(*board.devices, 1, &named, 0, nullptr);
  char rows[] = "ab..cd..", packed[5] = "";
  const rondo_tensor from{.data = rows, .ndim = 2, .shape = {2, 2}, .strides = {4, 1}};
  const rondo_tensor to{.data = packed, .ndim = 2, .shape = {2, 2}, .strides = {2, 1}};
  copy_on_stream(*board.devices, kInboundStream, to, from, nullptr);
  CHECK(packed[0] == '\0');
  CHECK(board.finish(kInboundStream) == 30 + 40);
  CHECK(std::string(packed) == "abcd");
  CHECK(board.finish(1) == 5 + 200 + 5 + 60);
  CHECK(board.finish(0) == 5 + 800);
  CHECK(device_now_ns(*board.chip) == 805);
}

TEST_CASE("the check holds a device's kernel to its access") {
  const auto failure_of = [](uint32_t access, int first, int count) {
    Board board(R"({"check": true})");
    auto* memory = static_cast<uint8_t*>(device_allocate(*board.devices, 0, 64));
    const rondo_tensor view = bytes_at(memory, 64, 1);
    StreamTask task{"fill",
                    [&] { std::memset(memory + first, 0, static_cast<size_t>(count)); },
                    {{&view, access}}};
    launch_on_stream(*board.devices, 0, &task, 0, nullptr);
    board.finish(0);
    return board.failure;
  };
  CHECK(failure_of(RONDO_OUT, 0, 64).empty());
  CHECK(failure_of(RONDO_IN, 3, 1) ==
        "task 1 (kernel 'fill') wrote to its IN view, argument tensors[0], at byte offset 3");
  CHECK(failure_of(RONDO_OUT, 0, 32).find("did not write all") != std::string::npos);
  CHECK(failure_of(RONDO_OUT, 0, 65)
            .find("byte offset 64 from its argument tensors[0], which is "
                  "device memory") != std::string::npos);
}
