/* A loop in which each element of the state depends on no other takes the state's axes as its batch. A thread
 * then runs all the turns for its element, with the state in registers. */
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

/* Whether the node keeps each element to itself. An index may only read what the loop does not change. */
static bool is_elementwise(const Node *node, const Region *region, const Node *state) {
    bool fits = !(node->axes & ~state->axes);
    EACH_AXIS (k, node->axes & state->axes) fits &= node->iotas[k] == state->iotas[k];
    if (node->is.kind == NODE_INDEX) return fits && top_bit(node->in[0]->free) < region->level;
    if (node->is.kind == NODE_VAR) return fits && (!node->axes || node->axes == state->axes);
    return fits && (node->is.kind == NODE_OP || node->is.kind == NODE_CHECK);
}

/* The first array of the state, if the loop might take its axes. */
static const Node *first_array(const Regions *regions, const Node *node) {
    if (node->is.kind != NODE_LOOP || node->axes || node->is.flags & ~IN_THREAD ||
        regions->of[node->id]->thread)
        return NULL;
    for (int i = 0; i < node->is.width; i++)
        if (node->in[i]->axes) return node->in[i]->ragged ? NULL : node->in[i];
    return NULL;
}

static Node *batch(Rewrite *r, Node *old) {
    Node *state = ((Node **)r->env)[old->id];
    if (!state) return NULL;
    Loop loop = ir_as_loop(copied(r, old));
    Nodes shape = ir_shape(r->g, rewritten(r, state));
    Node **vars = COPY(r->c->arena, Node *, loop.vars, loop.width),
         **nexts = COPY(r->c->arena, Node *, loop.nexts, loop.width);
    Binder binder = vars[0]->is.binder;
    vars[0] = ir_bool(r->g, true);
    ir_substitute(r->g, nexts, loop.width, binder.level, vars);
    vars[0] = ir_var(r->g, binder, 0, ARR_BOOL, shape.items, shape.count);
    return with_flag(r->g, ir_loop(r->g, (Loop){loop.width, vars, loop.inits, nexts}), IN_THREAD | BATCHED);
}

void batch_loops(Compilation *c) {
    Regions regions = find_regions(c);
    const Node **states = NODE_TABLE_OF(c, const Node *); /* by the id of a loop */
    int *sizes = NODE_TABLE_OF(c, int);
    EACH (node, c->nodes) states[(*node)->id] = first_array(&regions, *node);
    EACH (each, c->nodes) {
        const Node *node = *each;
        const Region *region = regions.of[node->id];
        if (region->owner && states[region->owner->id] &&
            !is_elementwise(node, region, states[region->owner->id]))
            states[region->owner->id] = NULL;
        if (region->owner && ++sizes[region->owner->id] > c->tuning.batched_nodes)
            states[region->owner->id] = NULL;
        if (node->is.kind == NODE_MEMBER && !node->axes)
            states[node->in[0]->id] = NULL; /* no thread would leave it */
    }
    bool any = false;
    EACH (node, c->nodes) any |= states[(*node)->id] != NULL;
    if (any) rewrite(c, batch, (void *)states);
}
