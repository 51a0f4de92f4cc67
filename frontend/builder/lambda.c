/* Lambdas, and the reading of elements that they are made of. Opening one adds its axes to the batch, so that
 * its function sees scalars; closing it hands those axes to the result. Neither makes a node. */
#include "frontend/builder/internal.h"

Node *own_iota(Builder *b, Shape shape, int axis) {
    return ir_iota(b->graph, b->depth + axis, natural(b, shape.extents[axis]));
}

void own_iotas(Builder *b, Shape shape, Node *iotas[MAX_RANK]) {
    for (int k = 0; k < shape.rank; k++) iotas[k] = own_iota(b, shape, k);
}

Lambda lambda_open(Builder *b, Shape shape) {
    for (int k = 0; k < shape.rank; k++) {
        Node *iota = own_iota(b, shape, k);
        b->batch[b->depth + k] = iota;
    }
    Lambda lambda = {shape, COPY(b->arena, Node *, b->batch + b->depth, shape.rank), b->asserted};
    b->depth += shape.rank;
    b->asserted = NULL;
    return lambda;
}

Value *with_assertions(Builder *b, Value *value) {
    if (!b->asserted || (value->kind != VALUE_ARRAY && value->kind != VALUE_TUPLE)) return value;
    Values leaves = leaves_of(b, value);
    EACH (leaf, leaves) {
        Shape shape = shape_of(*leaf);
        *leaf =
            new_array(b, after_asserted(b, spread(b, *leaf, shape)->node, b->asserted), shape, (*leaf)->weak);
    }
    b->asserted = NULL;
    return from_leaves(b, value, leaves.items);
}

Value *lambda_close(Builder *b, Lambda lambda, Value *element) {
    if (element) element = unclipped(b, element, ~(AXIS(b->depth - lambda.shape.rank) - 1));
    if (element && b->deferring) element = with_assertions(b, element);
    Values leaves = element ? leaves_of(b, element) : (Values){0};
    EACH (leaf, leaves) *leaf = spread(b, *leaf, shape_of(*leaf));
    b->depth -= lambda.shape.rank;
    Axes own = ~(AXIS(b->depth) - 1);

    Node *inner = b->asserted;
    b->asserted = lambda.asserted;
    if (inner) add_asserted(b, reduce_bool(b, OP_AND, inner, own));

    EACH (leaf, leaves) {
        Shape shape = lambda.shape;
        for (int k = 0; k < (*leaf)->rank; k++) {
            if ((*leaf)->extents[k]->axes & own) refuse_ragged(b, "return");
            add_axis(b, &shape, (*leaf)->extents[k]);
        }
        *leaf = with_flags(b, new_array(b, (*leaf)->node, shape, (*leaf)->weak), (*leaf)->weak,
                           (*leaf)->constant);
    }
    return element ? from_leaves(b, element, leaves.items) : NULL;
}

/* ---- Elements */

Node *node_at(Builder *b, Value *array, Node *const *at, Axes partial) {
    if (!array->rank) return array->node;
    Node *all[MAX_AXES + MAX_RANK] = {0};
    for (int k = 0; k < array->rank; k++) all[array->depth + k] = at[k];
    return ir_index(b->graph, array->node, all, array->depth + array->rank, partial << array->depth);
}

Value *scalar_at(Builder *b, Value *array, Node *const *at, Axes partial) {
    return with_flags(b, new_scalar(b, node_at(b, array, at, partial)), array->weak, array->constant);
}

Value *element_along(Builder *b, Value *array, Node *const *iotas, int count) {
    if (!array->rank) return array;
    Node *at[MAX_RANK];
    Axes partial = 0;
    for (int k = 0; k < array->rank; k++) {
        Node *extent = array->extents[k];
        at[k] = iotas[count - array->rank + k];
        if (extent == ir_extent(at[k])) continue;
        if (!ir_is_int(extent, 1) && !within(b, ir_extent(at[k]), extent)) partial |= AXIS(k);
        if (is_unit(b, extent)) at[k] = INT(0);
    }
    return scalar_at(b, array, at, partial);
}

