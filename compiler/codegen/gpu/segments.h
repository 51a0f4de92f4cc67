/* The traversal for a fold whose rows have lengths that come from data. */
#pragma once

#include "compiler/codegen/emitter.h"

void launch_segments(Planner *p, Task *task);

/* The same in two phases of a cooperative kernel. The second is due if the first gives it pieces. */
const struct Pieces *walk_segments(Emitter *e);
void walk_pieces(Emitter *e, const struct Pieces *pieces);
