// The port's copies, between every two kinds of memory.
#include <numeric>

#include "devices/rig.h"
#include "port.h"
#include "support/random.h"

namespace {

using namespace devices;
using gpu::cu;
using gpu::Port;
using Bytes = std::vector<unsigned char>;
namespace platform = rondo::platform;

enum Kind { kPageable, kPinned, kHalfPinned, kFirstDevice, kSecondDevice, kKindCount };

class Memory {
 public:
  Memory(Port& port, Kind kind, const Bytes& contents) : port_(port), host_(contents) {
    view = whole(host_);
    if (kind >= kFirstDevice) {
      view = port.allocate(kind - kFirstDevice, view.shape[0]);
      port.copy_now(view, whole(host_));
    } else if (kind != kPageable) {
      // Whole pages of its own, since the driver pins no less.
      constexpr size_t kPage = 1 << 16;
      host_.resize(contents.size() + 3 * kPage);
      unsigned char* page = host_.data() + kPage - gpu::address(host_.data()) % kPage;
      view.data = kind == kPinned ? page : page + kPage - std::min(kPage, contents.size() / 2);
      std::copy(contents.begin(), contents.end(), static_cast<unsigned char*>(view.data));
      const gpu::On on(0);
      const size_t bytes = kind == kPinned ? (contents.size() / kPage + 1) * kPage : kPage;
      gpu::must(cu().cuMemHostRegister(pinned_ = page, bytes, gpu::kPortable));
    }
  }
  Memory(const Memory&) = delete;
  ~Memory() {
    const gpu::On on(0);
    if (pinned_ != nullptr) cu().cuMemHostUnregister(pinned_);
  }

  Bytes read() {
    Bytes contents(view.shape[0]);
    port_.copy_now(whole(contents), view);
    return contents;
  }

  rondo_tensor view;

 private:
  Port& port_;
  Bytes host_;
  void* pinned_ = nullptr;
};

// A view of this shape whose dims lie in any order, with any gaps.
struct Layout {
  Layout(const std::vector<int64_t>& shape, Random& random) {
    view.dtype = RONDO_U8;
    view.ndim = shape.size();
    std::copy(shape.begin(), shape.end(), view.shape);
    std::vector<size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (shape.size() > 2 && random.next() % 2 == 0)
      std::swap(order[1], order[1 + random.next() % (shape.size() - 1)]);
    for (const size_t dim : order) {
      view.strides[dim] = bytes;
      bytes = bytes * (shape[dim] + random.next() % 3 / 2) + random.next() % 4 / 3;
    }
  }

  [[nodiscard]] rondo_tensor in(const rondo_tensor& memory) const {
    rondo_tensor placed = view;
    placed.data = memory.data;
    placed.space = memory.space;
    return placed;
  }

  rondo_tensor view{};
  int64_t bytes = 1;
};

void copy_rows(const rondo_tensor& to, const rondo_tensor& from, uint32_t dim = 0,
               int64_t to_at = 0, int64_t from_at = 0) {
  if (dim + 1 == to.ndim) {
    std::copy_n(static_cast<char*>(from.data) + from_at, to.shape[dim],
                static_cast<char*>(to.data) + to_at);
    return;
  }
  for (int64_t index = 0; index < to.shape[dim]; ++index)
    copy_rows(to, from, dim + 1, to_at + index * to.strides[dim],
              from_at + index * from.strides[dim]);
}

// Quicker than pattern(), with a period that divides no stride.
Bytes long_pattern(size_t count, uint64_t seed) {
  const Bytes period = pattern(std::min<size_t>(count, 4099), seed);
  Bytes bytes;
  while (bytes.size() < count) bytes.insert(bytes.end(), period.begin(), period.end());
  bytes.resize(count);
  return bytes;
}

void check_copy(Port& port, Kind to_kind, Kind from_kind, const std::vector<int64_t>& shape,
                Random& random) {
  CAPTURE(to_kind, from_kind, shape);
  const Layout to(shape, random);
  const Layout from(shape, random);
  Bytes expected = long_pattern(to.bytes, 1);
  Bytes original = long_pattern(from.bytes, 2);
  Memory target(port, to_kind, expected);
  Memory source(port, from_kind, original);
  const auto stream = static_cast<uint32_t>(random.next() % (2 * platform::kStreamsADevice));
  port.copy(stream, to.in(target.view), from.in(source.view));
  port.finish(stream);
  copy_rows(to.in(whole(expected)), from.in(whole(original)));
  REQUIRE((target.read() == expected));
}

}  // namespace

TEST_CASE("a copy of any layout between any memories moves its own bytes and no others") {
  Port port(2);
  Random random(1);
  for (int round = 0; round < 12 * kKindCount * kKindCount; ++round) {
    std::vector<int64_t> shape(1 + random.next() % RONDO_MAX_DIMS);
    for (int64_t& extent : shape) extent = 1 + static_cast<int64_t>(random.next() % 4);
    check_copy(port, Kind(round % kKindCount), Kind(round / kKindCount % kKindCount), shape,
               random);
  }
  if (cu().stand_in != nullptr) CHECK(gpu::counts().pageable_copies == 0);
}

TEST_CASE("a copy larger than the staging buffer goes in pieces") {
  Port port(2);
  Random random(2);
  for (const std::vector<int64_t>& shape :
       {std::vector<int64_t>{9'000'001}, {2, 4'200'000}, {1100, 4001}, {2, 3, 700, 2100}}) {
    check_copy(port, kFirstDevice, kPageable, shape, random);
    check_copy(port, kPageable, kSecondDevice, shape, random);
  }
}

TEST_CASE("more copies may wait in a stream than its first block of jobs holds") {
  Port port;
  Bytes source = pattern(1500);
  Bytes target(1500);
  const rondo_tensor there = port.allocate(0, 1);
  for (int64_t at = 0; at < 1500; ++at) {
    port.copy(0, there, strided(&source[at], RONDO_U8, {1}, {1}));
    port.copy(0, strided(&target[at], RONDO_U8, {1}, {1}), there);
  }
  port.finish(0);
  CHECK((target == source));
}

TEST_CASE("a copy of pageable memory neither waits nor reads before its turn", "[stand_in]") {
  Port port;
  const rondo_tensor there = port.allocate(0, 64);
  const gpu::Pretend pretend({.holds_all = true});
  Bytes source = pattern(64, 1);
  Bytes target(64);
  port.copy(0, there, whole(source));
  port.copy(0, whole(target), there);
  std::ranges::copy(pattern(64, 2), source.begin());
  CHECK(target == Bytes(64));
  cu().stand_in->hold(false, false);
  port.finish(0);
  CHECK(target == pattern(64, 2));
}

TEST_CASE("a pinned box takes one call, unless its pitch is beyond the driver", "[stand_in]") {
  const int max_pitch = GENERATE(INT32_MAX, 15);
  const gpu::Pretend pretend({.max_pitch = max_pitch});
  Port port;
  Memory source(port, kPinned, pattern(4096));
  rondo_tensor to = port.allocate(0, 4096);
  rondo_tensor from = strided(source.view.data, RONDO_U8, {3, 5, 7}, {256, 16, 1});
  to = {to.data, RONDO_U8, 3, {3, 5, 7}, {35, 7, 1}, 0, 1};
  port.copy(0, to, from);
  port.finish(0);
  CHECK(gpu::counts().copies == (max_pitch == 15 ? 15 : 1));
  CHECK(gpu::counts().copied_bytes == 3 * 5 * 7);
}
