/* The operations of runtime/scalar.h as LLVM instructions. None gives poison, or carries a fast-math flag. */
#include "compiler/codegen/backend.h"
#include "compiler/codegen/cpu/vectors.h"

#include <string.h>

typedef LLVMValueRef Instruction(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *);

static Type part_type(Type complex) { return op_result(OP_REAL, complex); }

static LLVMTypeRef single_type(Gen *g, Type type) {
    if (type_in(type, COMPLEXES)) return LLVMVectorType(single_type(g, part_type(type)), 2);
    if (type == ARR_F32) return LLVMFloatTypeInContext(g->context);
    if (type == ARR_F64) return LLVMDoubleTypeInContext(g->context);
    return LLVMIntTypeInContext(g->context, type == ARR_BOOL ? 1 : type_bits(type));
}

static LLVMTypeRef in_all_lanes(Gen *g, LLVMTypeRef type) {
    return g->lanes ? LLVMVectorType(type, g->lanes) : type;
}

LLVMTypeRef gen_type(Gen *g, Type type) { return in_all_lanes(g, single_type(g, type)); }

Val gen_const(Gen *g, Type type, Scalar value) {
    if (type_in(type, COMPLEXES)) {
        Type part = part_type(type);
        LLVMValueRef parts[] = {gen_const(g, part, scalar_apply(OP_REAL, part, type, &value)).ref,
                                gen_const(g, part, scalar_apply(OP_IMAG, part, type, &value)).ref};
        return (Val){LLVMConstVector(parts, 2), type};
    }
    int width = type == ARR_BOOL ? 1 : type_bits(type);
    LLVMValueRef bits =
        LLVMConstInt(LLVMIntTypeInContext(g->context, width), value.u & ~0ull >> (64 - width), false);
    return gen_spread(g, (Val){LLVMConstBitCast(bits, single_type(g, type)), type}, g->lanes);
}

void gen_expect(Gen *g, const char *use, Type type, Val value) {
    if (!value.ref) gen_fail(g, "internal error: %s lacks a value", use);
    if (LLVMTypeOf(value.ref) != gen_type(g, type))
        gen_fail(g, "internal error: %s needs %s, not %s", use, arr_type_name(type),
                 arr_type_name(value.type));
}

/* ---- Calls */

void gen_attribute(Gen *g, LLVMValueRef function, const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (!kind) gen_fail(g, "internal error: LLVM has no attribute %s", name);
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(g->context, kind, 0));
}

LLVMValueRef gen_call(Gen *g, LLVMValueRef function, LLVMValueRef *args, int count) {
    return LLVMBuildCall2(g->builder, LLVMGlobalGetValueType(function), function, args, count, "");
}

LLVMValueRef gen_intrinsic(Gen *g, const char *name, LLVMTypeRef *overloads, int overload_count,
                           LLVMValueRef *args, int count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    if (!id) gen_fail(g, "internal error: LLVM has no intrinsic %s", name);
    return gen_call(g, LLVMGetIntrinsicDeclaration(g->module, id, overloads, overload_count), args, count);
}

static LLVMValueRef intrinsic(Gen *g, const char *name, const Val *in, int count) {
    LLVMTypeRef type = gen_type(g, in[0].type);
    LLVMValueRef args[3];
    for (int i = 0; i < count; i++) args[i] = in[i].ref;
    return gen_intrinsic(g, name, &type, 1, args, count);
}

/* For the intrinsics whose second argument would allow poison. */
static LLVMValueRef total_intrinsic(Gen *g, const char *name, Val a) {
    return intrinsic(g, name, (Val[]){a, {LLVMConstNull(single_type(g, ARR_BOOL)), ARR_BOOL}}, 2);
}

static LLVMValueRef declare(Gen *g, const char *name, LLVMTypeRef each, int arity) {
    return LLVMAddFunction(g->module, name,
                           LLVMFunctionType(each, (LLVMTypeRef[]){each, each}, arity, false));
}

LLVMValueRef gen_pure_call(Gen *g, const char *name, const Val *in, int arity) {
    LLVMValueRef function = LLVMGetNamedFunction(g->module, name);
    if (!function) {
        function = declare(g, name, LLVMTypeOf(in->ref), arity);
        gen_attribute(g, function, "memory"); /* with no value: touches none */
        gen_attribute(g, function, "nounwind");
        gen_attribute(g, function, "willreturn");
    }
    return gen_call(g, function, (LLVMValueRef[]){in[0].ref, in[arity - 1].ref}, arity);
}

