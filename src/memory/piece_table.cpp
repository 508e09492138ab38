#include "memory/piece_table.h"

namespace rondo {

void PieceTable::index(PieceId piece) {
  const rondo_tensor view = view_of(pieces_[piece].box, 0);
  views_.insert(piece, view, ViewTable::hash_of(view));
  index_.insert(piece, pieces_[piece].box);
}

// Every entry is in use.
bool PieceTable::grow() {
  const size_t capacity = std::max<size_t>(4 * capacity_, 256);
  ViewTable views;
  OverlapIndex larger;
  if (capacity >= kNoEntry || !pieces_.reserve(capacity) || !views.reserve(allocator_, capacity) ||
      !larger.reserve(allocator_, capacity)) {
    return false;
  }
  views_ = std::move(views);
  index_ = std::move(larger);
  capacity_ = capacity;
  for (PieceId piece = 0; piece < pieces_.size(); ++piece) index(piece);
  return true;
}

bool PieceTable::add(const Piece& piece, PieceId& first) {
  PieceId added = first_free_;
  if (added != kNoEntry) {
    first_free_ = pieces_[added].next;
  } else {
    if (pieces_.size() == capacity_ && !grow()) return false;
    added = static_cast<PieceId>(pieces_.size());
    pieces_.truncate(added + size_t{1});
  }
  pieces_[added] = piece;
  pieces_[added].previous = kNoEntry;
  pieces_[added].next = first;
  if (first != kNoEntry) pieces_[first].previous = added;
  first = added;
  index(added);
  ++size_;
  return true;
}

void PieceTable::remove(PieceId piece, PieceId& first) {
  Piece& entry = pieces_[piece];
  (entry.previous == kNoEntry ? first : pieces_[entry.previous].next) = entry.next;
  if (entry.next != kNoEntry) pieces_[entry.next].previous = entry.previous;
  views_.erase(piece);
  index_.erase(piece);
  entry.buffer = kNoEntry;
  entry.written = 0;
  entry.next = std::exchange(first_free_, piece);
  --size_;
}

void PieceTable::clear() {
  if (pieces_.empty()) return;
  pieces_.truncate(0);
  views_.clear();
  index_.clear();
  size_ = 0;
  first_free_ = kNoEntry;
}

}  // namespace rondo
