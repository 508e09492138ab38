/* All that it takes to ship the callable as paged_attention.so. */
#include <rondo/plugin.h>

#include "paged_attention.h"

RONDO_PLUGIN_CALLABLES(&paged_attention_callable);
