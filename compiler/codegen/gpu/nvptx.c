/* Compiles a module to PTX. */
#include "compiler/codegen/backend.h"
#include "compiler/codegen/gpu/gpu.h"
#include "runtime/base/map.h"

#include <inttypes.h>
#include <llvm-c/BitWriter.h>
#include <stdlib.h>
#include <string.h>

enum { LAST_CAPABILITY = 121 };

/* A GPU runs the PTX of any earlier one. Each takes the oldest version of PTX that it can, to suit old
 * drivers, but at least 8.1, which has room for 32 KB of kernel parameters. */
static const struct Architecture {
    int capability, ptx;
} architectures[] = {{75, 81}, {80, 81}, {86, 81}, {89, 81}, {90, 81}, {100, 86}, {120, 87}};

static const char passes[] = "default<O3>";

void nvptx_open(Gen *g) {
    int capability = g->target.capability, oldest = architectures[0].capability;
    if (capability < oldest || capability > LAST_CAPABILITY)
        gen_fail(g, "cannot generate code for sm_%d: GPUs from sm_%d to sm_%d are supported", capability,
                 oldest, LAST_CAPABILITY);
    const struct Architecture *chosen = &architectures[COUNT_OF(architectures) - 1];
    while (chosen->capability > capability) chosen--;
    gen_choose_machine(g, "nvptx64-nvidia-cuda", arena_printf(g->arena, "sm_%d", chosen->capability),
                       arena_printf(g->arena, "+ptx%d", chosen->ptx));
}

static const char *dump_folder(void) {
    const char *folder = getenv("ARR_DUMP");
    return folder && *folder ? folder : NULL;
}

static bool is_negation(LLVMValueRef value) {
    return LLVMGetInstructionOpcode(value) == LLVMSub && LLVMIsNull(LLVMGetOperand(value, 0)) &&
           LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind;
}

/* ptxas 13.0 can lose a negation that feeds a three-way minimum or maximum on sm_90. So each becomes a
 * subtraction from a 0 that it cannot see: the block's second coordinate. */
static void hide_negation(Gen *g, LLVMValueRef at) {
    LLVMPositionBuilderBefore(g->builder, at);
    LLVMValueRef zero = gen_intrinsic(g, "llvm.nvvm.read.ptx.sreg.ctaid.y", NULL, 0, NULL, 0);
    LLVMSetOperand(at, 0, LLVMBuildIntCast2(g->builder, zero, LLVMTypeOf(at), false, ""));
}

static bool is_unread_sum(LLVMValueRef value) {
    if (!LLVMIsAAtomicRMWInst(value) || LLVMGetFirstUse(value)) return false;
    LLVMAtomicRMWBinOp op = LLVMGetAtomicRMWBinOp(value);
    return (op == LLVMAtomicRMWBinOpAdd || op == LLVMAtomicRMWBinOpFAdd) &&
           LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(value, 0))) == GLOBAL_SPACE;
}

/* In a kernel with a fence, as any that can fail has, ptxas has every atomic send its old value back. */
static void ask_for_no_answer(Gen *g, LLVMValueRef at) {
    LLVMValueRef args[] = {LLVMGetOperand(at, 0), LLVMGetOperand(at, 1)};
    LLVMTypeRef types[] = {LLVMTypeOf(args[0]), LLVMTypeOf(args[1])};
    bool is_float = LLVMGetAtomicRMWBinOp(at) == LLVMAtomicRMWBinOpFAdd;
    bool is_wide = types[1] == gen_type(g, is_float ? ARR_F64 : ARR_U64);
    const char *code = arena_printf(g->arena, "red.relaxed.gpu.global.add.%c%d [$0], $1;", "uf"[is_float],
                                    is_wide ? 64 : 32);
    const char *operands = arena_printf(g->arena, "l,%c,~{memory}", (is_float ? "fd" : "rl")[is_wide]);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(g->context), types, 2, false);
    LLVMValueRef callee = LLVMGetInlineAsm(type, code, strlen(code), operands, strlen(operands), true, false,
                                           LLVMInlineAsmDialectATT, false);
    LLVMPositionBuilderBefore(g->builder, at);
    LLVMBuildCall2(g->builder, type, callee, args, 2, "");
    LLVMInstructionEraseFromParent(at);
}

static void suit_ptxas(Gen *g, LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block), next; at; at = next) {
            next = LLVMGetNextInstruction(at);
            if (is_negation(at))
                hide_negation(g, at);
            else if (is_unread_sum(at))
                ask_for_no_answer(g, at);
        }
}

void nvptx_optimise(Gen *g) {
    Backend *backend = g->backend;
    if (backend->needs_libdevice) {
        if (dump_folder()) gen_optimise(g, backend->portable = LLVMCloneModule(g->module), passes);
        libdevice_link(g);
    }
    gen_optimise(g, g->module, passes);
    if (dump_folder() && !backend->portable) backend->portable = LLVMCloneModule(g->module);
    for (LLVMValueRef function = LLVMGetFirstFunction(g->module); function;
         function = LLVMGetNextFunction(function))
        suit_ptxas(g, function);
}

/* Writes HASH.ptx, and as HASH.bc the optimised module with its calls to libdevice left as calls. */
static void dump(Gen *g, const char *ptx) {
    Backend *backend = g->backend;
    uint64_t hash = hash_bytes(ptx, strlen(ptx));
    LLVMDisposeMemoryBuffer(backend->output);
    backend->output = LLVMWriteBitcodeToMemoryBuffer(backend->portable);
    dump_file(g, dump_folder(), arena_printf(g->arena, "%016" PRIx64 ".bc", hash),
              LLVMGetBufferStart(backend->output), LLVMGetBufferSize(backend->output));
    dump_file(g, dump_folder(), arena_printf(g->arena, "%016" PRIx64 ".ptx", hash), ptx, strlen(ptx));
}

/* ptxas 13.0 can take the upper half of a product for the lower, if that is unpacked by a move. */
static const char *shift_for_upper_halves(Arena *arena, const char *ptx) {
    static const char move[] = "mov.b64 \t{_, ";
    Text text = {0};
    for (const char *found; (found = strstr(ptx, move)); ptx = strchr(found, ';') + 1) {
        const char *half = found + strlen(move), *whole = strchr(half, ' ') + 1;
        text_add(arena, &text, "%.*s{ .reg .b64 upper; shr.u64 upper, %.*s, 32; cvt.u32.u64 %.*s, upper; }",
                 (int)(found - ptx), ptx, (int)strcspn(whole, ";"), whole, (int)strcspn(half, "}"), half);
    }
    text_add(arena, &text, "%s", ptx);
    return text.chars;
}

const char *nvptx_emit(Gen *g) {
    LLVMMemoryBufferRef text = gen_emit(g, LLVMAssemblyFile);
    char *emitted = NEW(g->arena, char, LLVMGetBufferSize(text) + 1);
    memcpy(emitted, LLVMGetBufferStart(text), LLVMGetBufferSize(text));
    const char *ptx = shift_for_upper_halves(g->arena, emitted);
    if (g->backend->portable) dump(g, ptx);
    return ptx;
}
