/* Each write first bids for its cell with its place in row-major order; then only the highest bidder writes.
 */
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

enum { SPARSE = 16 }; /* with this many cells to a write, clearing only those written to is cheaper */

/* Whether the scatter's axis k is written straight along, as the rows of x[idx] = y are. Writes that meet
 * there meet all along it. */
static bool goes_whole(Scatter s, int k) {
    const Node *at = s.at[k];
    if (at->is.kind != NODE_IOTA || at->ragged) return false;
    Axes others = s.mask->axes;
    for (int j = 0; j < s.rank; j++) others |= j == k ? 0 : s.at[j]->axes;
    for (int j = 0; j < s.domain_rank; j++) others |= ir_extent(s.domain[j])->axes;
    return !(others & at->axes);
}

/* The same writes without those axes, and as yet without values. */
static Scatter contested(Graph *g, Scatter s) {
    Nodes shape = {0}, at = {0}, domain = {0};
    Axes whole = 0;
    for (int k = 0; k < s.rank; k++) {
        if (goes_whole(s, k)) {
            whole |= s.at[k]->axes;
            continue;
        }
        PUSH(&g->arena, shape, s.shape[k]);
        PUSH(&g->arena, at, s.at[k]);
    }
    for (int k = 0; k < s.domain_rank; k++)
        if (!(whole & AXIS(s.domain[k]->is.number))) PUSH(&g->arena, domain, s.domain[k]);
    return (Scatter){1, shape.count, domain.count, NULL, shape.items, at.items, domain.items, .mask = s.mask};
}

static bool has_rival_values(Scatter writes, Scatter bids) {
    Axes varying = 0, rivals = 0;
    for (int i = 0; i < writes.width; i++) varying |= writes.values[i]->axes;
    for (int k = 0; k < bids.domain_rank; k++) rivals |= AXIS(bids.domain[k]->is.number);
    return varying & rivals;
}

/* Cells that hold 0 wherever there will be a bid. */
static Node *without_bids(Compilation *c, Graph *g, Scatter bids) {
    Sizes *sizes = &c->sizes;
    Node *none = ir_int(g, 0);
    if (!size_outgrows(sizes, size_of_iotas(sizes, bids.shape, bids.rank),
                       size_of_iotas(sizes, bids.domain, bids.domain_rank), SPARSE))
        return none;
    Node *unset = ir_unset(g, ARR_I64, bids.shape, bids.rank);
    bids.dests = &unset;
    bids.values = &none;
    bids.unique = true;
    return ir_member(g, ir_scatter(g, bids), 0);
}

static Node *wins(Compilation *c, Graph *g, Scatter bids, uint64_t free) {
    Node *none = without_bids(c, g, bids), *bid = ir_int(g, 0);
    for (int k = 0; k < bids.domain_rank; k++)
        bid = ir_binary(g, OP_ADD, ir_binary(g, OP_MUL, bid, ir_extent(bids.domain[k])), bids.domain[k]);
    bid = ir_binary(g, OP_ADD, bid, ir_int(g, 1));
    bids.dests = &none;
    bids.values = &bid;
    bids.combiner = combiner_of(g, OP_MAX, ARR_I64, NULL, free);

    Node *best = ir_member(g, ir_scatter(g, bids), 0), *at[MAX_AXES] = {0};
    for (int k = 0; k < bids.rank; k++) at[bids.shape[k]->is.number] = bids.at[k];
    return ir_binary(g, OP_EQ, ir_index(g, best, at, MAX_AXES, best->axes), bid);
}

/* Writes of one value may meet in any order. */
static Node *order(Rewrite *r, Node *old) {
    const Regions *regions = r->env;
    if (old->is.kind != NODE_SCATTER || old->is.flags & (UNIQUE | COMBINES) || regions->of[old->id]->thread)
        return NULL;
    Node *copy = copied(r, old);
    Scatter writes = ir_as_scatter(copy), bids = contested(r->g, writes);
    if (has_rival_values(writes, bids))
        writes.mask = ir_binary(r->g, OP_AND, writes.mask, wins(r->c, r->g, bids, copy->free));
    writes.unique = true;
    return ir_scatter(r->g, writes);
}

void order_writes(Compilation *c) {
    if (!for_gpu(c)) return;
    Regions regions = find_regions(c);
    rewrite(c, order, &regions);
}
