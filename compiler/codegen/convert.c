/* Conversions between real types. Each rounds once, to nearest even. Halves go by way of f32: with one
 * instruction where a GPU has it, and otherwise by their bits, which needs no support library. */
#include "compiler/codegen/backend.h"

#include <math.h>

enum {
    F32_INFINITY = 0x7f800000,
    F16_INFINITY = 0x7c00,
    F16_NAN = 0x7e00,
    F16_LEAST_NORMAL = 0x400,
    F16_SIGN = 0x8000,
    F16_SHORTER_BY = 13,           /* bits of fraction that an f32 has more */
    F16_REBIAS = (127 - 15) << 23, /* between the exponents, in an f32's bits */
    BF16_QUIET = 0x40,
};

static Val f32(Gen *g, double value) { return gen_const(g, ARR_F32, scalar_of_double(ARR_F32, value)); }
static Val word(Gen *g, int64_t value) { return gen_number(g, ARR_U32, value); }
static Val bits_of(Gen *g, Val a) { return gen_bitcast(g, ARR_U32, a); }
static Val as_f32(Gen *g, Val bits) { return gen_bitcast(g, ARR_F32, bits); }
static Val is_nan(Gen *g, Val a) { return gen_binary(g, OP_NE, a, a); }

/* Drops `count` low bits, rounding to nearest even. */
static Val round_off(Gen *g, Val bits, int count) {
    Val odd = gen_with(g, OP_AND, gen_with(g, OP_SHR, bits, count), 1);
    return gen_with(g, OP_SHR, gen_add(g, gen_with(g, OP_ADD, bits, (1 << (count - 1)) - 1), odd), count);
}

static Val f16_bits_to_f32(Gen *g, Val bits) {
    Val size = gen_with(g, OP_AND, bits, F16_SIGN - 1), moved = gen_with(g, OP_SHL, size, F16_SHORTER_BY);
    Val subnormal = bits_of(g, gen_mul(g, gen_convert(g, ARR_F32, size), f32(g, 0x1p-24)));
    Val normal = gen_with(g, OP_ADD, moved, F16_REBIAS), special = gen_with(g, OP_OR, moved, F32_INFINITY);
    Val finite = gen_select(g, gen_with(g, OP_LT, size, F16_LEAST_NORMAL), subnormal, normal);
    Val result = gen_select(g, gen_with(g, OP_LT, size, F16_INFINITY), finite, special);
    return as_f32(g, gen_binary(g, OP_OR, result, gen_with(g, OP_SHL, gen_sub(g, bits, size), 16)));
}

static Val f32_to_f16_bits(Gen *g, Val a) {
    Val size = gen_unary(g, OP_ABS, a),
        half = f32(g, 0.5); /* its last bit is worth that of a subnormal f16 */
    Val subnormal = gen_sub(g, bits_of(g, gen_add(g, size, half)), bits_of(g, half));
    Val normal = round_off(g, gen_with(g, OP_SUB, bits_of(g, size), F16_REBIAS), F16_SHORTER_BY);
    normal = gen_with(g, OP_MIN, normal, F16_INFINITY);
    Val result = gen_select(g, gen_less(g, size, f32(g, 0x1p-14)), subnormal, normal);
    result = gen_select(g, is_nan(g, a), word(g, F16_NAN), result);
    return gen_binary(g, OP_OR, result,
                      gen_with(g, OP_AND, gen_with(g, OP_SHR, bits_of(g, a), 16), F16_SIGN));
}

static Val f32_to_bf16_bits(Gen *g, Val a) {
    Val bits = bits_of(g, a), quiet = gen_with(g, OP_OR, gen_with(g, OP_SHR, bits, 16), BF16_QUIET);
    Val rounded = round_off(g, bits, 16);
    return gen_select(g, is_nan(g, a), quiet, rounded);
}

static Val half_to_f32(Gen *g, Val a) {
    if (a.type == ARR_F16 && gen_on_gpu(g)) {
        LLVMValueRef half = LLVMBuildBitCast(g->builder, a.ref, LLVMHalfTypeInContext(g->context), "");
        return (Val){LLVMBuildFPExt(g->builder, half, gen_type(g, ARR_F32), ""), ARR_F32};
    }
    Val bits = gen_convert(g, ARR_U32, gen_bitcast(g, ARR_U16, a));
    return a.type == ARR_F16 ? f16_bits_to_f32(g, bits) : as_f32(g, gen_with(g, OP_SHL, bits, 16));
}

