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

void jit_optimise(Gen *g) { gen_optimise(g, g->module, "default<O2>"); }

Blob jit_emit(Gen *g) {
    LLVMMemoryBufferRef object = gen_emit(g, LLVMObjectFile);
    size_t size = LLVMGetBufferSize(object);
    return (Blob){COPY(g->arena, char, LLVMGetBufferStart(object), size), size};
}
