/* The C library's vector routines (libmvec), by their names in the x86-64 vector ABI. They round otherwise
 * than its scalar ones, so single values go through them too: then a value does not depend on where in a loop
 * it falls. */
#include "compiler/codegen/backend.h"
#include "compiler/codegen/cpu/vectors.h"

#include <string.h>

/* It lacks the gammas, and its cube roots of cubes and logarithms of powers of ten are not all whole. */
bool has_vector_maths(Gen *g, Op op, Type type) {
    bool is_left_out =
        op == OP_TGAMMA || op == OP_LGAMMA || op == OP_CBRT || (op == OP_LOG10 && type == ARR_F64);
    bool is_listed = op == OP_POW || (op >= OP_CBRT && !is_left_out);
    return is_listed && type_in(type, FLOATS) &&
           !strncmp(LLVMGetTarget(g->module), "x86_64", strlen("x86_64"));
}

/* On one register's worth of lanes. */
static Val call(Gen *g, Op op, const Val *in) {
    int arity = op_table[op].arity, bytes = gen_register_bytes(g);
    const char *name =
        arena_printf(g->arena, "_ZGV%cN%d%.*s_%s%s",
                     bytes == 64   ? 'e'
                     : bytes == 32 ? 'd'
                                   : 'b',
                     lanes_of(*in), arity, "vv", op_table[op].name, in->type == ARR_F32 ? "f" : "");
    return (Val){gen_pure_call(g, name, in, arity), in->type};
}

/* Halves the lanes until they fit in a register. */
static Val in_registers(Gen *g, Op op, const Val *in) {
    int arity = op_table[op].arity, lanes = lanes_of(*in);
    int fit = gen_register_bytes(g) / (int)arr_type_size(in->type);
    Val parts[2][2];
    if (lanes <= fit) {
        for (int i = 0; i < arity; i++) parts[0][i] = gen_spread(g, in[i], fit);
        Val all = call(g, op, parts[0]);
        return gen_pick(g, all, all, lanes, 0, fit / lanes);
    }
    for (int half = 0; half < 2; half++)
        for (int i = 0; i < arity; i++)
            parts[half][i] = gen_pick(g, in[i], in[i], lanes / 2, half * lanes / 2, 1);
    Val low = in_registers(g, op, parts[0]);
    return gen_pick(g, low, in_registers(g, op, parts[1]), lanes, 0, 1);
}

/* The library leaves a power that underflows to its slow scalar code, and masks make many such. */
static Val exponential(Gen *g, Val a) {
    Val vanishes = gen_with(g, OP_LT, a, a.type == ARR_F32 ? -104 : -746), zero = gen_number(g, a.type, 0);
    Val tame = gen_select(g, vanishes, zero, a);
    return gen_select(g, vanishes, zero, in_registers(g, OP_EXP, &tame));
}

Val vector_maths(Gen *g, Op op, const Val *in) {
    return op == OP_EXP ? exponential(g, *in) : in_registers(g, op, in);
}
