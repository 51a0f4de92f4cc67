/* Pins short axes to constants. The positions go down through arithmetic to the reads under it, so what is
 * left has no such axis, and what different positions have in common is one node. */
#pragma once

#include "compiler/ir/ir.h"

enum { MAX_TAPS = 81 }; /* the longest axis that is pinned */

typedef struct Pins {
    Graph *g;
    Map done;
} Pins;

static inline bool can_pin(const Node *iota) {
    return ir_is_const(ir_extent(iota)) && ir_extent(iota)->high > 0 && ir_extent(iota)->high <= MAX_TAPS;
}

/* As ir_index, where each position is NULL, a constant in range or an iota. */
Node *pinned(Pins *pins, Node *node, Node *const at[MAX_AXES]);

bool is_plain_fold(const Node *node);  /* positions go down through it: nothing but its inputs has axes */
bool can_open(const Node *fold);       /* its axis can be pinned, and its combiner is plain */
Node **opened(Pins *pins, Node *fold); /* its members, as chains of operations */

/* The opposite: one part for each position along the iota. */
Node *stacked(Graph *g, Node *iota, Node *const *parts);
