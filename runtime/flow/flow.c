/* The size of chunks. */
#include "runtime/flow/flow.h"

#include <math.h>

enum {
    LEAST_BYTES = 8,      /* counted for an element, even if nothing of it is stored */
    MOST_BYTES = 1 << 30, /* larger chunks would be no faster */
};

/* A chunk gets half of what is free: the rest is for scratch, and for buffers that lie idle. Chunks of a
 * multiple of VECTOR_BYTES all start on a vector's boundary. */
int64_t elements_that_fit(const Pool *pool, double bytes) {
    double room = fmin(((double)pool_cap(pool) - (double)pool->live) / 2, MOST_BYTES);
    if (pool->budget) room = fmin(room, (double)pool->budget / 2);
    int64_t count = (int64_t)(room / fmax(bytes, LEAST_BYTES));
    return count >= VECTOR_BYTES ? count & -VECTOR_BYTES : count > 0 ? count : 1;
}
