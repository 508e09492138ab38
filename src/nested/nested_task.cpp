#include "nested/nested_task.h"

#include "tensor/tensor.h"

namespace rondo {

Reach Reach::of(const rondo_tensor& view) {
  const int64_t element = element_bytes(view.dtype);
  Reach reach{address_of(view), address_of(view) + static_cast<uint64_t>(element)};
  if (is_empty(view)) return {};
  for (uint32_t d = 0; d < view.ndim; ++d) {
    const int64_t distance = (view.shape[d] - 1) * view.strides[d] * element;
    (distance < 0 ? reach.begin : reach.end) += static_cast<uint64_t>(distance);
  }
  return reach;
}

NestedTask* NestedTask::create(NestedMemory::Cache& cache, NestedWork& work) {
  void* memory = cache.take(sizeof(NestedTask));
  if (memory == nullptr) return nullptr;
  auto* task = new (memory) NestedTask{};
  task->set.states = &task->state;
  task->set.launches = &task->launch;
  task->set.nested = &work;
  task->state.set = &task->set;
  return task;
}

void NestedTask::destroy(NestedMemory::Cache& cache) {
  if (storage != nullptr) cache.give_back(storage, storage_bytes);
  cache.give_back(this, sizeof(NestedTask));
}

// The copies of the views come first, then the uses, then the rest.
bool NestedTask::take_storage(size_t view_count, size_t other_bytes, NestedMemory::Cache& cache) {
  const size_t bytes = Carver::bytes_for<rondo_tensor>(view_count) +
                       Carver::bytes_for<NestedUse>(view_count) + other_bytes;
  storage = cache.take(bytes);
  storage_bytes = static_cast<uint32_t>(bytes);
  return storage != nullptr;
}

const rondo_tensor* NestedTask::add_use(const rondo_arg& arg, rondo_tensor* copies) {
  const rondo_tensor* const copy = &(copies[uses.size()] = *arg.tensor);
  uses = {uses.data(), uses.size() + 1};
  uses.back() = {Reach::of(*copy), copy, arg.access};
  reach.add(uses.back().reach);
  return copy;
}

bool NestedTask::keep(const Submission& submission, rondo_task_id id, NestedMemory::Cache& cache) {
  const auto view_count = static_cast<size_t>(submission.tensor_count());
  if (!take_storage(view_count, submission.spill_bytes(0), cache)) return false;
  Carver spill(storage);
  auto* copies = spill.take<rondo_tensor>(view_count);
  uses = {spill.take<NestedUse>(view_count), 0};
  write_launch(submission, state, id, launch, {}, spill,
               [&](const rondo_args& args, rondo_arg* kept) {
                 for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count))
                   *kept++ = {add_use(arg, copies), arg.access, 0};
               });
  return true;
}

bool NestedTask::keep_uses(const rondo_args& args, NestedMemory::Cache& cache) {
  if (!take_storage(args.tensor_count, 0, cache)) return false;
  Carver spill(storage);
  auto* copies = spill.take<rondo_tensor>(args.tensor_count);
  uses = {spill.take<NestedUse>(args.tensor_count), 0};
  for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count)) add_use(arg, copies);
  return true;
}

}  // namespace rondo