/* Calls the C library's function of this name, or on a GPU libdevice's. Nobody reads errno. */
static LLVMValueRef maths(Gen *g, const char *stem, const Val *in, int arity) {
    g->backend->needs_libdevice = gen_on_gpu(g);
    const char *name =
        arena_printf(g->arena, "%s%s%s", gen_on_gpu(g) ? "__nv_" : "", stem, in->type == ARR_F32 ? "f" : "");
    return gen_pure_call(g, name, in, arity);
}

/* ---- Integers */

static bool is_signed(Val a) { return type_in(a.type, SIGNED); }
static bool is_float(Val a) { return type_in(a.type, FLOATS); }

static Val instruction(Gen *g, Instruction *build, Val a, Val b) {
    return (Val){build(g->builder, a.ref, b.ref, ""), a.type};
}

/* Puts `replacement` for `a` where `b` is `value`. */
static Val unless_equal(Gen *g, Val a, Val b, int64_t value, Val replacement) {
    return gen_select(g, gen_with(g, OP_EQ, b, value), replacement, a);
}

/* 1 in place of the divisors that can trap. A constant stays one. */
static Val safe_divisor(Gen *g, Val b, bool with_sign) {
    Val one = gen_number(g, b.type, 1), nonzero = unless_equal(g, b, b, 0, one);
    return with_sign ? unless_equal(g, nonzero, b, -1, one) : nonzero;
}

static Val quotient(Gen *g, Val a, Val b) {
    Val result =
        instruction(g, is_signed(a) ? LLVMBuildSDiv : LLVMBuildUDiv, a, safe_divisor(g, b, is_signed(a)));
    if (is_signed(a)) result = unless_equal(g, result, b, -1, gen_unary(g, OP_NEG, a));
    return unless_equal(g, result, b, 0, gen_number(g, a.type, 0));
}

static Val integer_remainder(Gen *g, Val a, Val b) {
    return instruction(g, is_signed(a) ? LLVMBuildSRem : LLVMBuildURem, a, safe_divisor(g, b, is_signed(a)));
}

static LLVMValueRef multiply_high(Gen *g, Val a, Val b) {
    int width = type_bits(a.type);
    if (gen_on_gpu(g)) /* LLVM and ptxas both go wrong in rearranging wide products */
        return gen_intrinsic(g, width == 64 ? "llvm.nvvm.mulhi.ull" : "llvm.nvvm.mulhi.ui", NULL, 0,
                             (LLVMValueRef[]){a.ref, b.ref}, 2);
    LLVMTypeRef wide = in_all_lanes(g, LLVMIntTypeInContext(g->context, 2 * width));
    LLVMValueRef count = LLVMBuildZExt(g->builder, gen_number(g, a.type, width).ref, wide, "");
    LLVMValueRef left = LLVMBuildZExt(g->builder, a.ref, wide, "");
    LLVMValueRef product = LLVMBuildMul(g->builder, left, LLVMBuildZExt(g->builder, b.ref, wide, ""), "");
    LLVMValueRef high = LLVMBuildLShr(g->builder, product, count, "");
    return LLVMBuildTrunc(g->builder, high, gen_type(g, a.type), "");
}

/* In two steps that are each within the width, with no select: LLVM's NVPTX back end turns a guarded shift
 * into one that sees only the low 32 bits of the count. */
static Val shift(Gen *g, Op op, Val a, Val count) {
    Val by = gen_convert(g, a.type, gen_with(g, OP_MIN, gen_convert(g, ARR_U64, count), type_bits(a.type)));
    Val half = instruction(g, LLVMBuildLShr, by, gen_number(g, a.type, 1));
    typeof(LLVMBuildShl) *build = op == OP_SHL ? LLVMBuildShl : is_signed(a) ? LLVMBuildAShr : LLVMBuildLShr;
    return instruction(g, build, instruction(g, build, a, half), gen_sub(g, by, half));
}

