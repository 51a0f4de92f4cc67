/* Element-wise operations, folded and simplified as they are made. No rule here changes a float's value. */
#include "compiler/ir/make.h"

static bool is_exact(const Node *node) { return type_in(node->is.type, BOOLS | INTEGERS); }

static bool are_opposite(const Node *a, const Node *b) {
    return (ir_is_op(a, OP_NOT) && a->in[0] == b) || (ir_is_op(b, OP_NOT) && b->in[0] == a);
}

/* `node`, where it is known that `condition` is `truth`. */
static Node *given(Node *node, const Node *condition, bool truth) {
    while (ir_is_op(node, OP_SELECT) && node->in[0] == condition) node = node->in[truth ? 1 : 2];
    return node;
}

static Node *simplify_select(Graph *g, Node *condition, Node *a, Node *b) {
    if (ir_is_const(condition)) return condition->is.value.i ? a : b;
    if (a == b) return a;
    if (ir_is_op(condition, OP_NOT)) return ir_select(g, condition->in[0], b, a);
    if (given(a, condition, true) != a || given(b, condition, false) != b)
        return ir_select(g, condition, given(a, condition, true), given(b, condition, false));
    if (a->is.type == ARR_BOOL && ir_is_int(a, true) && ir_is_int(b, false)) return condition;
    return NULL;
}

static Node *simplify_logic(Graph *g, Op op, Node *a, Node *b) {
    bool absorbing = op == OP_OR;
    if (a == b) return a;
    if (ir_is_int(b, 0)) return absorbing ? a : b;
    if (a->is.type != ARR_BOOL) return NULL;
    if (ir_is_int(b, true)) return absorbing ? b : a;
    return are_opposite(a, b) ? ir_bool(g, absorbing) : NULL;
}

static Node *simplify_order(Graph *g, Op op, Node *a, Node *b) {
    if (!is_exact(a) || (a->is.type == ARR_U64 && a != b)) return NULL;
    if (op == OP_MIN || op == OP_MAX) {
        if (ir_at_most(a, b)) return op == OP_MIN ? a : b;
        return ir_at_most(b, a) ? (op == OP_MIN ? b : a) : NULL;
    }
    if (op == OP_EQ || op == OP_NE) {
        if (a == b) return ir_bool(g, op == OP_EQ);
        return ir_below(a, b) || ir_below(b, a) ? ir_bool(g, op == OP_NE) : NULL;
    }
    if (op == OP_LT ? ir_below(a, b) : ir_at_most(a, b)) return ir_bool(g, true);
    return (op == OP_LT ? ir_at_most(b, a) : ir_below(b, a)) ? ir_bool(g, false) : NULL;
}

static Node *simplify_division(Graph *g, Op op, Node *a, Node *b) {
    bool quotient = op == OP_QUOT || op == OP_IDIV;
    if (ir_is_int(b, 1) || ir_is_int(a, 0)) return quotient ? a : ir_const(g, a->is.type, (Scalar){{0}});
    if ((op == OP_IDIV || op == OP_IMOD) && ir_below(a, b)) return quotient ? ir_int(g, 0) : a;
    if (op != OP_IDIV && op != OP_IMOD && a->is.type == ARR_I64 && a->low >= 0 && b->low > 0)
        return ir_binary(g, quotient ? OP_IDIV : OP_IMOD, a, b);
    return NULL;
}

static Node *simplify_unary(Op op, Type result, Node *a) {
    if ((op == OP_CONVERT || op == OP_BITCAST) && a->is.type == result) return a;
    if (op == OP_BITCAST && ir_is_op(a, op) && a->in[0]->is.type == result) return a->in[0];
    if ((op == OP_NOT || op == OP_NEG) && ir_is_op(a, op)) return a->in[0];
    if ((op == OP_REAL || op == OP_IMAG) && ir_is_op(a, OP_COMPLEX)) return a->in[op == OP_IMAG];
    return NULL;
}

