/* Shares a plan's kernels out among modules, so that LLVM can work on them side by side. A GPU's are joined
 * again once they are optimised, since its driver compiles one module at a time. */
#include "compiler/codegen/emitter.h"
#include "runtime/base/jobs.h"

enum {
    LEAST_INSTRUCTIONS = 200, /* take about as long as an empty module does */
    LEAST_THREADS = 3,        /* with fewer, what each module costs is hardly won back */
};

/* It has a context, an arena and an error of its own, so any thread can finish it. */
typedef struct Draft {
    Gen gen;
    Arena arena;
    Error error;
    bool listing;
    int kernel_count;
    Unit unit;
} Draft;

static int count_instructions(LLVMModuleRef module) {
    int count = 0;
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(f); block; block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
                count++;
    return count;
}

/* A listing is of one unit. Once every thread has one, they grow. */
static bool is_long_enough(const Planner *p, const Draft *draft) {
    if ((p->c->options.listings && !for_gpu(p->c)) || compiler_threads() < LEAST_THREADS) return false;
    return count_instructions(draft->gen.module) >=
           LEAST_INSTRUCTIONS * (1 + p->drafts.count / compiler_threads());
}

Gen *module_for_kernel(Planner *p) {
    Compilation *c = p->c;
    Draft *draft = p->drafts.count ? p->drafts.items[p->drafts.count - 1] : NULL;
    if (!draft || is_long_enough(p, draft)) {
        draft = NEW(c->arena, Draft, 1);
        *draft = (Draft){.arena.error = &draft->error, .listing = c->options.listings};
        PUSH(c->arena, p->drafts, draft);
        gen_open(&draft->gen, c->arena, c->options.target);
    }
    draft->kernel_count++;
    return &draft->gen;
}

static void polish(void *env) {
    Draft *draft = env;
    draft->gen.arena = &draft->arena;
    gen_polish(&draft->gen);
    if (!gen_on_gpu(&draft->gen)) draft->unit = gen_finish(&draft->gen, draft->listing);
}

static void polish_job(void *planner, int64_t index) {
    Draft *draft = ((Planner *)planner)->drafts.items[index];
    gen_catch(&draft->error, polish, draft);
}

static void add_unit(Planner *p, Unit unit, int kernel_count) {
    unit.kernel_count = kernel_count;
    PUSH(&p->plan->arena, p->plan->units, unit);
}

static void add_joined_unit(Planner *p) {
    Gen *first = &p->drafts.items[0]->gen;
    first->arena = p->c->arena;
    for (int k = 1; k < p->drafts.count; k++) gen_join(first, &p->drafts.items[k]->gen);
    add_unit(p, gen_finish(first, p->c->options.listings), p->plan->kernels.count);
}

void finish_kernels(Planner *p) {
    run_jobs(polish_job, p, p->drafts.count, compiler_threads());
    EACH (draft, p->drafts) {
        if ((*draft)->error.failed) error_throw(p->c->arena->error, NOWHERE, "%s", (*draft)->error.message);
        if (!for_gpu(p->c)) add_unit(p, (*draft)->unit, (*draft)->kernel_count);
    }
    if (for_gpu(p->c) && p->drafts.count) add_joined_unit(p);
}

void close_kernels(Planner *p) {
    EACH (draft, p->drafts) {
        gen_close(&(*draft)->gen);
        arena_free(&(*draft)->arena);
    }
}
