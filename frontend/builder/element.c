/* Operators and the other element-wise primitives. Halves are computed in f32; complex arithmetic, and the
 * floor division of floats, are spelled out in the library. */
#include "frontend/builder/internal.h"

#include <string.h>

typedef struct Elementwise {
    const char *name;
    Op op;
    int types; /* that it computes on; failing those, a bool counts as an integer, and that as an f64 */
    Node *(*make)(Builder *b, Op op, Node **in); /* if it is more than the one operation */
    const char *library;                         /* for complex numbers; or if it takes none, for floats */
} Elementwise;

/* ---- On nodes */

static Node *swapped(Builder *b, Op op, Node **in) { return binary(b, op, in[1], in[0]); }

static Node *extreme(Builder *b, Op op, Node **in) {
    return binary(b, in[0]->is.type != ARR_BOOL ? op : op == OP_MIN ? OP_AND : OP_OR, in[0], in[1]);
}

static Node *rounded(Builder *b, Op op, Node **in) {
    return type_in(in[0]->is.type, FLOATS) ? ir_unary(b->graph, op, in[0]) : in[0];
}

static bool is_positive_power_of_two(const Node *y) {
    return ir_is_const(y) && y->is.value.i > 0 && !(y->is.value.i & (y->is.value.i - 1));
}

/* OP_QUOT or OP_REM, rounded towards minus infinity. */
static Node *flooring(Builder *b, Op op, Node *x, Node *y) {
    Type type = x->is.type;
    if (type_in(type, UNSIGNED) || (is_natural(b, x) && is_natural(b, y))) return binary(b, op, x, y);
    if (is_positive_power_of_two(y))
        return op == OP_QUOT ? BINARY(SHR, x, INT(__builtin_ctzll(y->is.value.u)))
                             : BINARY(AND, x, number(b, type, y->is.value.i - 1));
    Node *zero = number(b, type, 0), *rest = BINARY(REM, x, y);
    Node *is_off = SELECT(BINARY(LT, y, zero), BINARY(LT, zero, rest), BINARY(LT, rest, zero));
    if (op == OP_REM) return SELECT(is_off, BINARY(ADD, rest, y), rest);
    return BINARY(SUB, BINARY(QUOT, x, y), ir_convert(b->graph, type, is_off));
}

Node *floor_modulo(Builder *b, Node *x, Node *y) { return flooring(b, OP_REM, x, y); }

/* The check goes on the divisor, which is often invariant; but 0 // y is 0 without a look at y. */
static Node *divide(Builder *b, Op op, Node **in, Node *(*how)(Builder *, Op, Node *, Node *)) {
    if (type_in(in[0]->is.type, FLOATS)) return how(b, op, in[0], in[1]);
    Node *ok = BINARY(NE, in[1], number(b, in[1]->is.type, 0));
    Failure failure = {.message = "integer division by zero"};
    if (ir_is_int(in[0], 0)) return checked(b, in[0], ok, failure);
    return how(b, op, in[0], checked(b, in[1], ok, failure));
}

static Node *floor_divide(Builder *b, Op op, Node **in) { return divide(b, op, in, flooring); }
static Node *truncate_divide(Builder *b, Op op, Node **in) { return divide(b, op, in, binary); }

static Node *repeated_product(Builder *b, Node *x, int times) {
    if (times < 2) return times ? x : number(b, x->is.type, 1);
    Node *half = repeated_product(b, x, times / 2), *square = BINARY(MUL, half, half);
    return times % 2 ? BINARY(MUL, square, x) : square;
}

static Node *power(Builder *b, Op op, Node **in) {
    Type type = in[0]->is.type;
    double times = ir_is_const(in[1]) ? scalar_to_double(type, in[1]->is.value) : -1;
    int most = type_in(type, FLOATS) ? 4 : 64; /* more products would round too often */
    if (times >= 0 && times <= most && times == (int)times) return repeated_product(b, in[0], (int)times);
    if (type_in(type, SIGNED)) {
        Failure failure = {"an integer cannot be raised to the negative power {}",
                           1,
                           {ir_convert(b->graph, ARR_I64, in[1])}};
        in[1] = checked(b, in[1], BINARY(LE, number(b, type, 0), in[1]), failure);
    }
    return binary(b, op, in[0], in[1]);
}

/* ---- The table */

enum {
    EXACT = BOOLS | INTEGERS,
    ORDERED = BOOLS | NUMBERS,
    ARITHMETIC = NUMBERS | COMPLEXES,
    ANALYTIC = FLOATS | COMPLEXES
};

