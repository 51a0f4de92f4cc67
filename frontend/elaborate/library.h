/* The files of frontend/library. */
#pragma once

#include "runtime/base/error.h"

extern const Source library_sources[]; /* one with no name ends them */
