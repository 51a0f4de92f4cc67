/* Reads beyond an array's ends, by its boundaries: stencil and pad. */
#include "frontend/builder/internal.h"

#include <string.h>

typedef enum Rule { CLAMP, MIRROR, WRAP, CONSTANT } Rule;

static const char *const rule_names[] = {"clamp", "mirror", "wrap", "constant"};

/* A window's items. */
enum { SOURCE, BOUNDARIES, CENTRE };

/* `clamp` is the library's function, and `constant` is one too. */
Value *find_boundary(Builder *b, const char *name) {
    for (Rule rule = MIRROR; rule <= WRAP; rule++)
        if (strcmp(name, rule_names[rule]) == 0)
            return new_value(b, (struct Value){VALUE_BOUNDARY, .text = rule_names[rule]});
    return NULL;
}

static Value *constant(Builder *b, Value **in) {
    Value **items = COPY(b->arena, Value *, in, 1);
    return new_value(
        b, (struct Value){VALUE_BOUNDARY, .text = rule_names[CONSTANT], .count = 1, .items = items});
}

static Rule rule_of(Builder *b, Value *boundary) {
    for (Rule rule = MIRROR; boundary->kind == VALUE_BOUNDARY && rule <= CONSTANT; rule++)
        if (boundary->text == rule_names[rule]) return rule;
    if (boundary != build_lookup(b, rule_names[CLAMP]))
        build_fail(b, "wrong type: a boundary is clamp, mirror, wrap or constant(v), not %s",
                   build_describe(b, boundary));
    return CLAMP;
}

static Value *const *boundaries_of(Builder *b, Value *given, int rank) {
    bool each = given->kind == VALUE_TUPLE;
    if (each && given->count != rank)
        build_fail(b, "%d boundaries do not match a shape of rank %d", given->count, rank);
    Value **boundaries = NEW(b->arena, Value *, rank);
    for (int k = 0; k < rank; k++) {
        boundaries[k] = each ? given->items[k] : given;
        rule_of(b, boundaries[k]);
    }
    return boundaries;
}

/* ---- Positions. A stencil's offsets are invariant, so their divisions are too. */

Node *wrapped(Builder *b, Node *position, Node *offset, Node *period) {
    Node *sum = BINARY(ADD, position, floor_modulo(b, offset, period));
    return SELECT(BINARY(LT, sum, period), sum, BINARY(SUB, sum, period));
}

/* For an extent that is not 0, and a position within it. */
static Node *moved(Builder *b, Rule rule, Node *position, Node *offset, Node *extent) {
    Node *plain = BINARY(ADD, position, offset), *last = BINARY(SUB, extent, INT(1));
    if (rule == CONSTANT || ir_is_int(offset, 0)) return plain;
    if (rule == CLAMP) return BINARY(MIN, BINARY(MAX, plain, INT(0)), last);
    if (rule == WRAP) return wrapped(b, position, offset, extent);
    Node *period = BINARY(MAX, BINARY(MUL, last, INT(2)), INT(1)),
         *phase = wrapped(b, position, offset, period);
    return SELECT(BINARY(LT, phase, extent), phase, BINARY(SUB, period, phase));
}

typedef struct Reading {
    Value *const *boundaries;
    Node *at[MAX_RANK];
    Axes partial;
} Reading;

static Value *outside_value(Builder *b, Value *boundary, Value *source, int leaf) {
    Value *value = leaves_like(b, source, boundary->items[0], true).items[leaf];
    if (value->rank) build_fail(b, "wrong type or shape: a boundary's constant must be one element");
    return value;
}

/* An index out of range gives 0, so that constant needs no select. In a corner the later axis wins. */
static Value *read_leaf(Builder *b, Value *source, int leaf, Value *array, const Reading *reading) {
    for (int k = 0; k < array->rank; k++)
        if (array->weak && rule_of(b, reading->boundaries[k]) == CONSTANT)
            array = adapt(
                b, array,
                promote(b, kind_of(array), kind_of(outside_value(b, reading->boundaries[k], source, leaf))));
    Node *read = node_at(b, array, reading->at, reading->partial), *node = read;
    bool gives_zero = true;
    EACH_AXIS (k, reading->partial) {
        if (rule_of(b, reading->boundaries[k]) != CONSTANT) continue;
        Value *given = outside_value(b, reading->boundaries[k], source, leaf);
        Node *outside = widen(b, given, kind_of(array), "the array beside the boundary")->node,
             *at = reading->at[k];
        gives_zero &= ir_is_zero_bits(outside) && array->node->axes >> (array->depth + k) & 1;
        if (!gives_zero)
            node =
                SELECT(BINARY(AND, BINARY(LE, INT(0), at), BINARY(LT, at, array->extents[k])), node, outside);
    }
    return new_array(b, node, (Shape){0}, array->weak);
}

static Value *read_source(Builder *b, Value *source, const Reading *reading) {
    Values arrays = leaves_of(b, source);
    for (int i = 0; i < arrays.count; i++)
        arrays.items[i] = read_leaf(b, source, i, arrays.items[i], reading);
    return from_leaves(b, source, arrays.items);
}

