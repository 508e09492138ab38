// Device meshes against a model that lists every rank, and placement down to where tasks run.
#include <algorithm>
#include <numeric>
#include <thread>

#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

using Ranks = std::vector<int64_t>;
using Names = std::vector<const char*>;
using Mesh = std::shared_ptr<rondo_mesh>;

// Calls a function that gives a new mesh, and throws its refusal.
template <class Function, class... Given>
Mesh make(Function function, Given... given) {
  rondo_mesh* mesh = nullptr;
  rondo_error error;
  if (function(given..., &mesh, &error) != RONDO_OK) throw std::runtime_error(error.message);
  return {mesh, rondo_mesh_destroy};
}

Mesh create(const Ranks& shape, const Names& names, const Ranks& table = {}, int64_t rank = 0) {
  const rondo_mesh_desc desc{sizeof desc,
                             uint32_t(shape.size()),
                             rank,
                             std::ssize(table),
                             shape.data(),
                             names.data(),
                             table.empty() ? nullptr : table.data()};
  return make(rondo_mesh_create, &desc);
}
Mesh slice(const Mesh& mesh, const Names& names) {
  return make(rondo_mesh_slice, mesh.get(), names.data(), names.size());
}
Mesh flatten(const Mesh& mesh, const Names& names, const char* name = nullptr) {
  return make(rondo_mesh_flatten, slice(mesh, names).get(), name);
}
Mesh unflatten(const Mesh& mesh, uint32_t dim, const Ranks& sizes, const Names& names) {
  return make(rondo_mesh_unflatten, mesh.get(), dim, sizes.data(), names.data(), names.size());
}
Ranks ranks_of(const Mesh& mesh) {
  Ranks ranks(rondo_mesh_size(mesh.get()));
  CHECK(rondo_mesh_ranks(mesh.get(), ranks.data(), ranks.size(), nullptr) == RONDO_OK);
  return ranks;
}

template <class T>
void shuffle(std::vector<T>& items, Random& random) {
  for (size_t at = 1; at < items.size(); ++at) std::swap(items[at], items[random.between(0, at)]);
}

// A mesh as a plain array of ranks.
struct Model {
  Ranks shape, ranks;

  int64_t stride(size_t dim) const {
    return std::accumulate(shape.begin() + dim + 1, shape.end(), int64_t{1}, std::multiplies());
  }
  int64_t index(int64_t rank, size_t dim) const {
    return (std::ranges::find(ranks, rank) - ranks.begin()) / stride(dim) % shape[dim];
  }
  Model through(int64_t rank, const Ranks& dims) const {
    Model kept{{}, {std::ranges::find(ranks, rank) - ranks.begin()}};
    for (const int64_t dim : dims) {
      Ranks longer;
      for (const int64_t at : kept.ranks) {
        for (int64_t step = 0; step < shape[dim]; ++step)
          longer.push_back(at + (step - index(rank, dim)) * stride(dim));
      }
      kept.shape.push_back(shape[dim]);
      kept.ranks = longer;
    }
    for (int64_t& at : kept.ranks) at = ranks[at];
    return kept;
  }
};

void compare(const Mesh& mesh, const Model& model, int64_t rank) {
  REQUIRE(ranks_of(mesh) == model.ranks);
  Ranks coordinate(model.shape.size());
  for (const int64_t other : {rank + 3, rank + 1, rank}) {
    const bool inside = std::ranges::count(model.ranks, other) != 0;
    REQUIRE(rondo_mesh_coordinate(mesh.get(), other, coordinate.data(), coordinate.size(),
                                  nullptr) == (inside ? RONDO_OK : RONDO_NOT_FOUND));
  }
  for (uint32_t dim = 0; dim < model.shape.size(); ++dim) {
    Ranks group(rondo_mesh_dim_size(mesh.get(), dim));
    rondo_mesh_group(mesh.get(), dim, rank, group.data(), group.size(), nullptr);
    REQUIRE(group == model.through(rank, {dim}).ranks);
    REQUIRE(coordinate[dim] == model.index(rank, dim));
    int64_t line = 0;
    for (uint32_t other = 0; other < model.shape.size(); ++other) {
      if (other != dim) line = line * model.shape[other] + coordinate[other];
    }
    REQUIRE(rondo_mesh_group_member(mesh.get(), dim, line, coordinate[dim]) == rank);
  }
}

