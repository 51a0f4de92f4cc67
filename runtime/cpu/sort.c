/* Sorts rows of any real type: each key becomes its order, an unsigned integer, and after a radix sort a key
 * again. */
#include "runtime/cpu/sort.h"

#include "runtime/base/error.h"
#include "runtime/base/jobs.h"
#include "runtime/cpu/radix.h"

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

static uint64_t to_orders(Part share, int, const void *order) {
    return conversions[share.size].to_orders(share, *(const KeyOrder *)order);
}

static uint64_t to_keys(Part share, int, const void *order) {
    conversions[share.size].to_keys(share, *(const KeyOrder *)order);
    return 0;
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
    bool lost = on_shares(p, threads, to_orders, &sort->order);
    Aside aside = lost ? set_aside(p, p.spare.keys + length * size) : (Aside){0};
    sort_part(orders, threads);
    on_shares(p, threads, to_keys, &sort->order);
    if (lost) put_back(p, aside);
}

static int threads_of(const Sort *sort) { return threads_for(sort->rows * sort->length, sort->threads); }

/* A worker sorts a run of rows, and has scratch for one. Rows that are few and long have one worker, with all
 * the threads. */
static int worker_count(const Sort *sort) {
    int threads = threads_of(sort);
    if (sort->rows < 2 * threads && threads_for(sort->length, threads) == threads) return sort->rows > 0;
    return sort->rows < threads ? (int)sort->rows : threads;
}

size_t sort_scratch_bytes(const Sort *sort) { return (size_t)worker_count(sort) * worker_bytes(sort); }

typedef struct Runs {
    const Sort *sort;
    char *scratch;
    int workers;
} Runs;

static void sort_run(void *env, int64_t worker) {
    const Runs *runs = env;
    const Sort *sort = runs->sort;
    int workers = runs->workers;
    int threads = workers > 1 ? 1 : threads_for(sort->length, threads_of(sort));
    for (int64_t row = sort->rows * worker / workers; row < sort->rows * (worker + 1) / workers; row++)
        sort_row(sort, row, runs->scratch + (size_t)worker * worker_bytes(sort), threads);
}

void sort_rows(const Sort *sort, void *scratch) {
    int workers = sort->length ? worker_count(sort) : 0;
    run_jobs(sort_run, &(Runs){sort, scratch, workers}, workers, workers);
}
