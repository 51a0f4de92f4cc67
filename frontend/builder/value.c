/* Making values, describing them, and reading them as the arguments of primitives. */
#include "frontend/builder/internal.h"

#include <inttypes.h>

/* Tuples share their members, so a short program could make one that no walk would get through. */
enum { MAX_LEAVES = 1 << 16, MAX_NESTING = 200 };

Value *new_value(Builder *b, struct Value value) {
    build_check_memory(b);
    return COPY(b->arena, struct Value, &value, 1);
}

Value *new_array(Builder *b, Node *node, Shape shape, bool weak) {
    Node **extents = shape.rank ? COPY(b->arena, Node *, shape.extents, shape.rank) : NULL;
    return new_value(b, (struct Value){VALUE_ARRAY, node->is.type, .node = node, .depth = b->depth,
                                       .rank = shape.rank, .extents = extents, .weak = weak});
}

Value *new_scalar(Builder *b, Node *node) { return new_array(b, node, (Shape){0}, false); }

Value *with_flags(Builder *b, Value *array, bool weak, bool constant) {
    if (array->weak == weak && array->constant == constant) return array;
    struct Value copy = *array;
    copy.weak = weak;
    copy.constant = constant;
    return new_value(b, copy);
}

bool all_constant(Values arrays) {
    EACH (array, arrays)
        if (!(*array)->constant) return false;
    return true;
}

static Value *literal(Builder *b, Type type, Scalar value, bool weak) {
    return with_flags(b, new_scalar(b, ir_const(b->graph, type, value)), weak, true);
}

Value *build_scalar(Builder *b, Type type, Scalar value) { return literal(b, type, value, false); }
Value *build_bool(Builder *b, bool value) { return literal(b, ARR_BOOL, (Scalar){.i = value}, false); }
Value *build_int(Builder *b, int64_t value) { return literal(b, ARR_I64, (Scalar){.i = value}, true); }
Value *build_float(Builder *b, double value) { return literal(b, ARR_F64, (Scalar){.f64 = value}, true); }

Value *build_natural(Builder *b, uint64_t value) {
    return literal(b, value > INT64_MAX ? ARR_U64 : ARR_I64, (Scalar){.u = value}, true);
}

Value *build_complex(Builder *b, double real, double imaginary) {
    return literal(b, ARR_C128, (Scalar){.c128 = {real, imaginary}}, true);
}

Value *build_tuple(Builder *b, Value *const *items, int count) {
    if (!count) build_fail(b, "a tuple cannot be empty");
    struct Value tuple = {VALUE_TUPLE, .count = count, .items = COPY(b->arena, Value *, items, count)};
    for (int i = 0; i < count; i++) {
        tuple.leaves += items[i]->kind == VALUE_TUPLE ? items[i]->leaves : 1;
        if (items[i]->nesting >= tuple.nesting) tuple.nesting = items[i]->nesting + 1;
        if (tuple.leaves > MAX_LEAVES || tuple.nesting > MAX_NESTING)
            build_fail(b, "a tuple is too large: the limit is %d members, nested %d deep", MAX_LEAVES,
                       MAX_NESTING);
    }
    return new_value(b, tuple);
}

Value *build_string(Builder *b, const char *text) {
    return new_value(b, (struct Value){VALUE_STRING, .text = arena_printf(b->arena, "%s", text)});
}

Value *build_type(Builder *b, Type type) { return new_value(b, (struct Value){VALUE_TYPE, .type = type}); }

Value *build_none(Builder *b) { return new_value(b, (struct Value){.kind = VALUE_NONE}); }

Value *build_slice(Builder *b, Value *start, Value *stop, Value *step) {
    Value *parts[] = {start, stop, step};
    for (int i = 0; i < 3; i++)
        if (parts[i] && parts[i]->kind == VALUE_NONE) parts[i] = NULL;
    return new_value(b, (struct Value){VALUE_SLICE, .count = 3, .items = COPY(b->arena, Value *, parts, 3)});
}

Value *build_function(Builder *b, const char *name, Callback *callback, void *env) {
    const char *text = arena_printf(b->arena, "%s", name ? name : "the function");
    return new_value(b, (struct Value){VALUE_FUNCTION, .text = text, .callback = callback, .env = env});
}

const char *build_describe(Builder *b, Value *value) {
    switch (value->kind) {
    case VALUE_ARRAY:
        return arena_printf(b->arena, "%s%s", arr_type_name(value->type),
                            value->rank ? describe_shape(b, shape_of(value)) : "");
    case VALUE_TUPLE: return arena_printf(b->arena, "a tuple of %d", value->count);
    case VALUE_FUNCTION: return "a function";
    case VALUE_TYPE: return arena_printf(b->arena, "the type %s", arr_type_name(value->type));
    case VALUE_STRING: return "a string";
    case VALUE_NONE: return "None";
    case VALUE_SLICE: return "a slice";
    case VALUE_BOUNDARY: return "a boundary";
    case VALUE_WINDOW: return "a stencil's window";
    case VALUE_SEQUENCE: return "a sequence";
    }
    return "";
}

/* ---- Arguments */

[[noreturn]] static void wrong_type(Builder *b, Value *value, const char *what, const char *wanted) {
    build_fail(b, "wrong type: %s must be %s, not %s", what, wanted,
               value ? build_describe(b, value) : "nothing");
}

static bool is_scalar(Value *value, int types) {
    return value && value->kind == VALUE_ARRAY && !value->rank && type_in(value->type, types);
}

