/* Where the CUDA toolkit's maths library is. */
#pragma once

#include "runtime/base/arena.h"

const char *libdevice_path(Arena *arena); /* or NULL */
