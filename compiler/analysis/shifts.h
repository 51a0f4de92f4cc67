/* Shifts: index nodes that read each element's near neighbour, however the position is spelled. */
#pragma once

#include "compiler/compilation.h"

enum {
    MAX_OFFSET = 8,    /* also how far from either end of an axis a position may be unusual */
    LEAST_EXTENT = 32, /* of an axis that is shifted along */
};

/* The last axis but one, if there is one, and the last. A shift leaves all others alone. */
typedef enum Direction { DOWN, ACROSS, DIRECTIONS } Direction;

typedef struct Interval {
    int low, high;
} Interval;

/* How far a position lies from the reader's own. */
typedef struct Offsets {
    int usual;
    int at_ends[2][MAX_OFFSET]; /* from the first place up, and from the last down; in range if unusual */
    Interval all;
    bool wraps;   /* the usual one goes round the ends */
    bool resizes; /* the source has another extent */
} Offsets;

typedef struct Shift {
    Offsets along[DIRECTIONS];
    bool moves;      /* by any offset but 0, or out of range */
    bool is_stencil; /* it moves, and its source has other readers, which all could share a window */
} Shift;

Shift **find_shifts(Compilation *c); /* by id; NULL for other nodes */

/* Whether the sizes suit a march, and bear out what the shift assumes of them. */
bool shift_is_large(Compilation *c, const Node *index);

/* Whether any elements of a node's operands, even meaningless ones, safely give one of its own. */
bool is_pointwise(const Node *node);

static inline bool has_unusual(const Offsets *offsets) { return offsets->all.low != offsets->all.high; }

/* The node's iota in that direction, or NULL. */
static inline Node *iota_towards(const Node *node, Direction direction) {
    Axes axes = direction == ACROSS ? node->axes : node->axes & ~AXIS(top_bit(node->axes));
    return axes ? node->iotas[top_bit(axes)] : NULL;
}

static inline Interval interval_join(Interval a, Interval b) {
    return (Interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static inline Interval interval_add(Interval a, Interval b) {
    return (Interval){a.low + b.low, a.high + b.high};
}

static inline int words_in(Type type) { return ((int)arr_type_size(type) + 3) / 4; }
