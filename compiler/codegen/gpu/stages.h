/* The rows that a march's stages keep in registers, and how each gets its next. */
#pragma once

#include "compiler/codegen/emitter.h"
#include "compiler/schedule/march.h"

enum { AHEAD = 2 }; /* rows that are loaded before they are due */

/* A stage's registers for one plane. A row has the lane's own cells, from 0 on, and the neighbours' on either
 * side. */
typedef struct Window {
    Interval cells;
    Var *kept, *queue;
    Val *rows; /* in this turn: the new one, and then ever older ones */
} Window;

typedef struct Marcher {
    Emitter *e;
    March *march;
    const Node *grid; /* on the task's axes */
    bool has_rows;
    int cells, pack;      /* a lane's cells, and the elements in each */
    int span;             /* a lane's elements */
    Interval halo;        /* columns, in whole lanes */
    int planes;           /* that a tile stores */
    Interval leads, slab; /* the rows and the planes that its stages have, from those being stored */
    int warm_up;          /* turns before the first store */

    /* The tile in hand. */
    bool at_edge;
    Point batch; /* on the task's axes */
    Node *row, *column;
    int plane;        /* the one in hand, from the batch's */
    Window **windows; /* by stage */
} Marcher;

static inline int floor_divide(int a, int b) { return (a - (a % b + b) % b) / b; }
static inline int ceiling_divide(int a, int b) { return -floor_divide(-a, b); }
static inline Node *extent_towards(const Node *node, Direction d) { return ir_extent(iota_towards(node, d)); }

static inline Interval planes_of(const Marcher *m, const Stage *stage) {
    return (Interval){stage->needed[DEEP].low, stage->needed[DEEP].high + m->planes};
}

#define EACH_PLANE(m, stage)                                                                                 \
    for ((m)->plane = planes_of(m, stage).low; (m)->plane < planes_of(m, stage).high; (m)->plane++)

static inline Window *window_of(const Marcher *m, const Stage *stage, int plane) {
    return &m->windows[stage->number][plane - stage->needed[DEEP].low];
}

int run_of_cells(const Marcher *m, const Node *node);
Node *plane_in_hand(const Marcher *m);
Point cell_point(const Marcher *m, const Node *node, int lead, int cell);
Val has_plane(const Marcher *m, const Node *node);
Val has_column(const Marcher *m, const Node *node, int cell);
Val cell_of(const Marcher *m, const Node *node, int deeper, int row, int cell);
bool needs_test(const March *march, const Stage *stage, Direction d);
Ptr words_at(const Marcher *m, const Node *node, int lead, Sharing sharing);
Window open_window(const Marcher *m, const Stage *stage);
void advance_stage(const Marcher *m, const Stage *stage);