static Node *simplify_binary(Graph *g, Op op, Node *a, Node *b) {
    if (op == OP_COMPLEX && ir_is_op(a, OP_REAL) && ir_is_op(b, OP_IMAG) && a->in[0] == b->in[0])
        return a->in[0];
    if (op == OP_AND || op == OP_OR) return simplify_logic(g, op, a, b);
    if (op == OP_MIN || op == OP_MAX || (op >= OP_EQ && op <= OP_LE)) return simplify_order(g, op, a, b);
    if (!is_exact(a)) return NULL;
    if (op >= OP_QUOT && op <= OP_IMOD) return simplify_division(g, op, a, b);
    if (op == OP_MUL) return ir_is_int(b, 1) ? a : ir_is_int(b, 0) ? b : NULL;
    bool zero_is_neutral = op == OP_ADD || op == OP_SUB || op == OP_XOR || op == OP_SHL || op == OP_SHR;
    return zero_is_neutral && ir_is_int(b, 0) ? a : NULL;
}

static Node *fold_constants(Graph *g, Op op, Type result, Type operand, Node *const *in) {
    Scalar values[3] = {0};
    for (int i = 0; i < op_table[op].arity; i++) {
        if (!ir_is_const(in[i])) return NULL;
        values[i] = in[i]->is.value;
    }
    return ir_const(g, result, scalar_apply(op, result, operand, values));
}

static Type check_types(Graph *g, Op op, Node *const *in) {
    Type operand = in[op == OP_SELECT]->is.type;
    bool right = type_in(operand, op_table[op].types);
    for (int i = 0; i < op_table[op].arity; i++) {
        bool is_count = i == 1 && (op == OP_SHL || op == OP_SHR), is_condition = i == 0 && op == OP_SELECT;
        right &= in[i]->is.type == (is_count ? ARR_I64 : is_condition ? ARR_BOOL : operand);
    }
    if (!right)
        error_throw(g->arena.error, g->loc, "internal error: %s has wrong operands, one of them %s",
                    op_table[op].name, arr_type_name(operand));
    return operand;
}

/* Constants go last, and the rest by age. */
static bool in_order(const Node *a, const Node *b) {
    return ir_is_const(a) == ir_is_const(b) ? a->id <= b->id : ir_is_const(b);
}

Node *ir_op(Graph *g, Op op, Type result, Node *const *in) {
    int arity = op_table[op].arity;
    if (op_table[op].commutes && !in_order(in[0], in[1]))
        return ir_op(g, op, result, (Node *[]){in[1], in[0]});
    if (op == OP_CONVERT && in[0]->is.type == result) return in[0];
    Node *simpler = fold_constants(g, op, result, check_types(g, op, in), in);
    if (!simpler && result == ARR_I64) simpler = ir_linear(g, op, in);
    if (!simpler && arity == 1) simpler = simplify_unary(op, result, in[0]);
    if (!simpler && arity == 2) simpler = simplify_binary(g, op, in[0], in[1]);
    if (!simpler && op == OP_SELECT) simpler = simplify_select(g, in[0], in[1], in[2]);
    return simpler ? simpler : ir_make(g, (Attributes){NODE_OP, result, .op = op}, in, arity);
}

Node *ir_unary(Graph *g, Op op, Node *a) { return ir_op(g, op, op_result(op, a->is.type), &a); }

Node *ir_binary(Graph *g, Op op, Node *a, Node *b) {
    return ir_op(g, op, op_result(op, a->is.type), (Node *[]){a, b});
}

Node *ir_select(Graph *g, Node *condition, Node *a, Node *b) {
    return ir_op(g, OP_SELECT, a->is.type, (Node *[]){condition, a, b});
}

Node *ir_convert(Graph *g, Type type, Node *a) { return ir_op(g, OP_CONVERT, type, &a); }

Node *ir_in_range(Graph *g, Node *position, Node *extent) {
    Node *starts = ir_binary(g, OP_LE, ir_int(g, 0), position);
    return ir_binary(g, OP_AND, starts, ir_binary(g, OP_LT, position, extent));
}

Node *ir_count(Graph *g, Node *const *iotas, int count) {
    Node *product = ir_int(g, 1);
    for (int i = 0; i < count; i++) product = ir_binary(g, OP_MUL, product, ir_extent(iotas[i]));
    return product;
}

Node *ir_size(Graph *g, const Node *node) {
    Nodes shape = ir_shape(g, node);
    return ir_count(g, shape.items, shape.count);
}

Node *ir_ceiling(Graph *g, Node *count, Node *size) {
    Node *spare = ir_binary(g, OP_ADD, size, ir_int(g, -1));
    return ir_binary(g, OP_IDIV, ir_binary(g, OP_ADD, count, spare), size);
}
