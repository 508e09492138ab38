#include "workloads.h"

namespace bench {
namespace {

constexpr int64_t kWidth = 64;

uint32_t* first_word(const rondo_tensor& view) { return static_cast<uint32_t*>(view.data); }

uint32_t* last_word(const rondo_tensor& view) {
  uint32_t* word = first_word(view);
  for (uint32_t d = 0; d < view.ndim; ++d) word += (view.shape[d] - 1) * view.strides[d];
  return word;
}

// Three neighbouring cells and the one made from them. Moving the views in place keeps the
// benchmark's own cost out of the figures.
struct Neighbours {
  explicit Neighbours(const rondo_tensor& words) : base(first_word(words)), left(words) {
    left.shape[0] = 1;
    middle = right = target = left;
  }

  void move(int64_t from_row, int64_t to_row, int64_t column, int64_t cell_words) {
    const auto cell = [&](int64_t row, int64_t c) {
      return base + (row * kWidth + c % kWidth) * cell_words;
    };
    left.data = cell(from_row, column + kWidth - 1);
    middle.data = cell(from_row, column);
    right.data = cell(from_row, column + 1);
    target.data = cell(to_row, column);
  }

  uint32_t* base;
  rondo_tensor left, middle{}, right{}, target{};
};

}  // namespace

int32_t mix_kernel(const rondo_kernel_call* call) {
  const rondo_args& args = call->args;
  uint64_t hash = args.scalars[0];
  for (uint32_t i = 0; i < args.tensor_count; ++i) {
    if ((args.tensors[i].access & RONDO_IN) == 0) continue;
    const rondo_tensor& view = *args.tensors[i].tensor;
    hash = (hash + *first_word(view) + (uint64_t{*last_word(view)} << 16)) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 32;
  }
  const rondo_tensor& target = *args.tensors[args.tensor_count - 1].tensor;
  *first_word(target) = *last_word(target) = static_cast<uint32_t>(hash);
  return 0;
}

void Emitter::submit(std::initializer_list<rondo_arg> uses) {
  ++task_count_;
  const rondo_args args{uses.begin(), &task_count_, static_cast<uint32_t>(uses.size()), 1};
  if (orch_ != nullptr) {
    rondo_task task{};
    task.struct_size = sizeof task;
    task.args = args;
    rondo_submit(orch_, &task, nullptr);
  } else {
    rondo_kernel_call call{};
    call.args = args;
    mix_kernel(&call);
  }
}

void Emitter::begin_scope() {
  if (orch_ != nullptr) rondo_scope_begin(orch_, 0);
}

void Emitter::end_scope() {
  if (orch_ != nullptr) rondo_scope_end(orch_);
}

rondo_tensor Emitter::allocate_word() {
  const int64_t length = 1;
  rondo_tensor word{};
  if (orch_ != nullptr) {
    rondo_alloc(orch_, RONDO_U32, 1, &length, &word);
  } else {
    uint32_t* memory = &serial_words_[serial_word_count_++ % kSerialWords];
    rondo_tensor_wrap(&word, memory, RONDO_U32, 1, &length);
  }
  return word;
}

rondo_tensor box(const rondo_tensor& words, int64_t first, int64_t rows, int64_t columns,
                 int64_t stride) {
  rondo_tensor view = words;
  view.data = first_word(words) + first;
  view.ndim = 2;
  view.shape[0] = rows;
  view.shape[1] = columns;
  view.strides[0] = stride;
  view.strides[1] = 1;
  return view;
}

Workload repeated_stencil(uint64_t tasks) {
  return {
      2 * kWidth * kLineWords, [=](Emitter& emitter, const rondo_tensor& words) {
        Neighbours cells(words);
        for (int64_t row = 0; emitter.task_count() < tasks; row = 1 - row) {
          for (int64_t column = 0; column < kWidth; ++column) {
            cells.move(row, 1 - row, column, kLineWords);
            emitter.submit({in(cells.left), in(cells.middle), in(cells.right), out(cells.target)});
          }
        }
      }};
}

Workload fresh_stencil(uint64_t tasks, int64_t cell_words) {
  const int64_t cell_count = static_cast<int64_t>(tasks) + 2 * kWidth;
  return {cell_count * cell_words, [=](Emitter& emitter, const rondo_tensor& words) {
            // A cell is written once and read three times, each time at another length.
            Neighbours cells(words);
            cells.middle.shape[0] = 2;
            cells.right.shape[0] = 3;
            cells.target.shape[0] = 4;
            for (int64_t row = 0; emitter.task_count() < tasks; ++row) {
              for (int64_t column = 0; column < kWidth; ++column) {
                cells.move(row, row + 1, column, cell_words);
                emitter.submit(
                    {in(cells.left), in(cells.middle), in(cells.right), inout(cells.target)});
              }
            }
          }};
}

Workload halo_tiles(uint64_t tasks) {
  constexpr int64_t kSide = 16;
  constexpr int64_t kTilesAcross = 16;
  constexpr int64_t kStride = kSide * kTilesAcross + 2;
  constexpr int64_t kGridWords = kStride * kStride;
  return {2 * kGridWords, [=](Emitter& emitter, const rondo_tensor& words) {
            rondo_tensor halo = box(words, 0, kSide + 2, kSide + 2, kStride);
            rondo_tensor tile = box(words, 0, kSide, kSide, kStride);
            for (int64_t from = 0; emitter.task_count() < tasks; from = kGridWords - from) {
              for (int64_t i = 0; i < kTilesAcross * kTilesAcross; ++i) {
                const int64_t corner = (i / kTilesAcross * kStride + i % kTilesAcross) * kSide;
                halo.data = first_word(words) + from + corner;
                tile.data = first_word(words) + (kGridWords - from) + corner + kStride + 1;
                emitter.submit({in(halo), inout(tile)});
              }
            }
          }};
}

Workload scoped_stencil(uint64_t tasks) {
  return {2 * kWidth * kLineWords, [=](Emitter& emitter, const rondo_tensor& words) {
            Neighbours cells(words);
            for (int64_t row = 0; emitter.task_count() < tasks; row = 1 - row) {
              for (int64_t column = 0; column < kWidth; ++column) {
                cells.move(row, 1 - row, column, kLineWords);
                emitter.begin_scope();
                const rondo_tensor outer = emitter.allocate_word();
                emitter.submit({in(cells.left), in(cells.middle), in(cells.right), out(outer)});
                emitter.begin_scope();
                const rondo_tensor inner = emitter.allocate_word();
                emitter.submit({in(outer), in(cells.left), in(cells.right), out(inner)});
                emitter.submit({in(outer), in(inner), in(cells.middle), out(cells.target)});
                emitter.end_scope();
                emitter.end_scope();
              }
            }
          }};
}

}  // namespace bench
