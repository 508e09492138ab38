#include "memory/overlap_index.h"

#include <random>
#include <set>
#include <vector>

#include "platform.h"
#include "support/catch.h"

using namespace rondo;

TEST_CASE("the index finds just the views that a test of every one would") {
  constexpr ViewId kViews = 300;
  static char memory[1 << 17];
  // A few pitches share grids; many overflow them.
  const unsigned pitch_count = GENERATE(1, 3, 200);
  std::mt19937 random(pitch_count);
  const auto below = [&](unsigned bound) { return static_cast<int64_t>(random() % bound); };
  ViewTable views;
  OverlapIndex index;
  REQUIRE(views.reserve(platform::system_allocator(), kViews));
  REQUIRE(index.reserve(platform::system_allocator(), kViews));
  std::vector<Footprint> prints(kViews);

  for (ViewId step = 0; step < 5 * kViews; ++step) {
    const ViewId view = step % kViews;
    if (step >= kViews) {
      index.erase(view);
      views.erase(view);
      prints[view] = {};
    }
    const int64_t pitch = 40 + below(pitch_count);
    const rondo_tensor tensor{
        .data = memory + 40000 + below(4000),
        .dtype = RONDO_U8,
        .ndim = 3,
        .shape = {1 + below(3) / 2, below(12), 1 + below(below(4) == 0 ? 60 : 6)},
        .strides = {16 * pitch, below(2) == 0 ? pitch : -pitch, 1 + below(3) / 2}};
    const Footprint print = footprint_of(tensor);
    std::multiset<ViewId> expected;
    for (ViewId other = 0; other < kViews; ++other) {
      if (overlaps(print, prints[other])) expected.insert(other);
    }
    const std::span<ViewId> found = index.search(print, views);
    REQUIRE(std::multiset<ViewId>(found.begin(), found.end()) == expected);
    views.insert(view, tensor, ViewTable::hash_of(tensor));
    index.insert(view, prints[view] = print);
  }
}

TEST_CASE("the index finds evenly spaced tiles from any box, also across the end of a row") {
  constexpr ViewId kViews = 200;
  constexpr int64_t kPitch = 96;
  static char memory[1 << 16];
  const int64_t side = GENERATE(1, 3, 8);
  const int64_t spacing = side * GENERATE(1, 2);
  const int64_t corner = GENERATE(0, 37);
  std::mt19937 random(static_cast<unsigned>(spacing + corner));
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() >> 1) % bound; };
  const auto box = [&](int64_t first, int64_t rows, int64_t columns) {
    return rondo_tensor{.data = memory + first,
                        .dtype = RONDO_U8,
                        .ndim = 2,
                        .shape = {rows, columns},
                        .strides = {kPitch, 1}};
  };
  ViewTable views;
  OverlapIndex index;
  REQUIRE(views.reserve(platform::system_allocator(), kViews));
  REQUIRE(index.reserve(platform::system_allocator(), kViews));
  std::vector<Footprint> prints;

  for (ViewId view = 0; view < kViews; ++view) {
    // The last few are out of step.
    const int64_t first = corner + (below(12) * kPitch + below(kPitch / spacing)) * spacing +
                          (view > kViews - 20 ? below(2 * kPitch) : 0);
    const rondo_tensor tile = box(first, std::max<int64_t>(side, 2), side);
    views.insert(view, tile, ViewTable::hash_of(tile));
    index.insert(view, prints.emplace_back(footprint_of(tile)));
    for (int search = 0; search < 5; ++search) {
      const Footprint print =
          footprint_of(box(below(12 * spacing * kPitch), 1 + below(10), 1 + below(20)));
      std::multiset<ViewId> expected;
      for (ViewId other = 0; other <= view; ++other) {
        if (overlaps(print, prints[other])) expected.insert(other);
      }
      const std::span<ViewId> found = index.search(print, views);
      REQUIRE(std::multiset<ViewId>(found.begin(), found.end()) == expected);
    }
  }
}

