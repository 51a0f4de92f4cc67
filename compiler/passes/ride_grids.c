/* A fold of all the elements of a stencil can take them as a march makes them, and one of an array that is
 * stored anyway as a map does. It becomes a fold along each axis in turn, so that its inputs are on that
 * grid's own axes. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/kept.h"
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

/* An array that a node is an element-wise function of. */
typedef struct Origin {
    Node *node;
    int flag; /* for a fold that rides it. A scan's own pass does better than a map after it. */
} Origin;

static Node *ride(Rewrite *r, Node *old) {
    Origin origin = ((Origin *)r->env)[old->id];
    if (old->is.kind != NODE_FOLD || !origin.node) return NULL;
    Graph *g = r->g;
    Node *node = copied(r, old), **inputs = COPY(r->c->arena, Node *, node->in, node->is.width);
    Reduction fold = ir_as_reduction(node);
    Nodes grid = ir_shape(g, rewritten(r, origin.node));
    if (ir_size(g, rewritten(r, origin.node)) != ir_length(node)) return node;
    if (grid.count > 1) lift_inputs(g, fold, grid, inputs);
    for (int k = grid.count - 1; k >= 0; k--) {
        node = with_flag(g, ir_fold(g, fold.combiner, inputs, grid.count > 1 ? grid.items[k] : fold.iota),
                         origin.flag);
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

/* In a loop of small arrays, a rider would keep the loop from being one kernel. */
static bool repays_map(Compilation *c, const Regions *regions, const Cost *costs, const Node *node) {
    Cost cost = costs[node->id];
    if (node->is.kind != NODE_OP || node->ragged || cost.loops || !(cost.along >> top_bit(node->axes)))
        return false;
    double least = regions->of[node->id] == regions->root
                       ? device_threads(c)
                       : 1e6 * c->tuning.phase_megabytes / (double)(2 * arr_type_size(node->is.type));
    return size_reaches(&c->sizes, size_of(&c->sizes, node), least);
}

static int worth_of(Origin origin) {
    return origin.flag == RIDES_MARCH ? 3 : origin.flag == RIDES_SCAN ? 2 : origin.flag != 0;
}

static Origin origin_among_operands(const Origin *origins, const Node *node) {
    Origin best = {0};
    for (int i = 0; i < node->count; i++) {
        Origin origin = origins[node->in[i]->id];
        if (node->is.kind == NODE_OP && node->in[i]->axes != node->axes) continue;
        if (worth_of(origin) > worth_of(best)) best = origin;
    }
    return best;
}

void ride_grids(Compilation *c) {
    Regions regions = find_regions(c);
    Shift **shifts = find_shifts(c);
    const Cost *costs = find_costs(c);
    bool *waits = find_kept(c), any = false; /* for its one rider */
    Origin *origins = NODE_TABLE_OF(c, Origin);
    EACH (each, c->nodes) {
        Node *node = *each;
        Origin *own = &origins[node->id];
        const Shift *shift = shifts[node->id];
        bool is_fold = is_whole_fold(&regions, node);
        if (shift && repays_march(c, node, shift) && shift_is_large(c, node))
            *own = (Origin){node, RIDES_MARCH};
        else if (node->is.kind == NODE_MEMBER && node->in[0]->is.kind == NODE_SCAN)
            *own = (Origin){NULL, RIDES_SCAN};
        else if (is_fold || flattens(node) || node->is.kind == NODE_OP)
            *own = origin_among_operands(origins, node);
        if ((!own->flag || own->flag == RIDES_MAP) && waits[node->id] && repays_map(c, &regions, costs, node))
            *own = (Origin){node, RIDES_MAP};
        if (is_fold && own->flag == RIDES_MAP) {
            bool is_first = waits[own->node->id] && regions.of[own->node->id] == regions.of[node->id];
            waits[own->node->id] = false;
            if (!is_first || cost_of_all(costs, node->in, node->is.width).loops) *own = (Origin){0};
        }
        any |= is_fold && own->node;
    }
    if (any) rewrite(c, ride, origins);
}
