/* What the benchmarks in C share. */
#pragma once

#include <arr/arr.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static inline void require(const arr_context *context, bool ok) {
    if (ok) return;
    fprintf(stderr, "%s\n", arr_error(context) ? arr_error(context) : "error: a call to the driver failed");
    exit(1);
}
