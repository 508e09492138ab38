// The allocator of shared and resident memory, beside a map of every cache line.
#include "hierarchical/extents.h"

#include <vector>

#include "support/catch.h"
#include "support/random.h"

TEST_CASE("extents are the lowest that fit, and join again when they are given back") {
  constexpr uint64_t kLine = rondo::kCacheLine;
  constexpr int64_t kLines = 600;
  rondo::Extents extents(rondo::platform::system_allocator());
  REQUIRE(extents.reset(kLines * kLine));
  std::vector<char> is_taken(kLines);
  std::vector<std::pair<int64_t, int64_t>> blocks;
  const auto give_back = [&](size_t index) {
    const auto [first, count] = std::exchange(blocks[index], blocks.back());
    blocks.pop_back();
    extents.give_back(first * kLine, count * kLine - 1);
    std::fill_n(is_taken.begin() + first, count, 0);
  };
  harness::Random random(3);
  for (int step = 0; step < 5000; ++step) {
    if (!blocks.empty() && random.percent(47)) {
      give_back(random.between(0, static_cast<int>(blocks.size()) - 1));
      continue;
    }
    const int64_t count = random.between(1, 9);
    const auto gap = std::search_n(is_taken.begin(), is_taken.end(), count, 0);
    const auto offset = extents.take(count * kLine - 1);
    REQUIRE(offset.value_or(kLines * kLine) == (gap - is_taken.begin()) * kLine);
    if (!offset) continue;
    std::fill_n(gap, count, 1);
    blocks.emplace_back(gap - is_taken.begin(), count);
  }
  while (!blocks.empty()) give_back(0);
  CHECK(extents.take(kLines * kLine) == 0);
}
