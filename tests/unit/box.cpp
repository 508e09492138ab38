// Sets of bytes against brute force.
#include "tensor/box.h"

#include <set>

#include "support/catch.h"
#include "support/elements.h"
#include "support/random.h"
#include "support/views.h"

using namespace harness;
using rondo::Box;

namespace {

unsigned char space[1 << 16];

std::vector<unsigned char*> bytes_of(const rondo_tensor& view) {
  std::vector<unsigned char*> bytes;
  for_each_byte(view, [&](unsigned char* byte) { bytes.push_back(byte); });
  return bytes;
}
std::vector<unsigned char*> bytes_of(const Box& box) { return bytes_of(rondo::view_of(box, 0)); }

rondo_tensor some_view(Random& random) {
  rondo_tensor view{};
  view.data = space + sizeof space / 2 + random.between(-40, 40);
  view.dtype = random.one_of<uint32_t>({RONDO_U8, RONDO_U16, RONDO_F32});
  view.ndim = random.between(1, random.percent(90) ? 3 : RONDO_MAX_DIMS);
  for (uint32_t dim = 0; dim < view.ndim; ++dim) {
    view.shape[dim] = random.between(1, view.ndim > 3 ? 2 : 14 / view.ndim);
    view.strides[dim] = random.one_of({0, 1, 1, 2, 3, 4, 5, 8, 12, 16, 24, 48, 100, 256}) *
                        random.one_of({1, 1, -1});
  }
  return view;
}

Box box_of(const rondo_tensor& view) { return rondo::box_around(rondo::footprint_of(view)); }

}  // namespace

TEST_CASE("a view's boxes hold just its bytes") {
  Random random(1);
  for (int round = 0; round < 1000; ++round) {
    const rondo_tensor view = some_view(random);
    const auto all = bytes_of(view);
    std::set<unsigned char*> found;
    rondo::for_each_box(rondo::footprint_of(view), [&](const Box& box) {
      for (unsigned char* byte : bytes_of(box)) found.insert(byte);
    });
    REQUIRE(found == std::set(all.begin(), all.end()));
  }
}

TEST_CASE("a cut puts each byte once on its right side") {
  Random random(2);
  for (int round = 0; round < 4000; ++round) {
    const Box box = box_of(some_view(random));
    const Box other = box_of(some_view(random));
    const auto others = bytes_of(other);
    std::vector<unsigned char*> found;
    bool is_right = true;
    rondo::cut(box, other, [&](const Box& part, bool inside) {
      for (unsigned char* byte : bytes_of(part)) {
        found.push_back(byte);
        is_right &= std::ranges::binary_search(others, byte) == inside;
      }
    });
    std::ranges::sort(found);
    CAPTURE(round);
    REQUIRE(is_right);
    REQUIRE(found == bytes_of(box));
  }
}

TEST_CASE("a tile cut from a huge matrix leaves a few boxes") {
  constexpr int64_t kSide = 1 << 20;
  const Box matrix = rondo::footprint_of_range(4096, kSide * kSide);
  const Box tile = box_of(strided(reinterpret_cast<void*>(4096 + 1000 * kSide + 500), RONDO_U8,
                                  {70000, 300}, {kSide, 1}));
  int outside = 0;
  uint64_t inside_bytes = 0;
  rondo::cut(matrix, tile, [&](const Box& part, bool inside) {
    inside ? inside_bytes += rondo::bytes_in(part) : ++outside;
  });
  CHECK(outside == 5);
  CHECK(inside_bytes == 70000 * 300);
}

TEST_CASE("views keep their elements in a packed box that holds them") {
  Random random(3);
  for (int round = 0; round < 2000; ++round) {
    const rondo_tensor view = some_view(random);
    const bool is_own = random.percent(50);
    const Box box =
        is_own ? box_of(view) : rondo::box_around(box_of(view), box_of(some_view(random)));
    const auto packed = bytes_of(box);
    const auto before = bytes_of(view);
    CAPTURE(round);
    REQUIRE(std::ranges::all_of(
        before, [&](unsigned char* byte) { return std::ranges::binary_search(packed, byte); }));
    alignas(64) static unsigned char memory[1 << 16];
    rondo_tensor moved = view;
    if (!rondo::move_into_packed(moved, box, reinterpret_cast<uintptr_t>(memory))) {
      REQUIRE(!is_own);
      continue;
    }
    auto after = bytes_of(moved);
    for (unsigned char*& byte : after) byte = packed.at(byte - memory);
    REQUIRE(after == before);
  }
}
