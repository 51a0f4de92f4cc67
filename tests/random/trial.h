/* Runs one random program in each way, and reports the least part of it that goes wrong. */
#pragma once

#include <arr/arr.h>

typedef struct Campaign {
    arr_context *context; /* NULL for the interpreter alone */
    bool brief, show;
    int *reached; /* how many programs reached each aim; NULL not to count */
} Campaign;

bool try_seed(const Campaign *campaign, uint64_t seed);
