/* A stencil that is assigned to nearly all of an array, as in u[1:-1] = u[:-2] + u[2:], becomes a select
 * between the stencil and the old array. That is one pass with no copy, and can be a link in a chain. */
#include "compiler/analysis/regions.h"
#include "compiler/analysis/shifts.h"
#include "compiler/passes/passes.h"

/* The domain's positions in terms of the dests' iotas. They are out of range outside the slice. */
typedef struct Slice {
    Graph *g;
    Node *at[MAX_AXES];
    Map done;
} Slice;

static bool writes_box(Scatter scatter) {
    if (scatter.combiner.width && (scatter.width > 1 || !ir_plain_member(scatter.combiner, 0))) return false;
    if (!ir_is_int(scatter.mask, true) || scatter.rank != scatter.domain_rank) return false;
    for (int k = 0; k < scatter.rank; k++) {
        const Node *iota = scatter.domain[k];
        if (iota->ragged || iota->is.number != scatter.shape[k]->is.number || !is_offset(scatter.at[k], iota))
            return false;
    }
    return true;
}

static bool fills_most(Compilation *c, const Node *node) {
    Scatter scatter = ir_as_scatter(node);
    Size written = size_of_iotas(&c->sizes, scatter.domain, scatter.domain_rank);
    return suits_march(c, node) && !size_outgrows(&c->sizes, size_of(&c->sizes, node), written, 1.25);
}

static Node *spread_read(Slice *slice, Node *index) {
    Node *at[MAX_AXES];
    ir_positions(index, at);
    EACH_AXIS (k, index->in[0]->axes) at[k] = ir_index(slice->g, at[k], slice->at, MAX_AXES, 0);
    return ir_index(slice->g, index->in[0], at, MAX_AXES, index->in[0]->axes);
}

static bool is_sliced(const Node *node) {
    if (!is_shift(node)) return false;
    bool plain = true;
    for (int i = 1; i < node->count; i++)
        plain &= is_offset(node->in[i], node->iotas[top_bit(node->in[i]->axes)]);
    return plain;
}

/* The node over the dests' axes. What it gives outside the slice is of no account. */
static Node *spread(Slice *slice, Node *node) {
    Graph *g = slice->g;
    if (!node->axes) return node;
    if (is_sliced(node)) return spread_read(slice, node);
    if (node->is.kind != NODE_OP || !is_pointwise(node))
        return ir_index(g, node, slice->at, MAX_AXES, node->axes);
    void **slot = map_slot(&g->arena, &slice->done, &node->id, sizeof node->id);
    if (*slot) return *slot;
    Node *in[3];
    for (int i = 0; i < node->count; i++) in[i] = spread(slice, node->in[i]);
    return *slot = ir_rebuild(g, node, in);
}

static Node *select_member(Rewrite *r, Node *old) {
    const bool *chosen = r->env;
    if (old->is.kind != NODE_MEMBER || !chosen[old->in[0]->id]) return NULL;
    Graph *g = r->g;
    Scatter scatter = ir_as_scatter(rewritten(r, old->in[0]));
    Slice slice = {g};
    Node *inside = ir_bool(g, true);
    for (int k = 0; k < scatter.rank; k++) {
        Node *iota = scatter.domain[k], *start = ir_binary(g, OP_SUB, scatter.at[k], iota);
        Node *at = slice.at[iota->is.number] = ir_binary(g, OP_SUB, scatter.shape[k], start);
        inside = ir_binary(g, OP_AND, inside, ir_in_range(g, at, ir_extent(iota)));
    }
    Node *dest = scatter.dests[old->is.number], *value = spread(&slice, scatter.values[old->is.number]);
    if (scatter.combiner.width) value = ir_binary(g, scatter.combiner.results[0]->is.op, dest, value);
    return ir_select(g, inside, value, dest);
}

void select_slices(Compilation *c) {
    Regions regions = find_regions(c);
    Shift **shifts = find_shifts(c);
    bool *has_stencil = NODE_TABLE_OF(c, bool), *chosen = NODE_TABLE_OF(c, bool), any = false;
    EACH (each, c->nodes) {
        const Node *node = *each;
        has_stencil[node->id] = shifts[node->id] && shifts[node->id]->is_stencil;
        for (int i = 0; node->is.kind == NODE_OP && i < node->count; i++)
            has_stencil[node->id] |= has_stencil[node->in[i]->id];
        if (node->is.kind != NODE_SCATTER || regions.of[node->id]->thread) continue;
        Scatter scatter = ir_as_scatter(node);
        any |= chosen[node->id] =
            has_stencil[scatter.values[0]->id] && writes_box(scatter) && fills_most(c, node);
    }
    if (any) rewrite(c, select_member, chosen);
}
