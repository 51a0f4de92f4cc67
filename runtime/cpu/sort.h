/* Stable sorting on the CPU. */
#pragma once

#include "runtime/order.h"

typedef struct Sort {
    size_t key_size;
    KeyOrder order;
    int64_t rows, length;
    void *keys;
    int64_t *places; /* gets the place in its row that each key came from; may be NULL */
    int threads;     /* the most */
} Sort;

size_t sort_scratch_bytes(const Sort *sort);
void sort_rows(const Sort *sort, void *scratch);
