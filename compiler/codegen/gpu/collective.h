/* What the threads of a warp or a block work out together. Operands keep the order of the threads. */
#pragma once

#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/gpu.h"

Val lane_of_thread(Gen *g);
Val warp_of_thread(Gen *g);
Val is_first_lane(Gen *g);
Val is_first_thread(Gen *g);
Val warp_running_sum(Gen *g, Val value); /* of integers, with its own */

/* A team is `size` threads, a power of two, that lie `e->abreast` apart. One that is not within a warp has,
 * with the others abreast of it, the whole block. */
Val place_abreast(Emitter *e);
Val place_in_team(Emitter *e, int size);

Val *team_fold(Emitter *e, Monoid m, Val *values, int size); /* every thread gets its team's result */

/* For a team within a warp. */
Val *team_scan(Emitter *e, Monoid m, Val *values, int size);           /* inclusive */
Val *from_previous(Emitter *e, Monoid m, const Val *values, int size); /* the identity in the first */
Val *from_last(Emitter *e, Monoid m, Val *values, int size);

/* Folds `count` tuples, which stand for the places from `first` on, as far as those are before `end`. */
Val *fold_run_before(Emitter *e, Monoid m, Val *tuples, Val first, int count, Val end);

/* Shared memory with `count` places, each for a total of every row abreast. The threads of a warp that have
 * one row must bring the same total. */
Ptr *shared_totals(Emitter *e, Monoid m, int count);
void share_total(Emitter *e, Monoid m, const Ptr *totals, Val place, const Val *values);
Val *fold_shared(Emitter *e, Monoid m, const Ptr *totals, int count, Val end); /* those before `end` */

/* From each warp's total, gives that of the block's earlier warps, and sets `all`. Only once in a kernel. */
Val *scan_warps(Emitter *e, Monoid m, const Val *own, Val **all);
