/* Where a fold's result goes back to each of its row's elements, a panel reads those once for both. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/panels.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

typedef struct Holding {
    Regions regions;
    Cost *costs;
    bool *spread; /* by id */
} Holding;

static bool spreads(const Node *user, const Node *operand, const Node *fold) {
    Axes added = user->axes & ~operand->axes;
    return rank_of(added) == 1 && ir_extent(user->iotas[top_bit(added)]) == ir_length(fold);
}

static bool *find_spread_folds(Compilation *c) {
    bool *spread = NODE_TABLE_OF(c, bool);
    const Node **folds = NODE_TABLE_OF(c, const Node *); /* that each node is an element-wise function of */
    EACH (each, c->nodes) {
        const Node *node = *each;
        NodeKind kind = node->is.kind;
        if (kind == NODE_FOLD) folds[node->id] = node;
        if (kind != NODE_OP && kind != NODE_CHECK && kind != NODE_INDEX && kind != NODE_MEMBER) continue;
        for (int i = 0; i < node->count; i++) {
            const Node *operand = node->in[i], *fold = folds[operand->id];
            if (fold && rank_of(operand->axes) == rank_of(node->axes)) folds[node->id] = fold;
            if (fold && kind == NODE_OP && spreads(node, operand, fold)) spread[fold->id] = true;
        }
    }
    return spread;
}

static bool can_hold(Compilation *c, const Holding *h, const Node *fold) {
    Sizes *sizes = &c->sizes;
    Reduction parts = ir_as_reduction(fold);
    Cost cost = cost_of_all(h->costs, parts.inputs, fold->is.width);
    Size length = size_of_extent(sizes, ir_extent(parts.iota));
    return fold->axes && fold->is.flags == COMMUTES && !fold->ragged && !parts.iota->ragged &&
           h->regions.of[fold->id] == h->regions.root && cost.axes == (fold->axes | parts.iota->axes) &&
           cost.work < HEAVY_WORK && bytes_of_total(fold) <= TOTAL_BYTES &&
           size_is_known(sizes, ir_extent(parts.iota)) && size_reaches(sizes, length, 2) &&
           size_reaches(sizes, size_times(sizes, size_of(sizes, fold), length), device_threads(c));
}

static Node *mark(Rewrite *r, Node *old) {
    Compilation *c = r->c;
    const Holding *h = r->env;
    if (!h->spread[old->id] || !can_hold(c, h, old)) return NULL;
    Node marked = *old;
    Cost cost = cost_of_all(h->costs, old->in, old->is.width);
    bool along = pattern_of(h->costs, old) == PATTERN_ALONG;
    if (!along && !(cost.along >> top_bit(old->axes) & 1)) return NULL;
    marked.is.flags |= along ? HELD_ALONG : HELD_ACROSS;
    Panel panel = panel_of(c, &marked, 1);
    return (along ? panel.has_tiles || panel.team > c->tuning.block : panel.team) ? copied(r, &marked) : NULL;
}

void hold_folds(Compilation *c) {
    Holding holding = {find_regions(c), find_costs(c), find_spread_folds(c)};
    rewrite(c, mark, &holding);
}