Value *as_array(Builder *b, Value *value, const char *what) {
    if (!value || value->kind != VALUE_ARRAY) wrong_type(b, value, what, "a number or an array");
    return value;
}

Value *as_bools(Builder *b, Value *value, const char *what) {
    if (as_array(b, value, what)->type != ARR_BOOL)
        build_fail(b, "wrong type: %s must be bool, not %s", what, build_describe(b, value));
    return value;
}

Node *as_condition(Builder *b, Value *value) {
    if (value && value->kind == VALUE_ARRAY && value->rank)
        build_fail(b,
                   "wrong type: a condition must be one bool, not %s; use any(c) or all(c), or where(c, a, "
                   "b) for each element",
                   build_describe(b, value));
    if (!is_scalar(value, BOOLS)) wrong_type(b, value, "a condition", "one bool");
    return value->node;
}

Node *as_integer(Builder *b, Value *value, const char *what) {
    if (!is_scalar(value, INTEGERS)) wrong_type(b, value, what, "one integer");
    Node *node = value->node;
    if (value->type == ARR_U64) node = BINARY(MIN, node, number(b, ARR_U64, INT64_MAX));
    return ir_convert(b->graph, ARR_I64, node);
}

int64_t as_constant(Builder *b, Value *value, const char *what) {
    Node *node = as_integer(b, value, what);
    if (!ir_is_const(node)) build_fail(b, "%s must be a constant", what);
    return node->is.value.i;
}

bool as_flag(Builder *b, Value *value, const char *what) {
    if (!value) return false;
    if (!is_scalar(value, BOOLS)) wrong_type(b, value, what, "true or false");
    if (!ir_is_const(value->node)) build_fail(b, "%s must be a constant", what);
    return value->node->is.value.i;
}

Type as_type(Builder *b, Value *value, const char *what) {
    if (value->kind != VALUE_TYPE) wrong_type(b, value, what, "a type such as f32");
    return value->type;
}

int as_axis(Builder *b, Value *value, int rank) {
    int64_t axis = as_constant(b, value, "an axis");
    if (axis < -rank || axis >= rank)
        build_fail(b, "axis %" PRId64 " is out of bounds for a shape of rank %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

unsigned as_axes(Builder *b, Value *value, int rank) {
    if (!value) return AXIS(rank) - 1;
    unsigned axes = 0;
    Values list = as_list(b, value, "a list of axes");
    EACH (item, list) {
        int axis = as_axis(b, *item, rank);
        if (axes & AXIS(axis)) build_fail(b, "axis %d is given twice", axis);
        axes |= AXIS(axis);
    }
    return axes;
}

Values as_list(Builder *b, Value *value, const char *what) {
    if (value->kind == VALUE_TUPLE)
        return (Values){COPY(b->arena, Value *, value->items, value->count), value->count, value->count};
    Values list = {0};
    if (as_array(b, value, what)->rank == 0) {
        PUSH(b->arena, list, value);
        return list;
    }
    int64_t count = constant_size(shape_of(value), MAX_AXES);
    if (value->rank > 1 || count < 0) wrong_type(b, value, what, "a short vector of constant length");
    for (int i = 0; i < count; i++) PUSH(b->arena, list, row_at(b, value, INT(i), false));
    return list;
}

/* ---- Tuples */

Value *build_member(Builder *b, Value *tuple, int64_t place) {
    if (tuple->kind != VALUE_TUPLE) wrong_type(b, tuple, "what a member is taken from", "a tuple");
    if (place < 0 || place >= tuple->count)
        build_fail(b, "member %" PRId64 " is out of bounds for a tuple of %d", place, tuple->count);
    return tuple->items[place];
}

Value *const *build_unpack(Builder *b, Value *value, int count) {
    if (value->kind == VALUE_TUPLE && value->count == count) return value->items;
    if (value->kind != VALUE_ARRAY || !value->rank)
        build_fail(b, "wrong type or shape: cannot unpack %s into %d parts", build_describe(b, value), count);
    require_equal(b, shape_of(value), 0, (Shape){1, {INT(count)}}, 0);
    Value **rows = NEW(b->arena, Value *, count);
    for (int i = 0; i < count; i++) rows[i] = row_at(b, value, INT(i), true);
    return rows;
}

static void add_leaves(Builder *b, Values *leaves, Value *like, Value *value, bool repeat) {
    bool is_tuple = value->kind == VALUE_TUPLE;
    if (like->kind != VALUE_TUPLE) {
        PUSH(b->arena, *leaves, as_array(b, value, "the value"));
        return;
    }
    if (is_tuple ? value->count != like->count : !repeat)
        wrong_type(b, value, "the value", build_describe(b, like));
    for (int i = 0; i < like->count; i++)
        add_leaves(b, leaves, like->items[i], is_tuple ? value->items[i] : value, repeat);
}

Values leaves_like(Builder *b, Value *like, Value *value, bool repeat) {
    Values leaves = {0};
    add_leaves(b, &leaves, like, value, repeat);
    return leaves;
}

Values leaves_of(Builder *b, Value *value) { return leaves_like(b, value, value, false); }

static Value *take_leaves(Builder *b, Value *like, Value *const **next) {
    if (like->kind != VALUE_TUPLE) return *(*next)++;
    Value **items = NEW(b->arena, Value *, like->count);
    for (int i = 0; i < like->count; i++) items[i] = take_leaves(b, like->items[i], next);
    return build_tuple(b, items, like->count);
}

Value *from_leaves(Builder *b, Value *like, Value *const *leaves) { return take_leaves(b, like, &leaves); }
