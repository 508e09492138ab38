// The boxes of which some buffer holds a current copy, found by the bytes that they cover.
#pragma once

#include "memory/overlap_index.h"
#include "tensor/box.h"

namespace rondo {

using BufferId = uint32_t;
using PieceId = uint32_t;
constexpr uint32_t kNoEntry = UINT32_MAX;

// The space and the stamp of the view that some bytes came from.
struct Home {
  uint32_t space;
  uint64_t origin;

  static Home of(const rondo_tensor& view) { return {view.space, view.origin}; }
};

struct Piece {
  Box box;
  uint64_t written;  // 0 if its home is current too. Otherwise it orders the writes.
  Home home;
  BufferId buffer;  // kNoEntry while the entry is free.
  PieceId next;     // Of the same buffer, or the next free entry.
  PieceId previous;
};

class PieceTable {
 public:
  explicit PieceTable(const Allocator& allocator) : allocator_(allocator), pieces_(allocator) {}

  [[nodiscard]] bool empty() const { return size_ == 0; }
  Piece& operator[](PieceId piece) const { return pieces_[piece]; }
  // Free entries included.
  [[nodiscard]] std::span<Piece> entries() const { return {pieces_.data(), pieces_.size()}; }

  // `first` heads the list of the piece's buffer. False if there is no memory.
  [[nodiscard]] bool add(const Piece& piece, PieceId& first);
  void remove(PieceId piece, PieceId& first);
  void clear();

  // Until the next add() or search. It may hold a few that share no byte with `print`.
  std::span<const PieceId> overlapping(const Footprint& print) {
    return empty() ? std::span<PieceId>() : index_.search(print, views_);
  }

 private:
  bool grow();
  void index(PieceId piece);

  Allocator allocator_;
  Vector<Piece> pieces_;
  ViewTable views_;
  OverlapIndex index_;
  size_t capacity_ = 0;
  size_t size_ = 0;
  PieceId first_free_ = kNoEntry;
};

}  // namespace rondo
