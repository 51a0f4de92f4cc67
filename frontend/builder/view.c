/* Views: arrays whose elements are those of others, at positions worked out from iotas. */
#include "frontend/builder/internal.h"

Node *flat_position(Builder *b, Shape shape, Node *const *at) {
    Node *flat = INT(0);
    for (int k = 0; k < shape.rank; k++) flat = BINARY(ADD, BINARY(MUL, flat, shape.extents[k]), at[k]);
    return flat;
}

void peel_position(Builder *b, Shape shape, Node *flat, Node **at) {
    for (int k = shape.rank - 1; k > 0; k--) {
        at[k] = BINARY(IMOD, flat, shape.extents[k]);
        flat = BINARY(IDIV, flat, shape.extents[k]);
    }
    if (shape.rank) at[0] = flat;
}

static void expect_axes(Builder *b, Value *array) {
    if (!array->rank)
        build_fail(b, "wrong type or shape: the value must be an array, not one %s",
                   build_describe(b, array));
}

Node *shared_length(Builder *b, Value *value) {
    Values arrays = leaves_of(b, value);
    Shape shape = shape_of(arrays.items[0]);
    EACH (array, arrays) {
        expect_axes(b, *array);
        shape.extents[0] = unify(b, shape, 0, shape_of(*array), 0);
    }
    return natural(b, shape.extents[0]);
}

Value *row_at(Builder *b, Value *array, Node *position, bool partial) {
    Lambda lambda = lambda_open(b, some_axes(shape_of(array), 1, array->rank));
    Node *at[MAX_RANK] = {position};
    for (int k = 1; k < array->rank; k++) at[k] = lambda.iotas[k - 1];
    return lambda_close(b, lambda, scalar_at(b, array, at, partial));
}

/* ---- Reshaping */

/* Axes that the two shapes share at either end stay as they are. Unless `exact`, the sizes may differ. */
static Value *regroup(Builder *b, Value *array, Shape to, bool exact) {
    Shape from = shape_of(array);
    int head = 0, tail = 0, common = (from.rank < to.rank ? from.rank : to.rank) - 1;
    while (head < common && from.extents[head] == to.extents[head]) head++;
    while (head + tail < common && from.extents[from.rank - 1 - tail] == to.extents[to.rank - 1 - tail])
        tail++;

    Lambda lambda = lambda_open(b, to);
    Node *at[MAX_RANK];
    for (int k = 0; k < head; k++) at[k] = lambda.iotas[k];
    for (int k = 1; k <= tail; k++) at[from.rank - k] = lambda.iotas[to.rank - k];
    Node *flat = flat_position(b, some_axes(to, head, to.rank - tail), lambda.iotas + head);
    peel_position(b, some_axes(from, head, from.rank - tail), flat, at + head);
    return lambda_close(b, lambda, scalar_at(b, array, at, exact ? 0 : AXIS(from.rank) - 1));
}

Value *flatten(Builder *b, Value *array) {
    return regroup(b, array, (Shape){1, {size_of(b, shape_of(array))}}, true);
}

Value *insert_axis(Builder *b, Value *array, int axis) {
    Shape shape = {0};
    for (int k = 0; k <= array->rank; k++)
        add_axis(b, &shape, k == axis ? INT(1) : array->extents[k - (k > axis)]);
    Lambda lambda = lambda_open(b, shape);
    Node *at[MAX_RANK];
    for (int k = 0; k < array->rank; k++) at[k] = lambda.iotas[k + (k >= axis)];
    return lambda_close(b, lambda, scalar_at(b, array, at, 0));
}

/* size / part, which is plain where `part` is a factor of the size as it is written. */
static Node *other_factor(Builder *b, Node *size, Node *part) {
    for (int i = 0; ir_is_op(size, OP_MUL) && i < 2; i++)
        if (size->in[i] == part && is_natural(b, size->in[1 - i])) return size->in[1 - i];
    return BINARY(QUOT, size, part);
}

static Value *reshape(Builder *b, Value **in) {
    Values extents = as_list(b, in[1], "a shape");
    Shape shape = {0};
    int open = -1;
    EACH (extent, extents) {
        bool is_open = ir_is_int(as_integer(b, *extent, "an extent"), -1);
        if (is_open && open >= 0) build_fail(b, "a shape can have only one -1");
        if (is_open) open = shape.rank;
        add_axis(b, &shape, is_open ? INT(1) : as_extent(b, *extent));
    }
    Node *size = size_of(b, shape_of(in[0])), *given = size_of(b, shape), *wanted = given;
    Failure failure = {"cannot reshape {} elements to a shape of {}", 2, {size, given}};
    if (open >= 0) {
        shape.extents[open] = other_factor(b, size, given);
        wanted = BINARY(MUL, shape.extents[open], given);
        failure.message = "cannot reshape {} elements to a shape that holds a multiple of {}";
    }
    require(b, BINARY(EQ, size, wanted), failure);
    return regroup(b, in[0], shape, open >= 0 || size == wanted);
}

/* ---- Moves */

