/* Fourier transforms. A library does up to three axes at once, which must be the last; the rest is views. */
#include "frontend/builder/internal.h"

typedef struct AxisList {
    int count, items[MAX_RANK];
} AxisList;

static AxisList as_axis_list(Builder *b, Value *axes, int rank) {
    AxisList list = {rank_of(as_axes(b, axes, rank))};
    if (!list.count) build_fail(b, "wrong shape: a Fourier transform needs at least one axis");
    for (int i = 0; i < list.count; i++)
        list.items[i] = axes ? as_axis(b, as_list(b, axes, "a list of axes").items[i], rank) : i;
    return list;
}

/* Takes off the end of the list as many axes as one call does. */
static AxisList take_group(AxisList *list) {
    AxisList group = {list->count < MAX_FOURIER_RANK ? list->count : MAX_FOURIER_RANK};
    list->count -= group.count;
    for (int i = 0; i < group.count; i++) group.items[i] = list->items[list->count + i];
    return group;
}

/* Moves the group's axes to the end, or `back` from there. */
static Value *moved(Builder *b, Value *array, AxisList group, bool back) {
    int order[MAX_RANK], count = 0;
    Axes taken = 0;
    for (int i = 0; i < group.count; i++) taken |= AXIS(group.items[i]);
    EACH_AXIS (k, (AXIS(array->rank) - 1) & ~taken) order[count++] = k;
    for (int i = 0; i < group.count; i++) order[count++] = group.items[i];
    Value *axes[MAX_RANK];
    for (int k = 0; k < count; k++) axes[back ? order[k] : k] = build_int(b, back ? k : order[k]);
    return CALL(b, "transpose", array, build_array(b, axes, count));
}

static Node *bins_of(Builder *b, Node *length) {
    return natural(b, BINARY(ADD, BINARY(IDIV, length, INT(2)), INT(1)));
}

static bool is_double(Type type) { return type_in(type, DOUBLES | BOOLS | INTEGERS); }
static Type real_type(Type type) { return is_double(type) ? ARR_F64 : ARR_F32; }
static Type complex_type(Type type) { return is_double(type) ? ARR_C128 : ARR_C64; }

/* Transforms the last `count` axes. `whole` is the shape on the side that is not halved. */
static Value *call_library(Builder *b, Routine routine, Value *array, int count, Shape whole) {
    Shape shape = whole;
    if (routine == ROUTINE_RFFT) shape.extents[shape.rank - 1] = bins_of(b, whole.extents[shape.rank - 1]);
    Foreign call = {routine, .batch = batch_of(b, (Values){&array, 1})};
    Type type = routine == ROUTINE_IRFFT ? real_type(array->type) : complex_type(array->type);
    PUSH(b->arena, call.outputs, blank_output(b, type, shape, call.batch));
    PUSH(b->arena, *(routine == ROUTINE_IRFFT ? &call.outputs : &call.inputs), stored(b, array));
    for (int k = 0; k < shape.rank - count; k++) PUSH(b->arena, call.batch, own_iota(b, shape, k));
    for (int k = shape.rank - count; k < shape.rank; k++) {
        require(b, BINARY(LT, INT(0), whole.extents[k]), (Failure){"an empty axis has no Fourier transform"});
        PUSH(b->arena, call.numbers, whole.extents[k]);
    }
    return new_array(b, ir_member(b->graph, ir_foreign(b->graph, call), 0), shape, false);
}

static Value *transform(Builder *b, Routine routine, Value *array, AxisList axes) {
    while (axes.count) {
        AxisList group = take_group(&axes);
        array = moved(b, array, group, false);
        array = moved(b, call_library(b, routine, array, group.count, shape_of(array)), group, true);
        if (routine == ROUTINE_RFFT) routine = ROUTINE_FFT;
    }
    return array;
}

static Value *in_type(Builder *b, Value *value, Type (*choose)(Type)) {
    Value *array = as_array(b, value, "what is transformed");
    return with_flags(b, convert(b, array, choose(array->type)), false, false);
}

/* Divides by the product of the lengths. */
static Value *normalised(Builder *b, Value *array, Shape whole, AxisList axes) {
    Node *count = INT(1);
    for (int i = 0; i < axes.count; i++) count = BINARY(MUL, count, whole.extents[axes.items[i]]);
    Node *share = BINARY(DIV, number(b, ARR_F64, 1), ir_convert(b->graph, ARR_F64, count));
    return CALL(b, "*", array, new_scalar(b, ir_convert(b->graph, real_type(array->type), share)));
}

static Value *fftn(Builder *b, Value **in) {
    Value *array = in_type(b, in[0], complex_type);
    return transform(b, ROUTINE_FFT, array, as_axis_list(b, in[1], array->rank));
}

