/* Stacks, and the switch between them. */
#include "tests/simulator/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 640 << 10 }; /* a GPU's thread may have 512 KiB of its own */

/* It lies at the top of its own stack. */
struct Fiber {
    alignas(64) char *stack;
    Fiber *next_idle;
#ifdef __x86_64__
    void **top;
#else
    ucontext_t context;
#endif
};

#ifdef __x86_64__
/* Much faster than swapcontext, which makes a system call. */
void switch_stack(void ***save, void **top);
__asm__(".pushsection .text\n"
        "switch_stack:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        ".popsection");

void fiber_switch(Fiber *from, Fiber *to) { switch_stack(&from->top, to->top); }

/* Six registers, the address that the switch returns to, and one that `body` never returns to. */
static void prepare(Fiber *fiber, void (*body)(void)) {
    fiber->top = (void **)fiber - 8;
    fiber->top[6] = (void *)body;
}
#else
void fiber_switch(Fiber *from, Fiber *to) { swapcontext(&from->context, &to->context); }

static void prepare(Fiber *fiber, void (*body)(void)) {
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = (char *)fiber - fiber->stack};
    makecontext(&fiber->context, body, 0);
}
#endif

static Fiber caller, *idle;

Fiber *fiber_of_caller(void) { return &caller; }

/* The tops are staggered, or they would all compete for the same lines of the cache. */
static Fiber *new_fiber(void (*body)(void)) {
    static unsigned made;
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, getpagesize(), PROT_NONE) != 0) {
        perror("simulator: cannot make a stack");
        abort();
    }
    Fiber *fiber = (Fiber *)(stack + STACK_BYTES - made++ % 47 * 64) - 1;
    fiber->stack = stack;
    prepare(fiber, body);
    return fiber;
}

Fiber *fiber_take(void (*body)(void)) {
    Fiber *fiber = idle;
    if (!fiber) return new_fiber(body);
    idle = fiber->next_idle;
    return fiber;
}

void fiber_retire(Fiber *fiber) {
    fiber->next_idle = idle;
    idle = fiber;
}

void fiber_free(Fiber *fiber) { munmap(fiber->stack, STACK_BYTES); }

bool fiber_holds(const Fiber *fiber, uint64_t address, uint64_t size) {
    return address >= (uint64_t)fiber->stack && address < (uint64_t)fiber &&
           size <= (uint64_t)fiber - address;
}