static const Elementwise table[] = {
    {"+", OP_ADD, ARITHMETIC, NULL, "_complexAdd"},
    {"_subtract", OP_SUB, ARITHMETIC, NULL, "_complexSubtract"},
    {"_negate", OP_NEG, ARITHMETIC, NULL, "_complexNegate"},
    {"*", OP_MUL, ARITHMETIC, NULL, "_complexMultiply"},
    {"/", OP_DIV, ANALYTIC, NULL, "_complexDivide"},
    {"//", OP_QUOT, NUMBERS, floor_divide, "_floorDivide"},
    {"%", OP_REM, NUMBERS, floor_divide, "_floorModulo"},
    {"quot", OP_QUOT, NUMBERS, truncate_divide, "_quot"},
    {"rem", OP_REM, NUMBERS, truncate_divide, NULL},
    {"**", OP_POW, ARITHMETIC, power, "_complexPower"},
    {"==", OP_EQ, ORDERED | COMPLEXES, NULL, "_complexEqual"},
    {"!=", OP_NE, ORDERED | COMPLEXES, NULL, "_complexUnequal"},
    {"<", OP_LT, ORDERED, NULL, NULL},
    {"<=", OP_LE, ORDERED, NULL, NULL},
    {">", OP_LT, ORDERED, swapped, NULL},
    {">=", OP_LE, ORDERED, swapped, NULL},
    {"&", OP_AND, EXACT, NULL, NULL},
    {"|", OP_OR, EXACT, NULL, NULL},
    {"^", OP_XOR, EXACT, NULL, NULL},
    {"~", OP_NOT, EXACT, NULL, NULL},
    {"!", OP_NOT, BOOLS, NULL, NULL},
    {"_min", OP_MIN, ORDERED, extreme, NULL},
    {"_max", OP_MAX, ORDERED, extreme, NULL},
    {"_multiplyHigh", OP_MULHI, 1 << ARR_U32 | 1 << ARR_U64, NULL, NULL},
    {"_indexQuotient", OP_IDIV, 1 << ARR_I64, NULL, NULL},
    {"_indexRemainder", OP_IMOD, 1 << ARR_I64, NULL, NULL},
    {"abs", OP_ABS, ARITHMETIC, NULL, "_complexAbs"},
    {"floor", OP_FLOOR, NUMBERS, rounded, NULL},
    {"ceil", OP_CEIL, NUMBERS, rounded, NULL},
    {"round", OP_ROUND, ARITHMETIC, rounded, "_complexRound"},
    {"trunc", OP_TRUNC, NUMBERS, rounded, NULL},
    {"popcount", OP_POPCOUNT, INTEGERS, NULL, NULL},
    {"clz", OP_CLZ, INTEGERS, NULL, NULL},
    {"ctz", OP_CTZ, INTEGERS, NULL, NULL},
    {"complex", OP_COMPLEX, FLOATS, NULL, NULL},
    {"_real", OP_REAL, COMPLEXES, NULL, NULL},
    {"_imag", OP_IMAG, COMPLEXES, NULL, NULL},
    {"fma", OP_FMA, FLOATS, NULL, NULL},
    {"copysign", OP_COPYSIGN, FLOATS, NULL, NULL},
    {"rsqrt", OP_RSQRT, ANALYTIC, NULL, "_complexRsqrt"},
    {"gamma", OP_TGAMMA, FLOATS, NULL, NULL},
    {"sqrt", OP_SQRT, ANALYTIC, NULL, "_complexSqrt"},
    {"exp", OP_EXP, ANALYTIC, NULL, "_complexExp"},
    {"log", OP_LOG, ANALYTIC, NULL, "_complexLog"},
    {"sin", OP_SIN, ANALYTIC, NULL, "_complexSin"},
    {"cos", OP_COS, ANALYTIC, NULL, "_complexCos"},
    {"sinh", OP_SINH, ANALYTIC, NULL, "_complexSinh"},
    {"cosh", OP_COSH, ANALYTIC, NULL, "_complexCosh"},
    {"exp2", OP_EXP2, ANALYTIC, NULL, "_complexExp2"},
    {"expm1", OP_EXPM1, ANALYTIC, NULL, "_complexExpm1"},
    {"log2", OP_LOG2, ANALYTIC, NULL, "_complexLog2"},
    {"log10", OP_LOG10, ANALYTIC, NULL, "_complexLog10"},
    {"log1p", OP_LOG1P, ANALYTIC, NULL, "_complexLog1p"},
    {"tan", OP_TAN, ANALYTIC, NULL, "_complexTan"},
    {"asin", OP_ASIN, ANALYTIC, NULL, "_complexAsin"},
    {"acos", OP_ACOS, ANALYTIC, NULL, "_complexAcos"},
    {"atan", OP_ATAN, ANALYTIC, NULL, "_complexAtan"},
    {"tanh", OP_TANH, ANALYTIC, NULL, "_complexTanh"},
    {"asinh", OP_ASINH, ANALYTIC, NULL, "_complexAsinh"},
    {"acosh", OP_ACOSH, ANALYTIC, NULL, "_complexAcosh"},
    {"atanh", OP_ATANH, ANALYTIC, NULL, "_complexAtanh"},
    {"cbrt", OP_CBRT, FLOATS, NULL, NULL},
    {"erf", OP_ERF, FLOATS, NULL, NULL},
    {"erfc", OP_ERFC, FLOATS, NULL, NULL},
    {"lgamma", OP_LGAMMA, FLOATS, NULL, NULL},
    {"atan2", OP_ATAN2, FLOATS, NULL, NULL},
    {"hypot", OP_HYPOT, FLOATS, NULL, NULL},
};

