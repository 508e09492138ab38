/* Grouped-query attention: each group of query heads shares one head of keys and values. */
#ifndef GQA_ATTENTION_H
#define GQA_ATTENTION_H

#include <rondo/rondo.h>

enum { GROUP_HEADS = 8, GROUP_CUBES = 8, TOKENS = 16, HEAD_SIZE = 32 };

/* The tensors of a run. The first four are [heads or groups, TOKENS, HEAD_SIZE] floats. PLACES is
 * [heads] int32, and gets the cube that computed each head. */
enum { QUERY, KEY, VALUE, RESULT, PLACES, TENSOR_COUNT };

/* Runs each group on GROUP_CUBES cubes. Its scalar is the step from one `cube_start` to the next.
 */
extern const rondo_callable_desc attention_on_cubes;

/* For a host: splits the groups over the chips of the mesh in `run_data`, which run the above. */
extern const rondo_callable_desc attention_on_chips;

#endif
