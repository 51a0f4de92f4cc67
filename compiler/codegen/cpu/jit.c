/* Compiles a module to object code for a CPU, which runtime/cpu/object.c loads. */
#include "compiler/codegen/backend.h"

#ifdef __x86_64__
static const char *const levels[] = {[1] = "x86-64", [3] = "x86-64-v3", [4] = "x86-64-v4"};
#else
static const char *const levels[] = {[1] = "generic"};
#endif

void jit_open(Gen *g) {
    char *triple = LLVMGetDefaultTargetTriple(), *cpu = LLVMGetHostCPUName();
    char *features = LLVMGetHostCPUFeatures();
    int level = g->target.level;
    gen_choose_machine(g, triple, level ? levels[level] : cpu, level ? "" : features);
    LLVMDisposeMessage(triple);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
}

/* The traversals have made their own vectors, so a short pipeline does as well as LLVM's own, in half the
 * time. */
void jit_optimise(Gen *g) {
    gen_optimise(
        g, g->module,
        "function(lower-expect,sroa,early-cse,simplifycfg),cgscc(inline),"
        "function(instcombine<no-verify-fixpoint>,simplifycfg,"
        "loop-mssa(loop-rotate,licm,simple-loop-unswitch),simplifycfg,"
        "loop(indvars,loop-idiom,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,"
        "correlated-propagation,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,simplifycfg),globaldce");
}

Blob jit_emit(Gen *g) {
    LLVMMemoryBufferRef object = gen_emit(g, LLVMObjectFile);
    size_t size = LLVMGetBufferSize(object);
    return (Blob){COPY(g->arena, char, LLVMGetBufferStart(object), size), size};
}
