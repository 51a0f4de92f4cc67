/* Keeps the elements that a mask chooses, in order. A running count of the mask gives each its place, and the
 * last count is their number. The scheduler makes one kernel of the scan and the two scatters. */
#include "frontend/builder/internal.h"

static Nodes only(Builder *b, Node *node) { return (Nodes){COPY(b->arena, Node *, &node, 1), 1, 1}; }

static Node *count_kept(Builder *b, Shape shape, Node *iota, Node *running) {
    Shape one = {1, {INT(1)}};
    Node *zero = INT(0), *is_last = BINARY(EQ, iota, BINARY(SUB, shape.extents[0], INT(1)));
    Writes writes = {shape, &zero, is_last, only(b, running), .unique = true};
    Value *cell = new_array(b, scatter_nodes(b, only(b, zero), one, writes).items[0], one, false);
    return clip(b, node_at(b, cell, &zero, 0));
}

Value *compact(Builder *b, Value *value, Value *mask) {
    Values arrays = leaves_of(b, value);
    PUSH(b->arena, arrays, mask);
    Shape whole = shared_shape(b, arrays);
    EACH (array, arrays) *array = flatten(b, spread(b, *array, whole));
    mask = arrays.items[--arrays.count];

    Shape shape = shape_of(mask);
    Node *iota = own_iota(b, shape, 0), *one_if_kept = ir_convert(b->graph, ARR_I64, mask->node);
    Combiner sum = plain_combiner(b, b->level, &(Op){OP_ADD}, &(Type){ARR_I64}, 1);
    Node *scan = ir_scan(b->graph, sum, &one_if_kept, iota, true), *place = ir_member(b->graph, scan, 0);
    if (scan->ragged) refuse_ragged(b, "filter");

    Writes writes = {shape, &place, mask->node, .unique = true, .unset = true};
    Nodes dests = {0};
    EACH (array, arrays) {
        PUSH(b->arena, writes.values, (*array)->node);
        PUSH(b->arena, dests, number(b, (*array)->type, 0));
    }
    Nodes packed = scatter_nodes(b, dests, shape, writes);
    Shape kept = {1, {count_kept(b, shape, iota, BINARY(ADD, place, one_if_kept))}};
    Node *prefix = own_iota(b, kept, 0);
    for (int i = 0; i < arrays.count; i++) {
        Node *node = node_at(b, new_array(b, packed.items[i], shape, false), &prefix, 0);
        arrays.items[i] = new_array(b, node, kept, arrays.items[i]->weak);
    }
    return from_leaves(b, value, arrays.items);
}
