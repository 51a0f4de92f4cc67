/* Regions. A node belongs to the innermost loop or combiner whose variables it reads, so whatever is
 * invariant has already left. */
#pragma once

#include "compiler/compilation.h"

typedef struct Region {
    struct Region *parent; /* NULL for the function itself */
    Node *owner;           /* a loop, or the tuple that has the combiner */
    int level;
    Node *thread;    /* the outermost owner, up to this one, that runs inside a thread; or NULL */
    bool has_arrays; /* it updates an array, or holds a scan or a scatter: in a thread, it needs scratch */

    struct Task *task, *end; /* the schedule's: the task that runs it, and what follows its last task */
    LIST(struct Task *) tasks, ridden; /* the latter: those whose rows a fold rides */
} Region;

typedef struct Regions {
    Region *root;
    Region **of;     /* by id */
    Region **inside; /* by the id of an owner */
} Regions;

Regions find_regions(Compilation *c);

/* Whether a loop's variable has axes beyond the batch. */
static inline bool is_array_state(Loop loop, int slot) { return loop.vars[slot]->axes & ~loop.vars[0]->axes; }
