#include "worker/run_record.h"

#include "config/diagnostics.h"

namespace rondo {

bool RunRecord::keep(const RunRequest& given, const Allocator& allocator) {
  const rondo_args& args = given.args;
  const auto text_bytes = [&](const TextField& field) {
    const char* text = given.config.*field.text;
    return kIsMinimal || given.config.diagnostics == 0 || text == nullptr ? 0
                                                                          : std::strlen(text) + 1;
  };
  size_t bytes = Carver::bytes_for<rondo_tensor>(args.tensor_count) +
                 Carver::bytes_for<rondo_arg>(args.tensor_count) +
                 Carver::bytes_for<uint64_t>(args.scalar_count + given.config.run_scalar_count);
  for (const TextField& field : kTextFields) bytes += Carver::bytes_for<char>(text_bytes(field));
  const size_t use_count = overlaps() ? args.tensor_count : 0;
  bytes += Carver::bytes_for<Use>(use_count);
  if (bytes > storage.size() && !storage.reserve(allocator, bytes)) return false;
  Carver carver(storage.data());
  auto keep_views = [&](const rondo_args& from, rondo_arg* kept) {
    for (const rondo_arg& arg : std::span(from.tensors, from.tensor_count)) {
      *kept++ = {new (carver.take<rondo_tensor>(1)) rondo_tensor(*arg.tensor), arg.access, 0};
    }
  };
  auto* tensors = carver.take<rondo_arg>(args.tensor_count);
  auto* scalars = carver.take<uint64_t>(args.scalar_count);
  auto* run_scalars = carver.take<uint64_t>(given.config.run_scalar_count);
  std::copy_n(given.config.run_scalars, given.config.run_scalar_count, run_scalars);
  request = given;
  request.args = copy_args(args, tensors, scalars, keep_views);
  request.config.run_scalars = given.config.run_scalars == nullptr ? nullptr : run_scalars;
  for (const TextField& field : kTextFields) {
    const size_t length = text_bytes(field);
    char* text = carver.take<char>(length);
    std::copy_n(given.config.*field.text, length, text);
    request.config.*field.text = length == 0 ? nullptr : text;
  }
  Use* const first = carver.take<Use>(use_count);
  Use* end = first;
  for (const rondo_arg& arg : std::span(args.tensors, use_count)) {
    if ((arg.access & RONDO_NO_DEP) == 0)
      *end++ = {footprint_of(*arg.tensor), arg.tensor->space, writes(arg.access)};
  }
  uses = {first, end};
  return true;
}

}  // namespace rondo