Value *element_of(Builder *b, Lambda lambda, Value *value) {
    Values leaves = leaves_of(b, value);
    EACH (leaf, leaves) *leaf = element_along(b, *leaf, lambda.iotas, lambda.shape.rank);
    return from_leaves(b, value, leaves.items);
}

Value *spread(Builder *b, Value *array, Shape shape) {
    if (!shape.rank) return array;
    Node *iotas[MAX_RANK];
    own_iotas(b, shape, iotas);
    Node *node = element_along(b, array, iotas, shape.rank)->node;
    return with_flags(b, new_array(b, node, shape, array->weak), array->weak, array->constant);
}

Value *conform(Builder *b, Value *array, Shape shape) {
    require_shape(b, shape_of(array), shape);
    return spread(b, array, shape);
}

Value *in_one_shape(Builder *b, Value *value, Shape *shape) {
    Values arrays = leaves_of(b, value);
    *shape = shared_shape(b, arrays);
    EACH (array, arrays) *array = spread(b, *array, *shape);
    return from_leaves(b, value, arrays.items);
}

Value *computed(Builder *b, Value *value) {
    Values leaves = leaves_of(b, value);
    EACH (leaf, leaves) *leaf = with_flags(b, *leaf, (*leaf)->weak, false);
    return from_leaves(b, value, leaves.items);
}

Node *stored(Builder *b, Value *array) {
    Shape shape = shape_of(array);
    Node *iotas[MAX_RANK], *node = spread(b, array, shape)->node;
    own_iotas(b, shape, iotas);
    node = ir_store(b->graph, node, iotas, shape.rank);
    if (node->ragged) refuse_ragged(b, "store");
    return node;
}

/* ---- Primitives */

static Value *with_dtype(Builder *b, Value *value, Value *dtype) {
    if (!dtype) return value;
    Kind kind = {as_type(b, dtype, "dtype"), false};
    Values leaves = leaves_of(b, value);
    EACH (leaf, leaves) {
        bool must_fit = (*leaf)->weak && promote(b, kind_of(*leaf), kind).type == kind.type;
        *leaf = must_fit ? adapt(b, *leaf, kind) : convert(b, *leaf, kind.type);
    }
    return from_leaves(b, value, leaves.items);
}

static Value *generate(Builder *b, Value **in) {
    Lambda lambda = lambda_open(b, as_shape(b, in[0]));
    Value *indices[MAX_RANK];
    for (int k = 0; k < lambda.shape.rank; k++) indices[k] = new_scalar(b, lambda.iotas[k]);
    return lambda_close(b, lambda, with_dtype(b, call(b, in[1], indices, lambda.shape.rank), in[2]));
}

static Value *fill(Builder *b, Value **in) {
    Value *element = with_dtype(b, in[1], in[2]);
    return lambda_close(b, lambda_open(b, as_shape(b, in[0])), element);
}

static Value *zip(Builder *b, Value *function, Value *arrays) {
    if (function->kind == VALUE_ARRAY) build_fail(b, "wrong type: the function comes first, as in map(f, a)");
    Lambda lambda = lambda_open(b, shared_shape(b, leaves_of(b, arrays)));
    Value *elements = computed(b, element_of(b, lambda, arrays));
    return lambda_close(b, lambda, call(b, function, elements->items, elements->count));
}

static Value *map(Builder *b, Value **in) { return zip(b, in[0], build_tuple(b, &in[1], 1)); }

static Value *zip_with(Builder *b, Arguments arguments, void *) {
    expect_positional(b, "zipWith", arguments, 2, INT32_MAX);
    return zip(b, arguments.values[0], build_tuple(b, arguments.values + 1, arguments.count - 1));
}

static Value *materialize(Builder *b, Value **in) {
    if (!in[0]->rank && !in[0]->node->axes) return in[0];
    size_of(b, shape_of(in[0]));
    return new_array(b, stored(b, in[0]), shape_of(in[0]), in[0]->weak);
}

const Primitive lambda_primitives[] = {
    {"generate", generate, 2, .params = {"shape", "f", "dtype"}},
    {"fill", fill, 2, .params = {"shape", "v", "dtype"}},
    {"map", map, 2, .params = {"f", "a"}},
    {"zipWith", .variadic = zip_with},
    {"materialize", materialize, 1, {"a"}, .each = true, .whole = true},
    {0},
};
