/* Variables, loads, stores and atomics. */
#include "compiler/codegen/backend.h"
#include "compiler/codegen/cpu/vectors.h"
#include "compiler/codegen/gpu/gpu.h"

#include <string.h>

static LLVMTypeRef stored_type(Gen *g, Type type) { return gen_type(g, type == ARR_BOOL ? ARR_U8 : type); }

static Val from_stored(Gen *g, Type type, LLVMValueRef stored) {
    return type == ARR_BOOL ? gen_convert(g, ARR_BOOL, (Val){stored, ARR_U8}) : (Val){stored, type};
}

static LLVMValueRef to_stored(Gen *g, Type type, Val value) {
    gen_expect(g, "a store", type, value);
    return type == ARR_BOOL ? gen_convert(g, ARR_U8, value).ref : value.ref;
}

/* C aligns a complex number as its parts, and CUDA as a whole. */
static unsigned alignment(Gen *g, Type type) {
    return arr_type_size(type) / (type_in(type, COMPLEXES) && !gen_on_gpu(g) ? 2 : 1);
}

static LLVMValueRef aligned(LLVMValueRef access, unsigned bytes) {
    LLVMSetAlignment(access, bytes);
    return access;
}

Ptr gen_local(Gen *g, Type type, int count) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(g->builder);
    LLVMMetadataRef line = gen_enter_line(g, NOWHERE); /* moving the builder loses it */
    LLVMPositionBuilderBefore(g->builder, LLVMGetLastInstruction(LLVMGetEntryBasicBlock(g->function)));
    LLVMValueRef array = LLVMBuildAlloca(g->builder, LLVMArrayType2(stored_type(g, type), count), "");
    LLVMPositionBuilderAtEnd(g->builder, here);
    gen_leave_line(g, line);
    return (Ptr){aligned(array, VECTOR_BYTES), type};
}

Var gen_var(Gen *g, Val first) {
    Var var = lanes_var(g, first.type, lanes_of(first));
    gen_set(g, var, first);
    return var;
}

Val gen_get(Gen *g, Var var) {
    if (var.lanes) return lanes_get(g, var);
    LLVMValueRef load = LLVMBuildLoad2(g->builder, stored_type(g, var.type), var.ref, "");
    return from_stored(g, var.type, aligned(load, alignment(g, var.type)));
}

/* Lanes that share a place have the same value for it. */
void gen_set(Gen *g, Var var, Val value) {
    if (var.lanes) {
        lanes_set(g, var, value);
        return;
    }
    if (value.ref) value = gen_lane(g, value, gen_int(g, 0));
    aligned(LLVMBuildStore(g->builder, to_stored(g, var.type, value), var.ref), alignment(g, var.type));
}

Ptr gen_offset(Gen *g, Ptr base, Val index) {
    LLVMValueRef wide = gen_convert(g, ARR_I64, index).ref;
    return (Ptr){LLVMBuildGEP2(g->builder, stored_type(g, base.type), base.ref, &wide, 1, ""), base.type};
}

Ptr gen_select_pointer(Gen *g, Val condition, Ptr a, Ptr b) {
    return (Ptr){LLVMBuildSelect(g->builder, condition.ref, a.ref, b.ref, ""), a.type};
}

Val gen_load(Gen *g, Ptr base, Val index) { return gen_get(g, gen_offset(g, base, index)); }
void gen_store(Gen *g, Ptr base, Val index, Val value) { gen_set(g, gen_offset(g, base, index), value); }

Ptr gen_table(Gen *g, Type type, const void *elements, int64_t count) {
    LLVMValueRef bytes =
        count ? LLVMConstStringInContext2(g->context, elements, count * arr_type_size(type), true)
              : LLVMConstNull(stored_type(g, type));
    LLVMValueRef table =
        LLVMAddGlobalInAddressSpace(g->module, LLVMTypeOf(bytes), "table", gen_on_gpu(g) ? GLOBAL_SPACE : 0);
    LLVMSetInitializer(table, bytes);
    LLVMSetGlobalConstant(table, true);
    LLVMSetLinkage(table, LLVMInternalLinkage);
    return (Ptr){aligned(table, VECTOR_BYTES), type};
}

