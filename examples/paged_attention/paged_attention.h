/* One decode step of attention over a paged key-value cache that all heads share. */
#ifndef RONDO_EXAMPLE_PAGED_ATTENTION_H
#define RONDO_EXAMPLE_PAGED_ATTENTION_H

#include <rondo/rondo.h>

/* The callable's tensors, in order. It takes no scalars, and any strides will do. */
enum {
  ATTENTION_QUERY,       /* IN  f32 [sequences, heads, head size] */
  ATTENTION_KEY_CACHE,   /* IN  f32 [pages, tokens a page, head size] */
  ATTENTION_VALUE_CACHE, /* IN  f32 [pages, tokens a page, head size] */
  ATTENTION_BLOCK_TABLE, /* IN  i32 [sequences, blocks]: the page that holds each block */
  ATTENTION_LENGTHS,     /* IN  i32 [sequences]: tokens in each, at least 1 */
  ATTENTION_OUTPUT,      /* OUT f32 [sequences, heads, head size] */
  ATTENTION_TENSOR_COUNT
};

extern const rondo_callable_desc paged_attention_callable;

#endif
