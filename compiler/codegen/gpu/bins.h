/* Bins in shared memory, which gather a block's part of the task's combining scatters. */
#pragma once

#include "compiler/codegen/emitter.h"

/* Comes before all else in a kernel whose blocks stride over the work, and may change `e->threads`. Sets
 * `e->bins` if any scatter gains by them. */
void open_bins(Emitter *e);

/* Gives false, and adds no code, if the scatter has no bins. */
bool add_to_bins(Emitter *e, const Node *scatter, const Point *cell, const Val *values);

/* Combines them into the dests, and lowers `e->blocks` so that this is rare. */
void close_bins(Emitter *e);
void launch_misses(const Emitter *e); /* after the kernel; one of its own, if the bins left it any counts */
