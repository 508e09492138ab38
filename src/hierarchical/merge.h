// Carries the changes that were made to one copy of a view over to another copy.
//
// Tasks that nothing orders may be given the same tensor, and each write its own elements. Copying
// a whole view back would undo the writes of the others, so only the changed elements are copied.
#pragma once

#include <rondo/tensor.h>

namespace rondo {

// `snapshot` holds what both copies held when they last agreed. Each element of `from` that differs
// from it is stored in `to` and in `snapshot`; no other element of `to` is read or written. The
// three views have one shape and dtype. False if one of those elements had changed in `to` as well.
[[nodiscard]] bool merge_changes(const rondo_tensor& to, const rondo_tensor& from,
                                 const rondo_tensor& snapshot);

}  // namespace rondo
