/* Links in the functions that a module uses from libdevice, the CUDA toolkit's maths library. */
#include "compiler/codegen/gpu/libdevice.h"

#include "compiler/codegen/backend.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBDEVICE "nvvm/libdevice/libdevice.10.bc"

const char *libdevice_path(Arena *arena) {
    const char *toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), BUILD_TOOLKIT, "/usr/local/cuda"};
    for (int i = 0; i < COUNT_OF(toolkits); i++) {
        if (!toolkits[i] || !*toolkits[i]) continue;
        const char *path = arena_printf(arena, "%s/" LIBDEVICE, toolkits[i]);
        if (access(path, R_OK) == 0) return path;
    }
    return NULL;
}

static LLVMMemoryBufferRef read_libdevice(Gen *g) {
    const char *path = libdevice_path(g->arena);
    LLVMMemoryBufferRef bitcode;
    if (!path || LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, gen_message(g)))
        gen_fail(g, "maths functions on a GPU need " LIBDEVICE
                    " from the CUDA toolkit: set CUDA_HOME to its folder");
    return bitcode;
}

static void change_linkage(LLVMModuleRef module, LLVMLinkage from, LLVMLinkage to) {
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        if (!LLVMIsDeclaration(f) && LLVMGetLinkage(f) == from) LLVMSetLinkage(f, to);
}

/* The library is read lazily, and the linker takes a link-once function only if something calls it. */
void libdevice_link(Gen *g) {
    LLVMModuleRef library;
    LLVMMemoryBufferRef bitcode = read_libdevice(g);
    if (LLVMGetBitcodeModuleInContext2(g->context, bitcode, &library)) {
        LLVMDisposeMemoryBuffer(bitcode);
        error_clear(g->arena->error); /* LLVM's own message does not name the file */
        gen_fail(g, "the CUDA toolkit's " LIBDEVICE " is damaged");
    }
    LLVMSetTarget(library, LLVMGetTarget(g->module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(g->module));
    change_linkage(library, LLVMExternalLinkage, LLVMLinkOnceODRLinkage);
    if (LLVMLinkModules2(g->module, library)) gen_fail(g, "cannot link " LIBDEVICE);
    change_linkage(g->module, LLVMLinkOnceODRLinkage, LLVMInternalLinkage);
}
