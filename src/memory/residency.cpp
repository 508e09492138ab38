// Reads and writes, and the pieces that they leave.
#include "memory/residency.h"

#include <tuple>

#include "tensor/cover.h"

namespace rondo {
namespace {

bool is_same(const Box& a, const Box& b) {
  return a.begin == b.begin && a.run == b.run &&
         std::equal(
             a.steps, a.steps + a.step_count, b.steps, b.steps + b.step_count,
             [](Box::Step x, Box::Step y) { return x.bytes == y.bytes && x.last == y.last; });
}

}  // namespace

void Residency::reset() {
  pieces_.clear();
  buffers_.truncate(0);
  first_free_ = kNoEntry;
  std::fill_n(ages_, pools_.size(), Ages{});
  for (BufferPool* pool : pools_) pool->reset();
  is_out_of_memory_ = false;
}

void Residency::find(const Box& box) {
  found_.truncate(0);
  if (!found_.append(pieces_.overlapping(box))) is_out_of_memory_ = true;
}

void Residency::add_piece(const Piece& piece) {
  if (!pieces_.add(piece, buffers_[piece.buffer].first_piece)) is_out_of_memory_ = true;
}

// Cuts a piece along the box. `inside` may edit each part that is in the box, or drop it with
// false.
void Residency::replace_piece(PieceId piece, const Box& box, FunctionRef<bool(Piece&)> inside) {
  const Piece whole = pieces_[piece];
  pieces_.remove(piece, buffers_[whole.buffer].first_piece);
  cut(whole.box, box, [&](const Box& part_box, bool is_inside) {
    Piece part = whole;
    part.box = part_box;
    if (!is_inside || inside(part)) add_piece(part);
  });
  free_if_unused(whole.buffer);
}

void Residency::remove_from_pieces(const Box& box) {
  find(box);
  for (const PieceId piece : found_)
    replace_piece(piece, box, [](Piece& /*part*/) { return false; });
}

void Residency::copy(const Box& box, Home home, BufferId to,
                     BufferId from) {  // NOLINT(misc-no-recursion)
  Copy request{view_of(box, home.space), view_of(box, home.space), home.space};
  const auto move = [&](rondo_tensor& view, BufferId buffer) {
    if (buffer == kHome) {
      view.origin = home.origin;
      return true;
    }
    view.space = buffers_[buffer].space;
    return move_into_packed(view, buffers_[buffer].box, buffers_[buffer].memory);
  };
  if (move(request.to, to) && move(request.from, from)) return sink_.add_copy(request);
  // It lies unevenly in one of the buffers, and its halves may not.
  halve(box, [&](const Box& half) { copy(half, home, to, from); });  // NOLINT(misc-no-recursion)
}

// Strikes what a piece holds from the list of what is missing.
void Residency::take_from(PieceId source, BufferId place, bool copies) {
  const Piece piece = pieces_[source];
  kept_.truncate(0);
  for (const Box& box : missing_) {
    cut(box, piece.box, [&](const Box& part, bool inside) {
      if (!inside) return keep(kept_, part);
      if (!copies) return;
      copy(part, piece.home, place, piece.buffer);
      add_piece({part, 0, piece.home, place, kNoEntry, kNoEntry});
      buffers_[place].ready_ns =
          std::max(buffers_[place].ready_ns, buffers_[piece.buffer].ready_ns);
    });
  }
  std::swap(missing_, kept_);
}

void Residency::read(const Box& box, Home home, BufferId place) {
  find(box);
  if (place == kHome) {
    for (const PieceId piece : found_) {
      if (pieces_[piece].written == 0) continue;
      replace_piece(piece, box, [&](Piece& part) {
        copy(part.box, part.home, kHome, part.buffer);
        part.written = 0;
        return true;
      });
    }
    return;
  }
  missing_.truncate(0);
  keep(missing_, box);
  // The nearest source first: this buffer, one in the same space, the bytes' owner, their home.
  const auto distance = [&](const Piece& piece) {
    if (piece.buffer == place) return 0;
    if (buffers_[piece.buffer].space == buffers_[place].space) return 1;
    return piece.written != 0 ? 2 : 3;
  };
  // Then the largest, which leaves the fewest parts.
  std::ranges::sort(found_, {}, [&](PieceId piece) {
    return std::tuple(distance(pieces_[piece]), ~bytes_in(pieces_[piece].box), piece);
  });
  bool has_copied = false;
  for (const PieceId piece : found_) {
    if (missing_.empty() || distance(pieces_[piece]) == 3) break;
    has_copied |= pieces_[piece].buffer != place;
    take_from(piece, place, pieces_[piece].buffer != place);
  }
  for (const Box& part : missing_) {
    copy(part, home, place, kHome);
    add_piece({part, 0, home, place, kNoEntry, kNoEntry});
  }
  if (has_copied || !missing_.empty()) join_clean_pieces(box, home, place);
}

// After the buffer has been given all of the box. Without this, each of a row of growing views
// would inherit every cut of the one before, and keep that one's buffer alive.
void Residency::join_clean_pieces(const Box& box, Home home, BufferId place) {
  find(box);
  const bool joins = std::ranges::none_of(found_, [&](PieceId piece) {
    return pieces_[piece].buffer == place &&
           (pieces_[piece].written != 0 || !covers(box, pieces_[piece].box));
  });
  for (const PieceId piece : found_) {
    const BufferId buffer = pieces_[piece].buffer;
    const bool is_needless = buffer == place
                                 ? joins
                                 : pieces_[piece].written == 0 &&
                                       buffers_[buffer].space == buffers_[place].space &&
                                       covers(box, buffers_[buffer].box);
    if (!is_needless) continue;
    pieces_.remove(piece, buffers_[buffer].first_piece);
    free_if_unused(buffer);
  }
  if (joins) add_piece({box, 0, home, place, kNoEntry, kNoEntry});
}

void Residency::write(const Box& box, Home home, BufferId place, uint64_t ready_ns) {
  if (place == kHome) return remove_from_pieces(box);
  buffers_[place].ready_ns = ready_ns;
  const std::span<const PieceId> found = pieces_.overlapping(box);
  if (found.size() == 1 && pieces_[found[0]].buffer == place &&
      is_same(pieces_[found[0]].box, box)) {
    pieces_[found[0]].written = ++write_count_;
    return;
  }
  remove_from_pieces(box);
  add_piece({box, ++write_count_, home, place, kNoEntry, kNoEntry});
}

void Residency::write_back_all() {
  found_.truncate(0);
  for (PieceId piece = 0; piece < pieces_.entries().size(); ++piece) {
    if (pieces_[piece].written != 0) keep(found_, piece);
  }
  // A stream of copies is in order, so one that must wait long would hold up all behind it.
  std::ranges::sort(found_, {}, [&](PieceId piece) { return pieces_[piece].written; });
  for (const PieceId piece : found_) {
    copy(pieces_[piece].box, pieces_[piece].home, kHome, pieces_[piece].buffer);
    pieces_[piece].written = 0;
  }
}

Residency::Whereabouts Residency::whereabouts(const Box& box, uint32_t home, uint32_t space) {
  const uint64_t bytes = bytes_in(box);
  uint64_t here = 0;
  uint64_t written = 0;
  uint64_t ready_ns = 0;
  for (const PieceId id : pieces_.overlapping(box)) {
    const Piece& piece = pieces_[id];
    const Buffer& buffer = buffers_[piece.buffer];
    if (buffer.space == space) here += bytes_in(piece.box);
    if (piece.written != 0) written += bytes_in(piece.box);
    ready_ns = std::max(ready_ns, buffer.ready_ns);
  }
  return {space == home ? std::min(written, bytes) : bytes - std::min(here, bytes), ready_ns};
}

}  // namespace rondo
