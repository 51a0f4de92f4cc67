/* The run-time side of sequences. */
#pragma once

#include "runtime/context.h"

/* How many elements make a chunk, if each needs so many bytes on the device. */
int64_t elements_that_fit(const Pool *pool, double bytes);
