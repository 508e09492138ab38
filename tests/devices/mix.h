/* The work of the device tests' one kernel. It is plain enough to compile for a GPU too.
 *
 * It sums all that the task reads, and then makes each byte that it writes depend on that sum. So
 * one stale, misplaced or missing byte shows in the final memory. To a commuting view it only adds.
 */
#ifndef RONDO_TESTS_MIX_H
#define RONDO_TESTS_MIX_H

#ifndef MIX_FUNCTION
#define MIX_FUNCTION static inline
#endif

enum { MIX_MOST_VIEWS = 4, MIX_MOST_DIMS = 6, MIX_READS = 1, MIX_WRITES = 2, MIX_ADDS = 4 };

typedef struct mix_view {
  unsigned char* data;
  long long shape[MIX_MOST_DIMS];
  long long strides[MIX_MOST_DIMS]; /* In elements. */
  int element_bytes;
  int ndim;
  int access;
} mix_view;

typedef struct mix_work {
  mix_view views[MIX_MOST_VIEWS];
  unsigned long long salt;
  int view_count;
} mix_work;

MIX_FUNCTION long long mix_byte_count(const mix_view* view) {
  long long count = view->element_bytes;
  for (int d = 0; d < view->ndim; ++d) count *= view->shape[d];
  return count;
}

MIX_FUNCTION unsigned char* mix_byte(const mix_view* view, long long index) {
  long long offset = index % view->element_bytes;
  index /= view->element_bytes;
  for (int d = view->ndim - 1; d >= 0; --d) {
    offset += index % view->shape[d] * view->strides[d] * view->element_bytes;
    index /= view->shape[d];
  }
  return view->data + offset;
}

MIX_FUNCTION void mix_run(const mix_work* work) {
  unsigned long long sum = work->salt;
  for (int at = 0; at < work->view_count; ++at) {
    const mix_view* view = &work->views[at];
    const long long count = (view->access & MIX_READS) != 0 ? mix_byte_count(view) : 0;
    for (long long index = 0; index < count; ++index)
      sum = (sum + *mix_byte(view, index)) * 0x9E3779B97F4A7C15ULL;
  }
  for (int at = 0; at < work->view_count; ++at) {
    const mix_view* view = &work->views[at];
    const long long count =
        (view->access & (MIX_WRITES | MIX_ADDS)) != 0 ? mix_byte_count(view) : 0;
    for (long long index = 0; index < count; ++index) {
      unsigned char* byte = mix_byte(view, index);
      sum = (sum + ((view->access & MIX_READS) != 0 ? *byte : 1)) * 0x9E3779B97F4A7C15ULL;
      *byte = (unsigned char)((sum >> 56) + (view->access == MIX_ADDS ? *byte : 0));
    }
  }
}

#endif
