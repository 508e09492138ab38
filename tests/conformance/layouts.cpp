// The layout algebra, against brute force on seeded random layouts.
#include <algorithm>
#include <numeric>
#include <set>

#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

using Ranks = std::vector<int64_t>;

constexpr int kRounds = 3000;
constexpr int64_t kHuge = int64_t{1} << 62;

rondo_layout layout_of(const Ranks& sizes, const Ranks& strides,
                       const std::vector<uint8_t>& dims = {}) {
  rondo_layout layout;
  REQUIRE(rondo_layout_make(&layout, sizes.size(), sizes.data(), strides.data(), dims.size(),
                            dims.empty() ? nullptr : dims.data(), nullptr) == RONDO_OK);
  return layout;
}

Ranks members(const rondo_layout& layout) {
  Ranks sums{0};
  for (uint32_t mode = 0; mode < layout.mode_count; ++mode) {
    Ranks longer;
    for (const int64_t sum : sums) {
      for (int64_t index = 0; index < layout.sizes[mode]; ++index)
        longer.push_back(sum + index * layout.strides[mode]);
    }
    sums = longer;
  }
  return sums;
}

rondo_layout random_layout(Random& random, int most_modes) {
  Ranks sizes(random.between(0, most_modes)), strides;
  for (int64_t& size : sizes) {
    size = random.one_of({1, 2, 2, 2, 3, 4, 6});
    strides.push_back(random.one_of({0, 1, 1, 1, 2, 2, 3, 4, 4, 5, 6, 8, 12, 24}));
  }
  return layout_of(sizes, strides);
}

// The lowest rank not yet covered must start a copy. Empty if the copies collide or stick out.
Ranks offsets_that_tile(const Ranks& tile, int64_t world) {
  std::vector<char> covered(world);
  Ranks offsets;
  for (int64_t offset = 0; offset < world; ++offset) {
    if (covered[offset] != 0) continue;
    offsets.push_back(offset);
    for (const int64_t member : tile) {
      if (offset + member >= world || covered[offset + member]++ != 0) return {};
    }
  }
  return offsets;
}

std::string refusal_of_json(const std::string& text) {
  rondo_layout layout;
  rondo_error error;
  CHECK(rondo_layout_from_json(&layout, text.data(), text.size(), &error) ==
        RONDO_INVALID_ARGUMENT);
  return error.message;
}

}  // namespace

TEST_CASE("members, coalesce and the overlap verdict agree with brute force") {
  Random random(1);
  for (int round = 0; round < kRounds; ++round) {
    CAPTURE(round);
    const rondo_layout layout = random_layout(random, 4);
    const Ranks expected = members(layout);
    Ranks ranks(rondo_layout_size(&layout));
    REQUIRE(rondo_layout_ranks(&layout, ranks.data(), ranks.size(), nullptr) == RONDO_OK);
    REQUIRE(ranks == expected);

    rondo_layout shortest;
    REQUIRE(rondo_layout_coalesce(&shortest, &layout, nullptr) == RONDO_OK);
    REQUIRE(members(shortest) == expected);
    for (uint32_t mode = 0; mode < shortest.mode_count; ++mode) {
      REQUIRE(shortest.sizes[mode] > 1);
      if (mode > 0)
        REQUIRE(shortest.strides[mode - 1] != shortest.sizes[mode] * shortest.strides[mode]);
    }

    int32_t spaced = -1;
    REQUIRE(rondo_layout_check_non_overlap(&layout, &spaced, nullptr) == RONDO_OK);
    if (std::set(ranks.begin(), ranks.end()).size() != ranks.size()) REQUIRE(spaced == 0);
    if (!offsets_that_tile(ranks, 288).empty()) REQUIRE(spaced == 1);
  }
}

TEST_CASE("a complement exists exactly when copies of the layout tile the world") {
  Random random(2);
  int tilings = 0;
  for (int round = 0; round < kRounds; ++round) {
    CAPTURE(round);
    const rondo_layout layout = random_layout(random, 3);
    const int64_t world = random.one_of({1, 7, 12, 16, 24, 48, 60, 96, 144});
    const Ranks tile = members(layout), offsets = offsets_that_tile(tile, world);
    rondo_layout rest;
    Ranks groups(world), remapped(world), table(world), expected;
    std::iota(table.rbegin(), table.rend(), 100);
    const rondo_status status = offsets.empty() ? RONDO_INVALID_ARGUMENT : RONDO_OK;
    REQUIRE(rondo_layout_complement(&rest, &layout, world, nullptr) == status);
    REQUIRE(rondo_layout_global_ranks(&layout, world, groups.data(), world, nullptr) == status);
    REQUIRE(rondo_layout_remap(&layout, table.data(), world, remapped.data(), world, nullptr) ==
            status);
    if (offsets.empty()) continue;
    ++tilings;
    REQUIRE(members(rest) == offsets);
    for (const int64_t offset : offsets) {
      for (const int64_t member : tile) expected.push_back(offset + member);
    }
    REQUIRE(groups == expected);
    for (int64_t& rank : expected) rank = table[rank];
    REQUIRE(remapped == expected);
  }
  CHECK(tilings > kRounds / 4);
}

