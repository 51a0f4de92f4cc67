/* Sorts rows of any real type: each key becomes its order, an unsigned integer, and after a radix sort a key
 * again. */
#include "runtime/cpu/sort.h"

#include "runtime/cpu/radix.h"

#include <omp.h>
#include <string.h>

/* ---- Keys and orders. A row's keys become its spare's orders, and back. */

/* The first tells whether a key was lost: a NaN, or the zero that comes back as the other. */
#define CONVERSIONS(T)                                                                                       \
    static bool orders_##T(Part p, KeyOrder order) {                                                         \
        const T *keys = (T *)p.row.keys, top = (T)1 << (8 * sizeof(T) - 1), most = top - 1;                  \
        T *orders = (T *)p.spare.keys, flips = (T)order.flips, infinity = (T)order.infinity, lost = 0;       \
        _Pragma("omp simd reduction(| : lost)") for (int64_t i = 0; i < p.length; i++) {                     \
            T key = keys[i] ^ flips, size = key & most, sign = -(key >> (8 * sizeof(T) - 1));                \
            T nan = -((T)(infinity - size) >> (8 * sizeof(T) - 1)), floats = -(T)(infinity != 0);            \
            orders[i] = (key & ~floats) | (floats & (nan | (top + ((size ^ sign) - sign))));                 \
            lost |= nan | (key & (T)(size - 1) & top);                                                       \
        }                                                                                                    \
        return infinity && lost;                                                                             \
    }                                                                                                        \
    static void keys_##T(Part p, KeyOrder order) {                                                           \
        const T *orders = (T *)p.spare.keys, top = (T)1 << (8 * sizeof(T) - 1);                              \
        T *keys = (T *)p.row.keys, floats = -(T)(order.infinity != 0);                                       \
        T flips = (T)order.flips ^ (top & floats);                                                           \
        _Pragma("omp simd") for (int64_t i = 0; i < p.length; i++) {                                         \
            T sign = floats & ((orders[i] >> (8 * sizeof(T) - 1)) - 1);                                      \
            keys[i] = (T)((orders[i] ^ sign) - sign) ^ (sign & top) ^ flips;                                 \
        }                                                                                                    \
    }

CONVERSIONS(uint8_t)
CONVERSIONS(uint16_t)
CONVERSIONS(uint32_t)
CONVERSIONS(uint64_t)

static const struct Conversions {
    bool (*to_orders)(Part, KeyOrder);
    void (*to_keys)(Part, KeyOrder);
} conversions[] = {[1] = {orders_uint8_t, keys_uint8_t},
                   [2] = {orders_uint16_t, keys_uint16_t},
                   [4] = {orders_uint32_t, keys_uint32_t},
                   [8] = {orders_uint64_t, keys_uint64_t}};

static bool to_orders(Part p, KeyOrder order, int threads) {
    if (threads == 1) return conversions[p.size].to_orders(p, order);
    bool lost = false;
#pragma omp parallel for num_threads(threads) reduction(| : lost)
    for (int k = 0; k < threads; k++)
        lost |= conversions[p.size].to_orders(share_of_part(p, k, threads), order);
    return lost;
}

static void to_keys(Part p, KeyOrder order, int threads) {
    if (threads == 1) {
        conversions[p.size].to_keys(p, order);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (int k = 0; k < threads; k++) conversions[p.size].to_keys(share_of_part(p, k, threads), order);
}

/* ---- Zeros and NaNs keep their signs and payloads by waiting aside, in the order that they came in. */

typedef struct Aside {
    char *zeros, *nans; /* the first grows up from the start of its room, and the second down from the end */
    int64_t before, zero_count, nan_count; /* `before` counts the keys that sort ahead of the zeros */
} Aside;

static Aside set_aside(Part p, char *room) {
    Aside aside = {room, room + (size_t)p.length * p.size};
    uint64_t zero = (uint64_t)1 << (8 * p.size - 1), nan = zero | (zero - 1);
    for (size_t at = 0; at < (size_t)p.length * p.size; at += p.size) {
        uint64_t order = 0;
        memcpy(&order, p.spare.keys + at, p.size);
        aside.before += order < zero;
        if (order == zero) memcpy(aside.zeros + (size_t)aside.zero_count++ * p.size, p.row.keys + at, p.size);
        if (order == nan) memcpy(aside.nans - (size_t)++aside.nan_count * p.size, p.row.keys + at, p.size);
    }
    return aside;
}

static void put_back(Part p, Aside aside) {
    memcpy(p.row.keys + (size_t)aside.before * p.size, aside.zeros, (size_t)aside.zero_count * p.size);
    char *last = p.row.keys + (size_t)(p.length - aside.nan_count) * p.size;
    for (size_t at = 0; at < (size_t)aside.nan_count * p.size; at += p.size)
        memcpy(last + at, aside.nans - at - p.size, p.size);
}

/* ---- Rows */

/* The scratch has room for the places, the orders and the keys that wait aside. */
static size_t worker_bytes(const Sort *sort) {
    size_t each = (sort->places ? sizeof(int64_t) : 0) + (sort->order.infinity ? 2 : 1) * sort->key_size;
    return ((size_t)sort->length * each + sizeof(int64_t) - 1) & -sizeof(int64_t);
}

static void sort_row(const Sort *sort, int64_t index, char *scratch, int threads) {
    size_t length = (size_t)sort->length, size = sort->key_size;
    Part p = {{(char *)sort->keys + (size_t)index * length * size}, {scratch}, sort->length, size};
    Part orders = {p.spare, p.row, p.length, size, 8 * (int)size};
    if (sort->places) {
        orders.row = (Row){p.spare.keys += length * sizeof(int64_t), sort->places + (size_t)index * length};
        orders.spare.places = (int64_t *)scratch;
        for (int64_t i = 0; i < p.length; i++) orders.row.places[i] = i;
    }
    bool lost = to_orders(p, sort->order, threads);
    Aside aside = lost ? set_aside(p, p.spare.keys + length * size) : (Aside){0};
    sort_part(orders, threads);
    to_keys(p, sort->order, threads);
    if (lost) put_back(p, aside);
}

static int threads_of(const Sort *sort) {
    int most = omp_get_max_threads();
    return threads_for(sort->rows * sort->length, most < MOST_THREADS ? most : MOST_THREADS);
}

/* A worker sorts a run of rows, and has scratch for one. Rows that are few and long have one worker, with all
 * the threads. */
static int worker_count(const Sort *sort) {
    int threads = threads_of(sort);
    if (sort->rows < 2 * threads && threads_for(sort->length, threads) == threads) return sort->rows > 0;
    return sort->rows < threads ? (int)sort->rows : threads;
}

size_t sort_scratch_bytes(const Sort *sort) { return (size_t)worker_count(sort) * worker_bytes(sort); }

static void sort_run(const Sort *sort, int worker, int workers, char *scratch) {
    int threads = workers > 1 ? 1 : threads_for(sort->length, threads_of(sort));
    for (int64_t row = sort->rows * worker / workers; row < sort->rows * (worker + 1) / workers; row++)
        sort_row(sort, row, scratch + (size_t)worker * worker_bytes(sort), threads);
}

void sort_rows(const Sort *sort, void *scratch) {
    int workers = sort->length ? worker_count(sort) : 0;
    if (workers == 1) sort_run(sort, 0, 1, scratch);
    if (workers <= 1) return;
#pragma omp parallel for num_threads(workers)
    for (int worker = 0; worker < workers; worker++) sort_run(sort, worker, workers, scratch);
}
