#include "callable/foreign_arguments.h"

#include <algorithm>
#include <bit>
#include <cinttypes>

#include "callable/foreign_layout.h"

namespace rondo {
namespace {

Status convert(NumberType type, int64_t value, Number& out, rondo_error* error) {
  if (store_integer(type, value, out)) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "%" PRId64 " does not fit %s", value,
              number_info(type).name);
}

Status read_real(NumberType type, size_t index, std::span<const uint64_t> scalars,
                 const char* owner, Number& out, rondo_error* error) {
  if (index >= scalars.size()) {
    return fail(error, RONDO_INVALID_ARGUMENT, "missing: the %s's scalar count is %zu", owner,
                scalars.size());
  }
  const uint64_t bits = scalars[index];
  if (is_float(type)) {
    if (store_float(type, std::bit_cast<double>(bits), out)) return RONDO_OK;
    return fail(error, RONDO_INVALID_ARGUMENT, "%g does not fit f32", std::bit_cast<double>(bits));
  }
  if (type != NumberType::kU64) {
    return convert(type, static_cast<int64_t>(bits), out, error);
  }
  out.u64 = bits;
  return RONDO_OK;
}

// A complex number takes two scalars.
Status read_scalar(const Parameter& parameter, std::span<const uint64_t> scalars, const char* owner,
                   Number& out, rondo_error* error) {
  if (!is_complex(parameter.type))
    return read_real(parameter.type, parameter.index, scalars, owner, out, error);
  Number parts[2] = {};
  for (const size_t part : {0, 1})
    RONDO_TRY(read_real(part_of(parameter.type), parameter.index + part, scalars, owner,
                        parts[part], error));
  store_complex(parameter.type, parts[0], parts[1], out);
  return RONDO_OK;
}

[[gnu::cold]] Status refuse_dtype(uint32_t dtype, NumberType wanted, rondo_error* error) {
  for (const NumberInfo& known : kNumberTypes) {
    if (known.dtype != dtype) continue;
    return fail(error, RONDO_INVALID_ARGUMENT, "the tensor's dtype is %s, not %s", known.name,
                number_info(wanted).name);
  }
  return fail(error, RONDO_INVALID_ARGUMENT, "the tensor's dtype is 0x%x, not %s", dtype,
              number_info(wanted).name);
}

Status read_data(const Parameter& parameter, const rondo_tensor& tensor, Number& out,
                 rondo_error* error) {
  out.address = tensor.data;
  if (parameter.passing == Passing::kAddress || tensor.dtype == number_info(parameter.type).dtype ||
      (parameter.type == NumberType::kChar &&
       (tensor.dtype == RONDO_I8 || tensor.dtype == RONDO_U8))) {
    return check_foreign_layout(tensor, parameter.named, error);
  }
  return refuse_dtype(tensor.dtype, parameter.type, error);
}

Status read_size(NumberType type, const rondo_tensor& tensor, Number& out, rondo_error* error) {
  uint64_t size = 1;
  for (uint32_t d = 0; d < tensor.ndim; ++d) {
    size = saturating_multiply(size, static_cast<uint64_t>(tensor.shape[d]));
  }
  if (size <= INT64_MAX) return convert(type, static_cast<int64_t>(size), out, error);
  return fail(error, RONDO_INVALID_ARGUMENT, "the tensor's size does not fit 63 bits");
}

Status read_tensor(const Parameter& parameter, const rondo_args& args, Number& out,
                   rondo_error* error) {
  if (parameter.index >= args.tensor_count) {
    return fail(error, RONDO_INVALID_ARGUMENT, "missing: the task's tensor count is %u",
                args.tensor_count);
  }
  const rondo_tensor& tensor = *args.tensors[parameter.index].tensor;
  if (parameter.source == Source::kData) return read_data(parameter, tensor, out, error);
  if (parameter.source == Source::kSize) return read_size(parameter.type, tensor, out, error);
  if (parameter.source == Source::kRowStride || parameter.source == Source::kColumnStride) {
    int64_t stride = 0;
    RONDO_TRY(
        foreign_leading_dimension(tensor, parameter.source == Source::kRowStride, stride, error));
    return convert(parameter.type, stride, out, error);
  }
  if (parameter.dimension >= tensor.ndim) {
    return fail(error, RONDO_INVALID_ARGUMENT, "missing: the tensor's ndim is %u", tensor.ndim);
  }
  const int64_t value = parameter.source == Source::kShape
                            ? tensor.shape[parameter.dimension]
                            : foreign_stride(tensor, parameter.named, parameter.dimension);
  return convert(parameter.type, value, out, error);
}

Status read_source(const Parameter& parameter, const rondo_kernel_call& call, Number& out,
                   rondo_error* error) {
  switch (parameter.source) {
    case Source::kLiteral:  // Copied, since a Fortran routine may write through its reference.
      out = parameter.literal;
      return RONDO_OK;
    case Source::kTaskScalar:
      return read_scalar(parameter, {call.args.scalars, call.args.scalar_count}, "task", out,
                         error);
    case Source::kRunScalar:
      return read_scalar(parameter, {call.run_scalars, call.run_scalar_count}, "run", out, error);
    case Source::kBlockIndex:
      return convert(parameter.type, call.block_index, out, error);
    case Source::kBlockCount:
      return convert(parameter.type, call.block_count, out, error);
    case Source::kScratch:
      out.address = call.scratch;
      return RONDO_OK;
    default:
      return read_tensor(parameter, call.args, out, error);
  }
}

}  // namespace

[[gnu::flatten]] Status gather_arguments(const Signature& signature, const char* text,
                                         const rondo_kernel_call& call, ForeignArguments& out,
                                         rondo_error* error) {
  for (uint32_t i = 0; i < signature.parameter_count; ++i) {
    const Parameter& parameter = signature.storage[i];
    const Status status = read_source(parameter, call, out.values[i], error);
    if (status != RONDO_OK) {
      return prefix(error, status, "parameter %u (%.*s): ", i + 1,
                    std::min(parameter.end - parameter.begin, 64), text + parameter.begin);
    }
    out.addresses[i] = &out.values[i];
    if (parameter.passing == Passing::kReference) {
      out.references[i] = &out.values[i];
      out.addresses[i] = &out.references[i];
    }
  }
  return RONDO_OK;
}

}  // namespace rondo
