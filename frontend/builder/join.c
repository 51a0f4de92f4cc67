/* Arrays made of several: literals, stack and concat. Each is a select among its parts, or a table of
 * constants. */
#include "frontend/builder/internal.h"

#include <string.h>

enum { FEW_CONSTANTS = 4, FEW_PARTS = 8 };
enum { MAX_TABLE = 1 << 21, MAX_TABLE_ROW = 1 << 16 }; /* each element is worked out as a node */

static Node *select_from(Builder *b, Node *position, Node *const *choices, int first, int past) {
    if (past - first == 1) return choices[first];
    int middle = (first + past) / 2;
    Node *before = select_from(b, position, choices, first, middle);
    Node *after = select_from(b, position, choices, middle, past);
    return SELECT(BINARY(LT, position, INT(middle)), before, after);
}

Node *select_among(Builder *b, Node *position, Node *const *choices, int count) {
    return select_from(b, position, choices, 0, count);
}

Value *build_table(Builder *b, Type type, const void *elements, const int64_t *extents, int rank) {
    Shape shape = {0};
    for (int k = 0; k < rank; k++) {
        if (extents[k] < 0) build_fail(b, "a shape cannot have a negative extent");
        add_axis(b, &shape, INT(extents[k]));
    }
    int64_t count = constant_size(shape, INT32_MAX);
    if (count < 0) build_fail(b, "the shape %s is too large for a constant", describe_shape(b, shape));
    Lambda lambda = lambda_open(b, shape);
    Node *flat = flat_position(b, shape, lambda.iotas), *node = number(b, type, 0);
    size_t before = b->arena->total;
    if (count) node = ir_index(b->graph, ir_table(b->graph, type, elements, count), &flat, 1, 0);
    b->data_bytes += b->arena->total - before;
    return lambda_close(b, lambda, with_flags(b, new_scalar(b, node), false, true));
}

/* The arrays stacked as one table, or NULL unless they are more than a few constants. */
static Value *tabulate(Builder *b, Values arrays, Shape shape) {
    int64_t each = constant_size(shape, MAX_TABLE / arrays.count), extents[MAX_RANK + 1] = {arrays.count};
    if (each * arrays.count <= FEW_CONSTANTS || each > MAX_TABLE_ROW || !all_constant(arrays)) return NULL;
    Type type = arrays.items[0]->type;
    size_t size = arr_type_size(type);
    char *elements = arena_alloc(b->arena, (size_t)(each * arrays.count), size), *next = elements;
    EACH (array, arrays) {
        if (each > FEW_CONSTANTS && !(*array)->node->axes) return NULL; /* a fill is better left as it is */
        for (int64_t i = 0; i < each; i++, next += size) {
            Node *at[MAX_RANK];
            peel_position(b, shape, INT(i), at);
            Node *element = node_at(b, *array, at, 0);
            if (!ir_is_const(element)) return NULL;
            memcpy(next, &element->is.value, size);
        }
    }
    for (int k = 0; k < shape.rank; k++) extents[k + 1] = shape.extents[k]->is.value.i;
    return with_flags(b, build_table(b, type, elements, extents, shape.rank + 1), arrays.items[0]->weak,
                      true);
}

static Shape concatenated_shape(Builder *b, Values arrays, int axis) {
    Shape shape = shape_of(arrays.items[0]);
    Node *total = INT(0);
    EACH (array, arrays) {
        if ((*array)->rank != shape.rank)
            build_fail(b, "cannot concat the shapes %s and %s", describe_shape(b, shape_of(arrays.items[0])),
                       describe_shape(b, shape_of(*array)));
        for (int k = 0; k < shape.rank; k++)
            if (k != axis) shape.extents[k] = unify(b, shape, k, shape_of(*array), k);
        total = add_extents(b, total, (*array)->extents[axis]);
    }
    shape.extents[axis] = total;
    return shape;
}

