/* A marching task walks down its arrays a row at a time, and keeps the last few rows of each node that is
 * read through shifts. So a chain of stencils is one pass, in which each node is computed once. */
#pragma once

#include "compiler/analysis/shifts.h"
#include "compiler/schedule/schedule.h"

/* A node that the task has a row of in each turn. Offsets count from the element that is being stored. */
typedef struct Stage {
    Node *node;
    bool derived;       /* from other stages; if not, it is loaded, or computed as in any task */
    const Shift *shift; /* if that is how */

    Interval needed[DIRECTIONS]; /* the offsets that the stored element depends on */
    int oldest;                  /* the first row that a turn reads */
    Interval beside, deeper;     /* how far its readers look across, and into other planes */
    bool shifted;                /* one of them is a shift that moves */
    bool padded;                 /* one of them takes zeros beyond its ends */
    int number;                  /* the code generator's */
} Stage;

typedef struct March {
    bool begun, barred;
    bool is_deep;        /* some shift crosses planes */
    Node *const *ridden; /* the inputs of the task's rider */
    LIST(Stage *) stages;
    Map by_node;
    int work;
    bool wraps[DIRECTIONS], resizes[DIRECTIONS];
} March;

static inline bool is_marching(const Task *task) { return task->march && task->march->begun; }

static inline Stage *stage_of(const March *march, const Node *node) {
    return march ? map_get(&march->by_node, &node->id, sizeof node->id) : NULL;
}

/* The row that a turn computes, and how many before it are kept. */
static inline int lead_of(const Stage *stage) { return stage->needed[DOWN].high; }
static inline int depth_of(const Stage *stage) { return lead_of(stage) - stage->oldest; }
