/* Free lists of device buffers, by size class. */
#include "runtime/pool.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SMALLEST = 256,
    MOST_WASTE = 2 << 20, /* in one new buffer */
    SPARE = 64 << 20,     /* may lie idle however little has been in use */
    LEAST_CAP = 64 << 20, /* a budget below this only makes chunks smaller */
};

/* The distance between neighbouring classes around this size. */
static size_t class_step(size_t bytes) {
    return ((size_t)1 << (63 - __builtin_clzll(bytes - 1))) / CLASSES_PER_DOUBLING;
}

static size_t capacity_for(size_t bytes) {
    if (bytes <= SMALLEST) return SMALLEST;
    size_t step = class_step(bytes) < MOST_WASTE ? class_step(bytes) : MOST_WASTE;
    return (bytes + step - 1) & -step;
}

static size_t exact_capacity_for(size_t bytes) {
    return bytes ? (bytes + WORD_BYTES - 1) & -(size_t)WORD_BYTES : 1;
}

static Buffer **free_list(Pool *pool, size_t capacity) {
    int doublings = __builtin_ctzll(class_step(capacity));
    return &pool->classes[(size_t)doublings * CLASSES_PER_DOUBLING + ((capacity - 1) >> doublings)];
}

static void destroy(Pool *pool, Buffer *buffer) {
    pool->device->ops->release(pool->device, buffer->address);
    free(buffer);
}

void pool_trim(Pool *pool) {
    for (int k = 0; k < SIZE_CLASSES; k++)
        while (pool->classes[k]) {
            Buffer *buffer = pool->classes[k];
            pool->classes[k] = buffer->next;
            destroy(pool, buffer);
        }
    pool->idle = 0;
}

static bool give_way(Pool *pool) {
    bool any = (pool->make_room && pool->make_room(pool)) || pool->idle;
    pool_trim(pool);
    return any;
}

bool pool_reclaim(Pool *pool) {
    if (!give_way(pool)) return false;
    error_clear(pool->device->error);
    return true;
}

static Buffer *reuse(Pool *pool, size_t capacity) {
    Buffer **link = free_list(pool, capacity);
    while (*link && (*link)->capacity < capacity) link = &(*link)->next;
    Buffer *buffer = *link;
    if (!buffer) return NULL;
    *link = buffer->next;
    pool->idle -= buffer->capacity;
    return buffer;
}

/* Where memory is plentiful a buffer of up to twice the size will do, or an array that shrinks from turn to
 * turn would have one of every class. */
static Buffer *reuse_larger(Pool *pool, size_t capacity) {
    if (pool->budget || pool->live / 2 + capacity > pool->device->info.memory / 4) return NULL;
    Buffer *buffer = NULL;
    for (size_t size = capacity; !buffer && size < 2 * capacity;)
        buffer = reuse(pool, size = (size + class_step(size + 1)) & -class_step(size + 1));
    return buffer;
}

size_t pool_cap(const Pool *pool) {
    size_t cap = pool->budget < LEAST_CAP ? LEAST_CAP : pool->budget, all = pool->device->info.memory;
    return pool->budget && cap < all ? cap : all;
}

/* Leaves `*address` NULL if there is no room. The device's size is checked here, since an operating system
 * would promise more than it has, and kill the process later. */
static bool allocate(Pool *pool, size_t capacity, void **address) {
    Device *device = pool->device;
    size_t room = pool->live < pool_cap(pool) ? pool_cap(pool) - pool->live : 0;
    if (capacity > room) return true;
    if (pool->idle > room - capacity || pool->idle > 2 * pool->peak + SPARE) pool_trim(pool);
    if (!device->ops->allocate(device, capacity, address)) return false;
    return *address || !give_way(pool) || device->ops->allocate(device, capacity, address);
}

static Buffer *create(Pool *pool, size_t capacity) {
    Buffer *buffer = calloc(1, sizeof *buffer);
    if (buffer && allocate(pool, capacity, &buffer->address) && buffer->address) {
        buffer->capacity = capacity;
        return buffer;
    }
    free(buffer);
    return NULL;
}

/* A narrow cell is swapped with the rest of its word, which a sanitizer must not take for unset memory. */
static bool clear_padding(Pool *pool, const Buffer *buffer) {
    size_t padding = -buffer->bytes % WORD_BYTES;
    return !padding ||
           pool->device->ops->zero(pool->device, (char *)buffer->address + buffer->bytes, padding);
}

Buffer *pool_take(Pool *pool, size_t bytes) {
    size_t capacity = pool->exact ? exact_capacity_for(bytes) : capacity_for(bytes);
    Buffer *buffer = pool->exact ? NULL : reuse(pool, capacity);
    if (!buffer && !pool->exact) buffer = reuse_larger(pool, capacity);
    if (!buffer) buffer = create(pool, capacity);
    if (!buffer) {
        const Device *device = pool->device;
        error_set(device->error, NOWHERE,
                  "out of memory on %s: %zu bytes are needed, and arrays already hold %zu of %s %zu",
                  device->info.id, bytes, pool->live,
                  pool_cap(pool) < device->info.memory ? "the budget's" : "its", pool_cap(pool));
        return NULL;
    }
    buffer->bytes = bytes;
    buffer->references = 1;
    pool->live += buffer->capacity;
    if (pool->live > pool->peak) pool->peak = pool->live;
    if (!pool->exact || clear_padding(pool, buffer)) return buffer;
    pool_drop(pool, buffer);
    return NULL;
}

void pool_drop(Pool *pool, Buffer *buffer) {
    if (!buffer || --buffer->references > 0 || !buffer->capacity) return;
    pool->live -= buffer->capacity;
    if (pool->exact || pool->idle + buffer->capacity > pool->device->info.memory / 2) {
        destroy(pool, buffer);
        return;
    }
    Buffer **list = free_list(pool, buffer->capacity);
    buffer->next = *list;
    *list = buffer;
    pool->idle += buffer->capacity;
}

/* An operating system would promise more than it has, and kill the process when the memory is written. */
void *pinned_alloc(Device *device, size_t bytes) {
    void *address = NULL;
    if (bytes <= cpu_describe().memory) device->ops->pin(device, bytes ? bytes : 1, &address);
    if (!address) error_set(device->error, NOWHERE, "out of memory: %zu pinned bytes are needed", bytes);
    return address;
}

static bool refuse_shape(Type type, int rank, const int64_t *extents, const char *fault, Error *error) {
    char shape[sizeof error->message] = "";
    for (int k = 0, size = 0; k < rank && size < (int)sizeof shape; k++)
        size += snprintf(shape + size, sizeof shape - (size_t)size, "%s%" PRId64, k ? ", " : "", extents[k]);
    return error_set(error, NOWHERE, "the shape of %s[%s] %s", arr_type_name(type), shape, fault);
}

/* An extent of 0 does not excuse the others, whose products are strides. */
bool array_bytes(Type type, int rank, const int64_t *extents, size_t *bytes, Error *error) {
    int64_t product = (int64_t)arr_type_size(type);
    bool empty = false;
    for (int k = 0; k < rank; k++) {
        if (extents[k] < 0) return refuse_shape(type, rank, extents, "has a negative extent", error);
        if (extents[k] == 0)
            empty = true;
        else if (ckd_mul(&product, product, extents[k]))
            return refuse_shape(type, rank, extents, "is too large: its size in bytes overflows", error);
    }
    *bytes = empty ? 0 : (size_t)product;
    return true;
}