rondo_dp_policy policy(uint32_t cube, uint32_t pe, int32_t cubes, int32_t pes, int32_t start) {
  return {sizeof(rondo_dp_policy), cube, pe, cubes, pes, start};
}

// Submits `body` over the shards of `tensors`, as Orch::submit does over whole ones.
rondo_task_id submit_shards(Orch& orch, const Uses& tensors, const Body& body,
                            rondo_sharding sharding) {
  const Arguments arguments(tensors, {reinterpret_cast<uintptr_t>(&body)});
  const rondo_task task{.struct_size = sizeof task, .args = *arguments.get()};
  sharding.struct_size = sizeof sharding;
  rondo_task_id first = 0;
  rondo_submit_shards(orch, &task, &sharding, &first);
  return first;
}

}  // namespace

TEST_CASE("random slices, flattens and unflattens agree with a plain array of ranks") {
  Random random(4);
  const Names fresh{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n"};
  for (int round = 0; round < 400; ++round) {
    CAPTURE(round);
    Model model{Ranks(random.between(1, 4)), {}};
    for (int64_t& size : model.shape) size = random.one_of({1, 2, 2, 4});
    for (int64_t at = model.stride(0) * model.shape[0]; at > 0; --at) model.ranks.push_back(3 * at);
    shuffle(model.ranks, random);
    const int64_t rank = model.ranks[random.between(0, std::ssize(model.ranks) - 1)];
    Mesh mesh = create(model.shape, fresh, model.ranks, rank);
    for (size_t next = 4; next < fresh.size(); next += 2) {
      Ranks dims(model.shape.size());
      std::iota(dims.begin(), dims.end(), 0);
      shuffle(dims, random);
      if (random.percent(30)) dims.resize(random.between(1, std::ssize(dims)));
      Names names;
      for (const int64_t dim : dims) names.push_back(rondo_mesh_dim_name(mesh.get(), dim));
      if (random.percent(40)) {
        const int64_t size = model.shape[dims[0]], first = std::gcd(size, random.one_of({1, 2, 4}));
        mesh = unflatten(mesh, dims[0], {first, size / first}, {fresh[next], fresh[next + 1]});
        model.shape[dims[0]] /= first;
        model.shape.insert(model.shape.begin() + dims[0], first);
      } else {
        const bool merges = random.percent(50);
        mesh = merges ? flatten(mesh, names, fresh[next]) : slice(mesh, names);
        model = model.through(rank, dims);
        if (merges) model.shape = {std::ssize(model.ranks)};
      }
      compare(mesh, model, rank);
    }
  }
}

TEST_CASE("the root remembers flattened dims, and refusals list the valid names") {
  const Mesh root = create({2, 2, 2}, {"dp", "cp", "tp"}, {}, 3);
  CHECK(ranks_of(flatten(root, {"dp", "tp"})) == Ranks{2, 3, 6, 7});
  CHECK(ranks_of(flatten(root, {"dp", "tp"})) == Ranks{2, 3, 6, 7});
  CHECK(ranks_of(flatten(root, {"dp"})) == Ranks{3, 7});
  const Mesh tp = slice(root, {"tp"});
  CHECK(ranks_of(slice(make(rondo_mesh_root, tp.get()), {"cp", "dp_tp"})) ==
        Ranks{0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(ranks_of(make(rondo_mesh_for_rank, tp.get(), 4)) == Ranks{4, 5});

  const std::string valid = "; valid names: 'dp', 'cp', 'tp', 'dp_tp'";
  CHECK_THROWS_WITH(slice(root, {"pp"}), "the mesh has no dim 'pp'" + valid);
  CHECK_THROWS_WITH(slice(root, {"cp", "cp"}), "the dim 'cp' is repeated" + valid);
  CHECK_THROWS_WITH(slice(root, {"dp_tp", "tp"}), contains("overlaps") && contains(valid));
  CHECK_THROWS_WITH(slice(tp, {"dp_tp"}), "the mesh has no dim 'dp_tp'; valid names: 'tp'");
  CHECK_THROWS_WITH(flatten(root, {"dp", "cp"}, "tp"), contains("a dim of the root"));
  CHECK_THROWS_WITH(flatten(root, {"tp", "dp"}, "dp_tp"), contains("an earlier flatten"));
  CHECK_THROWS_WITH(unflatten(root, 0, {2, 2}, {"x", "y"}), contains("multiply to 4"));
  CHECK_THROWS_WITH(unflatten(root, 0, {2, 1}, {"x", "tp"}), contains("repeated"));
  CHECK_THROWS_WITH(
      unflatten(flatten(create({3, 3, 4}, {"a", "b", "c"}), {"a", "c"}), 0, {4, 3}, {"x", "y"}),
      contains("cannot be split so"));
  CHECK_THROWS_WITH(create({2, 2}, {"a", "b"}, {5, 1, 2, 5}), contains("rank 5 is repeated"));
  CHECK_THROWS_WITH(create({2}, {"a"}, {1, -1}), contains("negative"));
  CHECK_THROWS_WITH(create({2, 2}, {"a", "b"}, {1, 2}), contains("the table has 2"));
  CHECK_THROWS_WITH(create({INT64_MAX, 2}, {"a", "b"}), contains("overflows"));
}

TEST_CASE("meshes of one rank, and of too many to list, slice alike") {
  for (const int64_t size : {1, 1 << 15}) {
    const int64_t last = size * size * size * size - 1;
    const Mesh root = create({size, size, size, size}, {"a", "b", "c", "d"}, {}, last);
    flatten(root, {"b", "c"});
    const Mesh part = slice(root, {"d", "b_c"});
    CHECK(rondo_mesh_size(part.get()) == size * size * size);
    CHECK(rondo_mesh_rank_at(part.get(), size * size * size - 1) == last);
    CHECK(rondo_mesh_rank_at(part.get(), size * size * size) == -1);
  }
}

TEST_CASE("of threads that flatten different dims under one name, one kind wins", "[onboard]") {
  const Mesh root = create({2, 3}, {"a", "b"});
  std::atomic<int> wins = 0;
  const auto race = [&](const char* dim) {
    const Mesh line = slice(root, {dim});
    for (int name = 0; name < 300; ++name) {
      rondo_mesh* flat = nullptr;
      wins += rondo_mesh_flatten(line.get(), std::to_string(name).c_str(), &flat, nullptr) == 0;
      rondo_mesh_destroy(flat);
    }
  };
  std::thread other(race, "a");
  race("b");
  other.join();
  CHECK(wins == 300);
}

TEST_CASE("uneven shards are blocks of the ceiling, and empty ones lie at the end") {
  const Mesh mesh = create({4, 2}, {"a", "b"}, {}, 3);
  const int64_t length = 5;
  const int32_t placements[] = {0, 0}, outside[] = {0, 1};
  Ranks pieces;
  rondo_piece piece;
  for (int64_t at = 0; at < 8; ++at) {
    const int64_t coordinate[] = {at / 2, at % 2};
    rondo_mesh_shard(mesh.get(), 1, &length, placements, coordinate, 2, &piece, nullptr);
    pieces.insert(pieces.end(), {piece.origin[0], piece.extent[0]});
  }
  CHECK(pieces == Ranks{0, 1, 1, 1, 2, 1, 3, 1, 4, 1, 5, 0, 5, 0, 5, 0});
  CHECK(rondo_mesh_shard(mesh.get(), 1, &length, placements, nullptr, 2, &piece, nullptr) == 0);
  CHECK(piece.origin[0] == 3);
  CHECK(rondo_mesh_shard(mesh.get(), 1, &length, outside, nullptr, 2, &piece, nullptr) != 0);
  CHECK(rondo_mesh_shard(mesh.get(), 1, &length, placements, nullptr, 1, &piece, nullptr) != 0);
}

TEST_CASE("a policy's distinct pieces cover the tensor once, and pack without gaps") {
  Random random(5);
  for (int round = 0; round < 500; ++round) {
    CAPTURE(round);
    const int64_t shape[] = {random.between(0, 9), random.between(1, 9)};
    const int cubes = random.between(1, 5), pes = random.between(1, 4);
    const auto split = policy(random.between(0, 2), random.between(0, 2), cubes, 0, round % 9);
    rondo_shard_spec specs[20];
    uint64_t count = 0, packed = 0;
    REQUIRE(rondo_resolve_dp_policy(&split, 2, shape, 1, pes, 99, 3, specs, 20, &count, nullptr) ==
            RONDO_OK);
    REQUIRE(count == uint64_t(cubes * pes));
    std::vector<uint8_t> hits(shape[0] * shape[1]);
    rondo_tensor whole, view;
    rondo_tensor_wrap(&whole, hits.data(), RONDO_U8, 2, shape);
    for (int at = 0; at < cubes * pes; ++at) {
      const rondo_shard_spec& spec = specs[at];
      REQUIRE(Ranks{spec.sip, spec.cube, spec.pe} == Ranks{3, round % 9 + at / pes, at % pes});
      const int first = (split.cube != 0 ? at / pes * pes : 0) + (split.pe != 0 ? at % pes : 0);
      if (first != at) {
        REQUIRE(spec.offset_bytes == specs[first].offset_bytes);
        REQUIRE(spec.nbytes == specs[first].nbytes);
        continue;
      }
      REQUIRE(spec.offset_bytes == std::exchange(packed, packed + spec.nbytes));
      REQUIRE(rondo_shard_view(&view, &whole, &spec.piece, nullptr) == RONDO_OK);
      for (int64_t cell = 0; cell < view.shape[0] * view.shape[1]; ++cell)
        ++static_cast<uint8_t*>(view.data)[cell / view.shape[1] * shape[1] + cell % view.shape[1]];
    }
    REQUIRE(packed == hits.size());
    REQUIRE(std::ranges::count(hits, 1) == std::ssize(hits));
  }
}

TEST_CASE("each shard's task runs on its own cube, and a missing cube stops them all") {
  TrackingAllocator allocator;
  Chip chip({.cores = 4, .cubes = 4, .allocator = allocator.hooks()});
  Ranks marks(5);
  int64_t base = 100;
  const Uses tensors{out(words(marks.data(), 5)), in(word(base))};
  const Body mark = [](Call call) {
    for (int64_t index = 0; index < tensor(call, 0).shape[0]; ++index)
      at(tensor(call, 0), index) = at(tensor(call, 1)) + 10 * call->cube + call->args.scalars[1];
  };
  const auto run = [&](rondo_sharding sharding) {
    std::ranges::fill(marks, 0);
    sharding.flags = RONDO_SHARDS_PASS_INDEX;
    sharding.tensor_count = 2;
    return chip.run([&](Orch& orch) {
      orch.submit();
      const uint64_t requests = allocator.request_count();
      const rondo_task_id first = submit_shards(orch, tensors, mark, sharding);
      CHECK(((first == 2 || first == 0) && allocator.request_count() == requests));
    });
  };
  const auto run_policy = [&](int32_t cubes, int32_t pes, int32_t start, int32_t other_start) {
    const rondo_dp_policy policies[] = {
        policy(RONDO_DP_ROW_WISE, RONDO_DP_ROW_WISE, cubes, pes, start),
        policy(RONDO_DP_REPLICATE, RONDO_DP_REPLICATE, cubes, pes, other_start)};
    return run({.policies = policies});
  };
  CHECK(run_policy(2, 2, 2, 2).stats.task_count == 5);
  CHECK(marks == Ranks{120, 120, 121, 132, 133});
  CHECK(run_policy(0, 0, 1, 1).status == RONDO_OK);
  CHECK(marks == Ranks{110, 110, 121, 121, 132});
  const int32_t placements[] = {0, RONDO_PLACE_REPLICATE};
  CHECK(run({.mesh = create({2}, {"tp"}, {3, 1}).get(), .placements = placements}).status == 0);
  CHECK(marks == Ranks{130, 130, 130, 111, 111});

  CHECK_THAT(run_policy(2, 1, 3, 3).message(), contains("cubes 3 to 4, and the worker has only 4"));
  CHECK(marks == Ranks(5));
  CHECK(run_policy(0, 0, 4, 4).status == RONDO_INVALID_ARGUMENT);
  CHECK_THAT(run_policy(2, 1, -1, -1).message(), contains("cube_start = -1 is negative"));
  CHECK_THAT(run_policy(2, 1, 0, 2).message(), contains("policies[1] differs"));
  CHECK_THAT(run({.mesh = create({5}, {"tp"}).get(), .placements = placements}).message(),
             contains("rank 4"));
  CHECK_THAT(run({}).message(), contains("exactly one of mesh and policies"));
}
