/* From a graph to a plan. */
#pragma once

#include "compiler/ir/ir.h"
#include "runtime/pack.h"

enum { MAX_OUTLETS = 64 };

typedef struct CompileOptions {
    Target target;

    /* One for each parameter. The plan is tuned for these, and serves their whole size class. NULL gives a
     * plan for typical arguments: large and dense. */
    const Argument *arguments;

    bool unfused;  /* store every node that can be stored: slow, and a test oracle */
    bool any_size; /* serve every size, as long as the same arguments are dense */
    bool listings; /* keep the graph and the LLVM module as text */

    uint64_t sinks; /* the results, among the first MAX_OUTLETS, that may be given away in chunks */
} CompileOptions;

/* Leaves the function as it is. Gives NULL, and the reason in `error`, on failure. */
Plan *compile(const Function *function, const CompileOptions *options, Error *error);

/* Packs all that the plan would depend on, but for the arguments (key.c). Throws. */
void pack_compilation(Packer *key, const Function *function, CompileOptions options);
