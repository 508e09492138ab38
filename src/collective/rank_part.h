// A rank's part in a pod's collective. Its order has the output, then the input if there is one.
#pragma once

#include "base/array.h"
#include "fabric.h"

namespace rondo {

class RankPart {
 public:
  explicit RankPart(const Allocator& allocator) : allocator_(allocator) {}

  // It cannot fail or be cancelled, since the other members would wait for ever.
  void take_part(Fabric& fabric, const rondo_args& args);

 private:
  Allocator allocator_;
  Array<std::byte> packed_input_;
  Array<std::byte> packed_output_;
  Array<std::byte> pieces_;  // Those of all members, for a reduction.
};

}  // namespace rondo
