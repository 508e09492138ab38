// Concurrent runs on a chip with devices.
#include "devices/rig.h"
#include "support/harness.h"

using namespace devices;

TEST_CASE("a concurrent run that has the devices overlaps those that need none") {
  Rig rig({.callable_flags = RONDO_CALLABLE_CONCURRENT});
  auto bytes = pattern(64), expected = bytes;
  for (const uint64_t salt : {1, 2}) mix_serially({inout(whole(expected))}, salt);
  int64_t x = 0;
  Graph plain(rig, {.flags = RONDO_CALLABLE_CONCURRENT},
              [&](Orch& orch) { orch.submit({out(word(x))}, [&] { x = 5; }); });
  Outcome beside;
  CHECK_OK(rig.run(
      [&](rondo_orch* orch, const rondo_args&) {
        submit(orch, kDevice, {inout(whole(bytes))}, 1);
        std::jthread([&] { beside = plain.run({{out(word(x))}}); }).join();
        submit(orch, kEither, {inout(whole(bytes))}, 2);
      },
      {inout(whole(bytes))}));
  CHECK_OK(beside);
  CHECK(x == 5);
  CHECK(bytes == expected);
}

TEST_CASE("a kernel can run a callable on the devices, unless a run around it holds them") {
  Rig rig({.callable_flags = RONDO_CALLABLE_CONCURRENT});
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_CALLABLE_CONCURRENT});
  auto bytes = pattern(64), expected = bytes;
  if (flags != 0) mix_serially({inout(whole(expected))}, 1);
  Outcome inner;
  const Body body = [&] {
    inner = rig.run([&](rondo_orch* orch, const rondo_args&) {
      submit(orch, kDevice, {inout(whole(bytes))}, 1);
    });
  };
  CHECK_OK(Graph(rig, {.flags = flags}, [&](Orch& orch) {
             orch.submit({inout(whole(bytes))}, body);
           }).run());
  CHECK_STATUS(inner, flags != 0 ? RONDO_OK : RONDO_INVALID_STATE);
  CHECK(bytes == expected);
}

TEST_CASE(
    "a concurrent run has the devices if an argument lies on one, and is refused them if not") {
  Rig rig;
  const rondo_tensor there = rig.upload(pattern(16), 1);
  unsigned char first = 0;
  Graph graph(rig, {.flags = RONDO_CALLABLE_CONCURRENT}, [&](Orch& orch) {
    orch.submit({in(there)},
                [&](Call call) { first = *static_cast<unsigned char*>(tensor(call, 0).data); });
  });
  CHECK_THAT(graph.run().message(), contains("among the arguments"));
  CHECK_OK(graph.run({{in(there)}}));
  CHECK(first == pattern(16)[0]);
}
