/* The bins that a kernel's scatters have in shared memory. */
#pragma once

#include "compiler/codegen/emitter.h"

typedef enum BinKind {
    BIN_PLAIN,   /* starts at the combiner's identity */
    BIN_COUNT,   /* the low 32 bits of a 64-bit sum of small terms; carries go straight to the dest */
    BIN_FLAGGED, /* no identity is known, so it has a state */
} BinKind;

typedef struct Table {
    const Node *scatter;
    Monoid monoid;
    BinKind kind;
    int size;   /* in bins */
    int ranges; /* of that many cells */
    bool is_cache;
    Ptr *members, states; /* by bin, then by copy */
    int misses;           /* the slot of 32-bit counts for the cells that have no bin, or -1 */
    Ptr owners;           /* by bin: the cell */
} Table;

typedef struct Bins {
    LIST(Table) tables;
    int copies, bytes; /* of one copy of them all */
} Bins;

static inline int width_of(const Table *t) { return t->monoid.combiner.width; }
static inline Type dest_type(const Table *t, int place) { return t->scatter->in[place]->is.type; }
static inline Type bin_type(const Table *t, int place) {
    return t->kind == BIN_COUNT ? ARR_U32 : dest_type(t, place);
}
static inline Node *cell_count(Emitter *e, const Table *t) {
    Scatter scatter = ir_as_scatter(t->scatter);
    return ir_count(e->graph, scatter.shape, scatter.rank);
}

static inline bool share_dests(const Emitter *e, const Node *a, const Node *b) {
    return fate_of(e->s, a)->outputs == fate_of(e->s, b)->outputs;
}

Bins *choose_bins(Emitter *e); /* NULL if none would pay; it may change the block's size */

bool can_carry(Emitter *e, const Table *t); /* a count may pass 32 bits */
