/* Device memory, recycled. All work is on one stream, so a dropped buffer may be handed out again at once. */
#pragma once

#include "runtime/device.h"

typedef struct Buffer {
    void *address;
    size_t bytes, capacity; /* as asked for, and as allocated; memory that is only lent has no capacity */
    int references;
    struct Buffer *next; /* among the idle */
} Buffer;

enum { CLASSES_PER_DOUBLING = 8, SIZE_CLASSES = 64 * CLASSES_PER_DOUBLING };

/* Start one as `{.device = d}`. */
typedef struct Pool {
    Device *device;
    size_t live, idle, peak; /* bytes; the peak is that of `live` */
    size_t budget;           /* 0 for none */
    bool exact; /* for finding faults: a buffer is new, and ends with the 4-byte word of its last byte */
    bool (*make_room)(struct Pool *pool); /* or NULL; tells whether it found anything else to free */
    Buffer *classes[SIZE_CLASSES];
} Pool;

/* A buffer with one reference, aligned to VECTOR_BYTES, and with an address even if it is empty; or NULL,
 * with the reason in the device's error. */
Buffer *pool_take(Pool *pool, size_t bytes);
void pool_drop(Pool *pool, Buffer *buffer); /* gives up one reference; NULL is fine */
void pool_trim(Pool *pool);                 /* gives the idle buffers back to the device */

/* After a failure that more room might have avoided: frees all that is only kept for later. If there was any,
 * it clears the device's error and gives true, for the caller to try again. */
bool pool_reclaim(Pool *pool);

size_t pool_cap(const Pool *pool); /* the most that its buffers may take */

/* Pinned host memory, which is not recycled; or NULL, with the reason in the device's error. */
void *pinned_alloc(Device *device, size_t bytes);

/* The bytes in a row-major array. Fails for a negative extent, or for more than can be counted. */
bool array_bytes(Type type, int rank, const int64_t *extents, size_t *bytes, Error *error);
