/* Transposing maps whose extents allow no vectors. */
#pragma once

#include "compiler/codegen/emitter.h"

/* The task reads along the axis at `place`, and writes along those after it. False if that would not pay. */
bool walk_staged_tiles(Emitter *e, int place);
