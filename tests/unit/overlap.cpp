// The overlap test against brute force.
#include "tensor/overlap.h"

#include <algorithm>
#include <sstream>

#include "support/catch.h"
#include "support/elements.h"
#include "support/random.h"
#include "support/views.h"

using namespace harness;

namespace {

class Arena {
 public:
  unsigned char* middle() { return marks_.data() + marks_.size() / 2; }

  bool share_a_byte(const rondo_tensor& a, const rondo_tensor& b) {
    bool shared = false;
    for_each_byte(a, [](unsigned char* byte) { *byte = 1; });
    for_each_byte(b, [&](const unsigned char* byte) { shared |= *byte != 0; });
    for_each_byte(a, [](unsigned char* byte) { *byte = 0; });
    return shared;
  }

  std::string describe(const rondo_tensor& view) {
    std::ostringstream text;
    text << "at " << static_cast<unsigned char*>(view.data) - middle() << ", elements of "
         << rondo_dtype_size(view.dtype) << ", shape:stride";
    for (uint32_t d = 0; d < view.ndim; ++d) text << ' ' << view.shape[d] << ':' << view.strides[d];
    return text.str();
  }

 private:
  std::vector<unsigned char> marks_ = std::vector<unsigned char>(size_t{1} << 20);
};

bool overlap(const rondo_tensor& a, const rondo_tensor& b) {
  return rondo::overlaps(rondo::footprint_of(a), rondo::footprint_of(b));
}

rondo_tensor any_view(Random& random, unsigned char* near) {
  rondo_tensor view{};
  view.data = near + random.between(-60, 60);
  view.dtype = random.one_of<uint32_t>({RONDO_U8, RONDO_U16, RONDO_F32, RONDO_F64, 0x30801});
  view.ndim = random.between(0, RONDO_MAX_DIMS);
  for (uint32_t dim = 0; dim < view.ndim; ++dim) {
    view.shape[dim] = random.percent(1) ? 0 : random.between(1, 1 + 10 / view.ndim);
    view.strides[dim] = random.percent(50) ? random.between(-4, 4) : random.between(-40, 40);
  }
  return view;
}

rondo_tensor any_array(Random& random, unsigned char* data) {
  const int ndim = random.between(1, RONDO_MAX_DIMS);
  constexpr int kLongestSide[] = {0, 200, 40, 13, 7, 5, 4};
  int64_t shape[RONDO_MAX_DIMS] = {};
  for (int dim = 0; dim < ndim; ++dim) shape[dim] = random.between(1, kLongestSide[ndim]);
  rondo_tensor array{};
  rondo_tensor_wrap(&array, data, random.one_of({RONDO_U8, RONDO_F32, RONDO_F64}), ndim, shape);
  return array;
}

// A box, stepped, reversed and transposed at random.
rondo_tensor any_part(Random& random, rondo_tensor view) {
  bool accepted = true;
  for (uint32_t dim = 0; dim < view.ndim; ++dim) {
    if (random.percent(30)) continue;
    const int64_t first = random.between(0, view.shape[dim] - 1);
    const int64_t last = random.between(0, view.shape[dim] - 1);
    const int64_t direction = first <= last ? 1 : -1;
    const int64_t step = direction * random.one_of({1, 1, 2, 2, 3, 4, 5, 7});
    accepted &= rondo_tensor_slice(&view, &view, dim, first, last + direction, step) == RONDO_OK;
  }
  const uint32_t dim = random.between(0, view.ndim - 1);
  accepted &=
      rondo_tensor_transpose(&view, &view, dim, random.between(0, view.ndim - 1)) == RONDO_OK;
  if (!accepted) FAIL("a slice within the array was refused");
  return view;
}

}  // namespace

TEST_CASE("views that share a byte are never called disjoint") {
  Arena arena;
  Random random(1);
  int sharing = 0;
  for (int trial = 0; trial < 40000; ++trial) {
    const rondo_tensor a = any_view(random, arena.middle());
    const rondo_tensor b = any_view(random, arena.middle());
    if (!arena.share_a_byte(a, b)) continue;
    ++sharing;
    if (!overlap(a, b) || !overlap(b, a)) FAIL(arena.describe(a) << " and " << arena.describe(b));
  }
  CHECK(sharing > 5000);
}

TEST_CASE("the answer is exact for boxes, steps, reversals and transposes of one array") {
  Arena arena;
  Random random(2);
  int counts[2] = {};
  for (int trial = 0; trial < 40000; ++trial) {
    const rondo_tensor array = any_array(random, arena.middle());
    const rondo_tensor a = any_part(random, array);
    const rondo_tensor b = any_part(random, array);
    const bool shared = arena.share_a_byte(a, b);
    ++counts[shared ? 1 : 0];
    if (overlap(a, b) != shared || overlap(b, a) != shared) {
      FAIL(arena.describe(a) << " and " << arena.describe(b) << "; shared: " << shared);
    }
  }
  CHECK(std::min(counts[0], counts[1]) > 5000);
}

TEST_CASE("the answer stays exact for arrays too large to enumerate") {
  constexpr int64_t kSide = 20000;
  auto* base = reinterpret_cast<float*>(uintptr_t{4096});
  const auto columns = [&](int64_t first, int64_t count, int64_t step) {
    return strided(base + first, RONDO_F32, {kSide, count}, {kSide, step});
  };
  CHECK_FALSE(overlap(columns(0, 100, 1), columns(100, 100, 1)));
  CHECK(overlap(columns(0, 101, 1), columns(100, 100, 1)));
  CHECK_FALSE(overlap(columns(0, 3000, 6), columns(1, 4000, 4)));
  CHECK(overlap(columns(0, 3000, 6), columns(2, 4000, 4)));
  CHECK_FALSE(overlap(columns(0, 0, 1), columns(0, 100, 1)));
}
