/* Stable sorting of unsigned integers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Row {
    char *keys;
    int64_t *places; /* which move with the keys; or NULL */
} Row;

/* Keys that differ only in their lowest `bits`. They lie in `row`, and `spare` has room for as many. */
typedef struct Part {
    Row row, spare;
    int64_t length;
    size_t size;
    int bits;
    bool ends_in_spare;
} Part;

void sort_part(Part p, int threads);

int threads_for(int64_t keys, int most);

/* Cuts the part into a share for each thread, and does a job on each. Gives the OR of what those give. */
typedef uint64_t ShareJob(Part share, int index, const void *env);
uint64_t on_shares(Part p, int threads, ShareJob *job, const void *env);
