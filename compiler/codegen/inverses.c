/* An integer is divided by a value of the host's with a multiply, by an inverse that the host works out. */
#include "compiler/codegen/emitter.h"

/* The product is at most one too small. */
static Val divide_unsigned(Emitter *e, bool wants_rest, Val a, Node *divisor) {
    Gen *g = e->g;
    Graph *graph = e->graph;
    Node *all_ones = ir_const(graph, a.type, scalar_of_int(a.type, -1));
    if (a.type == ARR_U32)
        divisor =
            ir_binary(graph, OP_MIN, divisor, ir_const(graph, divisor->is.type, (Scalar){.u = UINT32_MAX}));
    divisor = ir_convert(graph, a.type, divisor);
    Val b = index_value(e, divisor);
    if (ir_is_const(divisor)) return gen_binary(g, wants_rest ? OP_REM : OP_QUOT, a, b);
    Val quotient = gen_binary(g, OP_MULHI, a, index_value(e, ir_binary(graph, OP_QUOT, all_ones, divisor)));
    Val rest = gen_sub(g, a, gen_mul(g, quotient, b)), is_short = gen_binary(g, OP_LE, b, rest);
    if (!wants_rest) return gen_add(g, quotient, gen_convert(g, a.type, is_short));
    return gen_select(g, is_short, gen_sub(g, rest, b), rest);
}

static Val divide_index(Emitter *e, const Node *node, const Point *p) {
    const Node *divisor = node->in[1];
    bool is_shift = ir_is_const(divisor) && !(divisor->is.value.u & (divisor->is.value.u - 1));
    Type type = gen_on_gpu(e->g) && !is_shift && is_narrow(e, node->in[0]) ? ARR_U32 : ARR_U64;
    Val a = gen_convert(e->g, type, element(e, node->in[0], p));
    return gen_convert(e->g, ARR_I64, divide_unsigned(e, node->is.op == OP_IMOD, a, node->in[1]));
}

static Node *is_negative(Graph *g, Node *a) {
    return ir_binary(g, OP_LT, a, ir_const(g, a->is.type, (Scalar){{0}}));
}

static Node *magnitude_of(Graph *g, Node *a) {
    Node *bits = ir_convert(g, ARR_U64, a);
    return ir_select(g, is_negative(g, a), ir_unary(g, OP_NEG, bits), bits);
}

static Val negated_if(Gen *g, Val condition, Val a) {
    return gen_select(g, condition, gen_unary(g, OP_NEG, a), a);
}

static Val divide_integer(Emitter *e, const Node *node, const Point *p) {
    Gen *g = e->g;
    Node *dividend = node->in[0], *divisor = node->in[1];
    Type type = node->is.type;
    bool is_small = arr_type_size(type) <= 4 || (dividend->low >= INT32_MIN && dividend->high <= INT32_MAX);
    bool wants_rest = node->is.op == OP_REM;
    Val a = element(e, dividend, p), flips = gen_with(g, OP_LT, a, 0);
    Val magnitude = negated_if(g, flips, gen_convert(g, is_small ? ARR_U32 : ARR_U64, a));
    Val result =
        gen_convert(g, type, divide_unsigned(e, wants_rest, magnitude, magnitude_of(e->graph, divisor)));
    if (!wants_rest) flips = gen_binary(g, OP_NE, flips, element(e, is_negative(e->graph, divisor), p));
    return gen_select(g, gen_with(g, OP_EQ, element(e, divisor, p), 0), gen_number(g, type, 0),
                      negated_if(g, flips, result));
}

static bool divides_index(const Node *node) { return node->is.op == OP_IDIV || node->is.op == OP_IMOD; }

/* LLVM does as well with a constant. */
bool divides_by_host_value(const Emitter *e, const Node *node) {
    bool divides_data = (node->is.op == OP_QUOT || node->is.op == OP_REM) &&
                        type_in(node->is.type, INTEGERS) && node->axes && !ir_is_const(node->in[1]);
    return (divides_index(node) || divides_data) && is_on_host(e->planner, node->in[1]);
}

Val divide_by_inverse(Emitter *e, const Node *node, const Point *p) {
    return (divides_index(node) ? divide_index : divide_integer)(e, node, p);
}
