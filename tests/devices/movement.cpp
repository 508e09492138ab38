// Which bytes move, and which do not.
#include "devices/rig.h"
#include "support/tracking_allocator.h"

using namespace devices;

namespace {

constexpr int64_t kPitch = 64;

// Runs a program on a matrix of bytes, and checks it against the serial result.
struct Matrix {
  using Add = std::function<void(Where, const Uses&)>;
  using Program = std::function<void(const rondo_tensor& all, const Add& add)>;

  explicit Matrix(const Setup& setup = {}, uint32_t home = 0) : rig(setup), space(home) {}

  rondo_run_stats run(const Program& program) {
    auto expected = pattern(kPitch * kPitch);
    auto bytes = expected;
    const rondo_tensor all = space == 0 ? whole(bytes) : rig.upload(bytes, space);
    program(whole(expected), [](Where, const Uses& uses) { mix_serially(uses, 3); });
    const Outcome outcome = rig.run([&](rondo_orch* orch, const rondo_args&) {
      program(all, [&](Where where, const Uses& uses) { submit(orch, where, uses, 3); });
    });
    INFO(outcome.message());
    REQUIRE(outcome.status == RONDO_OK);
    CHECK((rig.download(all) == expected));
    return outcome.stats;
  }

  Rig rig;
  uint32_t space;
};

}  // namespace

TEST_CASE("a strided tile that consecutive device tasks use moves once, and only its own bytes") {
  const auto stats = Matrix().run([](const rondo_tensor& all, const Matrix::Add& add) {
    for (int task = 0; task < 10; ++task)
      add(kDevice, {in(tile(all, kPitch, 0, 0, 8, 5)), inout(tile(all, kPitch, 0, 8, 16, 3))});
  });
  CHECK(stats.bytes_to_devices == 40 + 48);
  CHECK(stats.bytes_from_devices == 48);
  CHECK(stats.task_count == 10);
  CHECK(stats.device_task_count == 10);
  CHECK(stats.device_launch_count == 10);
}

TEST_CASE("an OUT view is not copied in") {
  const auto stats = Matrix().run([](const rondo_tensor& all, const Matrix::Add& add) {
    add(kDevice, {out(tile(all, kPitch, 3, 3, 8, 8))});
  });
  CHECK(stats.bytes_to_devices == 0);
  CHECK(stats.bytes_from_devices == 64);
}

TEST_CASE("halos pass between device tasks without the host") {
  const auto stats = Matrix().run([](const rondo_tensor& all, const Matrix::Add& add) {
    for (int64_t step = 0; step < 6; ++step) {
      const int64_t from = step % 2 * 32;
      for (const int64_t row : {1, 9}) {
        for (const int64_t column : {1, 9})
          add(kDevice, {in(tile(all, kPitch, from + row - 1, column - 1, 10, 10)),
                        out(tile(all, kPitch, 32 - from + row, column, 8, 8))});
      }
    }
  });
  // One grid whole and the other's border go in, and the inside of each comes back.
  CHECK(stats.bytes_to_devices == 18 * 18 + (18 * 18 - 16 * 16));
  CHECK(stats.bytes_from_devices == 2 * 16 * 16);
}

TEST_CASE("a core takes back only what it reads, and the device only what the core wrote") {
  const auto stats = Matrix().run([](const rondo_tensor& all, const Matrix::Add& add) {
    add(kDevice, {out(tile(all, kPitch, 0, 0, 16, 16))});
    add(kCore, {inout(tile(all, kPitch, 4, 4, 2, 2))});
    add(kDevice, {inout(tile(all, kPitch, 0, 0, 16, 16))});
  });
  CHECK(stats.bytes_to_devices == 4);
  CHECK(stats.bytes_from_devices == 4 + 256);
}

