// Merging the changes to one copy of a view into another, beside doing it element by element.
#include "hierarchical/merge.h"

#include <vector>

#include "support/catch.h"
#include "support/random.h"
#include "support/views.h"

TEST_CASE("a merge stores the changed elements alone, and notices one that both sides changed") {
  const int64_t size = GENERATE(1, 2, 3, 4, 8, 16);
  const int64_t step = GENERATE(1, -1, 2);
  const int percent = GENERATE(0, 2, 50, 100);
  const bool collides = GENERATE(false, true);
  CAPTURE(size, step, percent, collides);
  constexpr int64_t kRows = 3, kColumns = 200, kCount = kRows * kColumns;
  const auto dtype = static_cast<uint32_t>(1 | 8 << 8 | size << 16);
  const int64_t first = step < 0 ? kCount - 1 : 0;
  harness::Random random(size + percent);
  std::vector<char> snapshot(kCount * size, 1), from = snapshot, to(2 * kCount * size, 1), due = to;
  int changed_count = 0;
  for (int64_t index = 0; index < kCount; ++index) {
    const int64_t byte = random.between(0, static_cast<int>(size) - 1);
    const int64_t place = (first + index * step) * size + byte;
    if (random.percent(percent)) {
      from[index * size + byte] = due[place] = 2;
      if (++changed_count == 3 && collides) to[place] = 2;
    } else {
      to[place] = due[place] = 3;  // Another task's write.
    }
  }
  const auto view = [&](char* data, int64_t stride) {
    return harness::strided(data, dtype, {kRows, kColumns, 1}, {kColumns * stride, stride, 7});
  };
  const bool is_clean = rondo::merge_changes(view(&to[first * size], step), view(from.data(), 1),
                                             view(snapshot.data(), 1));
  CHECK(is_clean == !(collides && changed_count >= 3));
  CHECK((to == due && snapshot == from));
}
