/* The GPU's own division is a long chain that ends in a branch, so a thread's divisions wait for one another.
 * With the divisor's reciprocal, a multiply and two fused corrections give the same correctly rounded result,
 * unless something overflows or underflows. One test rules that out for
 * the whole group. */
#include "compiler/codegen/gpu/quotients.h"

#include <math.h>

enum { FEWEST = 4 }; /* that repay the reciprocal */

/* LLVM multiplies instead. */
static bool is_power_of_two(const Node *node) {
    int exponent;
    return ir_is_const(node) && fabs(frexp(scalar_to_double(node->is.type, node->is.value), &exponent)) == .5;
}

bool shares_divisor(const Node *node) {
    return ir_is_op(node, OP_DIV) && (node->is.type == ARR_F32 || node->is.type == ARR_F64) &&
           node->in[1]->axes != node->axes && !is_power_of_two(node->in[1]);
}

/* Whether its magnitude lies between 2^-exponent and 2^exponent. */
static Val is_moderate(Gen *g, Val value, int exponent) {
    Val size = gen_unary(g, OP_ABS, value);
    Val above = gen_less(g, gen_const(g, size.type, scalar_of_double(size.type, ldexp(1, -exponent))), size);
    return gen_and(
        g, above,
        gen_less(g, size, gen_const(g, size.type, scalar_of_double(size.type, ldexp(1, exponent)))));
}

static Val by_reciprocal(Gen *g, Val a, Val b, Val reciprocal) {
    Val near = gen_mul(g, a, reciprocal);
    Val rest = gen_op(g, OP_MULADD, a.type, (Val[]){gen_unary(g, OP_NEG, b), near, a});
    return gen_op(g, OP_MULADD, a.type, (Val[]){rest, reciprocal, near});
}

static void divide_by(Emitter *e, Accesses group, Val b) {
    Gen *g = e->g;
    int exponent = b.type == ARR_F32 ? 40 : 320;
    Val reciprocal = gen_binary(g, OP_DIV, gen_number(g, b.type, 1), b),
        is_safe = is_moderate(g, b, exponent);
    Var *values = NEW(e->arena, Var, group.count);
    for (int i = 0; i < group.count; i++) {
        Val a = element(e, group.items[i].node->in[0], &group.items[i].point);
        is_safe = gen_and(g, is_safe, is_moderate(g, a, 2 * exponent));
        values[i] = gen_var(g, a);
    }
    GEN_IF (g, is_safe)
        for (int i = 0; i < group.count; i++)
            gen_set(g, values[i], by_reciprocal(g, gen_get(g, values[i]), b, reciprocal));
    GEN_IF (g, gen_unary(g, OP_NOT, is_safe))
        for (int i = 0; i < group.count; i++)
            gen_set(g, values[i], gen_binary(g, OP_DIV, gen_get(g, values[i]), b));
    for (int i = 0; i < group.count; i++)
        remember(e, group.items[i].node, &group.items[i].point, (Val[]){gen_get(g, values[i])});
}

static Val divisor_of(Emitter *e, const Access *quotient) {
    return element(e, quotient->node->in[1], &quotient->point);
}

void divide_together(Emitter *e, Accesses quotients) {
    EACH (first, quotients) {
        if (recall(e, first->node, &first->point)) continue;
        Val divisor = divisor_of(e, first);
        Scope *scope = scope_at(e, first->node, &first->point);
        Accesses group = {0};
        EACH (other, quotients)
            if (other->node == first->node && scope_at(e, other->node, &other->point) == scope &&
                divisor_of(e, other).ref == divisor.ref)
                PUSH(e->arena, group, *other);
        if (group.count < FEWEST) continue;
        LLVMMetadataRef outer = gen_enter_line(e->g, first->node->loc);
        GEN_IN (e->g, scope) divide_by(e, group, divisor);
        gen_leave_line(e->g, outer);
    }
}