/* ---- Vectors. One access moves at most VECTOR_BYTES, so a c128 goes alone and a c64 as a 64-bit lane. */

static int lanes_at_once(Type type, int count) {
    int most = VECTOR_BYTES / (int)arr_type_size(type);
    return count < most ? count : most;
}

static LLVMTypeRef lane_type(Gen *g, Type type) { return stored_type(g, type == ARR_C64 ? ARR_U64 : type); }

static void load_lanes(Gen *g, Ptr at, int count, Val *values) {
    LLVMValueRef vector =
        LLVMBuildLoad2(g->builder, LLVMVectorType(lane_type(g, at.type), count), at.ref, "");
    aligned(vector, count * arr_type_size(at.type));
    for (int i = 0; i < count; i++) {
        LLVMValueRef lane = LLVMBuildExtractElement(g->builder, vector, gen_int(g, i).ref, "");
        values[i] = from_stored(g, at.type, LLVMBuildBitCast(g->builder, lane, stored_type(g, at.type), ""));
    }
}

static void store_lanes(Gen *g, Ptr at, int count, const Val *values) {
    LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(lane_type(g, at.type), count));
    for (int i = 0; i < count; i++) {
        LLVMValueRef lane =
            LLVMBuildBitCast(g->builder, to_stored(g, at.type, values[i]), lane_type(g, at.type), "");
        vector = LLVMBuildInsertElement(g->builder, vector, lane, gen_int(g, i).ref, "");
    }
    aligned(LLVMBuildStore(g->builder, vector, at.ref), count * arr_type_size(at.type));
}

void gen_load_vector(Gen *g, Ptr at, int count, Val *values) {
    for (int lanes = lanes_at_once(at.type, count), i = 0; i < count; i += lanes) {
        if (lanes == 1)
            values[i] = gen_load(g, at, gen_int(g, i));
        else
            load_lanes(g, gen_offset(g, at, gen_int(g, i)), lanes, values + i);
    }
}

void gen_store_vector(Gen *g, Ptr at, int count, const Val *values) {
    for (int lanes = lanes_at_once(at.type, count), i = 0; i < count; i += lanes) {
        if (lanes == 1)
            gen_store(g, at, gen_int(g, i), values[i]);
        else
            store_lanes(g, gen_offset(g, at, gen_int(g, i)), lanes, values + i);
    }
}

/* ---- Atomics */

#define RELAXED LLVMAtomicOrderingMonotonic

static bool is_shared(Ptr at) { return LLVMGetPointerAddressSpace(LLVMTypeOf(at.ref)) == SHARED_SPACE; }

static unsigned sync_scope(Gen *g, const char *on_gpu) {
    const char *name = gen_on_gpu(g) ? on_gpu : "";
    return LLVMGetSyncScopeID(g->context, name, strlen(name));
}

static unsigned scope_of(Gen *g, Ptr at) { return sync_scope(g, is_shared(at) ? "block" : "device"); }

static Type bits_type(Type type) { return type_bits(type) == 32 ? ARR_U32 : ARR_U64; }
static Val bits_of(Gen *g, Val value) { return gen_bitcast(g, bits_type(value.type), value); }

static LLVMValueRef make_atomic(Gen *g, Ptr at, LLVMValueRef access) {
    LLVMSetOrdering(access, RELAXED);
    LLVMSetAtomicSyncScopeID(access, scope_of(g, at));
    return aligned(access, arr_type_size(at.type));
}

Val gen_atomic_load(Gen *g, Ptr at) {
    Type bits = bits_type(at.type);
    LLVMValueRef load = make_atomic(g, at, LLVMBuildLoad2(g->builder, gen_type(g, bits), at.ref, ""));
    return gen_bitcast(g, at.type, (Val){load, bits});
}

void gen_atomic_store(Gen *g, Ptr at, Val value) {
    gen_expect(g, "a store", at.type, value);
    make_atomic(g, at, LLVMBuildStore(g->builder, bits_of(g, value).ref, at.ref));
}

