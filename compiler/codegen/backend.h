/* What the files behind gen.h share. */
#pragma once

#include "compiler/codegen/gen.h"

#include "runtime/base/map.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

/* Whatever LLVM allocated is held here, so that gen_close frees it after a throw. */
typedef struct Backend {
    LLVMTargetMachineRef machine;
    LLVMModuleRef portable; /* a copy of the module without libdevice */
    LLVMMemoryBufferRef output;
    LLVMDIBuilderRef lines;
    LLVMMetadataRef kernel; /* as the line tables know the current one; or NULL */
    Map locations;          /* in that, by Loc */
    char *message;
    bool needs_libdevice;
    bool wrecked; /* a fatal error left LLVM's objects in a state in which they cannot even be freed */
} Backend;

/* ---- module.c */

[[noreturn]] void gen_fail(Gen *g, const char *format, ...) PRINTF_LIKE(2);
void gen_check(Gen *g, LLVMErrorRef failure); /* throws this failure, or one that was recorded */
char **gen_message(Gen *g);                   /* the place for LLVM's next message */

void gen_choose_machine(Gen *g, const char *triple, const char *cpu, const char *features);
void gen_optimise(Gen *g, LLVMModuleRef module, const char *passes);
LLVMMemoryBufferRef gen_emit(Gen *g, LLVMCodeGenFileType kind); /* stays in `output` */

/* ---- scalar.c, convert.c */

LLVMValueRef gen_call(Gen *g, LLVMValueRef function, LLVMValueRef *args, int count);
LLVMValueRef gen_pure_call(Gen *g, const char *name, const Val *in, int arity); /* gives the same type */
void gen_expect(Gen *g, const char *use, Type type, Val value); /* throws unless their registers are alike */
Val gen_conversion(Gen *g, Type to, Val a);

/* ---- The targets: each opens a module, optimises it, and then gives its code. */

void nvptx_open(Gen *g);
void nvptx_optimise(Gen *g);
const char *nvptx_emit(Gen *g);

void jit_open(Gen *g);
void jit_optimise(Gen *g);
Blob jit_emit(Gen *g);

void libdevice_link(Gen *g);
void dump_file(Gen *g, const char *folder, const char *name, const void *bytes, size_t size);
