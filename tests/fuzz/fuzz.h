/* What the targets for libFuzzer share. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy to free, which ends in NUL. */
static inline char *as_text(const uint8_t *data, size_t size) {
    return memcpy(calloc(1, size + 1), data, size);
}

/* Whatever arr is given, the fault is never its own. */
static inline void expect_no_internal_error(const char *message) {
    if (message && strstr(message, "internal error")) abort();
}
