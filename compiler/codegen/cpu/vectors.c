/* Operations, loads and stores on lanes. */
#include "compiler/codegen/cpu/vectors.h"

#include "compiler/codegen/backend.h"

#include <string.h>

static bool is_complex(Type type) { return type_in(type, COMPLEXES); }

/* The lanes of a complex value hold its parts by turns. */
static int parts_of(Type type) { return is_complex(type) ? 2 : 1; }

int lanes_of(Val value) {
    LLVMTypeRef type = LLVMTypeOf(value.ref);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind) return 1;
    return (int)LLVMGetVectorSize(type) / parts_of(value.type);
}

static LLVMTypeRef vector_type(Gen *g, Type type, int lanes) {
    Type part = is_complex(type) ? op_result(OP_REAL, type) : type;
    return LLVMVectorType(gen_type(g, part), lanes * parts_of(type));
}

int gen_register_bytes(Gen *g) {
    if (g->target.level) return g->target.level == 4 ? 64 : g->target.level == 3 ? 32 : 16;
    char *features = LLVMGetTargetMachineFeatureString(g->backend->machine);
    int bytes = strstr(features, "+avx512f") ? 64 : strstr(features, "+avx2") ? 32 : 16;
    LLVMDisposeMessage(features);
    return bytes;
}

/* ---- Moving between lanes */

static LLVMValueRef as_vector(Gen *g, Val a) {
    if (is_complex(a.type) || lanes_of(a) > 1) return a.ref;
    LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(a.ref), 1));
    return LLVMBuildInsertElement(g->builder, empty, a.ref, LLVMConstNull(LLVMInt32TypeInContext(g->context)),
                                  "");
}

