#include "collective/exchange.h"

#include <array>
#include <bit>

#include "collective/group.h"
#include "hierarchical/pod_protocol.h"
#include "tensor/reduction.h"

namespace rondo {
namespace {

using Bytes = std::span<std::byte>;

// A piece of a buffer for each member.
using Pieces = std::array<Bytes, RONDO_MAX_COLLECTIVE_MEMBERS>;

Bytes bytes_in(const rondo_tensor& packed) {
  return {static_cast<std::byte*>(packed.data), static_cast<size_t>(packed_bytes(packed))};
}

void copy_piece(Bytes to, Bytes from) {
  if (!from.empty() && to.data() != from.data()) std::memcpy(to.data(), from.data(), from.size());
}

class Exchanger {
 public:
  Exchanger(const Exchange& part, Fabric& fabric, Array<std::byte>& spare,
            const Allocator& allocator)
      : part_(part), fabric_(fabric), spare_(spare), allocator_(allocator) {}

  void all_reduce() {
    // Up to here, one round of messages beats two that carry less.
    constexpr size_t kMostBytesInOneRound = 32 << 10;
    if (output_.size() * size_ <= kMostBytesInOneRound) {
      reduce(same_for_all(input_), output_);
      return;
    }
    const Pieces results = cut_evenly(output_);
    reduce(cut_evenly(input_), results[own_]);
    trade(same_for_all(results[own_]), results);
  }

  void all_gather() { trade(same_for_all(input_), cut(output_, part_.rows_received)); }
  void reduce_scatter() { reduce(cut(input_, part_.rows_sent), output_); }
  void all_to_all() { trade(cut(input_, part_.rows_sent), cut(output_, part_.rows_received)); }

  // In each round, all who have the data pass it on, which doubles their number.
  void broadcast() {
    const size_t place = (own_ + size_ - part_.root) % size_;
    const auto member_at = [&](size_t other) { return (other + part_.root) % size_; };
    if (place == 0) {
      copy_piece(output_, input_);
    } else {
      receive(member_at(place - std::bit_floor(place)), output_);
      finish(fabric_, kServerTransfer);
    }
    for (size_t step = std::bit_ceil(place + 1); place + step < size_; step *= 2)
      send(member_at(place + step), output_);
    finish(fabric_, kServerTransfer);
  }

 private:
  [[nodiscard]] static Pieces same_for_all(Bytes whole) {
    Pieces pieces;
    pieces.fill(whole);
    return pieces;
  }

  [[nodiscard]] Pieces cut(Bytes whole, const int* rows) const {
    const size_t row_bytes = static_cast<size_t>(elements_in_a_row(part_.output)) * element_bytes_;
    Pieces pieces;
    for (size_t member = 0; member < size_; ++member) {
      pieces[member] = whole.first(static_cast<size_t>(rows[member]) * row_bytes);
      whole = whole.subspan(pieces[member].size());
    }
    return pieces;
  }

  [[nodiscard]] Pieces cut_evenly(Bytes whole) const {
    const size_t share = (whole.size() / element_bytes_ + size_ - 1) / size_ * element_bytes_;
    Pieces pieces;
    for (size_t member = 0; member < size_; ++member) {
      pieces[member] = whole.first(std::min(share, whole.size()));
      whole = whole.subspan(pieces[member].size());
    }
    return pieces;
  }

  [[nodiscard]] uint32_t rank_of(size_t member) const {
    return static_cast<uint32_t>(part_.ranks[member]);
  }

  void send(size_t member, Bytes piece) {
    if (!piece.empty())
      fabric_.send(kServerTransfer, rank_of(member), kPeerTag, piece.data(), piece.size());
  }

  void receive(size_t member, Bytes piece) {
    if (!piece.empty())
      fabric_.receive(kServerTransfer, rank_of(member), kPeerTag, piece.data(), piece.size());
  }

  // Each member begins with another peer, so that none is asked by all at once.
  void trade(const Pieces& outgoing, const Pieces& incoming) {
    for (size_t distance = 1; distance < size_; ++distance) {
      const size_t from = (own_ + size_ - distance) % size_, to = (own_ + distance) % size_;
      receive(from, incoming[from]);
      send(to, outgoing[to]);
    }
    copy_piece(incoming[own_], outgoing[own_]);
    finish(fabric_, kServerTransfer);
  }

  // `result` becomes the reduction, in member order, of the pieces that the members have for this
  // one. It is written last, so it may lie in what is sent.
  void reduce(const Pieces& outgoing, Bytes result) {
    const uint64_t bytes = saturating_multiply(result.size(), size_);
    if (!make_room(spare_, allocator_, bytes)) fabric_.end_job("out of memory for a reduction");
    const Pieces incoming = cut_evenly({spare_.data(), static_cast<size_t>(bytes)});
    trade(outgoing, incoming);
    if (size_ == 1) copy_piece(result, incoming[0]);
    const Combine step = combine_of(part_.output.dtype, part_.reduction);
    for (size_t member = 1; member < size_; ++member) {
      step(result.data(), (member == 1 ? incoming[0] : result).data(), incoming[member].data(),
           static_cast<int64_t>(result.size() / element_bytes_));
    }
  }

  const Exchange& part_;
  Fabric& fabric_;
  Array<std::byte>& spare_;
  const Allocator& allocator_;
  size_t size_ = part_.ranks.size();
  size_t own_ = static_cast<size_t>(std::ranges::find(part_.ranks, static_cast<int>(fabric_.rank)) -
                                    part_.ranks.begin());
  size_t element_bytes_ = element_bytes(part_.output.dtype);
  Bytes input_ = bytes_in(part_.input);
  Bytes output_ = bytes_in(part_.output);
};

}  // namespace

void exchange(const Exchange& part, Fabric& fabric, Array<std::byte>& spare,
              const Allocator& allocator) {
  Exchanger exchanger(part, fabric, spare, allocator);
  switch (part.kind) {
    case RONDO_ALL_REDUCE:
      exchanger.all_reduce();
      break;
    case RONDO_ALL_GATHER:
      exchanger.all_gather();
      break;
    case RONDO_REDUCE_SCATTER:
      exchanger.reduce_scatter();
      break;
    case RONDO_BROADCAST:
      exchanger.broadcast();
      break;
    default:
      exchanger.all_to_all();
  }
}

}  // namespace rondo
