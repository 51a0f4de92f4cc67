/* The GPU's words, as NVVM intrinsics. */
#include "compiler/codegen/gpu/gpu.h"

#include <string.h>

static void set_number(Gen *g, LLVMValueRef function, const char *key, int number) {
    const char *value = arena_printf(g->arena, "%d", number);
    LLVMAttributeRef attribute =
        LLVMCreateStringAttribute(g->context, key, strlen(key), value, strlen(value));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
}

void gpu_mark_kernel(Gen *g, LLVMValueRef function, int threads) {
    set_number(g, function, "nvvm.reqntid", threads);
    LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
}

void gpu_limit_registers(Gen *g, LLVMValueRef kernel, int blocks) {
    set_number(g, kernel, "nvvm.minctasm", blocks);
}

static Val special_register(Gen *g, const char *name) {
    return gen_convert(g, ARR_I64, (Val){gen_intrinsic(g, name, NULL, 0, NULL, 0), ARR_U32});
}

Val gpu_thread(Gen *g) { return special_register(g, "llvm.nvvm.read.ptx.sreg.tid.x"); }
Val gpu_block(Gen *g) { return special_register(g, "llvm.nvvm.read.ptx.sreg.ctaid.x"); }
Val gpu_block_count(Gen *g) { return special_register(g, "llvm.nvvm.read.ptx.sreg.nctaid.x"); }

Ptr gpu_shared(Gen *g, Type type, int count) {
    LLVMTypeRef bytes = LLVMArrayType2(gen_type(g, ARR_U8), arr_type_size(type) * (count ? count : 1));
    LLVMValueRef array = LLVMAddGlobalInAddressSpace(g->module, bytes, "shared", SHARED_SPACE);
    LLVMSetInitializer(array, LLVMGetUndef(bytes));
    LLVMSetLinkage(array, LLVMInternalLinkage);
    LLVMSetAlignment(array, VECTOR_BYTES);
    return (Ptr){array, type};
}

void gpu_fetch_into_cache(Gen *g, Ptr at) {
    if (gpu_can_fetch(g)) gen_intrinsic(g, "llvm.nvvm.prefetch.global.L2", NULL, 0, &at.ref, 1);
}

void gpu_block_fence(Gen *g) {
    unsigned scope = LLVMGetSyncScopeID(g->context, "block", strlen("block"));
    LLVMBuildFenceSyncScope(g->builder, LLVMAtomicOrderingAcquireRelease, scope, "");
}

static LLVMValueRef word(Gen *g, int value) { return gen_number(g, ARR_I32, value).ref; }
static LLVMValueRef all_lanes(Gen *g) { return word(g, -1); }

void gpu_pause(Gen *g, int nanoseconds) {
    gen_intrinsic(g, "llvm.nvvm.nanosleep", NULL, 0, (LLVMValueRef[]){word(g, nanoseconds)}, 1);
}

void gpu_barrier(Gen *g) {
    gen_intrinsic(g, "llvm.nvvm.barrier.cta.sync.aligned.all", NULL, 0, (LLVMValueRef[]){word(g, 0)}, 1);
}

void gpu_warp_barrier(Gen *g) {
    gen_intrinsic(g, "llvm.nvvm.bar.warp.sync", NULL, 0, (LLVMValueRef[]){all_lanes(g)}, 1);
}

Val gpu_ballot(Gen *g, Val condition) {
    LLVMValueRef args[] = {all_lanes(g), condition.ref};
    return (Val){gen_intrinsic(g, "llvm.nvvm.vote.ballot.sync", NULL, 0, args, 2), ARR_U32};
}

static LLVMValueRef shuffle_word(Gen *g, Shuffle how, LLVMValueRef value, Val by) {
    static const char *const names[] = {[SHUFFLE_FROM] = "llvm.nvvm.shfl.sync.idx.i32",
                                        [SHUFFLE_UP] = "llvm.nvvm.shfl.sync.up.i32",
                                        [SHUFFLE_XOR] = "llvm.nvvm.shfl.sync.bfly.i32"};
    LLVMValueRef furthest_lane = word(g, how == SHUFFLE_UP ? 0 : WARP - 1);
    LLVMValueRef args[] = {all_lanes(g), value, gen_convert(g, ARR_I32, by).ref, furthest_lane};
    return gen_intrinsic(g, names[how], NULL, 0, args, 4);
}

/* The hardware moves 32 bits at a time. */
Val gpu_shuffle(Gen *g, Shuffle how, Val value, Val by) {
    LLVMTypeRef i32 = gen_type(g, ARR_I32), type = gen_type(g, value.type);
    int count = type_bits(value.type) / 32;
    if (count == 0) {
        LLVMValueRef moved = shuffle_word(g, how, LLVMBuildZExt(g->builder, value.ref, i32, ""), by);
        return (Val){LLVMBuildTrunc(g->builder, moved, type, ""), value.type};
    }
    LLVMValueRef words = LLVMBuildBitCast(g->builder, value.ref, LLVMVectorType(i32, count), "");
    for (int i = 0; i < count; i++) {
        LLVMValueRef mine = LLVMBuildExtractElement(g->builder, words, word(g, i), "");
        words = LLVMBuildInsertElement(g->builder, words, shuffle_word(g, how, mine, by), word(g, i), "");
    }
    return (Val){LLVMBuildBitCast(g->builder, words, type, ""), value.type};
}