static LLVMValueRef shuffle(Gen *g, LLVMValueRef a, LLVMValueRef b, const int *from, int count) {
    LLVMValueRef *mask = NEW(g->arena, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        mask[i] = LLVMConstInt(LLVMInt32TypeInContext(g->context), from[i], false);
    return LLVMBuildShuffleVector(g->builder, a, b, LLVMConstVector(mask, count), "");
}

static Val pick_repeating(Gen *g, Val a, Val b, int lanes, int first, int step, int repeats) {
    int parts = parts_of(a.type), *from = NEW(g->arena, int, lanes *parts);
    for (int i = 0; i < lanes * parts; i++)
        from[i] = (first + i / parts / repeats * step) * parts + i % parts;
    return (Val){shuffle(g, as_vector(g, a), as_vector(g, b), from, lanes * parts), a.type};
}

Val gen_spread(Gen *g, Val value, int lanes) {
    int own = lanes_of(value);
    return own >= lanes ? value : pick_repeating(g, value, value, lanes, 0, 1, lanes / own);
}

Val gen_lane(Gen *g, Val value, Val lane) {
    if (lanes_of(value) == 1) return value;
    if (!is_complex(value.type))
        return (Val){LLVMBuildExtractElement(g->builder, value.ref, lane.ref, ""), value.type};
    Val real = gen_lane(g, gen_unary(g, OP_REAL, value), lane);
    return gen_binary(g, OP_COMPLEX, real, gen_lane(g, gen_unary(g, OP_IMAG, value), lane));
}

Val gen_pick(Gen *g, Val a, Val b, int lanes, int first, int step) {
    a = gen_spread(g, a, lanes_of(b));
    if (lanes == 1) return gen_lane(g, a, gen_int(g, first));
    return pick_repeating(g, a, b, lanes, first, step, 1);
}

static Val from_lanes(Gen *g, const Val *each, int lanes) {
    int parts = parts_of(each->type);
    LLVMValueRef vector = LLVMGetPoison(vector_type(g, each->type, lanes));
    for (int i = 0; i < lanes * parts; i++) {
        Val part = parts == 1 ? each[i] : gen_unary(g, i % 2 ? OP_IMAG : OP_REAL, each[i / 2]);
        vector = LLVMBuildInsertElement(g->builder, vector, part.ref, gen_int(g, i).ref, "");
    }
    return (Val){vector, each->type};
}

Val gen_lane_numbers(Gen *g, int lanes) {
    Val *each = NEW(g->arena, Val, lanes);
    for (int i = 0; i < lanes; i++) each[i] = gen_int(g, i);
    return from_lanes(g, each, lanes);
}

static Val reduce(Gen *g, const char *name, Val flags) {
    if (lanes_of(flags) == 1) return flags;
    LLVMTypeRef type = LLVMTypeOf(flags.ref);
    return (Val){gen_intrinsic(g, name, &type, 1, &flags.ref, 1), ARR_BOOL};
}

Val gen_any(Gen *g, Val flags) { return reduce(g, "llvm.vector.reduce.or", flags); }
Val gen_all(Gen *g, Val flags) { return reduce(g, "llvm.vector.reduce.and", flags); }

void gen_assume(Gen *g, Val condition) { gen_stay_in(g, g->scope->lanes->loop, gen_all(g, condition)); }

Val gen_unexpected(Gen *g, Val condition) {
    if (gen_on_gpu(g)) return condition;
    LLVMTypeRef type = gen_type(g, ARR_BOOL);
    LLVMValueRef args[] = {condition.ref, gen_number(g, ARR_BOOL, false).ref};
    return (Val){gen_intrinsic(g, "llvm.expect", &type, 1, args, 2), ARR_BOOL};
}

void gen_mark_unpredictable(Gen *g, LLVMValueRef select) {
    unsigned kind = LLVMGetMDKindIDInContext(g->context, "unpredictable", strlen("unpredictable"));
    LLVMSetMetadata(select, kind, LLVMMetadataAsValue(g->context, LLVMMDNodeInContext2(g->context, NULL, 0)));
}

/* ---- Operations */

static Val lane_by_lane(Gen *g, Op op, Type result, const Val *in, int lanes) {
    Val *each = NEW(g->arena, Val, lanes);
    for (int lane = 0; lane < lanes; lane++) {
        Val own[3];
        for (int i = 0; i < op_table[op].arity; i++) own[i] = gen_lane(g, in[i], gen_int(g, lane));
        each[lane] = gen_op(g, op, result, own);
    }
    return from_lanes(g, each, lanes);
}

static Val interleave(Gen *g, Type result, Val real, Val imag, int lanes) {
    int *from = NEW(g->arena, int, 2 * lanes);
    for (int i = 0; i < 2 * lanes; i++) from[i] = i / 2 + i % 2 * lanes;
    return (Val){shuffle(g, real.ref, imag.ref, from, 2 * lanes), result};
}

static bool is_call(Op op, Type type) {
    return op >= OP_CBRT || op == OP_POW || (op == OP_REM && type_in(type, FLOATS));
}

Val lanes_op(Gen *g, Op op, Type result, const Val *in, int lanes) {
    Val wide[3];
    for (int i = 0; i < op_table[op].arity; i++) wide[i] = gen_spread(g, in[i], lanes);
    if (op == OP_COMPLEX) return interleave(g, result, wide[0], wide[1], lanes);
    if (op == OP_REAL || op == OP_IMAG) {
        Val parts = {in->ref, result};
        return gen_pick(g, parts, parts, lanes, op == OP_IMAG, 2);
    }
    if (is_complex(result)) {
        Val condition = gen_spread(g, wide[0], 2 * lanes);
        return (Val){LLVMBuildSelect(g->builder, condition.ref, wide[1].ref, wide[2].ref, ""), result};
    }
    if (is_call(op, result))
        return has_vector_maths(g, op, result) ? vector_maths(g, op, wide)
                                               : lane_by_lane(g, op, result, wide, lanes);
    Gen in_lanes = *g;
    in_lanes.lanes = lanes;
    return gen_op(&in_lanes, op, result, wide);
}

/* ---- Memory */

static Type stored(Type type) { return type == ARR_BOOL ? ARR_U8 : type; }

static bool has_step(Ptr at, int64_t step) {
    return LLVMIsAConstantInt(at.step.ref) && LLVMConstIntGetSExtValue(at.step.ref) == step;
}

bool is_contiguous(Ptr at) { return at.lanes && has_step(at, 1); }

Ptr gen_lane_pointer(Gen *g, Ptr at, Val lane) {
    if (!at.lanes) return at;
    Val offset = lanes_of(at.step) > 1 ? gen_lane(g, at.step, lane) : gen_mul(g, at.step, lane);
    return gen_offset(g, at, offset);
}

Var lanes_var(Gen *g, Type type, int lanes) {
    return (Var){gen_local(g, type, lanes).ref, type, lanes > 1 ? lanes : 0, gen_int(g, 1)};
}

static LLVMValueRef aligned_as_parts(LLVMValueRef access, Type type) {
    LLVMSetAlignment(access, arr_type_size(type) / parts_of(type));
    return access;
}

static Val load_run(Gen *g, Ptr at, int lanes) {
    LLVMValueRef load = LLVMBuildLoad2(g->builder, vector_type(g, stored(at.type), lanes), at.ref, "");
    Val run = {aligned_as_parts(load, at.type), stored(at.type)};
    return at.type == ARR_BOOL ? gen_convert(g, ARR_BOOL, run) : run;
}

Val lanes_get(Gen *g, Ptr at) {
    int lanes = at.lanes;
    if (has_step(at, 1)) return load_run(g, at, lanes);
    if (has_step(at, -1)) {
        Val run = load_run(g, gen_offset(g, at, gen_int(g, 1 - lanes)), lanes);
        return gen_pick(g, run, run, lanes, lanes - 1, -1);
    }
    Val *each = NEW(g->arena, Val, lanes);
    for (int i = 0; i < lanes; i++) each[i] = gen_get(g, gen_lane_pointer(g, at, gen_int(g, i)));
    return from_lanes(g, each, lanes);
}

void lanes_set(Gen *g, Ptr at, Val value) {
    value = gen_spread(g, value, at.lanes);
    if (is_contiguous(at)) {
        if (at.type == ARR_BOOL) value = gen_convert(g, ARR_U8, value);
        aligned_as_parts(LLVMBuildStore(g->builder, value.ref, at.ref), at.type);
        return;
    }
    for (int i = 0; i < at.lanes; i++) {
        Ptr cell = gen_lane_pointer(g, at, gen_int(g, i));
        gen_set(g, cell, gen_lane(g, value, gen_int(g, i)));
    }
}

void gen_copy(Gen *g, Ptr to, Ptr from, Val count) {
    LLVMValueRef bytes = gen_with(g, OP_MUL, count, (int64_t)arr_type_size(to.type)).ref;
    if (from.ref)
        LLVMBuildMemMove(g->builder, to.ref, 1, from.ref, 1, bytes);
    else
        LLVMBuildMemSet(g->builder, to.ref, gen_number(g, ARR_U8, 0).ref, bytes, 1);
}
