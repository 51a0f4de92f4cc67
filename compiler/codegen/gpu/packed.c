/* No carry may cross from one byte to the next. The operands' ranges often show that none can; if not, the
 * top bit of each byte is worked out apart from the other seven. */
#include "compiler/codegen/gpu/packed.h"

static Val each_byte(Gen *g, int64_t byte) { return gen_number(g, ARR_U32, byte * 0x01010101); }
static Val either(Gen *g, Val a, Val b) { return gen_binary(g, OP_OR, a, b); }
static Val differ(Gen *g, Val a, Val b) { return gen_binary(g, OP_XOR, a, b); }
static Val inverse(Gen *g, Val a) { return gen_unary(g, OP_NOT, a); }
static Val low_bits(Gen *g, Val a) { return gen_and(g, a, each_byte(g, 0x7f)); }
static Val top_bits(Gen *g, Val a) { return gen_and(g, a, each_byte(g, 0x80)); }
static Val top_is_set(Gen *g, Val a) { return gen_and(g, gen_with(g, OP_SHR, a, 7), each_byte(g, 1)); }
static Val negation(Gen *g, Val truth) { return differ(g, truth, each_byte(g, 1)); }

Val packed_copies(Gen *g, Val value) { return gen_mul(g, gen_convert(g, ARR_U32, value), each_byte(g, 1)); }

Val packed_from(Gen *g, Val first, Val second, int skipped) {
    Val low = gen_with(g, OP_SHR, first, 8 * (int64_t)skipped);
    return either(g, low, gen_with(g, OP_SHL, second, 8 * (int64_t)(PACK - skipped)));
}

static Val truth_of(Gen *g, Val a, bool small) {
    Val sum = gen_add(g, small ? a : low_bits(g, a), each_byte(g, 0x7f));
    return top_is_set(g, small ? sum : either(g, sum, a));
}

Val packed_truth(Gen *g, Val word) { return truth_of(g, word, false); }

static Val wrapping_sum(Gen *g, Val a, Val b) {
    Val low = low_bits(g, a), sum = gen_add(g, low, low_bits(g, b));
    return differ(g, sum, top_bits(g, differ(g, a, b)));
}

/* Of the low bits alone. The top bit stays set where there was no borrow. */
static Val low_difference(Gen *g, Val a, Val b) {
    Val guarded = either(g, a, each_byte(g, 0x80));
    return gen_sub(g, guarded, low_bits(g, b));
}

static Val wrapping_difference(Gen *g, Val a, Val b) {
    Val low = low_difference(g, a, b);
    return differ(g, low, top_bits(g, inverse(g, differ(g, a, b))));
}

static Val blend(Gen *g, Val mask, Val a, Val b) { return differ(g, b, gen_and(g, differ(g, a, b), mask)); }
static Val pick(Gen *g, Val truth, Val a, Val b) { return blend(g, gen_with(g, OP_MUL, truth, 0xff), a, b); }

static Val at_most(Gen *g, Val a, Val b, bool small) {
    Val low = low_difference(g, b, a);
    return top_is_set(g, small ? low : blend(g, differ(g, a, b), b, low));
}

bool has_packed_form(const Node *node) {
    static const Op ops[] = {OP_ADD, OP_SUB, OP_AND, OP_OR,  OP_XOR, OP_NOT,    OP_EQ,
                             OP_NE,  OP_LT,  OP_LE,  OP_MIN, OP_MAX, OP_SELECT, OP_CONVERT};
    bool found = false;
    for (int i = 0; i < COUNT_OF(ops); i++) found |= ir_is_op(node, ops[i]);
    for (int i = 0; i < node->count; i++) found &= is_byte(node->in[i]);
    return found;
}

Val packed_op(Gen *g, const Node *node, const Val *in) {
    Op op = node->is.op;
    Val a = in[0], b = in[node->count - 1];
    int64_t most_a = node->in[0]->high, most_b = node->in[node->count - 1]->high;
    bool small = most_a < 0x80 && most_b < 0x80, is_bool = node->is.type == ARR_BOOL;
    if (op == OP_ADD) return most_a + most_b <= 0xff ? gen_add(g, a, b) : wrapping_sum(g, a, b);
    if (op == OP_SUB) return wrapping_difference(g, a, b);
    if (op == OP_NOT) return is_bool ? negation(g, a) : inverse(g, a);
    if (op == OP_NE) return truth_of(g, differ(g, a, b), small);
    if (op == OP_EQ) return negation(g, truth_of(g, differ(g, a, b), small));
    if (op == OP_LE) return at_most(g, a, b, small);
    if (op == OP_LT) return negation(g, at_most(g, b, a, small));
    if (op == OP_MIN) return pick(g, at_most(g, a, b, small), a, b);
    if (op == OP_MAX) return pick(g, at_most(g, a, b, small), b, a);
    if (op == OP_SELECT) return pick(g, a, in[1], b);
    if (op == OP_CONVERT) return is_bool ? truth_of(g, a, small) : a;
    return gen_binary(g, op, a, b);
}
