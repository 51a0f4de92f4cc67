/* The interpreter's state, and what its parts ask of each other. */
#pragma once

#include "tests/reference/grid.h"
#include "tests/reference/reference.h"

/* A combiner runs at one point of its batch. Nodes that depend on its variables have those axes fixed. */
typedef struct Pins {
    Axes axes;
    Point point;
} Pins;

/* The values of one binder's variables. Each change of them takes a new and higher stamp. */
typedef struct Frame {
    Binder binder;
    uint64_t stamp;
    Grid **variables;
    Pins pins;
    struct Frame *hidden; /* the frame that was on this level before */
} Frame;

/* A node's value, one grid for each member of a tuple, as it was at `stamp`. */
typedef struct Memo {
    bool known;
    uint64_t stamp;
    Grid **grids;
    int users; /* that may yet ask for it */
} Memo;

typedef struct Machine {
    Arena arena;
    Heap heap;
    const Tensor *arguments;
    Memo *memos; /* by node id */
    Frame *frames[MAX_LEVELS];
    uint64_t clock;
    LIST(Grid *) held; /* references that last until the node in hand is done */
} Machine;

/* Both give grids that are held. */
Grid *interpret(Machine *m, const Node *node);
Grid *new_space(Machine *m, const Node *node, Node *const *iotas, Axes axes); /* with the node's pins */

Grid *hold(Machine *m, Grid *grid); /* takes over a reference */
void release_held(Machine *m, int keep);

void interpret_all(Machine *m, Node *const *nodes, int count, Grid **grids);
Grid *new_grid(Machine *m, const Node *node, Type type);   /* over the node's axes */
Grid *fill_grid(Machine *m, Grid *grid, const Grid *from); /* which may lack axes */

/* Puts a frame on its binder's level, with the pins of the node that binds it; and takes it off. */
void enter_frame(Machine *m, Frame *frame, const Node *owner, Grid **variables);
void leave_frame(Machine *m, const Frame *frame);

/* Each gives a grid for each member. */
void run_reduction(Machine *m, const Node *node, Grid **out);
void run_scatter(Machine *m, const Node *node, Grid **out);
void run_sort(Machine *m, const Node *node, Grid **out);
void run_foreign(Machine *m, const Node *node, Grid **out);
void run_loop(Machine *m, const Node *node, Grid **out);
