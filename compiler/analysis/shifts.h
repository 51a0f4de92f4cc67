/* Shifts: index nodes that read each element's near neighbour, however the position is spelled. */
#pragma once

#include "compiler/compilation.h"

enum {
    MAX_OFFSET = 8,    /* also how far from either end of an axis a position may be unusual */
    LEAST_EXTENT = 32, /* of an axis that is shifted along */
    DEEP_HALO = 3,     /* planes on either side, past which a chain of stencils is cut */
};

/* The last three axes, or those of them that there are. A shift leaves all others alone. */
typedef enum Direction { DEEP, DOWN, ACROSS, DIRECTIONS } Direction;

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
    bool moves;        /* by any offset but 0, or out of range */
    bool is_deep;      /* from one plane to another */
    bool is_stencil;   /* a march would spare it loads that others make too, or dear positions */
    bool is_chained;   /* its source comes from a stencil */
    bool is_rich;      /* chained, dear, or one of many offsets outside any loop */
    bool has_boundary; /* near the ends it does more than add its offsets */
} Shift;

Shift **find_shifts(Compilation *c); /* by id; NULL for other nodes */

bool is_shift(const Node *node);

const Node *length_under(const Node *extent); /* what it differs from by a constant; NULL if it is one */

/* Of one position, in a source of that extent. They hold if the length under that is LEAST_EXTENT or more. */
bool find_offsets(const Node *position, const Node *iota, const Node *extent, Offsets *offsets);

bool suits_march(Compilation *c, const Node *node);     /* by its size */
bool shift_is_large(Compilation *c, const Node *index); /* so does its source, as the shift assumes */

/* Whether a task should march for its sake. A lone stencil gains only where memory is the limit; short of
 * that, a loop of them does better as one cooperative kernel. */
bool repays_march(Compilation *c, const Node *index, const Shift *shift);

/* Whether the position is the iota plus a constant. */
static inline bool is_offset(const Node *position, const Node *iota) {
    return position == iota ||
           (ir_is_op(position, OP_ADD) && position->in[0] == iota && ir_is_const(position->in[1]));
}

/* Whether any elements of a node's operands, even meaningless ones, safely give one of its own. */
bool is_pointwise(const Node *node);

/* Whether a march keeps the operand in rows. Others are computed where they are wanted. So is a mask made of
 * a condition on rows and one on columns, which is cheaper than keeping it. */
static inline bool comes_in_rows(const Node *operand, const Node *user) {
    bool is_mask = (ir_is_op(operand, OP_AND) || ir_is_op(operand, OP_OR)) && operand->is.type == ARR_BOOL &&
                   operand->in[0]->axes != user->axes && operand->in[1]->axes != user->axes;
    return operand->axes == user->axes && !operand->formula && !is_mask;
}

static inline bool has_unusual(const Offsets *offsets) { return offsets->all.low != offsets->all.high; }

/* The node's iota in that direction, or NULL. */
static inline Node *iota_towards(const Node *node, Direction direction) {
    Axes axes = node->axes;
    for (Direction d = ACROSS; axes && d > direction; d--) axes &= ~AXIS(top_bit(axes));
    return axes ? node->iotas[top_bit(axes)] : NULL;
}

static inline Interval interval_join(Interval a, Interval b) {
    return (Interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static inline Interval interval_add(Interval a, Interval b) {
    return (Interval){a.low + b.low, a.high + b.high};
}

/* The farthest that it reads in any direction. */
int reach_of(const Shift *shift);

/* A warp for each of many planes makes a large block, whose threads have half the registers. */
static inline int registers_to_march(const Compilation *c, bool is_deep) {
    return c->tuning.march_registers / (is_deep ? 2 : 1);
}

/* About how many registers a lane needs to keep rows of four cells, with their neighbours. */
static inline int registers_for(const Node *node, int rows, Interval beside) {
    int neighbours = beside.high - beside.low, words = ((int)arr_type_size(node->is.type) + 3) / 4;
    return rows * words * (4 + (neighbours > 2 ? neighbours : 2));
}
