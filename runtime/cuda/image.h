/* Images of CUDA modules. */
#pragma once

#include "runtime/base/error.h"

/* Fails for an image that is empty, or a binary that is cut short: the driver would read past its end. */
bool image_check(const void *image, size_t size, Error *error);

/* A copy to free, or NULL. The driver takes no size, so it is aligned and ends in NUL.
 *
 * The driver keeps what it has compiled, even between processes, and logs nothing for PTX that it has seen.
 * So `fresh` PTX ends in a comment that no other has. */
char *image_copy(const void *image, size_t size, bool fresh);

#define FRESH_COMMENT "\n// loaded by arr at "