/* ---- stencil */

/* The offset that an index stands for. A slice of offsets adds an axis to `shape`. */
static Node *offset_of(Builder *b, Value *index, Shape *shape) {
    enum { FAR = 1 << 30 };
    int64_t parts[3] = {0, 0, 1};
    bool is_slice = index->kind == VALUE_SLICE;
    if (is_slice && !(index->items[0] && index->items[1]))
        build_fail(b, "a slice of a stencil's window needs both its bounds");
    for (int i = 0; i < (is_slice ? 3 : 1); i++) {
        Value *part = is_slice ? index->items[i] : index;
        if (part) parts[i] = as_constant(b, part, "a stencil's offset");
        if (parts[i] < -FAR || parts[i] > FAR)
            build_fail(b, "a stencil's offset is out of bounds: the limit is %d", FAR);
    }
    if (!is_slice) return INT(parts[0]);
    int64_t step = parts[2];
    if (!step) build_fail(b, "a slice's step cannot be zero");
    add_axis(b, shape, clip(b, INT((parts[1] - parts[0] + step - (step > 0 ? 1 : -1)) / step)));
    return BINARY(ADD, INT(parts[0]), BINARY(MUL, own_iota(b, *shape, shape->rank - 1), INT(step)));
}

Value *read_window(Builder *b, Value *window, Value *const *indices, int count) {
    Value *centre = window->items[CENTRE];
    if (count != centre->count)
        build_fail(b, "a stencil over a shape of rank %d needs as many offsets, not %d", centre->count,
                   count);
    Reading reading = {.boundaries = window->items[BOUNDARIES]->items};
    Shape shape = {0};
    for (int k = 0; k < count; k++) {
        Node *iota = centre->items[k]->node, *offset = offset_of(b, indices[k], &shape);
        Rule rule = rule_of(b, reading.boundaries[k]);
        reading.at[k] = moved(b, rule, iota, offset, ir_extent(iota));
        if (rule == CONSTANT && reading.at[k] != iota) reading.partial |= AXIS(k);
    }
    Lambda lambda = lambda_open(b, shape);
    return lambda_close(b, lambda, read_source(b, window->items[SOURCE], &reading));
}

static Value *stencil(Builder *b, Value **in) {
    Shape shape;
    Value *source = in_one_shape(b, in[1], &shape), *centre[MAX_RANK];
    if (!shape.rank) build_fail(b, "wrong type or shape: a stencil needs an array, not one element");
    Value *boundaries = build_tuple(b, boundaries_of(b, in[2], shape.rank), shape.rank);
    Lambda lambda = lambda_open(b, shape);
    for (int k = 0; k < shape.rank; k++) centre[k] = new_scalar(b, lambda.iotas[k]);
    Value *items[] = {
        [SOURCE] = source, [BOUNDARIES] = boundaries, [CENTRE] = build_tuple(b, centre, shape.rank)};
    Value *window =
        new_value(b, (struct Value){VALUE_WINDOW, .count = 3, .items = COPY(b->arena, Value *, items, 3)});
    return lambda_close(b, lambda, call(b, in[0], &window, 1));
}

/* ---- pad */

static Value *pad(Builder *b, Value **in) {
    Shape shape, padded = {0};
    Value *source = in_one_shape(b, in[0], &shape);
    Value *widths = conform(b, as_array(b, in[1], "the width"), (Shape){2, {INT(shape.rank), INT(2)}});
    Reading reading = {.boundaries = boundaries_of(b, in[2], shape.rank)};
    for (int k = 0; k < shape.rank; k++) {
        Node *before = as_extent(b, scalar_at(b, widths, (Node *[]){INT(k), INT(0)}, 0));
        Node *after = as_extent(b, scalar_at(b, widths, (Node *[]){INT(k), INT(1)}, 0));
        Node *extent = natural(b, shape.extents[k]), *added = add_extents(b, before, after);
        add_axis(b, &padded, add_extents(b, extent, added));
        Node *offset = BINARY(SUB, own_iota(b, padded, k), before);
        Rule rule = rule_of(b, reading.boundaries[k]);
        bool grows = !ir_is_int(added, 0);
        reading.at[k] = grows ? moved(b, rule, INT(0), offset, extent) : offset;
        if (grows) reading.partial |= AXIS(k);
        if (rule != CONSTANT)
            require(b, BINARY(OR, BINARY(LT, INT(0), extent), BINARY(EQ, added, INT(0))),
                    (Failure){.message = "an empty axis can be padded only with a constant"});
    }
    Lambda lambda = lambda_open(b, padded);
    return lambda_close(b, lambda, read_source(b, source, &reading));
}

const Primitive stencil_primitives[] = {
    {"stencil", stencil, 3, .params = {"f", "a", "boundary"}},
    {"pad", pad, 3, .params = {"a", "width", "boundary"}},
    {"constant", constant, 1, .params = {"v"}},
    {0},
};
