// Layouts, meshes and placement.
#include "fixtures.h"

using Rows = std::vector<Ranks>;

TEST_CASE("layouts") {
  const Layout layout({2, 2}, {4, 1});
  CHECK(layout.ranks() == Ranks{0, 1, 4, 5});
  CHECK(layout.complement(8).ranks() == Ranks{0, 2});
  CHECK(layout.global_ranks(8) == Rows{{0, 1, 4, 5}, {2, 3, 6, 7}});
  CHECK(layout.remap({17, 16, 15, 14, 13, 12, 11, 10})[1] == Ranks{15, 14, 11, 10});
  CHECK(layout.compose(Layout({2}, {2})).ranks() == Ranks{0, 4});
  CHECK(layout.check_non_overlap());
  CHECK(Layout::from_json(layout.to_json()) == layout);

  const Layout nested({2, 3}, {3, 1}, {2});
  CHECK(nested.coalesce().sizes().to_vector() == Extents{6});
  CHECK(nested != layout);
  CHECK(std::hash<Layout>()(nested) == std::hash<Layout>()(Layout({6}, {1})));
  check_throws(RONDO_INVALID_ARGUMENT, "as many strides", [] { Layout({2}, {1, 2}); });
  check_throws(RONDO_INVALID_ARGUMENT, "world", [&] { layout.global_ranks(-1); });
}

TEST_CASE("meshes") {
  const DeviceMesh mesh({2, 2, 3}, {"dp", "cp", "tp"}, 4);
  const DeviceMesh turned = mesh.slice({"tp", "dp"});
  CHECK(turned.ranks() == Ranks{3, 9, 4, 10, 5, 11});
  CHECK(turned.shape() == Extents{3, 2});
  CHECK(turned.root().names() == Names{"dp", "cp", "tp"});
  CHECK(mesh.coordinate(mesh.asker()) == Extents{0, 1, 1});
  CHECK(mesh.group("dp", 5) == Ranks{5, 11});
  CHECK(turned.groups("tp") == Rows{{3, 4, 5}, {9, 10, 11}});
  CHECK(mesh["tp"].for_rank(7).ranks() == Ranks{6, 7, 8});
  CHECK(mesh["dp"].layout() == Layout({2}, {6}));
  turned.flatten();
  CHECK(mesh["tp_dp"].unflatten("tp_dp", {3, 2}, {"a", "b"})["b"].ranks() == Ranks{4, 10});
  CHECK(DeviceMesh({2}, {"x"}, 0, {7, 3}).ranks() == Ranks{7, 3});
  check_throws(RONDO_NOT_FOUND, "cp", [&] { mesh["pp"]; });
  check_throws(RONDO_INVALID_ARGUMENT, "one name", [] { DeviceMesh({2, 2}, {"dp"}); });
}

TEST_CASE("shards are views, and run on their own cubes") {
  Ints values(6);
  const Tensor whole(values, {3, 2});
  const DeviceMesh mesh({2}, {"dp"}, 1, {2, 1});
  CHECK(shard_view(whole, shard(mesh, whole.shape(), {0})).data<int32_t>() == &values[4]);
  CHECK(shard(mesh, whole.shape(), {0}, {0}).extent[0] == 2);
  const DPPolicy columns{.cube = RONDO_DP_COLUMN_WISE, .num_cubes = 2, .cube_start = 1};
  const std::vector<ShardSpec> specs = resolve_dp_policy(columns, whole.shape(), 4);
  REQUIRE(specs.size() == 2);
  CHECK(specs[1].cube == 2);
  CHECK(specs[1].offset_bytes == 12);

  Program program;
  const Kernel mark = program.kernel("mark", [](Call& call) {
    const Tensor part = call.tensor(0);
    part.at<int32_t>({0, 0}) += call.scalar<int>(0) * static_cast<int>(call.cube());
  });
  program.orchestration([=](Orch& orch, const Args& args) {
    submit_shards(orch, Task(mark, {inout(args.tensor(0)), 1}), {columns});
    submit_shards(orch, Task(mark, {inout(args.tensor(0)), 10}), mesh, {{0}});
  });
  chip(3, 3).bind(program).run({inout(whole)});
  CHECK(values == Ints{21, 2, 0, 0, 10, 0});
  check_throws(RONDO_INVALID_ARGUMENT, "cube",
               [&] { chip(2, 2).bind(program).run({inout(whole)}); });
}
