/* LLVM reports a failed allocation only in ways that C cannot see, and each would end the process. */
#include <llvm/Support/ErrorHandling.h>

#include <new>

extern "C" {
#include "compiler/codegen/bad_alloc.h"
}

void throw_bad_alloc_from_now() {
    llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { throw std::bad_alloc(); });
}

bool catch_bad_alloc(void (*body)(void *), void *env) {
    try {
        body(env);
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}
