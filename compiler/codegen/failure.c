/* Failed checks. A thread notes its first in registers and carries on, which is safe since every node is
 * total. As it ends it reports that, unless a lower thread or an earlier launch has: a trap would poison the
 * context. */
#include "compiler/analysis/turns.h"
#include "compiler/codegen/cpu/lanes.h"
#include "compiler/codegen/gpu/gpu.h"

enum { THREAD_BITS = 40, MAX_ORDINAL = 1 << 22 };

/* LLVM turns checks into a chain of selects, in more than quadratic time. Later ones stay branches. */
enum { SELECTED_CHECKS = 32 };

/* Between two looks at the host's memory, which each take a GPU microseconds. */
enum { LIGHT_TURNS = 1 << 14, HEAVY_TURNS = 1 << 6 };

static Var kept(Emitter *e, Var *var, Type type) {
    if (!var->ref)
        GEN_IN (e->g, e->root) *var = gen_var(e->g, gen_number(e->g, type, 0));
    return *var;
}

static Val has_not_failed(Emitter *e) {
    return gen_with(e->g, OP_EQ, gen_get(e->g, kept(e, &e->site, ARR_U32)), 0);
}

void check(Emitter *e, const Node *node, Val ok, const Val *details) {
    Gen *g = e->g;
    if (in_lanes(e)) { /* the copy for single positions will meet it, in its proper order */
        gen_assume(g, ok);
        return;
    }
    GEN_IF (g, gen_unexpected(g, gen_unary(g, OP_NOT, ok))) {
        if (gen_on_gpu(g) && ++e->checks > SELECTED_CHECKS)
            gen_intrinsic(g, "llvm.sideeffect", NULL, 0, NULL, 0);
        GEN_IF (g, has_not_failed(e)) {
            gen_set(g, e->site, gen_number(g, ARR_U32, 1 + site_of(e->planner, node)));
            for (int i = 0; node->is.kind == NODE_CHECK && i < node->count - 2; i++)
                gen_set(g, kept(e, &e->details[i], ARR_I64), details[i]);
        }
    }
}

void fail_if_cancelled(Emitter *e, const Node *loop) {
    check(e, loop, gen_unary(e->g, OP_NOT, is_cancelled(e)), NULL);
}

/* Once in so many turns, counted over all the thread's loops. */
static Val is_due(Emitter *e, int turns) {
    Gen *g = e->g;
    Val count = gen_with(g, OP_ADD, gen_get(g, kept(e, &e->turns, ARR_U32)), LIGHT_TURNS / turns);
    Val due = gen_unary(g, OP_NOT, gen_with(g, OP_LT, count, LIGHT_TURNS));
    gen_set(g, e->turns, count);
    GEN_IF (g, due) gen_set(g, e->turns, gen_number(g, ARR_U32, 0));
    return due;
}

void watch_for_cancelling(Emitter *e, const Node *loop) {
    if (loop_is_brief(e->c, loop)) return;
    bool heavy = e->s->regions.inside[loop->id]->tasks.count ||
                 cost_together(e->c, e->s->costs, ir_as_loop(loop).nexts, loop->is.width).work >= HEAVY_WORK;
    GEN_IF (e->g, gen_on_gpu(e->g) ? is_due(e, heavy ? HEAVY_TURNS : LIGHT_TURNS)
                                   : gen_number(e->g, ARR_BOOL, true))
        fail_if_cancelled(e, loop);
}

Val is_healthy(Emitter *e) {
    Gen *g = e->g;
    if (!e->s->device_checks) return gen_number(g, ARR_BOOL, true);
    Val earlier = {0};
    GEN_IN (g, e->root) earlier = gen_atomic_load(g, status_field(e, offsetof(Status, rank), ARR_U64));
    return gen_and(g, gen_with(g, OP_EQ, earlier, 0), has_not_failed(e));
}

void lock(Gen *g, Ptr word) {
    GEN_LOOP (g) {
        Val old = gen_compare_swap(g, word, gen_number(g, word.type, 0), gen_number(g, word.type, 1));
        gen_while(g, gen_with(g, OP_NE, old, 0));
    }
    gen_fence(g);
}

void unlock(Gen *g, Ptr word) {
    gen_fence(g);
    gen_atomic_store(g, word, gen_number(g, word.type, 0));
}

static Val rank_of_thread(Emitter *e) {
    Gen *g = e->g;
    Val thread = e->first_block;
    if (gen_on_gpu(g)) thread = gen_add(g, gen_with(g, OP_MUL, gpu_block(g), e->threads), gpu_thread(g));
    Val launch = gen_with(g, OP_SHL, gen_with(g, OP_MIN, launch_ordinal(e), MAX_ORDINAL), THREAD_BITS);
    return gen_convert(g, ARR_U64, gen_unary(g, OP_NOT, gen_add(g, launch, thread)));
}

static void write_status(Emitter *e) {
    Gen *g = e->g;
    gen_set(g, status_field(e, offsetof(Status, site), ARR_U32), gen_with(g, OP_SUB, gen_get(g, e->site), 1));
    Ptr details = status_field(e, offsetof(Status, details), ARR_I64);
    for (int i = 0; i < MAX_DETAILS && e->details[i].ref; i++)
        gen_store(g, details, gen_int(g, i), gen_get(g, e->details[i]));
}

void report_failure(Emitter *e) {
    Gen *g = e->g;
    if (!e->site.ref) return;
    GEN_IF (g, gen_unary(g, OP_NOT, has_not_failed(e))) {
        Ptr best = status_field(e, offsetof(Status, rank), ARR_U64),
            word = status_field(e, offsetof(Status, lock), ARR_U32);
        Val rank = rank_of_thread(e);
        GEN_IF (g, gen_less(g, gen_atomic(g, OP_MAX, best, rank), rank)) {
            lock(g, word);
            GEN_IF (g, gen_binary(g, OP_EQ, gen_atomic_load(g, best), rank)) write_status(e);
            unlock(g, word);
        }
    }
}
