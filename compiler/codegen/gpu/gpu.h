/* The GPU's words. */
#pragma once

#include "compiler/codegen/gen.h"

enum { WARP = 32, GLOBAL_SPACE = 1, SHARED_SPACE = 3 };

/* Marks a function as a kernel for blocks of exactly `threads`. */
void gpu_mark_kernel(Gen *g, LLVMValueRef function, int threads);
void gpu_limit_registers(Gen *g, LLVMValueRef kernel,
                         int blocks); /* so that a multiprocessor holds as many */

/* Grids and blocks have one dimension. All three are i64. */
Val gpu_thread(Gen *g);
Val gpu_block(Gen *g);
Val gpu_block_count(Gen *g);

Ptr gpu_shared(Gen *g, Type type, int count); /* aligned to VECTOR_BYTES */

static inline bool gpu_can_fetch(const Gen *g) { return g->target.capability >= 90; } /* as LLVM has it */
void gpu_fetch_into_cache(Gen *g, Ptr at); /* of global memory; nothing waits for it */

void gpu_pause(Gen *g, int nanoseconds);
void gpu_block_fence(Gen *g); /* as gen_fence, among the block's threads */

/* Every thread of the block must reach a barrier, and every lane of the warp the rest. */
void gpu_barrier(Gen *g);
void gpu_warp_barrier(Gen *g);
Val gpu_ballot(Gen *g, Val condition); /* a u32 */

typedef enum Shuffle {
    SHUFFLE_FROM, /* the value of lane `by` */
    SHUFFLE_UP,   /* of the lane `by` below; its own where there is none */
    SHUFFLE_XOR,
} Shuffle;

Val gpu_shuffle(Gen *g, Shuffle how, Val value, Val by); /* of any type; `by` is any integer */