/* Squares and multiplies. LLVM unrolls it for a constant exponent. */
static void define_power(Gen *g, LLVMValueRef function, Type type) {
    gen_begin_function(g, function);
    Var square = gen_var(g, (Val){LLVMGetParam(function, 0), type});
    Var exponent = gen_var(g, (Val){LLVMGetParam(function, 1), type});
    Var power = gen_var(g, gen_number(g, type, 1));
    GEN_LOOP (g) {
        Val factor = gen_get(g, square), rest = gen_get(g, exponent), so_far = gen_get(g, power);
        gen_while(g, gen_with(g, OP_NE, rest, 0));
        Val odd = gen_convert(g, ARR_BOOL, gen_with(g, OP_AND, rest, 1));
        gen_set(g, power, gen_select(g, odd, gen_mul(g, so_far, factor), so_far));
        gen_set(g, square, gen_mul(g, factor, factor));
        gen_set(g, exponent, instruction(g, LLVMBuildLShr, rest, gen_number(g, type, 1)));
    }
    LLVMBuildRet(g->builder, gen_get(g, power).ref);
}

static LLVMValueRef integer_power(Gen *g, Val base, Val exponent) {
    const char *name = arena_printf(g->arena, "integer_power_%d", type_bits(base.type));
    LLVMValueRef function = LLVMGetNamedFunction(g->module, name);
    if (!function) {
        function = declare(g, name, gen_type(g, base.type), 2);
        LLVMSetLinkage(function, LLVMInternalLinkage);
        LLVMBasicBlockRef here = LLVMGetInsertBlock(g->builder);
        LLVMMetadataRef line = gen_enter_line(g, NOWHERE);
        gen_leave_line(g, NULL); /* it serves every kernel */
        Gen aside = *g;
        define_power(&aside, function, base.type);
        gen_leave_line(g, line);
        LLVMPositionBuilderAtEnd(g->builder, here);
    }
    return gen_call(g, function, (LLVMValueRef[]){base.ref, exponent.ref}, 2);
}

/* ---- Operations of several kinds of type */

static LLVMValueRef arithmetic(Gen *g, const Val *in, Instruction *of_floats, Instruction *of_integers) {
    return instruction(g, is_float(*in) ? of_floats : of_integers, in[0], in[1]).ref;
}

static LLVMValueRef extreme(Gen *g, const Val *in, const char *of_floats, const char *of_signed,
                            const char *of_unsigned) {
    return intrinsic(g, is_float(*in) ? of_floats : is_signed(*in) ? of_signed : of_unsigned, in, 2);
}

static LLVMValueRef compare(Gen *g, const Val *in, LLVMRealPredicate of_floats, LLVMIntPredicate of_signed,
                            LLVMIntPredicate of_unsigned) {
    if (is_float(*in)) return LLVMBuildFCmp(g->builder, of_floats, in[0].ref, in[1].ref, "");
    return LLVMBuildICmp(g->builder, is_signed(*in) ? of_signed : of_unsigned, in[0].ref, in[1].ref, "");
}

static LLVMValueRef absolute(Gen *g, Val a) {
    if (is_float(a)) return intrinsic(g, "llvm.fabs", &a, 1);
    return is_signed(a) ? total_intrinsic(g, "llvm.abs", a) : a.ref;
}

static LLVMValueRef reciprocal_root(Gen *g, Val a) {
    if (gen_on_gpu(g)) return maths(g, "rsqrt", &a, 1);
    return gen_binary(g, OP_DIV, gen_number(g, a.type, 1), gen_unary(g, OP_SQRT, a)).ref;
}

static LLVMValueRef make_complex(Gen *g, Type type, const Val *parts) {
    LLVMValueRef pair = LLVMGetPoison(gen_type(g, type));
    for (int i = 0; i < 2; i++)
        pair = LLVMBuildInsertElement(g->builder, pair, parts[i].ref, gen_int(g, i).ref, "");
    return pair;
}