/* Many are joined by halves, so that an element finds its part in few steps. */
static Value *concat_along(Builder *b, Values arrays, int axis) {
    if (arrays.count > FEW_PARTS) {
        int half = arrays.count / 2;
        Value *front = concat_along(b, (Values){arrays.items, half}, axis);
        Value *back = concat_along(b, (Values){arrays.items + half, arrays.count - half}, axis);
        return concat_along(b, (Values){(Value *[]){front, back}, 2}, axis);
    }
    Lambda lambda = lambda_open(b, concatenated_shape(b, arrays, axis));
    Node *node = NULL, *start = INT(0), *at[MAX_RANK];
    EACH (array, arrays) {
        Axes partial = AXIS(axis);
        for (int k = 0; k < (*array)->rank; k++) {
            at[k] = k == axis ? BINARY(SUB, lambda.iotas[k], start) : lambda.iotas[k];
            if (!within(b, lambda.shape.extents[k], (*array)->extents[k])) partial |= AXIS(k);
        }
        Node *part = node_at(b, *array, at, partial);
        node = node ? SELECT(BINARY(LT, lambda.iotas[axis], start), node, part) : part;
        start = BINARY(ADD, start, (*array)->extents[axis]);
    }
    return lambda_close(b, lambda,
                        with_flags(b, new_scalar(b, node), arrays.items[0]->weak, all_constant(arrays)));
}

static Value *concat_arrays(Builder *b, Values arrays, Value *axis) {
    return concat_along(b, arrays, as_axis(b, axis ? axis : build_int(b, 0), arrays.items[0]->rank));
}

/* An element works out all its choices, so many are stacked by halves, and those are concatenated. */
static Value *stack_along(Builder *b, Values arrays, Shape each, int axis) {
    if (arrays.count > SHORT_ARRAY) {
        int half = arrays.count / 2;
        Value *front = stack_along(b, (Values){arrays.items, half}, each, axis);
        Value *back = stack_along(b, (Values){arrays.items + half, arrays.count - half}, each, axis);
        return concat_along(b, (Values){(Value *[]){front, back}, 2}, axis);
    }
    Shape shape = {0};
    for (int k = 0; k <= each.rank; k++)
        add_axis(b, &shape, k == axis ? INT(arrays.count) : each.extents[k - (k > axis)]);
    Lambda lambda = lambda_open(b, shape);
    Node *iotas[MAX_RANK];
    for (int k = 0; k < each.rank; k++) iotas[k] = lambda.iotas[k + (k >= axis)];
    Nodes choices = {0};
    EACH (array, arrays) PUSH(b->arena, choices, element_along(b, *array, iotas, each.rank)->node);
    Value *element = new_scalar(b, select_among(b, lambda.iotas[axis], choices.items, choices.count));
    return lambda_close(b, lambda, with_flags(b, element, arrays.items[0]->weak, all_constant(arrays)));
}

static Value *stack_arrays(Builder *b, Values arrays, Value *axis_value) {
    Shape each = shared_shape(b, arrays);
    int axis = axis_value ? as_axis(b, axis_value, each.rank + 1) : 0;
    Value *table = axis == 0 ? tabulate(b, arrays, each) : NULL;
    return table ? table : stack_along(b, arrays, each, axis);
}

/* Joins parts that may be tuples, member by member, after giving them one kind. */
static Value *join(Builder *b, Value *const *parts, int count, Value *axis,
                   Value *(*how)(Builder *, Values, Value *)) {
    Values results = leaves_of(b, parts[0]), *members = NEW(b->arena, Values, results.count);
    for (int i = 0; i < count; i++) {
        Values leaves = leaves_like(b, parts[0], unclipped(b, parts[i], ALL_AXES), false);
        for (int j = 0; j < leaves.count; j++) PUSH(b->arena, members[j], leaves.items[j]);
    }
    for (int j = 0; j < results.count; j++) {
        Kind kind = shared_kind(b, members[j]);
        EACH (array, members[j]) *array = adapt(b, *array, kind);
        results.items[j] = how(b, members[j], axis);
    }
    return from_leaves(b, parts[0], results.items);
}

Value *build_array(Builder *b, Value *const *items, int count) {
    if (!count) return with_flags(b, new_array(b, INT(0), (Shape){1, {INT(0)}}, true), true, true);
    return join(b, items, count, NULL, stack_arrays);
}

static Value *as_parts(Builder *b, Value *value) {
    if (value->kind != VALUE_TUPLE)
        build_fail(b,
                   "wrong type: the arrays to join must be a tuple, not %s; put them in round brackets, as "
                   "in concat((a, b))",
                   build_describe(b, value));
    return value;
}

static Value *stack(Builder *b, Value **in) {
    return join(b, as_parts(b, in[0])->items, in[0]->count, in[1], stack_arrays);
}
static Value *concat(Builder *b, Value **in) {
    return join(b, as_parts(b, in[0])->items, in[0]->count, in[1], concat_arrays);
}

const Primitive join_primitives[] = {
    {"stack", stack, 1, .params = {"arrays", "axis"}},
    {"concat", concat, 1, .params = {"arrays", "axis"}},
    {0},
};
