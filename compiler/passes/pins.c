/* Takes constant positions down through the graph. */
#include "compiler/passes/pins.h"

static bool is_pinned(const Node *iota, const Node *position) {
    return can_pin(iota) && ir_is_const(position) && position->is.value.i >= 0 &&
           position->is.value.i < ir_extent(iota)->high;
}

/* `index` has its new positions. The axes that its source keeps close up. */
static Node *pinned_source(Pins *pins, Node *index) {
    Node *source = index->in[0], *positions[MAX_AXES], *inner[MAX_AXES] = {0};
    ir_positions(index, positions);
    Nodes outer = {0};
    Axes partial = 0;
    EACH_AXIS (k, source->axes) {
        inner[k] = positions[k];
        if (is_pinned(source->iotas[k], positions[k])) continue;
        inner[k] = ir_iota(pins->g, outer.count, ir_extent(source->iotas[k]));
        partial |= (index->is.partial >> k & 1) << outer.count;
        PUSH(&pins->g->arena, outer, positions[k]);
    }
    if (outer.count == rank_of(source->axes) || index->count > 1 + rank_of(source->axes)) return index;
    Node *rest = pinned(pins, source, inner);
    return partial & ~rest->axes ? index : ir_index(pins->g, rest, outer.items, outer.count, partial);
}

/* The fold's own axis comes after those that are left, as the builder would have numbered it. */
static Node *pinned_fold(Pins *pins, Node *node, Node *const *at) {
    Reduction fold = ir_as_reduction(node);
    Node *inner[MAX_AXES] = {0}, **inputs = NEW(&pins->g->arena, Node *, node->is.width);
    Axes left = 0;
    EACH_AXIS (k, node->axes) left |= (inner[k] = at[k] ? at[k] : node->iotas[k])->axes;
    Node *iota = inner[fold.iota->is.number] = ir_iota(pins->g, top_bit(left) + 1, ir_extent(fold.iota));
    for (int i = 0; i < node->is.width; i++) inputs[i] = pinned(pins, fold.inputs[i], inner);
    return ir_fold(pins->g, fold.combiner, inputs, iota);
}

bool is_plain_fold(const Node *node) {
    bool is = node->is.kind == NODE_FOLD && !ir_length(node)->axes && top_bit(node->axes) + 1 < MAX_AXES;
    for (int i = 0; is && i < node->is.width; i++) is = !ir_as_reduction(node).combiner.results[i]->axes;
    return is;
}

/* Another copy of a value would not be the same node to its other users. Positions must stay in sight. */
static bool goes_through(const Node *node, Node *const *at) {
    bool goes = node->is.kind == NODE_INDEX || node->is.type == ARR_I64 || node->is.type == ARR_BOOL;
    EACH_AXIS (k, node->axes) goes |= at[k] && ir_is_const(at[k]);
    return goes && !node->ragged;
}

static Node *pinned_anew(Pins *pins, Node *node, Node *const *at) {
    Graph *g = pins->g;
    NodeKind kind = node->is.kind;
    bool goes = goes_through(node, at);
    if (goes && kind == NODE_MEMBER && is_plain_fold(node->in[0]))
        return ir_member(g, pinned_fold(pins, node->in[0], at), node->is.number);
    if (!goes || (kind != NODE_OP && kind != NODE_CHECK && kind != NODE_INDEX))
        return ir_index(g, node, at, MAX_AXES, 0);
    Node **in = COPY(&g->arena, Node *, node->in, node->count);
    for (int i = kind == NODE_INDEX; i < node->count; i++) in[i] = pinned(pins, in[i], at);
    Loc outer = g->loc;
    g->loc = node->loc;
    Node *moved = ir_rebuild(g, node, in);
    g->loc = outer;
    return moved->is.kind == NODE_INDEX && !moved->in[0]->ragged ? pinned_source(pins, moved) : moved;
}

Node *pinned(Pins *pins, Node *node, Node *const at[MAX_AXES]) {
    const Node *key[1 + MAX_AXES] = {node};
    size_t count = 1;
    bool moves = false;
    EACH_AXIS (k, node->axes) {
        moves |= at[k] && at[k] != node->iotas[k];
        key[count++] = at[k];
    }
    if (!moves) return node;
    Node *known = map_get(&pins->done, (const void *)key, count * sizeof(Node *));
    if (known) return known;
    Node *made = pinned_anew(pins, node, at);
    return *map_slot(&pins->g->arena, &pins->done, (const void *)key, count * sizeof(Node *)) = made;
}

bool can_open(const Node *fold) {
    bool can = fold->is.kind == NODE_FOLD && can_pin(ir_as_reduction(fold).iota);
    for (int i = 0; can && i < fold->is.width; i++) can = ir_plain_member(ir_as_reduction(fold).combiner, i);
    return can;
}

Node **opened(Pins *pins, Node *node) {
    Graph *g = pins->g;
    Reduction fold = ir_as_reduction(node);
    int width = fold.combiner.width;
    Node **operands = NEW(&g->arena, Node *, 2 * width),
         **totals = COPY(&g->arena, Node *, fold.combiner.identity, width);
    for (int64_t tap = 0; tap < ir_extent(fold.iota)->high; tap++) {
        Node *at[MAX_AXES] = {0};
        at[fold.iota->is.number] = ir_int(g, tap);
        for (int i = 0; i < width; i++) {
            operands[i] = totals[i];
            operands[width + i] = pinned(pins, fold.inputs[i], at);
            totals[i] = fold.combiner.results[i];
        }
        ir_substitute(g, totals, width, fold.combiner.binder.level, operands);
    }
    return totals;
}

Node *stacked(Graph *g, Node *iota, Node *const *parts) {
    Node *whole = parts[0];
    for (int k = 1; k < ir_extent(iota)->high; k++)
        whole = ir_select(g, ir_binary(g, OP_EQ, iota, ir_int(g, k)), parts[k], whole);
    return whole;
}