static LLVMValueRef build(Gen *g, Op op, Type result, const Val *in) {
    LLVMBuilderRef b = g->builder;
    Val a = in[0];
    switch (op) {
    case OP_ADD: return arithmetic(g, in, LLVMBuildFAdd, LLVMBuildAdd);
    case OP_SUB: return arithmetic(g, in, LLVMBuildFSub, LLVMBuildSub);
    case OP_MUL: return arithmetic(g, in, LLVMBuildFMul, LLVMBuildMul);
    case OP_DIV: return instruction(g, LLVMBuildFDiv, a, in[1]).ref;
    case OP_QUOT: return quotient(g, a, in[1]).ref;
    case OP_REM: return is_float(a) ? maths(g, "fmod", in, 2) : integer_remainder(g, a, in[1]).ref;
    case OP_IDIV: return instruction(g, LLVMBuildUDiv, a, safe_divisor(g, in[1], false)).ref;
    case OP_IMOD: return instruction(g, LLVMBuildURem, a, safe_divisor(g, in[1], false)).ref;
    case OP_MULHI: return multiply_high(g, a, in[1]);
    case OP_POW: return is_float(a) ? maths(g, "pow", in, 2) : integer_power(g, a, in[1]);
    case OP_MIN: return extreme(g, in, "llvm.minimum", "llvm.smin", "llvm.umin");
    case OP_MAX: return extreme(g, in, "llvm.maximum", "llvm.smax", "llvm.umax");
    case OP_NEG: return (is_float(a) ? LLVMBuildFNeg : LLVMBuildNeg)(b, a.ref, "");
    case OP_ABS: return absolute(g, a);
    case OP_FMA: return intrinsic(g, "llvm.fma", in, 3);
    case OP_MULADD: return intrinsic(g, gen_on_gpu(g) ? "llvm.fma" : "llvm.fmuladd", in, 3);
    case OP_NOT: return LLVMBuildNot(b, a.ref, "");
    case OP_AND: return instruction(g, LLVMBuildAnd, a, in[1]).ref;
    case OP_OR: return instruction(g, LLVMBuildOr, a, in[1]).ref;
    case OP_XOR: return instruction(g, LLVMBuildXor, a, in[1]).ref;
    case OP_SHL:
    case OP_SHR: return shift(g, op, a, in[1]).ref;
    case OP_POPCOUNT: return intrinsic(g, "llvm.ctpop", in, 1);
    case OP_CLZ: return total_intrinsic(g, "llvm.ctlz", a);
    case OP_CTZ: return total_intrinsic(g, "llvm.cttz", a);
    case OP_EQ: return compare(g, in, LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ);
    case OP_NE: return compare(g, in, LLVMRealUNE, LLVMIntNE, LLVMIntNE);
    case OP_LT: return compare(g, in, LLVMRealOLT, LLVMIntSLT, LLVMIntULT);
    case OP_LE: return compare(g, in, LLVMRealOLE, LLVMIntSLE, LLVMIntULE);
    case OP_SELECT: return LLVMBuildSelect(b, a.ref, in[1].ref, in[2].ref, "");
    case OP_CONVERT: return gen_conversion(g, result, a).ref;
    case OP_BITCAST: return LLVMBuildBitCast(b, a.ref, gen_type(g, result), "");
    case OP_COMPLEX: return make_complex(g, result, in);
    case OP_REAL:
    case OP_IMAG: return LLVMBuildExtractElement(b, a.ref, gen_int(g, op == OP_IMAG).ref, "");
    case OP_COPYSIGN: return intrinsic(g, "llvm.copysign", in, 2);
    case OP_FLOOR: return intrinsic(g, "llvm.floor", in, 1);
    case OP_CEIL: return intrinsic(g, "llvm.ceil", in, 1);
    case OP_ROUND: return intrinsic(g, "llvm.roundeven", in, 1);
    case OP_TRUNC: return intrinsic(g, "llvm.trunc", in, 1);
    case OP_SQRT: return intrinsic(g, "llvm.sqrt", in, 1);
    case OP_RSQRT: return reciprocal_root(g, a);
#define X(name, ...) case OP_##name:
        MATH_OPS(X)
#undef X
        break;
    }
    return maths(g, op_table[op].name, in, op_table[op].arity);
}

/* LLVM's builder trusts its operands, and may crash on a wrong one before the verifier sees it. */
static void check_operands(Gen *g, Op op, const Val *in) {
    const OpInfo *info = &op_table[op];
    for (int i = 0; i < info->arity; i++) {
        Type type = op == OP_SHL || op == OP_SHR ? in[i].type : in[info->arity - 1].type;
        gen_expect(g, info->name, op == OP_SELECT && i == 0 ? ARR_BOOL : type, in[i]);
    }
}

Val gen_op(Gen *g, Op op, Type result, const Val *in) {
    int lanes = 1;
    for (int i = 0; i < op_table[op].arity; i++)
        if (in[i].ref && lanes_of(in[i]) > lanes) lanes = lanes_of(in[i]);
    if (lanes > 1 && !g->lanes) return lanes_op(g, op, result, in, lanes);
    check_operands(g, op, in);
    if (has_vector_maths(g, op, result)) return vector_maths(g, op, in);
    return (Val){build(g, op, result, in), result};
}