TEST_CASE("a composition indexes the outer members, and modes that fit alone compose if they add") {
  Random random(3);
  int compositions = 0, carries = 0;
  for (int round = 0; round < 4 * kRounds; ++round) {
    CAPTURE(round);
    const rondo_layout outer = random_layout(random, 4), inner = random_layout(random, 2);
    const Ranks table = members(outer);
    Ranks expected = members(inner);
    rondo_layout result, part;
    const bool composed = rondo_layout_compose(&result, &outer, &inner, nullptr) == RONDO_OK;
    if (expected.back() >= std::ssize(table)) {
      REQUIRE(!composed);
      continue;
    }
    for (int64_t& member : expected) member = table[member];
    if (composed) {
      ++compositions;
      REQUIRE((members(result) == expected && result.dim_count == inner.dim_count));
      continue;
    }
    Ranks sizes, strides;
    bool each_fits = true;
    for (uint32_t mode = 0; each_fits && mode < inner.mode_count; ++mode) {
      part = layout_of({inner.sizes[mode]}, {inner.strides[mode]});
      each_fits = rondo_layout_compose(&part, &outer, &part, nullptr) == RONDO_OK;
      sizes.insert(sizes.end(), part.sizes, part.sizes + part.mode_count);
      strides.insert(strides.end(), part.strides, part.strides + part.mode_count);
    }
    if (!each_fits) continue;
    ++carries;
    REQUIRE(members(layout_of(sizes, strides)) != expected);
  }
  CHECK((compositions > kRounds && carries > 5));
}

TEST_CASE("layouts are equal, and hash alike, when each dim has the same members") {
  const rondo_layout plain = layout_of({4, 1}, {2, 7}), nested = layout_of({2, 2}, {4, 2}, {2, 0});
  CHECK(rondo_layout_equal(&plain, &nested) == 1);
  CHECK(rondo_layout_hash(&plain) == rondo_layout_hash(&nested));
  for (const rondo_layout& other :
       {layout_of({2, 2}, {4, 2}), layout_of({4}, {2}), layout_of({4, 1}, {1, 7})}) {
    CHECK(rondo_layout_equal(&plain, &other) == 0);
    CHECK(rondo_layout_hash(&plain) != rondo_layout_hash(&other));
  }
}

TEST_CASE("layouts that overflow or are malformed are refused, and the largest work") {
  rondo_layout layout{};
  rondo_error error;
  const auto refusal = [&](const Ranks& sizes, const Ranks& strides) {
    CHECK(rondo_layout_make(&layout, sizes.size(), sizes.data(), strides.data(), 0, nullptr,
                            &error) == RONDO_INVALID_ARGUMENT);
    return std::string(error.message);
  };
  CHECK_THAT(refusal({kHuge, 2}, {0, 0}), contains("overflows"));
  CHECK_THAT(refusal({3}, {kHuge}), contains("overflows"));
  CHECK_THAT(refusal({2, 2}, {kHuge, kHuge}), contains("overflows"));
  CHECK_THAT(refusal({2, 0}, {1, 1}), contains("sizes[1] = 0"));
  CHECK_THAT(refusal({2}, {-1}), contains("negative"));
  CHECK_THAT(refusal(Ranks(65, 1), Ranks(65, 1)), contains("at most 64"));

  const rondo_layout far = layout_of({2, 2}, {1, kHuge});  // An extent of 2^63.
  int32_t spaced = 0;
  CHECK((rondo_layout_check_non_overlap(&far, &spaced, nullptr) == RONDO_OK && spaced == 1));
  CHECK((rondo_layout_coalesce(&layout, &far, nullptr) == RONDO_OK && layout.mode_count == 2));
  CHECK(rondo_layout_complement(&layout, &far, INT64_MAX, nullptr) == RONDO_INVALID_ARGUMENT);
  int64_t ranks[3];
  CHECK(rondo_layout_ranks(&far, ranks, 3, &error) == RONDO_INVALID_ARGUMENT);
  CHECK_THAT(error.message, contains("capacity is 3"));

  const rondo_layout vast = layout_of({kHuge / 4, 4}, {1, kHuge / 4});
  layout = layout_of({kHuge / 4}, {4});
  REQUIRE(rondo_layout_compose(&layout, &vast, &layout, nullptr) == RONDO_OK);
  CHECK((layout.sizes[0] == kHuge / 4 && layout.strides[0] == 1));
  layout.dim_modes[0] = 2;
  CHECK((rondo_layout_size(&layout) == 0 && rondo_layout_size(nullptr) == 0));
}

TEST_CASE("a layout's JSON keeps its nesting and all 64 bits") {
  const rondo_layout layout = layout_of({2, 2, 3}, {kHuge + 1, 1, 4}, {2, 0, 1});
  char text[RONDO_LAYOUT_JSON_BYTES];
  REQUIRE(rondo_layout_to_json(&layout, text, sizeof text, nullptr) == RONDO_OK);
  const std::string expected =
      R"({"version": 1, "sizes": [[2, 2], [], 3], "strides": [[4611686018427387905, 1], [], 4]})";
  CHECK(text == expected);
  CHECK(rondo_layout_to_json(&layout, text, expected.size(), nullptr) == RONDO_INVALID_ARGUMENT);
  const std::string saved = "\xEF\xBB\xBF" + expected + "\r\n";
  rondo_layout read;
  REQUIRE(rondo_layout_from_json(&read, saved.data(), saved.size(), nullptr) == RONDO_OK);
  CHECK(rondo_layout_equal(&read, &layout) == 1);

  CHECK_THAT(refusal_of_json(R"({"version": 2, "shape": []})"), contains("version 2 is newer"));
  CHECK_THAT(refusal_of_json(R"({"sizes": [2]})"), contains("strides"));
  CHECK_THAT(refusal_of_json(R"({"sizes": [[2, 2]], "strides": [1]})"), contains("nested"));
  CHECK_THAT(refusal_of_json(R"({"sizes": [0], "strides": [1]})"), contains("below 1"));
  std::string ones = "[1";
  for (int mode = 0; mode < RONDO_MAX_MODES; ++mode) ones += ",1";
  CHECK_THAT(refusal_of_json("{\"sizes\":" + ones + "],\"strides\":" + ones + "]}"),
             contains("at most 64"));
}