/* ---- On values */

static const char *public_name(const Elementwise *row) {
    return row->op == OP_SUB || row->op == OP_NEG ? "-" : row->name + (row->name[0] == '_');
}

static bool is_comparison(Op op) { return op >= OP_EQ && op <= OP_LE; }

/* The kind that all the operands take. */
static Kind operand_kind(Builder *b, const Elementwise *row, Values in) {
    bool all_exact = true;
    EACH (x, in) all_exact &= type_in((*x)->type, EXACT);
    if (all_exact && row->types & FLOATS && !(row->types & INTEGERS)) return (Kind){ARR_F64, true};

    Kind kind = shared_kind(b, in);
    if (kind.type == ARR_BOOL && !(row->types & BOOLS)) kind = (Kind){ARR_I64, true};
    if (!type_in(type_in(kind.type, HALVES) ? ARR_F32 : kind.type, row->types))
        build_fail(b, "wrong type: %s does not take %s%s", public_name(row), arr_type_name(kind.type),
                   strcmp(row->name, "^") == 0 ? "; for a power, write **" : "");

    /* A comparison has no need to narrow a count such as `var k = 0`, which might not fit. */
    bool could_narrow = is_comparison(row->op) && type_in(kind.type, INTEGERS) && kind.type != ARR_U64;
    EACH (x, in)
        if (could_narrow && (*x)->weak && !(*x)->constant && !surely_fits((*x)->node, kind.type))
            kind.type = ARR_I64;
    return kind;
}

static Value *compute(Builder *b, const Elementwise *row, Value **in, int count) {
    if (row->library && type_in(in[0]->type, row->types & COMPLEXES ? COMPLEXES : FLOATS))
        return build_apply(b, row->library, in, count);
    Node *nodes[3] = {0};
    for (int i = 0; i < count; i++) nodes[i] = in[i]->node;
    return new_scalar(b, row->make ? row->make(b, row->op, nodes)
                                   : ir_op(b->graph, row->op, op_result(row->op, in[0]->type), nodes));
}

static Lambda open_broadcast(Builder *b, Values arrays) {
    Shape shape = {0};
    EACH (array, arrays) shape = broadcast_shapes(b, shape, shape_of(*array));
    return lambda_open(b, shape);
}

static Values operands(Builder *b, const char *name, int count, Arguments arguments) {
    Value **in = NEW(b->arena, Value *, count);
    build_bind(b, name, (const char *[3]){0}, count, count, arguments, in);
    for (int i = 0; i < count; i++)
        if (in[i]->kind != VALUE_ARRAY)
            build_fail(b, "wrong type: %s does not take %s", name, build_describe(b, in[i]));
    return (Values){in, count, count};
}

static Value *run_elementwise(Builder *b, Arguments arguments, void *env) {
    const Elementwise *row = env;
    Values in = operands(b, public_name(row), op_table[row->op].arity, arguments);
    Kind kind = operand_kind(b, row, in);
    bool constant = all_constant(in), half = type_in(kind.type, HALVES);
    EACH (x, in) *x = adapt(b, *x, kind);

    Lambda lambda = open_broadcast(b, in);
    EACH (x, in) *x = convert(b, element_of(b, lambda, *x), half ? ARR_F32 : kind.type);
    Value *result = compute(b, row, in.items, in.count);
    if (half && result->type == ARR_F32) result = convert(b, result, kind.type);
    return lambda_close(b, lambda, with_flags(b, result, kind.weak && result->type != ARR_BOOL, constant));
}

Value *find_elementwise(Builder *b, const char *name) {
    for (int i = 0; i < COUNT_OF(table); i++)
        if (strcmp(table[i].name, name) == 0)
            return build_function(b, name, run_elementwise, (void *)&table[i]);
    return NULL;
}

void list_elementwise(Arena *arena, Spellings *names) {
    for (int i = 0; i < COUNT_OF(table); i++) PUSH(arena, *names, table[i].name);
}

/* ---- Those with rules of their own */