Val gen_compare_swap(Gen *g, Ptr at, Val expected, Val desired) {
    LLVMValueRef pair = LLVMBuildAtomicCmpXchgSyncScope(g->builder, at.ref, expected.ref, desired.ref,
                                                        RELAXED, RELAXED, scope_of(g, at));
    return (Val){LLVMBuildExtractValue(g->builder, pair, 0, ""), expected.type};
}

void gen_fence(Gen *g) {
    LLVMBuildFenceSyncScope(g->builder, LLVMAtomicOrderingAcquireRelease, sync_scope(g, "device"), "");
}

static const struct Atomic {
    Op op;
    int types;
    LLVMAtomicRMWBinOp instruction;
} atomics[] = {
    {OP_ADD, INTEGERS, LLVMAtomicRMWBinOpAdd}, {OP_ADD, FLOATS, LLVMAtomicRMWBinOpFAdd},
    {OP_MIN, SIGNED, LLVMAtomicRMWBinOpMin},   {OP_MIN, UNSIGNED, LLVMAtomicRMWBinOpUMin},
    {OP_MAX, SIGNED, LLVMAtomicRMWBinOpMax},   {OP_MAX, UNSIGNED, LLVMAtomicRMWBinOpUMax},
    {OP_AND, INTEGERS, LLVMAtomicRMWBinOpAnd}, {OP_OR, INTEGERS, LLVMAtomicRMWBinOpOr},
    {OP_XOR, INTEGERS, LLVMAtomicRMWBinOpXor},
};

static const struct Atomic *find_atomic(Op op, Type type) {
    for (int i = 0; i < COUNT_OF(atomics); i++)
        if (atomics[i].op == op && type_in(type, atomics[i].types) && type_bits(type) >= 32)
            return &atomics[i];
    return NULL;
}

bool gen_has_atomic(Op op, Type type) { return find_atomic(op, type); }

static Val apply_atomic(Gen *g, LLVMAtomicRMWBinOp instruction, Ptr at, Val value) {
    return (Val){
        LLVMBuildAtomicRMWSyncScope(g->builder, instruction, at.ref, value.ref, RELAXED, scope_of(g, at)),
        at.type};
}

Val gen_exchange(Gen *g, Ptr at, Val value) { return apply_atomic(g, LLVMAtomicRMWBinOpXchg, at, value); }

static Val read_modify_write(Gen *g, Op op, Ptr at, Val value) {
    const struct Atomic *atomic = find_atomic(op, at.type);
    if (!atomic) gen_fail(g, "internal error: no atomic %s of %s", op_table[op].name, arr_type_name(at.type));
    return apply_atomic(g, atomic->instruction, at, value);
}

static void add_by_swapping(Gen *g, Ptr at, Val value, Var old) {
    GEN_LOOP (g) {
        Val seen = gen_atomic_load(g, at), before = bits_of(g, seen);
        Val after = bits_of(g, gen_add(g, seen, value));
        gen_set(g, old, seen);
        gen_while(g, gen_binary(g, OP_NE, before, after));
        Val found = gen_compare_swap(g, at, before, after);
        gen_while(g, gen_binary(g, OP_NE, found, before));
    }
}

/* A GPU's atomic addition of f32 in global memory flushes subnormals. That can change the sum only when the
 * value added is tiny, so those go the slow way. */
static Val add_keeping_subnormals(Gen *g, Ptr at, Val value) {
    Var old = gen_var(g, value);
    Val tiny =
        gen_less(g, gen_unary(g, OP_ABS, value), gen_const(g, ARR_F32, scalar_of_double(ARR_F32, 0x1p-100)));
    GEN_IF (g, gen_unary(g, OP_NOT, tiny)) gen_set(g, old, read_modify_write(g, OP_ADD, at, value));
    GEN_IF (g, tiny) add_by_swapping(g, at, value, old);
    return gen_get(g, old);
}

Val gen_atomic(Gen *g, Op op, Ptr at, Val value) {
    gen_expect(g, "an atomic", at.type, value);
    bool flushes = gen_on_gpu(g) && op == OP_ADD && at.type == ARR_F32 && !is_shared(at);
    return flushes ? add_keeping_subnormals(g, at, value) : read_modify_write(g, op, at, value);
}
