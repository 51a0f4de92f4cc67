/* What the threads of a warp or a block work out together. Operands keep the order of the threads. */
#pragma once

#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/gpu.h"

Val lane_of_thread(Gen *g);
Val warp_of_thread(Gen *g);

Val *shuffle_all(Emitter *e, Shuffle how, const Val *values, int width, int by);

/* Shared memory for `count` tuples. */
Ptr *shared_tuples(Emitter *e, Monoid m, int count);

/* Over each aligned team of `size` threads, a power of two; a team of more than a warp is the whole block.
 * Every thread gets its team's result. */
Val *team_fold(Emitter *e, Monoid m, Val *values, int size);

Val *warp_scan(Emitter *e, Monoid m, Val *values);             /* inclusive */
Val *from_lane_below(Emitter *e, Monoid m, const Val *values); /* the identity in the first */

/* From each warp's total, gives that of the block's earlier warps, and sets `all`. */
Val *scan_warps(Emitter *e, Monoid m, const Val *own, Val **all);

Val *block_prefix(Emitter *e, Monoid m, Val *values); /* exclusive */
