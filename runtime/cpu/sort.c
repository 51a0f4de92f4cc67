/* Sorts rows in parallel: short ones by insertion, and the others by radix, a byte at a time from the lowest.
 */
#include "runtime/cpu/sort.h"

#include <omp.h>
#include <stdbool.h>
#include <string.h>

enum { SHORT_ROW = 64, DIGITS = 256, KEYS_WORTH_THREADS = 1 << 13 };

/* Each size of key gets its own copy of these functions, in which the size is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

typedef struct Row {
    char *keys;
    int64_t *places;
    KeyOrder order;
} Row;

SPECIALISED uint64_t key_at(Row row, int64_t i, size_t size) {
    uint64_t key = 0;
    memcpy(&key, row.keys + (size_t)i * size, size);
    return key;
}

SPECIALISED uint64_t order_of(Row row, uint64_t key, size_t size) {
    key ^= row.order.flips;
    if (!row.order.infinity) return key;
    uint64_t top = (uint64_t)1 << (8 * size - 1), magnitude = key & (top - 1),
             sign = -(key >> (8 * size - 1));
    return magnitude > row.order.infinity ? top | (top - 1) : top + ((magnitude ^ sign) - sign);
}

SPECIALISED uint64_t order_at(Row row, int64_t i, size_t size) {
    return order_of(row, key_at(row, i, size), size);
}

SPECIALISED int64_t place_at(Row row, int64_t i) { return row.places ? row.places[i] : 0; }

SPECIALISED void put(Row row, int64_t i, uint64_t key, int64_t place, size_t size) {
    memcpy(row.keys + (size_t)i * size, &key, size);
    if (row.places) row.places[i] = place;
}

SPECIALISED void insertion_sort(Row row, int64_t length, size_t size) {
    for (int64_t i = 1; i < length; i++) {
        uint64_t key = key_at(row, i, size), order = order_of(row, key, size);
        int64_t to = i;
        for (; to > 0 && order_at(row, to - 1, size) > order; to--)
            put(row, to, key_at(row, to - 1, size), place_at(row, to - 1), size);
        put(row, to, key, i, size);
    }
}

static size_t digit(uint64_t order, size_t byte) { return order >> 8 * byte & (DIGITS - 1); }

SPECIALISED void radix_pass(Row to, Row from, int64_t length, size_t byte, const int64_t *counts,
                            size_t size) {
    int64_t next[DIGITS], total = 0;
    for (int d = 0; d < DIGITS; total += counts[d++]) next[d] = total;
    for (int64_t i = 0; i < length; i++) {
        uint64_t key = key_at(from, i, size);
        put(to, next[digit(order_of(from, key, size), byte)]++, key, place_at(from, i), size);
    }
}

SPECIALISED void radix_sort(Row row, Row spare, int64_t length, size_t size) {
    int64_t counts[sizeof(uint64_t)][DIGITS];
    memset(counts, 0, size * sizeof *counts);
    for (int64_t i = 0; i < length; i++)
        for (size_t byte = 0; byte < size; byte++) counts[byte][digit(order_at(row, i, size), byte)]++;

    bool moved = false;
    for (size_t byte = 0; byte < size; byte++) {
        if (counts[byte][digit(order_at(row, 0, size), byte)] == length) continue; /* all have one digit */
        radix_pass(moved ? row : spare, moved ? spare : row, length, byte, counts[byte], size);
        moved = !moved;
    }
    for (int64_t i = 0; moved && i < length; i++)
        put(row, i, key_at(spare, i, size), place_at(spare, i), size);
}

SPECIALISED void sort_sized(Row row, Row spare, int64_t length, size_t size) {
    if (length <= SHORT_ROW)
        insertion_sort(row, length, size);
    else
        radix_sort(row, spare, length, size);
}

static void sort_row(const Sort *sort, int64_t index, char *scratch) {
    size_t length = (size_t)sort->length, first = (size_t)index * length;
    Row row = {(char *)sort->keys + first * sort->key_size, NULL, sort->order},
        spare = {scratch, NULL, sort->order};
    if (sort->places) {
        row.places = sort->places + first;
        spare = (Row){scratch + length * sizeof(int64_t), (int64_t *)scratch, sort->order};
        for (int64_t i = 0; i < sort->length; i++) row.places[i] = i;
    }
    switch (sort->key_size) {
    case 1: sort_sized(row, spare, sort->length, 1); break;
    case 2: sort_sized(row, spare, sort->length, 2); break;
    case 4: sort_sized(row, spare, sort->length, 4); break;
    default: sort_sized(row, spare, sort->length, 8);
    }
}

/* A worker sorts a run of rows, and has scratch for one. */
static int64_t worker_count(const Sort *sort) {
    int64_t threads = sort->rows * sort->length < KEYS_WORTH_THREADS ? 1 : omp_get_max_threads();
    return sort->rows < threads ? sort->rows : threads;
}

static size_t worker_bytes(const Sort *sort) {
    size_t bytes = (size_t)sort->length * (sort->key_size + (sort->places ? sizeof(int64_t) : 0));
    return (bytes + sizeof(int64_t) - 1) & -sizeof(int64_t);
}

size_t sort_scratch_bytes(const Sort *sort) { return (size_t)worker_count(sort) * worker_bytes(sort); }

void sort_rows(const Sort *sort, void *scratch) {
    int64_t workers = sort->length ? worker_count(sort) : 0;
#pragma omp parallel for if (workers > 1)
    for (int64_t w = 0; w < workers; w++)
        for (int64_t row = sort->rows * w / workers; row < sort->rows * (w + 1) / workers; row++)
            sort_row(sort, row, (char *)scratch + (size_t)w * worker_bytes(sort));
}
