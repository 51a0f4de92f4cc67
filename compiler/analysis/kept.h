/* The arrays that are stored whatever the schedule chooses: results, and a loop's next values. */
#pragma once

#include "compiler/compilation.h"

static inline bool *find_kept(Compilation *c) { /* by id */
    bool *kept = NODE_TABLE_OF(c, bool);
    EACH (each, c->nodes) {
        const Node *node = *each;
        if (node->is.kind == NODE_STORE && node->axes && node->axes == node->in[0]->axes)
            kept[node->in[0]->id] = true;
        if (node->is.kind != NODE_LOOP || node->is.flags & IN_THREAD) continue;
        Loop loop = ir_as_loop(node);
        for (int i = 0; i < loop.width; i++) kept[loop.nexts[i]->id] |= loop.nexts[i]->axes != 0;
    }
    return kept;
}