static Val f32_to_half(Gen *g, Type to, Val a) {
    LLVMValueRef half;
    if (to == ARR_F16 && gen_on_gpu(g))
        half = LLVMBuildFPTrunc(g->builder, a.ref, LLVMHalfTypeInContext(g->context), "");
    else if (g->target.capability >= 80)
        half = gen_intrinsic(g, "llvm.nvvm.f2bf16.rn", NULL, 0, &a.ref, 1);
    else
        half = gen_convert(g, ARR_U16, to == ARR_F16 ? f32_to_f16_bits(g, a) : f32_to_bf16_bits(g, a)).ref;
    return (Val){LLVMBuildBitCast(g->builder, half, gen_type(g, to), ""), to};
}

/* ---- Rounding to odd: cut, and set the last bit if anything was lost. Rounding that to a much shorter type
 * gives the same as rounding once. */

static Val odd_f64(Gen *g, Val integer) {
    enum { EXCESS = (1 << 11) - 1 }; /* the bits that may not fit in an f64 */
    Val sticky = gen_with(g, OP_ADD, gen_with(g, OP_AND, integer, EXCESS), EXCESS);
    Val odd = gen_with(g, OP_AND, gen_binary(g, OP_OR, integer, sticky), ~(int64_t)EXCESS);
    Val fits = gen_with(g, OP_LT, gen_bitcast(g, ARR_U64, gen_unary(g, OP_ABS, integer)), 1ll << 53);
    return gen_convert(g, ARR_F64, gen_select(g, fits, integer, odd));
}

static Val odd_f32(Gen *g, Val a) {
    if (a.type == ARR_F32 || type_bits(a.type) <= 16) return gen_convert(g, ARR_F32, a);
    Val wide = a.type == ARR_I64 || a.type == ARR_U64 ? odd_f64(g, a) : gen_convert(g, ARR_F64, a);
    Val nearest = gen_convert(g, ARR_F32, wide), size = gen_unary(g, OP_ABS, wide);
    Val kept = gen_unary(g, OP_ABS, gen_convert(g, ARR_F64, nearest));
    Val cut = gen_sub(g, bits_of(g, nearest), gen_convert(g, ARR_U32, gen_less(g, size, kept)));
    return as_f32(g, gen_binary(g, OP_OR, cut, gen_convert(g, ARR_U32, gen_binary(g, OP_NE, size, kept))));
}

/* LLVM takes a vector apart to saturate it. Where the plain conversion is poison, it is not chosen. */
static LLVMValueRef saturate_lanes(Gen *g, Type to, Val a) {
    Scalar lowest = scalar_of_double(to, -INFINITY), highest = scalar_of_double(to, INFINITY);
    Val low = gen_const(g, a.type, scalar_of_double(a.type, scalar_to_double(to, lowest)));
    Val past = gen_const(g, a.type, scalar_of_double(a.type, scalar_to_double(to, highest) + 1));
    Val cut = {
        (type_in(to, SIGNED) ? LLVMBuildFPToSI : LLVMBuildFPToUI)(g->builder, a.ref, gen_type(g, to), ""),
        to};
    cut = gen_select(g, gen_less(g, low, a), cut, gen_const(g, to, lowest));
    cut = gen_select(g, gen_less(g, a, past), cut, gen_const(g, to, highest));
    return gen_select(g, is_nan(g, a), gen_number(g, to, 0), cut).ref;
}

static LLVMValueRef convert_number(Gen *g, Type to, Val a) {
    LLVMTypeRef types[] = {gen_type(g, to), gen_type(g, a.type)};
    bool from_signed = type_in(a.type, SIGNED);
    if (type_in(a.type, FLOATS) && type_in(to, FLOATS))
        return LLVMBuildFPCast(g->builder, a.ref, types[0], "");
    if (type_in(a.type, FLOATS) && g->lanes && type_bits(to) <= 32) return saturate_lanes(g, to, a);
    if (type_in(a.type, FLOATS))
        return gen_intrinsic(g, type_in(to, SIGNED) ? "llvm.fptosi.sat" : "llvm.fptoui.sat", types, 2, &a.ref,
                             1);
    if (type_in(to, FLOATS))
        return (from_signed ? LLVMBuildSIToFP : LLVMBuildUIToFP)(g->builder, a.ref, types[0], "");
    return LLVMBuildIntCast2(g->builder, a.ref, types[0], from_signed, "");
}

Val gen_conversion(Gen *g, Type to, Val a) {
    if (a.type == to) return a;
    if (type_in(a.type, HALVES)) return gen_conversion(g, to, half_to_f32(g, a));
    if (type_in(to, HALVES)) return f32_to_half(g, to, odd_f32(g, a));
    if (to == ARR_BOOL) return gen_with(g, OP_NE, a, 0);
    return (Val){convert_number(g, to, a), to};
}