TEST_CASE("a device's own memory does not move for its tasks, and does for a core's") {
  const auto on_device = Matrix({}, 1).run([](const rondo_tensor& all, const Matrix::Add& add) {
    add(kDevice, {inout(tile(all, kPitch, 1, 1, 9, 9))});
  });
  CHECK(on_device.bytes_to_devices + on_device.bytes_from_devices == 0);
  const auto on_core = Matrix({}, 1).run([](const rondo_tensor& all, const Matrix::Add& add) {
    add(kCore, {in(tile(all, kPitch, 0, 0, 2, 2)), inout(tile(all, kPitch, 8, 8, 3, 3))});
  });
  CHECK(on_core.bytes_from_devices == 4 + 9);
  CHECK(on_core.bytes_to_devices == 9);
}

TEST_CASE("a kernel sees its own writes through an argument that overlaps") {
  Matrix().run([](const rondo_tensor& all, const Matrix::Add& add) {
    add(kDevice, {inout(tile(all, kPitch, 0, 4, 8, 8)), inout(tile(all, kPitch, 4, 0, 8, 8))});
  });
}

TEST_CASE("a working set larger than the device is evicted, and finishes") {
  const auto stats =
      Matrix({.cache_bytes = 1024}).run([](const rondo_tensor& all, const Matrix::Add& add) {
        for (int64_t task = 0; task < 32; ++task)
          add(kDevice, {inout(tile(all, kPitch, task % 4 * 16, task / 4 % 4 * 16, 16, 16))});
      });
  CHECK(stats.bytes_to_devices == 2 * kPitch * kPitch);
  CHECK(stats.bytes_from_devices == 2 * kPitch * kPitch);
}

TEST_CASE("a view that needs the whole device finds room after smaller ones") {
  Matrix({.cache_bytes = 4096}).run([](const rondo_tensor& all, const Matrix::Add& add) {
    add(kDevice, {inout(tile(all, kPitch, 0, 0, 24, 32))});
    add(kDevice, {inout(all)});
    add(kDevice, {inout(tile(all, kPitch, 0, 0, 24, 32))});
  });
}

TEST_CASE("a task too large for the device runs on a core if it can") {
  const auto stats =
      Matrix({.cache_bytes = 1024}).run([](const rondo_tensor& all, const Matrix::Add& add) {
        for (int task = 0; task < 3; ++task) add(kEither, {inout(all)});
      });
  CHECK(stats.device_task_count == 0);
}

TEST_CASE("independent tasks spread over devices") {
  Rig rig({.device_count = 2});
  CHECK(rondo_worker_device_count(rig) == 2);
  auto expected = pattern(64);
  const rondo_tensor first = rig.upload(expected, 1);
  const rondo_tensor second = rig.upload(expected, 2);
  const Outcome outcome = rig.run([&](rondo_orch* orch, const rondo_args&) {
    submit(orch, kDevice, {inout(first)}, 1);
    submit(orch, kDevice, {inout(second)}, 1);
    submit(orch, kDevice, {in(first), inout(second)}, 2, {.targets = {0}});
  });
  REQUIRE(outcome.status == RONDO_OK);
  CHECK(outcome.stats.bytes_to_devices + outcome.stats.bytes_from_devices == 0);
  mix_serially({inout(whole(expected))}, 1);
  CHECK(rig.download(first) == expected);
  auto other = expected;
  mix_serially({in(whole(expected)), inout(whole(other))}, 2);
  CHECK(rig.download(second) == other);
}

