#include "base/sort.h"

#include <functional>
#include <random>
#include <vector>

#include "support/catch.h"

TEST_CASE("shell_sort orders lists as std::sort does") {
  std::mt19937 random(1);
  for (size_t count = 0; count < 300; ++count) {
    std::vector<uint64_t> ours(count);
    for (uint64_t& value : ours) value = random() % 100;
    std::vector<uint64_t> theirs = ours;
    rondo::shell_sort(ours.data(), ours.data() + count, std::less<>());
    std::ranges::sort(theirs);
    REQUIRE(ours == theirs);
  }
}
