/** @file
 * Views of memory, and the argument lists made of them.
 *
 * These functions own nothing, never block, and may be called from any thread. `out` may be `in`.
 * Each returns RONDO_OK, or RONDO_INVALID_ARGUMENT with `out` zeroed. */
#ifndef RONDO_TENSOR_H
#define RONDO_TENSOR_H

#include <rondo/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Element types: DLPack's triple, packed as code | bits << 8 | lanes << 16. Any whole number of
 * bytes works, with any code below 32. */
enum {
  RONDO_U8 = 0x10801,   /**< uint8_t */
  RONDO_U16 = 0x11001,  /**< uint16_t */
  RONDO_U32 = 0x12001,  /**< uint32_t */
  RONDO_U64 = 0x14001,  /**< uint64_t */
  RONDO_I8 = 0x10800,   /**< int8_t */
  RONDO_I16 = 0x11000,  /**< int16_t */
  RONDO_I32 = 0x12000,  /**< int32_t */
  RONDO_I64 = 0x14000,  /**< int64_t */
  RONDO_F16 = 0x11002,  /**< IEEE half */
  RONDO_F32 = 0x12002,  /**< float */
  RONDO_F64 = 0x14002,  /**< double */
  RONDO_BF16 = 0x11004, /**< bfloat16 */
  RONDO_C64 = 0x14005,  /**< Two floats: the real part, then the imaginary one. */
  RONDO_C128 = 0x18005, /**< Two doubles: the real part, then the imaginary one. */
  RONDO_BOOL = 0x10806  /**< One byte: 0 or 1. */
};

/** Bits of rondo_tensor.flags. */
enum {
  RONDO_TENSOR_READ_ONLY = 1 /**< A write access through the view is refused. */
};

/** A view of memory. Frozen, and 128 bytes on every target. It is plain data: copy it, and edit
 * data, shape and strides, as you like. A zeroed view is refused everywhere. */
typedef struct rondo_tensor {
  void* data; /**< The element at index 0, ..., 0. */
#if UINTPTR_MAX == UINT32_MAX
  uint32_t data_padding; /**< Ignored. */
#endif
  uint32_t dtype;                  /**< Such as RONDO_F32. */
  uint32_t ndim;                   /**< 0 is one element. */
  int64_t shape[RONDO_MAX_DIMS];   /**< Entries past `ndim` are ignored. */
  int64_t strides[RONDO_MAX_DIMS]; /**< In elements; may be zero or negative. */
  uint64_t origin; /**< The runtime's stamp on its own memory, to detect stale views; else 0. */
  uint32_t space;  /**< 0: this process. n: device n - 1 of a chip, else child n - 1. */
  uint32_t flags;  /**< RONDO_TENSOR_READ_ONLY, or 0. */
} rondo_tensor;

/** Bytes in one element, or 0 if `dtype` is not valid. */
RONDO_API size_t rondo_dtype_size(uint32_t dtype);

/** A row-major view of existing memory. `data` may be NULL only if the view is empty. */
RONDO_API rondo_status rondo_tensor_wrap(rondo_tensor* out, void* data, uint32_t dtype,
                                         uint32_t ndim, const int64_t* shape);

/** The box [offsets, offsets + shape) of `in`. Refused if it leaves `in`. */
RONDO_API rondo_status rondo_tensor_view(rondo_tensor* out, const rondo_tensor* in,
                                         const int64_t* offsets, const int64_t* shape);

/** Indices start, start + step, ... of dimension `dim`, up to and without `stop`. Nothing wraps or
 * is clamped: (n - 1, -1, -1) reverses n elements, and a bound outside `in` is refused. */
RONDO_API rondo_status rondo_tensor_slice(rondo_tensor* out, const rondo_tensor* in, uint32_t dim,
                                          int64_t start, int64_t stop, int64_t step);

/** `in` with two of its dimensions exchanged. */
RONDO_API rondo_status rondo_tensor_transpose(rondo_tensor* out, const rondo_tensor* in,
                                              uint32_t dim_a, uint32_t dim_b);

/** The same elements in row-major order under another shape. Refused if that would need a copy. */
RONDO_API rondo_status rondo_tensor_reshape(rondo_tensor* out, const rondo_tensor* in,
                                            uint32_t ndim, const int64_t* shape);

/** How a task uses a view: the first four are a bit set, and each of the others stands alone.
 * See @ref access. */
enum {
  RONDO_IN = 1,     /**< Read. */
  RONDO_OUT = 2,    /**< Every element is written, and none is read first. */
  RONDO_INOUT = 3,  /**< Read and written. */
  RONDO_NO_DEP = 4, /**< Passed and kept alive, but orders nothing; alone, it implies INOUT. */
  /** Read and written. Overlapping commuting uses with no other use between them run one at a time,
   * in any order. Against all other uses it is RONDO_INOUT. */
  RONDO_COMMUTE = 8,
  /** Each block of the kernel gets a private, row-major view of the same shape, filled with 0, and
   * such tasks run together. Their views are added to the real one in submission order, so the bits
   * do not depend on the schedule or the core count. Against all other uses it is RONDO_INOUT. */
  RONDO_INTO_SUM = 16,
  RONDO_INTO_PRODUCT = 32, /**< The same, filled with 1 and multiplied. */
  RONDO_INTO_MIN = 48,     /**< The same, filled with the highest value. Not for complex numbers. */
  RONDO_INTO_MAX = 64      /**< The same, filled with the lowest value. Not for complex numbers. */
};

/** A view and its access. Frozen. */
typedef struct rondo_arg {
  const rondo_tensor* tensor; /**< Not NULL. */
  uint32_t access;            /**< Such as RONDO_IN. */
  uint32_t reserved;          /**< 0. */
} rondo_arg;

/** Arguments of a run or a task. Frozen. Descriptors and scalars are copied before the call that
 * takes them returns. The views may overlap each other. */
typedef struct rondo_args {
  const rondo_arg* tensors; /**< `tensor_count` entries. */
  const uint64_t* scalars;  /**< `scalar_count` entries; a float is the bits of a double. */
  uint32_t tensor_count;    /**< At most RONDO_MAX_TENSORS. */
  uint32_t scalar_count;    /**< At most RONDO_MAX_SCALARS. */
} rondo_args;

#ifdef __cplusplus
}
#endif

#endif
