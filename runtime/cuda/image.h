/* Images of CUDA modules. */
#pragma once

#include "runtime/base/error.h"

/* Fails for an image that is empty, or a binary that is cut short: the driver would read past its end. */
bool image_check(const void *image, size_t size, Error *error);