static Value *transpose(Builder *b, Value **in) {
    int rank = in[0]->rank, from[MAX_RANK];
    Values order = in[1] ? as_list(b, in[1], "an order of axes") : (Values){0};
    if (in[1] && as_axes(b, in[1], rank) != AXIS(rank) - 1)
        build_fail(b, "the order must name each of the %d axes of the shape", rank);
    Shape shape = {0};
    for (int k = 0; k < rank; k++) {
        from[k] = in[1] ? as_axis(b, order.items[k], rank) : rank - 1 - k;
        add_axis(b, &shape, in[0]->extents[from[k]]);
    }
    Lambda lambda = lambda_open(b, shape);
    Node *at[MAX_RANK];
    for (int k = 0; k < rank; k++) at[from[k]] = lambda.iotas[k];
    return lambda_close(b, lambda, scalar_at(b, in[0], at, 0));
}

Value *reverse(Builder *b, Value *value, unsigned axes) {
    Values arrays = leaves_of(b, value);
    EACH (array, arrays) {
        Lambda lambda = lambda_open(b, shape_of(*array));
        Node *at[MAX_RANK];
        for (int k = 0; k < (*array)->rank; k++) {
            Node *last = BINARY(SUB, (*array)->extents[k], INT(1));
            at[k] = axes >> k & 1 ? BINARY(SUB, last, lambda.iotas[k]) : lambda.iotas[k];
        }
        *array = lambda_close(b, lambda, scalar_at(b, *array, at, 0));
    }
    return from_leaves(b, value, arrays.items);
}

/* From 0 up to the extent. */
static Node *count_of_roll(Builder *b, Value *given, Node *extent) {
    Node *count = as_integer(b, given, "the count of a roll");
    if (given->type != ARR_U64) return floor_modulo(b, count, extent);
    return ir_convert(b->graph, ARR_I64, BINARY(REM, given->node, ir_convert(b->graph, ARR_U64, extent)));
}

static Value *roll(Builder *b, Value **in) {
    Value *array = in[2] ? in[0] : flatten(b, in[0]);
    int axis = in[2] ? as_axis(b, in[2], array->rank) : 0;
    Node *extent = natural(b, array->extents[axis]);
    Node *back = UNARY(NEG, count_of_roll(b, in[1], extent));
    Lambda lambda = lambda_open(b, shape_of(array));
    Node *at[MAX_RANK];
    for (int k = 0; k < array->rank; k++)
        at[k] = k == axis ? wrapped(b, lambda.iotas[k], back, extent) : lambda.iotas[k];
    Value *rolled = lambda_close(b, lambda, scalar_at(b, array, at, 0));
    return in[2] ? rolled : regroup(b, rolled, shape_of(in[0]), true);
}

static Value *windows(Builder *b, Value **in) {
    expect_axes(b, in[0]);
    int last = in[0]->rank - 1;
    Node *size = as_extent(b, in[1]), *step = in[2] ? as_integer(b, in[2], "a step") : INT(1);
    Failure failure = {"the step of windows must be above zero, not {}", 1, {step}};
    step = checked_extent(b, BINARY(MAX, step, INT(1)), BINARY(LT, INT(0), step), failure);
    Node *room = BINARY(SUB, in[0]->extents[last], size);
    Node *frames = BINARY(ADD, BINARY(IDIV, clip(b, room), step), INT(1));

    Shape shape = some_axes(shape_of(in[0]), 0, last);
    add_axis(b, &shape, SELECT(BINARY(LT, room, INT(0)), INT(0), frames));
    add_axis(b, &shape, size);
    Lambda lambda = lambda_open(b, shape);
    Node *at[MAX_RANK];
    for (int k = 0; k < last; k++) at[k] = lambda.iotas[k];
    at[last] = BINARY(ADD, BINARY(MUL, lambda.iotas[last], step), lambda.iotas[last + 1]);
    return lambda_close(b, lambda, scalar_at(b, in[0], at, 0));
}

static Value *run_flatten(Builder *b, Value **in) { return flatten(b, in[0]); }
static Value *run_reverse(Builder *b, Value **in) {
    return reverse(b, in[0], as_axes(b, in[1], in[0]->rank));
}
static Value *broadcast(Builder *b, Value **in) { return conform(b, in[0], as_shape(b, in[1])); }
static Value *expand(Builder *b, Value **in) {
    return insert_axis(b, in[0], as_axis(b, in[1], in[0]->rank + 1));
}

/* a[i] with no check, for a library that knows better: out of range it is 0. */
static Value *peek(Builder *b, Value **in) {
    expect_axes(b, in[0]);
    return row_at(b, in[0], as_integer(b, in[1], "an index"), true);
}

const Primitive view_primitives[] = {
    {"reshape", reshape, 2, {"a", "shape"}, .each = true, .whole = true},
    {"flatten", run_flatten, 1, {"a"}, .each = true, .whole = true},
    {"transpose", transpose, 1, {"a", "order"}, .each = true},
    {"broadcast", broadcast, 2, {"a", "shape"}, .each = true},
    {"reverse", run_reverse, 1, {"a", "axis"}, .each = true},
    {"roll", roll, 2, {"a", "k", "axis"}, .each = true},
    {"windows", windows, 2, {"a", "size", "step"}, .each = true},
    {"_expand", expand, 2, {"a", "axis"}, .each = true},
    {"_peek", peek, 2, {"a", "i"}, .each = true},
    {0},
};
