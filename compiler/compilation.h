/* What every stage of one compilation shares. */
#pragma once

#include "compiler/pipeline.h"
#include "compiler/sizes.h"
#include "compiler/tuning.h"

typedef struct Compilation {
    Arena *arena;
    CompileOptions options;
    Tuning tuning;
    Sizes sizes;

    Function function; /* as the passes so far have left it */
    Nodes nodes;       /* those that it reaches, by rising id */
    LIST(Graph *) graphs;

    LIST(const char *) notes; /* for the explanation: how passes have changed the program's arrays */

    Intake *intakes;  /* by parameter */
    uint64_t outlets; /* the results that go to their sinks a chunk at a time */

    Blob packed; /* the plan, so that a new one is just what the cache or a built library would give */
} Compilation;

static inline bool is_let_out(const Compilation *c, int result) {
    return result < MAX_OUTLETS && c->outlets >> result & 1;
}

static inline bool for_gpu(const Compilation *c) { return c->options.target.capability != 0; }

static inline bool can_fuse_stencils(const Compilation *c) { return for_gpu(c) && !c->options.unfused; }

/* Every CPU gets the plan of one with so many threads, so that floats combine in the same order on any. */
enum { PLANNED_THREADS = 16 };

static inline int device_processors(const Compilation *c) {
    return for_gpu(c) ? c->options.target.processors : PLANNED_THREADS;
}

/* How many threads it takes to keep the device busy. */
static inline int device_threads(const Compilation *c) {
    return device_processors(c) * c->options.target.threads_per_processor;
}

/* A zeroed table with an entry for each node's id. */
#define NODE_TABLE_OF(c, type) NEW((c)->arena, type, (c)->function.graph->nodes.count)
