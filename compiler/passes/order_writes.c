/* Each write first bids for its cell with its place in row-major order; then only the highest bidder writes.
 */
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

static Node *order(Rewrite *r, Node *old) {
    const Regions *regions = r->env;
    if (old->is.kind != NODE_SCATTER || old->is.flags & (UNIQUE | COMBINES) || regions->of[old->id]->thread)
        return NULL;
    Graph *g = r->g;
    Node *copy = copied(r, old);
    Scatter writes = ir_as_scatter(copy), bids = writes;

    Node *none = ir_int(g, 0), *bid = none;
    for (int k = 0; k < writes.domain_rank; k++)
        bid = ir_binary(g, OP_ADD, ir_binary(g, OP_MUL, bid, ir_extent(writes.domain[k])), writes.domain[k]);
    bid = ir_binary(g, OP_ADD, bid, ir_int(g, 1));
    bids.width = 1;
    bids.dests = &none;
    bids.values = &bid;
    bids.combiner = combiner_of(g, OP_MAX, ARR_I64, NULL, copy->free);

    Node *at[MAX_AXES] = {0};
    for (int k = 0; k < writes.rank; k++) at[writes.shape[k]->is.number] = writes.at[k];
    Node *best = ir_index(g, ir_member(g, ir_scatter(g, bids), 0), at, MAX_AXES, copy->axes);
    writes.mask = ir_binary(g, OP_AND, writes.mask, ir_binary(g, OP_EQ, best, bid));
    writes.unique = true;
    return ir_scatter(g, writes);
}

void order_writes(Compilation *c) {
    if (!for_gpu(c)) return;
    Regions regions = find_regions(c);
    rewrite(c, order, &regions);
}
