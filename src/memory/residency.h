// Which spaces hold the current bytes of each view, as of the task being submitted.
//
// A view's *home* is its own space. Elsewhere it lies in a *buffer*: a box of the home, packed. A
// *piece* is a part of a buffer that is current, and it is *written* if the home is not. Written
// pieces share no byte, so each byte has one owner, and any number of clean copies. Views that
// overlap partly are cut along each other's edges, so only the bytes that are missing ever move.
//
// It moves nothing itself. It asks for copies, in an order that gives the serial result.
#pragma once

#include "devices.h"
#include "memory/buffer_pool.h"
#include "memory/piece_table.h"

namespace rondo {

// Between views of bytes that have one shape.
struct Copy {
  rondo_tensor to;
  rondo_tensor from;
  uint32_t home;  // A side that is in this space is the home itself, and no buffer.
};

class CopySink {
 public:
  virtual void add_copy(const Copy& copy) = 0;

 protected:
  ~CopySink() = default;
};

class Residency {
 public:
  static constexpr BufferId kHome = kNoEntry;

  // `pools` are by space.
  Residency(const Allocator& allocator, std::span<BufferPool* const> pools, CopySink& sink)
      : pools_(pools),
        sink_(sink),
        pieces_(allocator),
        buffers_(allocator),
        found_(allocator),
        missing_(allocator),
        kept_(allocator) {}

  // Forgets every copy.
  void reset();
  // Whether every byte is at home, and nowhere else.
  [[nodiscard]] bool empty() const { return pieces_.empty(); }
  // For its own tables. What it has said since the reset may then be incomplete.
  [[nodiscard]] bool is_out_of_memory() const { return is_out_of_memory_; }

  // ---- A task's buffers, which are pinned until unpin() ----

  // One of `space` that holds some of `box`, and that `suits`; or kNoEntry.
  BufferId find_buffer(const Box& box, uint32_t space,
                       FunctionRef<bool(const Box&, uint64_t memory)> suits);
  bool pin_if(BufferId buffer, FunctionRef<bool(const Box&, uint64_t memory)> suits);
  // Evicts others if need be. kNoEntry if there is no room beside those that are pinned.
  BufferId make_buffer(const Box& box, uint32_t space, bool keeps_alignment);
  static uint64_t buffer_bytes(const Box& box, bool keeps_alignment);
  void unpin(BufferId buffer);
  // Where the view's elements are in the buffer, which suits it.
  [[nodiscard]] rondo_tensor view_in(BufferId buffer, const rondo_tensor& view) const;

  // ---- Its views: every read, and then every write. `place` may be kHome ----

  void read(const Box& box, Home home, BufferId place);
  // `ready_ns` is when the task is expected to end.
  void write(const Box& box, Home home, BufferId place, uint64_t ready_ns);

  // ---- Between tasks ----

  // Drops the copies of bytes that nobody will read again.
  void forget(const Box& box) { remove_from_pieces(box); }
  // Brings every home up to date, earliest write first.
  void write_back_all();
  void evict_all(uint32_t space);

  // Roughly what reading a view in `space` would move, and when its last writer there should end.
  struct Whereabouts {
    uint64_t missing_bytes;
    uint64_t ready_ns;
  };
  Whereabouts whereabouts(const Box& box, uint32_t home, uint32_t space);

 private:
  struct Buffer {
    Box box;
    uint64_t block;   // From the pool.
    uint64_t memory;  // Of the box's first byte.
    uint64_t bytes;
    uint64_t ready_ns;
    uint32_t space;
    uint32_t pins;
    PieceId first_piece;
    BufferId older;  // By last use. In a free entry, the next free one.
    BufferId newer;
  };

  // The ends of one space's list of buffers.
  struct Ages {
    BufferId oldest = kNoEntry;
    BufferId newest = kNoEntry;
  };

  template <class T>
  void keep(Vector<T>& list, const T& value) {
    if (!list.push(value)) is_out_of_memory_ = true;
  }
  void find(const Box& box);
  void add_piece(const Piece& piece);
  void replace_piece(PieceId piece, const Box& box, FunctionRef<bool(Piece&)> inside);
  void remove_from_pieces(const Box& box);
  void join_clean_pieces(const Box& box, Home home, BufferId place);
  void take_from(PieceId source, BufferId place, bool copies);
  void copy(const Box& box, Home home, BufferId to, BufferId from);

  void list_as_newest(BufferId buffer);
  void unlist(BufferId buffer);
  void free_if_unused(BufferId buffer);
  void evict(BufferId buffer);

  std::span<BufferPool* const> pools_;
  CopySink& sink_;
  PieceTable pieces_;
  Vector<Buffer> buffers_;
  BufferId first_free_ = kNoEntry;
  Ages ages_[platform::kMaxDevices + 1];
  uint64_t write_count_ = 0;
  bool is_out_of_memory_ = false;

  // Scratch.
  Vector<PieceId> found_;
  Vector<Box> missing_;
  Vector<Box> kept_;
};

}  // namespace rondo
