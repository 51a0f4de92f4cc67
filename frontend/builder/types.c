/* Promotion, conversion, and the way untyped numbers adapt. */
#include "frontend/builder/internal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static Type wider(Type x, Type y) { return type_bits(x) >= type_bits(y) ? x : y; }

/* Bools, then integers, real numbers and complex numbers. */
static int class_of(Type type) {
    return type == ARR_BOOL ? 0 : type_in(type, INTEGERS) ? 1 : type_in(type, COMPLEXES) ? 3 : 2;
}

static Type promote_integers(Builder *b, Type x, Type y) {
    if (type_in(x, SIGNED) == type_in(y, SIGNED)) return wider(x, y);
    Type with_sign = type_in(x, SIGNED) ? x : y, without = type_in(x, SIGNED) ? y : x;
    if (without == ARR_U64)
        build_fail(b, "no type holds both u64 and %s: convert one of them", arr_type_name(with_sign));
    return wider(with_sign, without == ARR_U8 ? ARR_I16 : without == ARR_U16 ? ARR_I32 : ARR_I64);
}

/* The class of `low` is at most that of `high`. */
static Type promote_types(Builder *b, Type low, Type high) {
    if (low == high || low == ARR_BOOL) return high;
    if (type_in(high, INTEGERS)) return promote_integers(b, low, high);
    if (type_in(low, INTEGERS)) return type_in(high, HALVES) && type_bits(low) > 8 ? ARR_F32 : high;
    bool twice = type_in(low, DOUBLES) || type_in(high, DOUBLES);
    return type_in(high, COMPLEXES) ? (twice ? ARR_C128 : ARR_C64) : twice ? ARR_F64 : ARR_F32;
}

Kind promote(Builder *b, Kind x, Kind y) {
    if (class_of(x.type) > class_of(y.type)) return promote(b, y, x);
    if (x.weak && y.weak) return x.type == ARR_U64 && y.type == ARR_I64 ? x : y;
    if (x.weak) return y;
    if (!y.weak) return (Kind){promote_types(b, x.type, y.type), false};
    if (class_of(x.type) == class_of(y.type)) return x;
    return type_in(x.type, INEXACT) ? (Kind){type_in(x.type, DOUBLES) ? ARR_C128 : ARR_C64, false} : y;
}

Kind shared_kind(Builder *b, Values arrays) {
    Kind kind = kind_of(arrays.items[0]);
    EACH (array, arrays) /* typed ones first, so that the order does not matter */
        if (!(*array)->weak) kind = kind.weak ? kind_of(*array) : promote(b, kind, kind_of(*array));
    EACH (array, arrays) kind = promote(b, kind, kind_of(*array));
    return kind;
}

/* ---- Conversion */

Node *convert_node(Builder *b, Node *node, Type type) {
    bool from_complex = type_in(node->is.type, COMPLEXES);
    if (node->is.type == type) return node;
    if (!type_in(type, COMPLEXES)) {
        if (from_complex)
            build_fail(b, "cannot convert a complex number to type %s: take real(), imag() or abs()",
                       arr_type_name(type));
        return ir_convert(b->graph, type, node);
    }
    Type part = type == ARR_C64 ? ARR_F32 : ARR_F64;
    Node *real = ir_convert(b->graph, part, from_complex ? UNARY(REAL, node) : node);
    return BINARY(COMPLEX, real,
                  from_complex ? ir_convert(b->graph, part, UNARY(IMAG, node)) : number(b, part, 0));
}

static Value *with_node(Builder *b, Value *array, Node *node, bool weak) {
    struct Value copy = *array;
    copy.node = node;
    copy.type = node->is.type;
    copy.weak = weak;
    return new_value(b, copy);
}

Value *convert(Builder *b, Value *value, Type type) {
    Values leaves = leaves_of(b, value);
    EACH (leaf, leaves) *leaf = with_node(b, *leaf, convert_node(b, (*leaf)->node, type), false);
    return from_leaves(b, value, leaves.items);
}

/* ---- Untyped numbers */

static int64_t lowest(Type type) { return type_in(type, SIGNED) ? INT64_MIN >> (64 - type_bits(type)) : 0; }

static int64_t highest(Type type) { /* that an i64 can be */
    return type == ARR_U64 ? INT64_MAX : INT64_MAX >> (64 - type_bits(type) - type_in(type, UNSIGNED));
}

bool surely_fits(const Node *integer, Type type) {
    return integer->low >= lowest(type) && integer->high <= highest(type);
}

static bool overflows(Builder *b, Node *from, Node *to) {
    if (type_in(to->is.type, COMPLEXES)) {
        from = convert_node(b, from, ARR_C128);
        return overflows(b, UNARY(REAL, from), UNARY(REAL, to)) ||
               overflows(b, UNARY(IMAG, from), UNARY(IMAG, to));
    }
    return isinf(scalar_to_double(to->is.type, to->is.value)) &&
           !isinf(scalar_to_double(from->is.type, from->is.value));
}

