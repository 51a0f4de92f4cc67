/* How often each node is read. */
#pragma once

#include "compiler/compilation.h"

/* By id. Each operand that it is counts, and so does each result. */
static inline int *count_users(const Compilation *c) {
    int *users = NODE_TABLE_OF(c, int);
    EACH (node, c->nodes)
        for (int i = 0; i < (*node)->count; i++) users[(*node)->in[i]->id]++;
    EACH (result, c->function.results) users[(*result)->id]++;
    return users;
}