static Value *minus(Builder *b, Arguments arguments, void *) {
    bool unary = arguments.count == 1 && arguments.values[0]->kind != VALUE_TUPLE;
    Value *x = unary ? arguments.values[0] : NULL;
    if (x && x->weak && x->type == ARR_U64) { /* only one literal so large has a negation */
        if (!x->rank && ir_is_int(x->node, INT64_MIN)) return build_int(b, INT64_MIN);
        build_fail(b, "the negative number does not fit the type i64");
    }
    return build_call(b, build_lookup(b, unary ? "_negate" : "_subtract"), arguments);
}

static Value *shift(Builder *b, Arguments arguments, void *env) {
    const char *name = ((const Primitive *)env)->name;
    Values in = operands(b, name, 2, arguments);
    EACH (x, in)
        if (!type_in((*x)->type, EXACT))
            build_fail(b, "wrong type: %s does not take %s", name, arr_type_name((*x)->type));
    Kind kind = in.items[0]->type == ARR_BOOL ? (Kind){ARR_I64, true} : kind_of(in.items[0]);
    Lambda lambda = open_broadcast(b, in);
    Node *x = ir_convert(b->graph, kind.type, element_of(b, lambda, in.items[0])->node);
    Node *count = ir_convert(b->graph, ARR_I64, element_of(b, lambda, in.items[1])->node);
    Value *result = new_scalar(b, binary(b, name[0] == '<' ? OP_SHL : OP_SHR, x, count));
    return lambda_close(b, lambda, with_flags(b, result, kind.weak, all_constant(in)));
}

static Value *bitcast(Builder *b, Value **in) {
    Type from = in[0]->type, to = as_type(b, in[1], "the second argument of bitcast");
    if (!type_in(from, NUMBERS | HALVES) || !type_in(to, NUMBERS | HALVES) ||
        type_bits(from) != type_bits(to))
        build_fail(b, "wrong type: cannot bitcast %s to %s", arr_type_name(from), arr_type_name(to));
    Shape shape = shape_of(in[0]);
    Node *node = spread(b, in[0], shape)->node;
    return with_flags(b, new_array(b, ir_op(b->graph, OP_BITCAST, to, &node), shape, false), false,
                      in[0]->constant);
}

/* ---- Choices */

static Value *where_leaf(Builder *b, Value *condition, Value *x, Value *y, int mark) {
    Kind kind = promote(b, kind_of(x), kind_of(y));
    Values in = {(Value *[]){condition, adapt(b, x, kind), adapt(b, y, kind)}, 3, 3};
    Lambda lambda = open_broadcast(b, in);
    EACH (array, in) *array = element_of(b, lambda, *array);
    Node *chosen = in.items[0]->node;
    Node *yes = reguard(b, in.items[1]->node, chosen, mark);
    Node *no = reguard(b, in.items[2]->node, UNARY(NOT, chosen), mark);
    return lambda_close(b, lambda,
                        with_flags(b, new_scalar(b, SELECT(chosen, yes, no)), kind.weak, all_constant(in)));
}

Value *where(Builder *b, Value *condition, Value *x, Value *y, int mark) {
    as_bools(b, condition, "the condition of where");
    Value *like = x->kind == VALUE_TUPLE ? x : y;
    Values xs = leaves_like(b, like, x, true), ys = leaves_like(b, like, y, true);
    for (int i = 0; i < xs.count; i++) xs.items[i] = where_leaf(b, condition, xs.items[i], ys.items[i], mark);
    return from_leaves(b, like, xs.items);
}

Value *logical(Builder *b, Op op, Value *left, Value *right, int mark) {
    const char *what = op == OP_AND ? "an operand of &&" : "an operand of ||";
    Values in = {(Value *[]){as_bools(b, left, what), as_bools(b, right, what)}, 2, 2};
    Lambda lambda = open_broadcast(b, in);
    Node *x = element_of(b, lambda, left)->node;
    Node *y = reguard(b, element_of(b, lambda, right)->node, op == OP_AND ? x : UNARY(NOT, x), mark);
    return lambda_close(b, lambda,
                        with_flags(b, new_scalar(b, binary(b, op, x, y)), false, all_constant(in)));
}

static Value *run_where(Builder *b, Value **in) { return where(b, in[0], in[1], in[2], 0); }
static Value *run_and(Builder *b, Value **in) { return logical(b, OP_AND, in[0], in[1], 0); }
static Value *run_or(Builder *b, Value **in) { return logical(b, OP_OR, in[0], in[1], 0); }

const Primitive element_primitives[] = {
    {"-", .variadic = minus},
    {"<<", .variadic = shift},
    {">>", .variadic = shift},
    {"bitcast", bitcast, 2, {"x", "type"}, .each = true},
    {"where", run_where, 3, .params = {"c", "a", "b"}},
    {"&&", run_and, 2, .params = {"a", "b"}},
    {"||", run_or, 2, .params = {"a", "b"}},
    {0},
};