/* Scaling is free in a kernel that must run anyway. */
static Value *ifftn(Builder *b, Value **in) {
    Value *array = in_type(b, in[0], complex_type);
    AxisList axes = as_axis_list(b, in[1], array->rank);
    Shape shape = shape_of(array);
    if (array->node->is.kind == NODE_OP)
        return transform(b, ROUTINE_IFFT, normalised(b, array, shape, axes), axes);
    return normalised(b, transform(b, ROUTINE_IFFT, array, axes), shape, axes);
}

static Value *rfftn(Builder *b, Value **in) {
    if (type_in(as_array(b, in[0], "what is transformed")->type, COMPLEXES))
        build_fail(b, "wrong type: a real Fourier transform cannot take %s", build_describe(b, in[0]));
    return transform(b, ROUTINE_RFFT, in_type(b, in[0], real_type), as_axis_list(b, in[1], in[0]->rank));
}

/* ---- The inverse real transform */

/* Cut off, or filled up with zeros. */
static Value *resized(Builder *b, Value *array, Shape shape) {
    Lambda lambda = lambda_open(b, shape);
    Axes partial = 0;
    for (int k = 0; k < shape.rank; k++)
        if (!within(b, shape.extents[k], array->extents[k])) partial |= AXIS(k);
    return lambda_close(b, lambda, scalar_at(b, array, lambda.iotas, partial));
}

static Node *midway(Builder *b, Node *x, Node *y) {
    Node *half = ir_const(b->graph, x->is.type, scalar_of_double(x->is.type, 0.5));
    return BINARY(ADD, BINARY(MUL, x, half), BINARY(MUL, y, half));
}

/* The first bin of the last axis is its own mirror image, and so is the last at an even length. A library
 * assumes that they are Hermitian; NumPy ignores the part that is not. Other elements stand as their own
 * images here. */
static Value *hermitian(Builder *b, Value *array, int count, Node *length) {
    Lambda lambda = lambda_open(b, shape_of(array));
    int last = array->rank - 1;
    Node *bin = lambda.iotas[last], *at[MAX_RANK];
    Node *is_edge = BINARY(OR, BINARY(EQ, bin, INT(0)), BINARY(EQ, BINARY(MUL, bin, INT(2)), length));
    for (int k = 0; k <= last; k++) {
        Node *i = at[k] = lambda.iotas[k];
        if (k < last && k > last - count)
            at[k] = SELECT(BINARY(AND, is_edge, BINARY(NE, i, INT(0))), BINARY(SUB, array->extents[k], i), i);
    }
    Node *own = node_at(b, array, lambda.iotas, 0), *image = node_at(b, array, at, 0);
    Node *real = UNARY(REAL, own), *imaginary = number(b, real->is.type, 0);
    if (count > 1) {
        real = midway(b, real, UNARY(REAL, image));
        imaginary = midway(b, UNARY(IMAG, own), UNARY(NEG, UNARY(IMAG, image)));
    }
    return lambda_close(b, lambda, new_scalar(b, SELECT(is_edge, BINARY(COMPLEX, real, imaginary), own)));
}

static Value *irfftn(Builder *b, Value **in) {
    Value *array = in_type(b, in[0], complex_type);
    Shape lengths = as_shape(b, in[1]), whole = shape_of(array);
    AxisList axes = as_axis_list(b, in[2], array->rank);
    if (in[2] ? lengths.rank != axes.count : !lengths.rank || lengths.rank > axes.count)
        build_fail(b, "wrong shape: %d lengths are given for %d axes", lengths.rank, axes.count);
    int skipped = axes.count - lengths.rank;
    axes.count = lengths.rank;
    for (int i = 0; i < axes.count; i++) whole.extents[axes.items[i] += skipped] = lengths.extents[i];

    Shape halved = whole;
    Node *length = lengths.extents[axes.count - 1];
    halved.extents[axes.items[axes.count - 1]] = bins_of(b, length);
    array = normalised(b, resized(b, array, halved), whole, axes);
    AxisList group = take_group(&axes);
    array =
        hermitian(b, moved(b, transform(b, ROUTINE_IFFT, array, axes), group, false), group.count, length);
    whole = shape_of(array);
    whole.extents[whole.rank - 1] = length;
    return moved(b, call_library(b, ROUTINE_IRFFT, array, group.count, whole), group, true);
}

const Primitive fourier_primitives[] = {
    {"fftn", fftn, 1, .params = {"a", "axes"}},
    {"ifftn", ifftn, 1, .params = {"a", "axes"}},
    {"rfftn", rfftn, 1, .params = {"a", "axes"}},
    {"irfftn", irfftn, 2, .params = {"a", "shape", "axes"}},
    {0},
};
