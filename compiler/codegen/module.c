/* A module's life from empty to machine code, and LLVM's failures turned into errors. */
#include "compiler/codegen/backend.h"
#include "compiler/codegen/bad_alloc.h"
#include "compiler/codegen/codegen.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* LLVM's handler of fatal errors takes no argument of ours. */
static thread_local Gen *current;

void gen_fail(Gen *g, const char *format, ...) {
    char message[sizeof g->arena->error->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_throw(g->arena->error, NOWHERE, "%s", message);
}

static void note(Gen *g, const char *message) {
    error_set(g->arena->error, NOWHERE, "code generation failed: %s", message);
}

static void note_error(Gen *g, LLVMErrorRef failure) {
    char *message = LLVMGetErrorMessage(failure);
    note(g, message);
    LLVMDisposeErrorMessage(message);
}

void gen_check(Gen *g, LLVMErrorRef failure) {
    if (failure) note_error(g, failure);
    if (g->arena->error->failed) gen_fail(g, "code generation failed");
}

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *g) {
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError) return;
    char *message = LLVMGetDiagInfoDescription(info);
    note(g, message);
    LLVMDisposeMessage(message);
}

/* LLVM ends the process if this returns. */
static void on_fatal_error(const char *reason) {
    if (!current) return;
    current->backend->wrecked = true;
    note(current, reason);
    gen_check(current, NULL);
}

typedef struct Attempt {
    Error *error;
    void (*body)(void *), *env;
} Attempt;

static void attempt(void *env) {
    const Attempt *a = env;
    if (catch_bad_alloc(a->body, a->env)) return;
    if (current) current->backend->wrecked = true;
    error_set(a->error, NOWHERE, "out of memory while generating code");
}

void gen_catch(Error *error, void (*body)(void *), void *env) {
    error_catch(error, attempt, &(Attempt){error, body, env});
}

static void start_llvm(void) {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInstallFatalErrorHandler(on_fatal_error);
    throw_bad_alloc_from_now();
    /* Otherwise libdevice takes approximate square roots, and a module that gen_join copies gets other code.
     */
    const char *options[] = {"arr", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1", "-preserve-bc-uselistorder"};
    LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
}

char **gen_message(Gen *g) {
    LLVMDisposeMessage(g->backend->message);
    g->backend->message = NULL;
    return &g->backend->message;
}

void gen_choose_machine(Gen *g, const char *triple, const char *cpu, const char *features) {
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(triple, &target, gen_message(g))) {
        note(g, g->backend->message);
        return;
    }
    g->backend->machine = LLVMCreateTargetMachine(target, triple, cpu, features, LLVMCodeGenLevelDefault,
                                                  LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(g->backend->machine);
    LLVMSetTarget(g->module, triple);
    LLVMSetModuleDataLayout(g->module, layout);
    LLVMDisposeTargetData(layout);
}

void gen_open(Gen *g, Arena *arena, Target target) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_llvm);
    *g = (Gen){.arena = arena, .target = target, .backend = calloc(1, sizeof(Backend))};
    if (!g->backend) gen_fail(g, "out of memory");
    current = g;
    g->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(g->context, on_diagnostic, g);
    g->module = LLVMModuleCreateWithNameInContext("arr", g->context);
    g->builder = LLVMCreateBuilderInContext(g->context);
    (gen_on_gpu(g) ? nvptx_open : jit_open)(g);
    gen_check(g, NULL);
}

void gen_close(Gen *g) {
    Backend *backend = g->backend;
    if (current == g) current = NULL;
    if (backend && !backend->wrecked) {
        LLVMDisposeMessage(backend->message);
        LLVMDisposeMemoryBuffer(backend->output);
        LLVMDisposeBuilder(g->builder);
        if (backend->lines) LLVMDisposeDIBuilder(backend->lines);
        LLVMContextDispose(g->context); /* with its modules */
        LLVMDisposeTargetMachine(backend->machine);
    }
    free(backend);
    *g = (Gen){0};
}

void gen_optimise(Gen *g, LLVMModuleRef module, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false); /* traversals make their own vectors */
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMPassBuilderOptionsSetSLPVectorization(options, false);
    LLVMErrorRef failure = LLVMRunPasses(module, passes, g->backend->machine, options);
    LLVMDisposePassBuilderOptions(options);
    gen_check(g, failure);
}

LLVMMemoryBufferRef gen_emit(Gen *g, LLVMCodeGenFileType kind) {
    Backend *backend = g->backend;
    if (LLVMTargetMachineEmitToMemoryBuffer(backend->machine, g->module, kind, gen_message(g),
                                            &backend->output))
        note(g, backend->message);
    gen_check(g, NULL);
    return backend->output;
}

void gen_polish(Gen *g) {
    current = g;
    if (g->backend->lines) LLVMDIBuilderFinalize(g->backend->lines);
    if (LLVMVerifyModule(g->module, LLVMReturnStatusAction, gen_message(g)))
        gen_fail(g, "internal error: the generated code is invalid: %s", g->backend->message);
    (gen_on_gpu(g) ? nvptx_optimise : jit_optimise)(g);
}

/* The two are in different contexts, so one goes by way of its bitcode. */
static void link_copy(Gen *g, LLVMModuleRef into, LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    bool failed = LLVMParseBitcodeInContext2(g->context, bitcode, &module);
    LLVMDisposeMemoryBuffer(bitcode);
    if (failed || LLVMLinkModules2(into, module)) gen_fail(g, "internal error: two modules cannot be joined");
}

void gen_join(Gen *g, const Gen *other) {
    current = g;
    link_copy(g, g->module, other->module);
    if (g->backend->portable) link_copy(g, g->backend->portable, other->backend->portable);
}

Unit gen_finish(Gen *g, bool listing) {
    current = g;
    if (listing) *gen_message(g) = LLVMPrintModuleToString(g->module);
    Unit unit = {.llvm = listing ? arena_printf(g->arena, "%s", g->backend->message) : NULL};
    if (gen_on_gpu(g))
        unit.ptx = nvptx_emit(g);
    else
        unit.binary = jit_emit(g);
    return unit;
}
