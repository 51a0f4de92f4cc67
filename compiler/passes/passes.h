/* The passes, in the order that they run. Each copies the function into a new graph, which drops what is dead
 * and keeps the order of the program's text. */
#pragma once

#include "compiler/compilation.h"

/* Settles how chunked loops read their arguments and write their results. */
void stream_sequences(Compilation *c);

/* Makes the short extents of matrices constants, if any is large. */
void fix_short_extents(Compilation *c);

/* Drops the checks on a kernel's values that the arguments' sizes alone show to hold. */
void settle_checks(Compilation *c);

/* Gives products of matrices to a library, unless they are thin or small. */
void call_blas(Compilation *c);

/* Gives a loop a variable for each plane of an array that is a few large ones. */
void split_planes(Compilation *c);

/* Makes a fold of each channel, where rows have a few. */
void split_channels(Compilation *c);

/* Has scatters add f32 into few cells in f64, which makes them as accurate as folds. */
void widen_sums(Compilation *c);

/* Joins independent folds over one axis, so that they share a loop. */
void merge_folds(Compilation *c);

/* Fuses multiplies into adds here rather than in LLVM, so that a value has the same bits in every kernel. */
void contract_products(Compilation *c);

/* Marks the loops that run inside a thread, and gives the rest one condition for the host to test. */
void place_loops(Compilation *c);

/* Moves a loop of element-wise turns from the host into threads. Needs loops placed. */
void batch_loops(Compilation *c);

/* Has a thread's loop that walks its row of a matrix read a transposed copy. Needs loops placed. */
void transpose_rows(Compilation *c);

/* Turns folds over a window of neighbours into shifts. It orders their operands, so unfused plans take it
 * too. */
void open_windows(Compilation *c);

/* Turns the assignment of a stencil to a large slice into a select. Needs loops placed. */
void select_slices(Compilation *c);

/* Makes a counted loop of stencils take several steps a turn. Needs loops placed. */
void unroll_steps(Compilation *c);

/* Marks the folds that a scan alone feeds, along its own axis. Needs loops placed. */
void ride_scans(Compilation *c);

/* Marks the folds of all the elements of a large stencil, or of an array that is stored anyway. Needs loops
 * placed. */
void ride_grids(Compilation *c);

/* Marks the folds down columns that can share a pass along the rows. Needs loops placed. */
void ride_rows(Compilation *c);

/* Marks the folds that a GPU should hold in panels. Needs loops placed. */
void hold_folds(Compilation *c);

/* Cuts folds with too few rows to fill the device into a fold of chunks and a fold of those. Needs loops
 * placed. */
void split_folds(Compilation *c);

/* On a GPU, makes overwriting scatters unique by first finding each cell's last write. Needs loops placed. */
void order_writes(Compilation *c);

/* Puts a store under each operand that is worked on in place. Nothing may change the graph afterwards. */
void store_operands(Compilation *c);

/* ---- What passes share */

typedef struct Rewrite Rewrite;

/* Gives the new node for an old one, or NULL for a plain copy. */
typedef Node *Rule(Rewrite *r, Node *old);

struct Rewrite {
    Compilation *c;
    Graph *g; /* the new graph */
    Rule *rule;
    void *env;
    Node **done;
};

void rewrite(Compilation *c, Rule *rule, void *env);
Node *with_flag(Graph *g, const Node *node, int flag);
void mark_nodes(Compilation *c, const bool *chosen, int flag); /* by id */

Node *rewritten(Rewrite *r, Node *old);
Node **rewritten_all(Rewrite *r, Node *const *old, int count);
Node *copied(Rewrite *r, Node *old); /* on rewritten operands, but with no rule for the node itself */

/* A combiner of one commutative operation, at a level above all in `free`. `identity` may be NULL. */
Combiner combiner_of(Graph *g, Op op, Type type, Node *identity, uint64_t free);
