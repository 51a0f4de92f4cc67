/* Turns a module for the GPU into host code that calls the simulator. */
#include "compiler/codegen/backend.h"
#include "runtime/base/map.h"
#include "runtime/cpu/object.h"
#include "tests/simulator/simulator.h"

#include <inttypes.h>
#include <llvm-c/BitReader.h>
#include <stdlib.h>
#include <string.h>

typedef struct Variable {
    Space space;
    CUdeviceptr address;
    size_t size;
    const char *symbol;
} Variable;

typedef struct Translator {
    Gen g;
    const char *ptx;
    Translation *result;
    int barriers;
} Translator;

static const char *name_of(LLVMValueRef value) { return LLVMGetValueName2(value, &(size_t){0}); }
static void rename_to(LLVMValueRef value, const char *name) { LLVMSetValueName2(value, name, strlen(name)); }
static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static uint64_t size_of(Gen *g, LLVMTypeRef type) {
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(g->module), type);
}
static LLVMTypeRef host_pointer(Gen *g) { return LLVMPointerTypeInContext(g->context, 0); }

static LLVMValueRef fixed_address(Gen *g, uint64_t address, LLVMTypeRef type) {
    return LLVMConstIntToPtr(gen_int(g, (int64_t)address).ref, type);
}

static LLVMValueRef call_host(Gen *g, void *function, LLVMTypeRef result, LLVMValueRef *args, int count) {
    LLVMTypeRef types[3];
    for (int i = 0; i < count; i++) types[i] = LLVMTypeOf(args[i]);
    return LLVMBuildCall2(g->builder, LLVMFunctionType(result, types, count, false),
                          fixed_address(g, (uint64_t)function, host_pointer(g)), args, count, "");
}

static void replace(LLVMValueRef instruction, LLVMValueRef value) {
    LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

static void read_module(Gen *g, const char *ptx) {
    const char *folder = getenv("ARR_SIMULATOR_DUMP");
    if (!folder) folder = getenv("ARR_DUMP");
    if (!folder) gen_fail(g, "the simulator needs ARR_DUMP to name a folder");
    const char *path = arena_printf(g->arena, "%s/%016" PRIx64 ".bc", folder, hash_bytes(ptx, strlen(ptx)));
    LLVMMemoryBufferRef bitcode;
    LLVMModuleRef module;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &g->backend->message))
        gen_fail(g, "the simulator cannot read %s: %s", path, g->backend->message);
    bool damaged = LLVMParseBitcodeInContext2(g->context, bitcode, &module);
    LLVMDisposeMemoryBuffer(bitcode);
    if (damaged) gen_fail(g, "%s is damaged", path);
    LLVMSetTarget(module, LLVMGetTarget(g->module));
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(g->module));
    g->module = module;
}

/* ---- Variables: each becomes a region. A table stays in the module until it has been copied there. */

static void move_variable(Translator *t, LLVMValueRef global) {
    Gen *g = &t->g;
    Translation *result = t->result;
    Variable variable = {
        .space = LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SHARED_SPACE ? SPACE_SHARED : SPACE_TABLE,
        .size = size_of(g, LLVMGlobalGetValueType(global)),
        .symbol = arena_printf(g->arena, "variable.%d", result->variables.count)};
    variable.address = region_new(variable.space, variable.size);
    if (!variable.address) gen_fail(g, "the simulator is out of memory");
    PUSH(g->arena, result->variables, variable);
    LLVMReplaceAllUsesWith(global, fixed_address(g, variable.address, LLVMTypeOf(global)));
    rename_to(global, variable.symbol);
    if (variable.space == SPACE_TABLE) LLVMSetLinkage(global, LLVMExternalLinkage);
}

static void fill_table(const Plan *plan, const Variable *table) {
    memcpy(region_find(table->address, table->size), object_symbol(plan->units.items->loaded, table->symbol),
           table->size);
}

/* ---- Instructions */

static void check_operand(Gen *g, LLVMValueRef access, int operand, void *check, LLVMValueRef size,
                          unsigned alignment) {
    LLVMValueRef pointer = LLVMGetOperand(access, operand);
    LLVMValueRef args[] = {pointer, LLVMBuildZExt(g->builder, size, gen_type(g, ARR_U64), ""),
                           gen_int(g, alignment < VECTOR_BYTES ? alignment : VECTOR_BYTES).ref};
    LLVMSetOperand(access, operand, call_host(g, check, LLVMTypeOf(pointer), args, 3));
}

