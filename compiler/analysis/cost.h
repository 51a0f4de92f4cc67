/* What an element costs if all that can be inlined into it is, and how it then walks memory. */
#pragma once

#include "compiler/compilation.h"

enum {
    LOAD_WORK = 4,
    TRAFFIC_WORK = 100,   /* operations that take as long as a write to memory and a read back */
    REPEATS = 3,          /* of each element, past which it is stored */
    HEAVY_WORK = 1 << 12, /* of anything that loops */
    MOST_CHANNELS = 4,
    SHORT_EXTENT = 16, /* a constant extent up to this is unrolled */
};

typedef struct Cost {
    int work;         /* operations, counted as in a tree, up to HEAVY_WORK */
    bool loops;       /* it holds a fold or a loop */
    bool tangled;     /* ... other than a light fold whose neighbouring rows gain by sharing a loop */
    uint64_t streams; /* the arrays that it reads, hashed */
    int bytes;        /* in the widest element that it reads */

    /* Of the read that varies along the most axes: those, and the ones that walk its neighbours in memory. */
    Axes axes, along;
    Axes by_one; /* those of the second that take one step at a time */
    Axes nearly; /* where those neighbours are channels, the axes that walk from one set to the next */

    bool is_stored; /* so to its users it is a load */
} Cost;

Cost *find_costs(Compilation *c);                           /* by id */
Cost *find_costs_given(Compilation *c, const bool *stored); /* once it is known which nodes are */

int work_of_node(const Node *node); /* of an operation, without its operands */

/* Of having all the nodes together. */
Cost cost_of_all(const Cost *costs, Node *const *nodes, int count);

/* Likewise, but work that they share counts once. */
Cost cost_together(Compilation *c, const Cost *costs, Node *const *nodes, int count);

/* Likewise for computing them, even those that are stored. */
Cost cost_of_making(Compilation *c, const Cost *costs, Node *const *nodes, int count);

/* How the elements of a fold or a scan lie in memory. */
typedef enum Pattern {
    PATTERN_ALONG,  /* a row's own are neighbours, so its threads should be */
    PATTERN_ACROSS, /* neighbours belong to different rows */
    PATTERN_SHARED, /* neighbouring rows read the same ones, or none */
} Pattern;

Pattern pattern_of(const Cost *costs, const Node *reduction);

/* Whether the rows are long windows, each one element on from the last. */
bool is_sliding(const Cost *costs, const Node *reduction);

/* Whether the axis is ragged with extents that come from data, and so may be of any length. */
static inline bool is_segment(const Node *iota) { return !ir_extent(iota)->formula; }

static inline bool is_short(const Node *extent) {
    return ir_is_const(extent) && extent->high <= SHORT_EXTENT;
}

static inline bool are_channels(const Node *extent) {
    return ir_is_const(extent) && extent->high > 1 && extent->high <= MOST_CHANNELS;
}