static const char *describe_number(Builder *b, const Node *constant) {
    Scalar value = constant->is.value;
    if (constant->is.type == ARR_I64) return arena_printf(b->arena, "%" PRId64, value.i);
    if (constant->is.type == ARR_U64) return arena_printf(b->arena, "%" PRIu64, value.u);
    if (constant->is.type == ARR_F64) return arena_printf(b->arena, "%g", value.f64);
    return arena_printf(b->arena, "%g%+gj", value.c128[0], value.c128[1]);
}

static Node *fit_constant(Builder *b, Node *constant, Type type) {
    Node *result = convert_node(b, constant, type);
    bool fits = !type_in(type, INTEGERS)       ? !overflows(b, constant, result)
                : constant->is.type == ARR_U64 ? constant->is.value.u <= (uint64_t)highest(type)
                                               : surely_fits(constant, type);
    if (!fits)
        build_fail(b, "%s does not fit the type %s", describe_number(b, constant), arr_type_name(type));
    return result;
}

static Node *fit_table(Builder *b, const Node *table, Type type) {
    int64_t count = ir_extent(table->in[0])->is.value.i;
    size_t from = arr_type_size(table->is.type), to = arr_type_size(type);
    char *elements = arena_alloc(b->arena, (size_t)count, to);
    for (size_t i = 0; i < (size_t)count; i++) {
        Scalar value = scalar_load(table->is.type, (const char *)table->is.data + i * from);
        memcpy(elements + i * to, &fit_constant(b, ir_const(b->graph, table->is.type, value), type)->is.value,
               to);
    }
    return ir_table(b->graph, type, elements, count);
}

/* Converts the literals that a node only moves and chooses among, so that no work is left in the wide type.
 * Gives NULL for any other node. */
static Node *fit_literals(Builder *b, Node *node, Type type, int *budget) {
    if (ir_is_const(node)) return fit_constant(b, node, type);
    if (node->is.kind == NODE_TABLE) return fit_table(b, node, type);
    if (--*budget < 0) return NULL;
    if (ir_is_op(node, OP_SELECT)) {
        Node *x = fit_literals(b, node->in[1], type, budget), *y = fit_literals(b, node->in[2], type, budget);
        return x && y ? SELECT(node->in[0], x, y) : NULL;
    }
    if (node->is.kind != NODE_INDEX) return NULL;
    Node **in = COPY(b->arena, Node *, node->in, node->count);
    in[0] = fit_literals(b, in[0], type, budget);
    return in[0] ? ir_rebuild(b->graph, node, in) : NULL;
}

static Value *fit_at_run_time(Builder *b, Value *array, Type type) {
    Lambda lambda = lambda_open(b, shape_of(array));
    Node *x = element_of(b, lambda, array)->node;
    Node *ok = BINARY(LE, x, number(b, array->type, highest(type)));
    if (array->type == ARR_I64) ok = BINARY(AND, ok, BINARY(LE, INT(lowest(type)), x));
    const char *message = arena_printf(b->arena, "{} does not fit the type %s", arr_type_name(type));
    x = checked(b, ir_convert(b->graph, type, x), ok,
                (Failure){message, 1, {ir_convert(b->graph, ARR_I64, x)}});
    return lambda_close(b, lambda, new_scalar(b, x));
}

Value *adapt(Builder *b, Value *array, Kind kind) {
    if (array->type == kind.type) return with_flags(b, array, kind.weak, array->constant);
    int budget = 256;
    Node *node = array->weak ? fit_literals(b, array->node, kind.type, &budget) : NULL;
    if (!node && array->weak && type_in(kind.type, INTEGERS) && !surely_fits(array->node, kind.type))
        return with_flags(b, fit_at_run_time(b, array, kind.type), kind.weak, array->constant);
    return with_node(b, array, node ? node : convert_node(b, array->node, kind.type), kind.weak);
}

Value *widen(Builder *b, Value *array, Kind kind, const char *what) {
    if (promote(b, kind_of(as_array(b, array, what)), kind).type != kind.type)
        build_fail(b,
                   "wrong type: %s is %s, which cannot take %s without a conversion; convert one of them, "
                   "with %s(...) or %s(...)",
                   what, arr_type_name(kind.type), arr_type_name(array->type), arr_type_name(kind.type),
                   arr_type_name(array->type));
    return adapt(b, array, kind);
}

Value *build_suffixed(Builder *b, Value *literal, Type type) {
    return widen(b, literal, (Kind){type, false}, "the literal");
}

/* ---- Declared types */

[[noreturn]] static void wrong_rank(Builder *b, Value *array, int rank, const char *what) {
    build_fail(b, "wrong type or shape: %s has rank %d, but is given %s", what, rank,
               build_describe(b, array));
}

Value *build_size(Builder *b, Value *value, int axis, int rank, const char *what) {
    int own = axis + as_array(b, value, what)->rank - rank;
    if (value->rank > rank || own < 0) wrong_rank(b, value, rank, what);
    return new_scalar(b, natural(b, value->extents[own]));
}

Value *build_coerce(Builder *b, Value *value, Type type, Value *const *extents, int rank, const char *what) {
    value = widen(b, value, (Kind){type, false}, what);
    if (value->rank > rank) wrong_rank(b, value, rank, what);
    Shape shape = {0};
    for (int k = 0; k < rank; k++) add_axis(b, &shape, as_extent(b, extents[k]));
    return with_flags(b, conform(b, value, shape), false, false);
}