static void check_access(Gen *g, LLVMValueRef access, int operand, void *check, LLVMValueRef moved) {
    check_operand(g, access, operand, check, gen_int(g, size_of(g, LLVMTypeOf(moved))).ref,
                  LLVMGetAlignment(access));
}

static void translate_load(Gen *g, LLVMValueRef load) {
    if (LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic)
        call_host(g, thread_spin, LLVMVoidTypeInContext(g->context), NULL, 0);
    check_access(g, load, 0, access_read, load);
}

static void translate_atomic(Gen *g, LLVMValueRef atomic) {
    LLVMValueRef args[] = {LLVMGetOperand(atomic, 0), LLVMGetOperand(atomic, 1)};
    if (LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpFAdd && LLVMTypeOf(atomic) == gen_type(g, ARR_F32))
        replace(atomic, call_host(g, access_add_f32, LLVMTypeOf(atomic), args, 2));
    else
        check_access(g, atomic, 0, access_write, atomic);
}

static void translate_swap(Gen *g, LLVMValueRef swap) {
    check_access(g, swap, 0, access_read, LLVMGetOperand(swap, 1));
    LLVMPositionBuilderBefore(g->builder, LLVMGetNextInstruction(swap));
    Val succeeded = gen_convert(g, ARR_U64, (Val){LLVMBuildExtractValue(g->builder, swap, 1, ""), ARR_BOOL});
    call_host(g, access_swapped, LLVMVoidTypeInContext(g->context), &succeeded.ref, 1);
}

static void translate_call(Translator *t, LLVMValueRef call) {
    Gen *g = &t->g;
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) gen_fail(g, "the simulator cannot run inline PTX");
    const char *name = name_of(LLVMGetCalledValue(call));
    if (LLVMIsAMemIntrinsic(call)) {
        check_operand(g, call, 0, access_write, LLVMGetOperand(call, 2), 1);
        if (!LLVMIsAMemSetInst(call)) check_operand(g, call, 1, access_read, LLVMGetOperand(call, 2), 1);
    } else if (strcmp(name, BARRIER_INTRINSIC) == 0) {
        LLVMSetOperand(call, 0, gen_number(g, ARR_I32, t->barriers++).ref);
    }
}

static void translate_instruction(Translator *t, LLVMValueRef at) {
    Gen *g = &t->g;
    LLVMPositionBuilderBefore(g->builder, at);
    if (LLVMIsALoadInst(at))
        translate_load(g, at);
    else if (LLVMIsAStoreInst(at))
        check_access(g, at, 1, access_write, LLVMGetOperand(at, 0));
    else if (LLVMIsAAtomicRMWInst(at))
        translate_atomic(g, at);
    else if (LLVMIsAAtomicCmpXchgInst(at))
        translate_swap(g, at);
    else if (LLVMIsACallInst(at))
        translate_call(t, at);
}

static void translate_body(Translator *t, LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block), next; at; at = next) {
            next = LLVMGetNextInstruction(at);
            translate_instruction(t, at);
        }
}

/* ---- Functions */

static uint32_t round_to_bf16(float x) { return scalar_of_double(ARR_BF16, x).half; }

/* It takes the name that the host's own code calls wherever a bf16 crosses a branch. */
static void define_rounding(Gen *g, LLVMValueRef intrinsic) {
    LLVMTypeRef type = LLVMGlobalGetValueType(intrinsic);
    LLVMValueRef function = LLVMAddFunction(g->module, "__truncsfbf2", type), x = LLVMGetParam(function, 0);
    LLVMPositionBuilderAtEnd(g->builder, LLVMAppendBasicBlockInContext(g->context, function, ""));
    LLVMValueRef bits = call_host(g, round_to_bf16, gen_type(g, ARR_U16), &x, 1);
    LLVMBuildRet(g->builder, LLVMBuildBitCast(g->builder, bits, LLVMGetReturnType(type), ""));
    LLVMReplaceAllUsesWith(intrinsic, function);
}

static void bind(Gen *g, LLVMValueRef function) {
    const char *name = name_of(function);
    void *ours = intrinsic_find(name);
    if (ours)
        LLVMReplaceAllUsesWith(function, fixed_address(g, (uint64_t)ours, host_pointer(g)));
    else if (strcmp(name, "llvm.nvvm.f2bf16.rn") == 0)
        define_rounding(g, function);
    else if (starts_with(name, "__nv_"))
        rename_to(function, arena_printf(g->arena, "%s", name + strlen("__nv_")));
    else if (starts_with(name, "llvm.nvvm.") && LLVMGetFirstUse(function))
        gen_fail(g, "the simulator lacks %s", name);
}