TEST_CASE("rondo_alloc memory that only device tasks use never visits the host") {
  Rig rig({.callable_flags = RONDO_CALLABLE_STATIC_GRAPH});
  const auto program = [](const rondo_tensor& block, const rondo_tensor& result,
                          const Matrix::Add& add) {
    add(kDevice, {out(tile(block, 16, 0, 0, 16, 8))});
    add(kDevice, {out(tile(block, 16, 0, 8, 16, 8))});
    add(kDevice, {in(block), inout(result)});
  };
  auto expected = pattern(8);
  auto scratch = pattern(256);
  const rondo_tensor result = rig.upload(expected, 1);
  for (int round = 0; round < 2; ++round) {
    const Outcome outcome = rig.run([&](rondo_orch* orch, const rondo_args&) {
      for (int step = 0; step < 3; ++step) {
        if (step != 0) rondo_scope_begin(orch, 0);
        const int64_t bytes = 256;
        rondo_tensor block;
        rondo_alloc(orch, RONDO_U8, 1, &bytes, &block);
        program(block, result,
                [&](Where where, const Uses& uses) { submit(orch, where, uses, 3); });
        if (step == 1) rondo_scope_end(orch);
      }
    });
    for (int step = 0; step < 3; ++step)
      program(whole(scratch), whole(expected),
              [](Where, const Uses& uses) { mix_serially(uses, 3); });
    REQUIRE(outcome.status == RONDO_OK);
    CHECK(outcome.stats.replayed == static_cast<uint32_t>(round));
    CHECK(outcome.stats.bytes_to_devices + outcome.stats.bytes_from_devices == 0);
    CHECK(outcome.stats.device_task_count == 9);
    CHECK(rig.download(result) == expected);
  }
}

TEST_CASE("rondo_wait brings a view home, and a store after it reaches the device") {
  Rig rig;
  auto bytes = pattern(32);
  auto expected = bytes;
  std::vector<unsigned char> seen;
  const Outcome outcome = rig.run([&](rondo_orch* orch, const rondo_args&) {
    const rondo_tensor all = whole(bytes);
    submit(orch, kDevice, {inout(all)}, 1);
    rondo_wait(orch, &all, RONDO_INOUT);
    seen = bytes;
    bytes[5] = 42;
    submit(orch, kDevice, {inout(all)}, 2);
  });
  REQUIRE(outcome.status == RONDO_OK);
  mix_serially({inout(whole(expected))}, 1);
  CHECK(seen == expected);
  expected[5] = 42;
  mix_serially({inout(whole(expected))}, 2);
  CHECK(bytes == expected);
}

TEST_CASE("rondo_copy takes any layout to and from a device") {
  Rig rig({.device_count = 2});
  auto source = pattern(kPitch * kPitch, 1);
  auto expected = pattern(kPitch * kPitch, 2);
  const rondo_tensor there = rig.upload(expected, 1);
  const auto copy_both = [&](const std::function<rondo_tensor(const rondo_tensor&)>& target,
                             const rondo_tensor& from, const rondo_tensor& from_here) {
    const rondo_tensor to = target(there);
    const rondo_tensor to_here = target(whole(expected));
    REQUIRE(rondo_copy(rig, &to, &from, nullptr) == RONDO_OK);
    REQUIRE(rondo_copy(rig, &to_here, &from_here, nullptr) == RONDO_OK);
    CHECK((rig.download(there) == expected));
  };
  const auto turned = [](const rondo_tensor& all) {
    rondo_tensor view = tile(all, kPitch, 3, 2, 12, 5);
    rondo_tensor_slice(&view, &view, 0, 11, -1, -2);
    rondo_tensor_transpose(&view, &view, 0, 1);
    return view;
  };
  const auto plain = [](const rondo_tensor& all) { return tile(all, kPitch, 2, 1, 5, 6); };
  copy_both(plain, plain(whole(source)), plain(whole(source)));
  copy_both(turned, plain(whole(source)), plain(whole(source)));
  copy_both(plain, turned(rig.upload(source, 2)), turned(whole(source)));
  copy_both(plain, turned(there), turned(whole(expected)));
}

TEST_CASE("a warm run on a device allocates nothing") {
  TrackingAllocator memory;
  Rig rig({.allocator = memory.hooks()});
  auto bytes = pattern(kPitch * kPitch);
  const Rig::Script script = [&](rondo_orch* orch, const rondo_args&) {
    for (int64_t task = 0; task < 40; ++task)
      submit(orch, task % 5 == 0 ? kCore : kDevice,
             {inout(tile(whole(bytes), kPitch, task, task, 8, 8))}, 1);
  };
  REQUIRE(rig.run(script).status == RONDO_OK);
  const auto before = memory.request_count();
  REQUIRE(rig.run(script).status == RONDO_OK);
  CHECK(memory.request_count() == before);
}
