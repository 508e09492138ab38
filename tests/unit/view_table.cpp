#include "memory/view_table.h"

#include <vector>

#include "support/catch.h"

using namespace rondo;

TEST_CASE("views that share their addresses seldom share a bucket") {
  constexpr uint32_t kViews = 16384;
  constexpr uint32_t kLengths = 4;
  const uintptr_t spacing = GENERATE(8, 64, 128, 1024);
  std::vector<uint32_t> buckets(1 << 16);
  uint32_t collisions = 0;
  for (uint32_t view = 0; view < kViews; ++view) {
    rondo_tensor tensor{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a real address would differ from run to run.
    tensor.data = reinterpret_cast<void*>(0x34560000 + view / kLengths * spacing);
    tensor.ndim = 1;
    tensor.shape[0] = 1 + view % kLengths;
    tensor.strides[0] = 1;
    collisions += buckets[ViewTable::hash_of(tensor) >> 16]++;
  }
  // A random hash would give an eighth.
  CHECK(collisions < kViews / 5);
}
