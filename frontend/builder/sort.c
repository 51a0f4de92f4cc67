/* The primitives under the library's sorts. */
#include "frontend/builder/internal.h"

static Node *sort_node(Builder *b, Value *keys, Value *descending) {
    Shape shape = shape_of(as_array(b, keys, "what is sorted"));
    if (!type_in(keys->type, REALS)) build_fail(b, "wrong type: complex numbers have no order");
    Node *iota = own_iota(b, shape, as_axis(b, build_int(b, -1), shape.rank));
    Node *sort = ir_sort(b->graph, spread(b, keys, shape)->node, iota, as_flag(b, descending, "descending"));
    if (sort->ragged) refuse_ragged(b, "sort");
    return sort;
}

static Value *sorted_keys(Builder *b, Value **in) {
    return new_array(b, ir_member(b->graph, sort_node(b, in[0], in[1]), 0), shape_of(in[0]), false);
}

static Value *sorted_positions(Builder *b, Value **in) {
    return new_array(b, ir_member(b->graph, sort_node(b, in[0], in[1]), 1), shape_of(in[0]), false);
}

/* The values with their last axis in the order of `positions`; the other axes broadcast. */
static Value *in_order(Builder *b, Value **in) {
    Value *values = in[0], *positions = in[1];
    int last = as_axis(b, build_int(b, -1), values->rank);
    Shape rows = some_axes(shape_of(values), 0, last), order = shape_of(positions);
    Shape shape = broadcast_shapes(b, rows, some_axes(order, 0, order.rank - 1));
    require_equal(b, shape_of(values), last, order, order.rank - 1);
    Node *length = order.extents[order.rank - 1];
    Shape source = shape;
    add_axis(b, &source, values->extents[last]);
    add_axis(b, &shape, length);
    values = spread(b, values, source);

    Lambda lambda = lambda_open(b, shape);
    Node *at[MAX_RANK];
    for (int k = 0; k < shape.rank - 1; k++) at[k] = lambda.iotas[k];
    at[shape.rank - 1] = element_of(b, lambda, positions)->node;
    Axes partial = within(b, length, source.extents[shape.rank - 1]) ? 0 : AXIS(shape.rank - 1);
    return lambda_close(b, lambda, computed(b, scalar_at(b, values, at, partial)));
}

const Primitive sort_primitives[] = {
    {"_sortedKeys", sorted_keys, 2, .params = {"keys", "descending"}, .whole = true},
    {"_sortedPositions", sorted_positions, 2, .params = {"keys", "descending"}, .whole = true},
    {"_inOrder", in_order, 2, {"values", "positions"}, .each = true},
    {0},
};
