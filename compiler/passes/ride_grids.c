/* A fold of all the elements of a stencil can take them as a march makes them. It becomes a fold along each
 * axis in turn, so that its inputs are on the stencil's own axes. */
#include "compiler/analysis/regions.h"
#include "compiler/analysis/shifts.h"
#include "compiler/passes/passes.h"

/* From a fold's one axis to those that it flattens. */
typedef struct Lift {
    Graph *g;
    Node *flat[MAX_AXES];
    Map done;
} Lift;

static Node **lifted_slot(Lift *lift, const Node *node) {
    return (Node **)map_slot(&lift->g->arena, &lift->done, &node->id, sizeof node->id);
}

static Node *lifted(Lift *lift, Node *node) {
    Node **slot = lifted_slot(lift, node);
    NodeKind kind = node->is.kind;
    if (*slot || !node->axes) return *slot ? *slot : node;
    if (kind != NODE_OP && kind != NODE_CHECK && kind != NODE_INDEX)
        return *slot = ir_index(lift->g, node, lift->flat, MAX_AXES, 0);
    Node **in = COPY(&lift->g->arena, Node *, node->in, node->count);
    for (int i = kind == NODE_INDEX; i < node->count; i++) in[i] = lifted(lift, in[i]);
    return *slot = ir_rebuild(lift->g, node, in);
}

static void lift_inputs(Graph *g, Reduction fold, Nodes grid, Node **inputs) {
    Lift lift = {g};
    Node *flat = ir_int(g, 0), *rest = fold.iota;
    EACH (iota, grid) flat = ir_binary(g, OP_ADD, ir_binary(g, OP_MUL, flat, ir_extent(*iota)), *iota);
    lift.flat[fold.iota->is.number] = flat;
    for (int k = grid.count - 1; k > 0; k--) {
        *lifted_slot(&lift, ir_binary(g, OP_IMOD, rest, ir_extent(grid.items[k]))) = grid.items[k];
        rest = ir_binary(g, OP_IDIV, rest, ir_extent(grid.items[k]));
    }
    *lifted_slot(&lift, rest) = grid.items[0];
    for (int i = 0; i < fold.combiner.width; i++) inputs[i] = lifted(&lift, fold.inputs[i]);
}

static Node *ride(Rewrite *r, Node *old) {
    Node *stencil = ((Node **)r->env)[old->id];
    if (old->is.kind != NODE_FOLD || !stencil) return NULL;
    Graph *g = r->g;
    Node *node = copied(r, old), **inputs = COPY(r->c->arena, Node *, node->in, node->is.width);
    Reduction fold = ir_as_reduction(node);
    Nodes grid = ir_shape(g, rewritten(r, stencil));
    if (ir_size(g, rewritten(r, stencil)) != ir_length(node)) return node;
    if (grid.count > 1) lift_inputs(g, fold, grid, inputs);
    for (int k = grid.count - 1; k >= 0; k--) {
        node = with_flag(g, ir_fold(g, fold.combiner, inputs, grid.count > 1 ? grid.items[k] : fold.iota),
                         RIDES_MARCH);
        for (int i = 0; i < node->is.width; i++) inputs[i] = ir_member(g, node, i);
    }
    return node;
}

static bool is_whole_fold(const Regions *regions, const Node *node) {
    return node->is.kind == NODE_FOLD && node->is.flags == COMMUTES && !node->axes &&
           !regions->of[node->id]->thread;
}

static bool flattens(const Node *node) {
    return node->is.kind == NODE_INDEX && rank_of(node->axes) == 1 && node->count > 2 &&
           ir_is_op(node->in[node->count - 1], OP_IMOD);
}

void ride_marches(Compilation *c) {
    Regions regions = find_regions(c);
    Shift **shifts = find_shifts(c);
    Node **stencils = NODE_TABLE_OF(c, Node *); /* one that a node comes from, and that repays a march */
    bool any = false;
    EACH (each, c->nodes) {
        Node *node = *each, **own = &stencils[node->id];
        const Shift *shift = shifts[node->id];
        bool is_fold = is_whole_fold(&regions, node);
        if (shift && repays_march(c, node, shift) && shift_is_large(c, node)) *own = node;
        if (!is_fold && !flattens(node) && node->is.kind != NODE_OP) continue;
        for (int i = 0; !*own && i < node->count; i++)
            if (node->in[i]->axes == node->axes || node->is.kind != NODE_OP) *own = stencils[node->in[i]->id];
        any |= is_fold && *own;
    }
    if (any) rewrite(c, ride, (void *)stencils);
}
