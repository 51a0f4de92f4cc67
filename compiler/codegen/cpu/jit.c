/* Compiles a module for this machine's CPU and loads it into the process. */
#include "compiler/codegen/backend.h"

#include <gnu/lib-names.h>

void jit_open(Gen *g) {
    char *triple = LLVMGetDefaultTargetTriple(), *cpu = LLVMGetHostCPUName();
    char *features = LLVMGetHostCPUFeatures();
    gen_choose_machine(g, triple, cpu, features);
    LLVMDisposeMessage(triple);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
}

/* A loop that already holds vectors is never vectorised, so complex numbers are taken apart first. */
void jit_optimise(Gen *g) { gen_optimise(g, g->module, "function(sroa,scalarizer<load-store>),default<O3>"); }

static void free_jit(void *jit) { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }

static void drop_error(void *unused, LLVMErrorRef failure) {
    (void)unused;
    LLVMConsumeError(failure);
}

/* libm is named because a process that loaded us with dlopen need not have it among its global symbols. */
static void load_object(Gen *g, LLVMOrcLLJITRef jit) {
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
    LLVMOrcDefinitionGeneratorRef libm;
    gen_check(g, LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&libm, LIBM_SO, 0, NULL, NULL));
    LLVMOrcJITDylibAddGenerator(library, libm);
    LLVMMemoryBufferRef object = gen_emit(g, LLVMObjectFile);
    g->backend->output = NULL;
    gen_check(g, LLVMOrcLLJITAddObjectFile(jit, library, object));
}

void jit_emit(Gen *g, Plan *plan) {
    gen_check(g, LLVMOrcCreateLLJIT(&g->backend->jit, NULL));
    LLVMOrcLLJITRef jit = g->backend->jit;
    LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(jit);
    LLVMOrcExecutionSessionSetErrorReporter(session, gen_note_error, g);
    load_object(g, jit);
    EACH (kernel, plan->kernels) {
        LLVMOrcExecutorAddress address;
        gen_check(g, LLVMOrcLLJITLookup(jit, &address, kernel->name));
        kernel->host = (HostKernel *)address;
    }
    LLVMOrcExecutionSessionSetErrorReporter(session, drop_error, NULL);
    plan->code = jit;
    plan->free_code = free_jit;
    g->backend->jit = NULL;
}
