// Exact sets of bytes, for keeping copies of views coherent.
//
// A box is a Footprint whose steps nest: each is at least as long as all that lies below it. So no
// byte is in it twice, and it can be packed into consecutive memory by dropping its gaps. It has at
// most RONDO_MAX_DIMS - 1 steps, so it is also a view of bytes.
#pragma once

#include "base/function_ref.h"
#include "tensor/overlap.h"

namespace rondo {

using Box = Footprint;

// Boxes that together hold just the footprint's bytes: one for any slice of an array. Where the
// footprint has a byte twice, two boxes may share it.
void for_each_box(const Footprint& print, FunctionRef<void(const Box&)> visit);

// The footprint as one box, or else the range that it spans.
Box box_around(const Footprint& print);
// A box that holds both, and that is small if they are rectangles of one matrix.
Box box_around(const Box& a, const Box& b);

uint64_t bytes_in(const Box& box);

// Cuts `box` into boxes that each lie wholly inside `other`, or wholly outside. Boxes of one array
// give two or three for each dimension; unrelated strides can give one for each element.
void cut(const Box& box, const Box& other, FunctionRef<void(const Box&, bool inside)> visit);

// The two halves of a box of more than one byte.
void halve(const Box& box, FunctionRef<void(const Box&)> visit);

// The box as a RONDO_U8 view whose last stride is 1.
rondo_tensor view_of(const Box& box, uint32_t space);

// Moves a view that is not empty to where its elements are once `box` has been packed at `memory`.
// False if they are not all in the box, or would not be evenly spaced and aligned there.
[[nodiscard]] bool move_into_packed(rondo_tensor& view, const Box& box, uint64_t memory);

}  // namespace rondo
