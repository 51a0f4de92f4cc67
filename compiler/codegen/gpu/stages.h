/* The rows that a march's stages keep in registers, and how each gets its next. */
#pragma once

#include "compiler/codegen/emitter.h"
#include "compiler/schedule/march.h"

enum { AHEAD = 2 }; /* rows that are loaded before they are due */

/* A stage's registers. A row has the lane's own cells, from 0 on, and the neighbours' on either side. */
typedef struct Window {
    Interval cells;
    Var *kept, *queue;
    Val *rows;    /* in this turn: the new one, and then ever older ones */
    Val **planes; /* for each of those that has been swapped in this turn: that row of the planes nearby */
} Window;

typedef struct Marcher {
    Emitter *e;
    March *march;
    const Node *grid; /* on the task's axes */
    bool has_rows;
    bool is_wide;    /* a turn has so many loads that none need go ahead */
    int cells, pack; /* a lane's cells, and the elements in each */
    int span;        /* a lane's elements */
    Interval halo;   /* columns, in whole lanes */
    Interval leads;  /* the rows that its stages have, from the one being stored */
    int warm_up;     /* turns before the first store */

    /* Where shifts cross planes. */
    Interval deep_halo;
    Ptr swapped; /* shared memory for a row of every warp */

    /* The tile in hand. */
    bool at_edge;
    Point batch; /* on the task's axes */
    Node *plane, *row, *column;
    Window *windows; /* by stage */
} Marcher;

static inline int floor_divide(int a, int b) { return (a - (a % b + b) % b) / b; }
static inline int ceiling_divide(int a, int b) { return -floor_divide(-a, b); }
static inline Node *extent_towards(const Node *node, Direction d) { return ir_extent(iota_towards(node, d)); }

int run_of_cells(const Marcher *m, const Node *node);
Point cell_point(const Marcher *m, const Node *node, int lead, int cell);
Val has_plane(const Marcher *m, const Node *node);
Val has_column(const Marcher *m, const Node *node, int cell);
Val cell_of(const Marcher *m, const Node *node, int deeper, int row, int cell);
bool needs_test(const March *march, const Stage *stage, Direction d);
Ptr words_at(const Marcher *m, const Node *node, int lead, Sharing sharing);
Window open_window(const Marcher *m, const Stage *stage);
void advance_stage(const Marcher *m, const Stage *stage);