static int required_threads(Gen *g, LLVMValueRef kernel) {
    const char *key = "nvvm.reqntid";
    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex, key, strlen(key));
    if (!attribute) return 0;
    unsigned length;
    const char *digits = LLVMGetStringAttributeValue(attribute, &length);
    return (int)strtol(arena_printf(g->arena, "%.*s", (int)length, digits), NULL, 10);
}

/* Gives the kernel's name to a HostKernel that loads its operands and calls it. */
static void wrap_kernel(Gen *g, Plan *plan, LLVMValueRef kernel) {
    const char *name = arena_printf(g->arena, "%s", name_of(kernel));
    int count = (int)LLVMCountParams(kernel);
    PUSH(g->arena, plan->kernels, (Kernel){name, required_threads(g, kernel), {.count = count}});
    rename_to(kernel, arena_printf(g->arena, "%s.thread", name));
    LLVMSetFunctionCallConv(kernel, LLVMCCallConv);
    LLVMTypeRef pointer = host_pointer(g), i64 = gen_type(g, ARR_I64);
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(g->context), (LLVMTypeRef[]){pointer, i64, i64}, 3, false);
    gen_begin_function(g, LLVMAddFunction(g->module, name, type));
    LLVMValueRef *args = NEW(g->arena, LLVMValueRef, count);
    for (int i = 0; i < count; i++) {
        Ptr slot = gen_offset(g, (Ptr){LLVMGetParam(g->function, 0), ARR_U64}, gen_int(g, i));
        LLVMValueRef operand = LLVMBuildLoad2(g->builder, pointer, slot.ref, "");
        args[i] = LLVMBuildLoad2(g->builder, LLVMTypeOf(LLVMGetParam(kernel, i)), operand, "");
        LLVMSetAlignment(args[i], 1);
    }
    gen_call(g, kernel, args, count);
    gen_end_function(g);
}

/* The checks cost far more than the code between them, so better code would never repay its making. */
static void prefer_quick_compilation(Backend *backend) {
    LLVMTargetMachineRef usual = backend->machine;
    char *triple = LLVMGetTargetMachineTriple(usual), *cpu = LLVMGetTargetMachineCPU(usual);
    char *features = LLVMGetTargetMachineFeatureString(usual);
    backend->machine = LLVMCreateTargetMachine(LLVMGetTargetMachineTarget(usual), triple, cpu, features,
                                               LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMDisposeMessage(triple);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
    LLVMDisposeTargetMachine(usual);
}

#define EACH_FUNCTION(f, module)                                                                             \
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))

static void translate_module(void *env) {
    Translator *t = env;
    Gen *g = &t->g;
    Plan *plan = &t->result->plan;
    gen_open(g, &plan->arena, (Target){0});
    prefer_quick_compilation(g->backend);
    read_module(g, t->ptx);
    for (LLVMValueRef global = LLVMGetFirstGlobal(g->module); global; global = LLVMGetNextGlobal(global))
        move_variable(t, global);
    EACH_FUNCTION (f, g->module) translate_body(t, f);
    EACH_FUNCTION (f, g->module) {
        if (LLVMIsDeclaration(f)) bind(g, f);
        if (LLVMGetFunctionCallConv(f) == LLVMPTXKernelCallConv) wrap_kernel(g, plan, f);
    }
    PUSH(g->arena, plan->units, (Unit){plan->kernels.count, .binary = jit_emit(g)});
    if (!object_load(plan, g->arena->error)) return;
    EACH (variable, t->result->variables)
        if (variable->space == SPACE_TABLE) fill_table(plan, variable);
}

bool translate(const char *ptx, Translation *translation, Error *error) {
    *translation = (Translation){.plan.arena.error = error};
    Translator t = {.ptx = ptx, .result = translation};
    bool ok = error_catch(error, translate_module, &t);
    gen_close(&t.g);
    if (!ok) translation_free(translation);
    return ok;
}

void translation_free(Translation *translation) {
    EACH (variable, translation->variables) region_free(variable->space, variable->address);
    plan_free(&translation->plan);
}
