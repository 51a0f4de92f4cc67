/* Scans where many threads share a row. */
#pragma once

#include "compiler/codegen/gpu/lookback.h"

enum { SCAN_THREADS = LOOKBACK_LEVELS * WARP };

/* Writes and ends the kernel; or gives false, having written nothing, if a thread for each row is better. */
bool scan_in_parallel(Emitter *e);
