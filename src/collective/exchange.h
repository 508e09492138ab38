// One rank's messages in a pod's collective.
//
// MPI's own collectives are not used. Its reductions choose their own order, and some builds
// saturate narrow integers, where a pod must give the bits that a chip gives. And making a group's
// communicator blocks, so that a stopped rank would hold rank 0 past any timeout.
#pragma once

#include "base/array.h"
#include "fabric.h"

namespace rondo {

struct Exchange {
  uint32_t kind;  // Such as RONDO_ALL_REDUCE.
  uint32_t reduction;
  uint32_t root;
  std::span<const int> ranks;  // By member, as are the counts of rows.
  const int* rows_sent;        // An all-reduce and a broadcast use neither.
  const int* rows_received;
  rondo_tensor input;  // Both are packed.
  rondo_tensor output;
};

// `spare` grows to hold what a reduction receives.
void exchange(const Exchange& part, Fabric& fabric, Array<std::byte>& spare,
              const Allocator& allocator);

}  // namespace rondo
