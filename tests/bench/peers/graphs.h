// Five task graphs, each described once as a template over `emit(const Task&)`, and their kernel.
#pragma once

#include <cstdint>
#include <string_view>

namespace peers {

enum Mode : uint16_t { kIn = 1, kOut = 2, kInOut = 3 };

struct Access {
  uint16_t cell;
  Mode mode;
};

// Its accesses name distinct cells. The last one is written, and the others are read.
struct Task {
  uint32_t id;
  uint32_t access_count;
  Access accesses[4];
};

struct alignas(64) Cell {
  uint64_t words[8];
};

constexpr int kCellCount = 4096;
inline Cell cells[kCellCount];
// Dependent multiplications in each task. One takes about a nanosecond.
alignas(64) inline uint32_t grain;

inline uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 32);
}

// Every runtime calls one copy of the loop, at the same alignment.
[[gnu::noinline, gnu::aligned(64)]] inline void spin(uint64_t value) {
  for (uint32_t left = grain; left != 0; --left) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
}

// The id salts the hash, so that two updates of one cell do not commute.
[[gnu::noinline]] inline void kernel(const Task& task) {
  uint64_t hash = task.id + 1;
  for (uint32_t i = 0; i < task.access_count; ++i) {
    if ((task.accesses[i].mode & kIn) != 0) hash = mix(hash, cells[task.accesses[i].cell].words[0]);
  }
  cells[task.accesses[task.access_count - 1].cell].words[0] = hash;
  if (grain != 0) spin(hash);
}

inline void reset_cells() {
  for (int i = 0; i < kCellCount; ++i) cells[i].words[0] = mix(1, i);
}

inline uint64_t checksum() {
  uint64_t hash = 0;
  for (const Cell& cell : cells) hash = mix(hash, cell.words[0]);
  return hash;
}

constexpr Access in(uint32_t cell) { return {static_cast<uint16_t>(cell), kIn}; }
constexpr Access out(uint32_t cell) { return {static_cast<uint16_t>(cell), kOut}; }
constexpr Access inout(uint32_t cell) { return {static_cast<uint16_t>(cell), kInOut}; }

// Each graph makes whole rounds until it has at least `size` tasks, and returns how many it has.

template <class Emit>
uint32_t independent(uint32_t size, Emit& emit) {
  for (uint32_t id = 0; id < size; ++id) emit(Task{id, 1, {inout(id % kCellCount)}});
  return size;
}

template <class Emit>
uint32_t chain(uint32_t size, Emit& emit) {
  for (uint32_t id = 0; id < size; ++id) emit(Task{id, 1, {inout(0)}});
  return size;
}

// Periodic, on three points and two buffers.
template <class Emit>
uint32_t stencil(uint32_t size, Emit& emit) {
  constexpr uint32_t kWidth = 64;
  uint32_t id = 0;
  for (uint32_t from = 0; id < size; from = kWidth - from) {
    for (uint32_t i = 0; i < kWidth; ++i) {
      emit(Task{id++,
                4,
                {in(from + (i + kWidth - 1) % kWidth), in(from + i), in(from + (i + 1) % kWidth),
                 out(kWidth - from + i)}});
    }
  }
  return id;
}

// Tiled and right-looking, with 5,984 tasks in each factorisation.
template <class Emit>
uint32_t cholesky(uint32_t size, Emit& emit) {
  constexpr uint32_t kTiles = 32;
  const auto tile = [](uint32_t row, uint32_t column) { return row * kTiles + column; };
  uint32_t id = 0;
  while (id < size) {
    for (uint32_t k = 0; k < kTiles; ++k) {
      emit(Task{id++, 1, {inout(tile(k, k))}});
      for (uint32_t i = k + 1; i < kTiles; ++i)
        emit(Task{id++, 2, {in(tile(k, k)), inout(tile(i, k))}});
      for (uint32_t i = k + 1; i < kTiles; ++i) {
        emit(Task{id++, 2, {in(tile(i, k)), inout(tile(i, i))}});
        for (uint32_t j = k + 1; j < i; ++j)
          emit(Task{id++, 3, {in(tile(i, k)), in(tile(j, k)), inout(tile(i, j))}});
      }
    }
  }
  return id;
}

// One writer, then 256 readers. They update their own cells, so every round is in the checksum.
template <class Emit>
uint32_t fan(uint32_t size, Emit& emit) {
  uint32_t id = 0;
  while (id < size) {
    emit(Task{id++, 1, {inout(0)}});
    for (uint32_t i = 1; i <= 256; ++i) emit(Task{id++, 2, {in(0), inout(i)}});
  }
  return id;
}

// Returns 0 for an unknown name.
template <class Emit>
uint32_t generate(std::string_view name, uint32_t size, Emit emit) {
  if (name == "independent") return independent(size, emit);
  if (name == "chain") return chain(size, emit);
  if (name == "stencil") return stencil(size, emit);
  if (name == "cholesky") return cholesky(size, emit);
  if (name == "fan") return fan(size, emit);
  return 0;
}

}  // namespace peers
