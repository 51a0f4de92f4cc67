/* A row's scan in shared memory, where the rest of its kernel loads it. */
#pragma once

#include "compiler/codegen/emitter.h"

void scan_into_shared(Emitter *e, Node *scan, const Point *row); /* by the whole block */