TEST_CASE("a wide view finds the small ones that come to lie in the gaps between many others") {
  constexpr ViewId kViews = 700, kClusters = 10;
  constexpr int64_t kClusterBytes = 1 << 16;
  static char memory[kClusters * kClusterBytes];
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() >> 1) % bound; };
  const auto range = [&](int64_t first, int64_t length) {
    return rondo_tensor{
        .data = memory + first, .dtype = RONDO_U8, .ndim = 1, .shape = {length}, .strides = {1}};
  };
  ViewTable views;
  OverlapIndex index;
  REQUIRE(views.reserve(platform::system_allocator(), kViews));
  REQUIRE(index.reserve(platform::system_allocator(), kViews));
  for (int round = 0; round < 3; ++round) {
    views.clear();
    index.clear();
    std::vector<Footprint> prints;
    for (ViewId view = 0; view < kViews; ++view) {
      const int64_t reach = view > 400 && view % 20 == 0 ? kClusterBytes - 4 : 1000;
      const rondo_tensor small = range(below(kClusters) * kClusterBytes + below(reach), 4);
      views.insert(view, small, ViewTable::hash_of(small));
      index.insert(view, prints.emplace_back(footprint_of(small)));
      const Footprint print =
          footprint_of(range(below(kClusters) * kClusterBytes + 900 + below(30000), 30000));
      std::multiset<ViewId> expected;
      for (ViewId other = 0; other <= view; ++other) {
        if (overlaps(print, prints[other])) expected.insert(other);
      }
      const std::span<ViewId> found = index.search(print, views);
      REQUIRE(std::multiset<ViewId>(found.begin(), found.end()) == expected);
    }
  }
}

TEST_CASE("the index finds crossing pencils, and stepped rows among columns") {
  constexpr int64_t kSide = 24;
  constexpr ViewId kViews = 1500;
  static char memory[kSide * kSide * kSide];
  const bool has_pencils = GENERATE(false, true);
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  ViewTable views;
  OverlapIndex index;
  REQUIRE(views.reserve(platform::system_allocator(), kViews));
  REQUIRE(index.reserve(platform::system_allocator(), kViews));
  std::vector<Footprint> prints;

  for (ViewId view = 0; view < kViews; ++view) {
    constexpr int64_t kStrides[] = {1, kSide, kSide * kSide}, kWidth = 96;
    const int64_t axis = below(3);
    int64_t offset =
        below(kSide) * kStrides[(axis + 1) % 3] + below(kSide) * kStrides[(axis + 2) % 3];
    int64_t length = kSide, stride = kStrides[axis];
    if (!has_pencils) {
      // Rows take even elements. Columns are odd, until the last few.
      const int64_t parity = view < kViews - 100 ? 1 : below(2);
      offset = axis == 0 ? below(kWidth) * kWidth : 2 * below(kWidth / 2) + parity;
      length = axis == 0 ? kWidth / 2 : kWidth;
      stride = axis == 0 ? 2 : kWidth;
    }
    const rondo_tensor tensor{.data = memory + offset,
                              .dtype = RONDO_U8,
                              .ndim = 1,
                              .shape = {length},
                              .strides = {stride}};
    const Footprint print = footprint_of(tensor);
    // Every other view is only read, and a search for such a view leaves those out.
    const bool is_written = view % 2 == 0;
    std::multiset<ViewId> expected;
    for (ViewId other = 0; other < view; other += is_written ? 1 : 2) {
      if (overlaps(print, prints[other])) expected.insert(other);
    }
    const std::span<ViewId> found = index.search(print, views, !is_written);
    REQUIRE(std::multiset<ViewId>(found.begin(), found.end()) == expected);
    views.insert(view, tensor, ViewTable::hash_of(tensor));
    index.insert(view, prints.emplace_back(print), is_written);
  }
}

TEST_CASE("the index finds growing reads, as they come and go in any order") {
  constexpr ViewId kViews = 200;
  static char memory[1 << 14];
  const int64_t rows = GENERATE(1, 3);
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  const auto box = [&](int64_t first, int64_t length) {
    return rondo_tensor{.data = memory + first,
                        .dtype = RONDO_U8,
                        .ndim = 2,
                        .shape = {rows, length},
                        .strides = {4096, 1}};
  };
  ViewTable views;
  OverlapIndex index;
  REQUIRE(views.reserve(platform::system_allocator(), kViews));
  REQUIRE(index.reserve(platform::system_allocator(), kViews));
  std::vector<Footprint> prints(kViews);

  for (int64_t step = 0; step < 1000; ++step) {
    const auto view = static_cast<ViewId>(below(kViews));
    if (!prints[view].empty()) {
      index.erase(view);
      views.erase(view);
    }
    const rondo_tensor read = box(1500 * below(2), 1 + step + below(3));
    views.insert(view, read, ViewTable::hash_of(read));
    index.insert(view, prints[view] = footprint_of(read), false);

    const Footprint write = footprint_of(box(1500 * below(2) + below(step + 5), 1));
    std::multiset<ViewId> expected;
    for (ViewId other = 0; other < kViews; ++other) {
      if (overlaps(write, prints[other])) expected.insert(other);
    }
    const std::span<ViewId> found = index.search(write, views);
    REQUIRE(std::multiset<ViewId>(found.begin(), found.end()) == expected);
  }
}
