/* The whole way from a graph to a plan. */
#include "compiler/codegen/codegen.h"
#include "compiler/passes/passes.h"

#include <pthread.h>

/* The stages recurse along chains of operations, so they get a stack that a chain of every node would fit.
 * Only the pages that they touch cost memory. */
enum { STACK_BYTES = 32 << 20, STACK_BYTES_PER_NODE = 4096 };

static void run_stages(void *env) {
    Planner *p = env;
    Compilation *c = p->c;
    c->tuning = tuning_for(c->options.target, c->arena->error);
    sizes_init(&c->sizes, c->options.arguments, c->options.any_size, c->arena->error);
    c->nodes = ir_reachable(c->arena, &c->function);

    stream_sequences(c);
    fix_short_extents(c);
    settle_checks(c);
    if (!c->options.unfused) call_blas(c);
    if (!c->options.unfused) split_planes(c);
    if (!c->options.unfused) split_channels(c);
    widen_sums(c);
    if (!c->options.unfused) merge_folds(c);
    contract_products(c);
    place_loops(c);
    if (!c->options.unfused) batch_loops(c);
    if (for_gpu(c) && !c->options.unfused) transpose_rows(c);
    open_windows(c);
    if (can_fuse_stencils(c)) select_slices(c);
    if (can_fuse_stencils(c)) unroll_steps(c);
    if (!c->options.unfused) ride_scans(c);
    if (can_fuse_stencils(c)) ride_grids(c);
    if (can_fuse_stencils(c)) ride_rows(c);
    if (for_gpu(c) && !c->options.unfused) hold_folds(c);
    split_folds(c);
    order_writes(c);
    store_operands(c);

    Arena arena = {.error = c->arena->error};
    p->plan = NEW(&arena, Plan, 1);
    *p->plan = (Plan){arena, c->options.target};
    if (c->options.listings) p->plan->ir = ir_print(&p->plan->arena, &c->function);
    p->s = schedule(c);
    plan_schedule(p);
    finish_kernels(p);
    if (c->options.listings) p->plan->explanation = explain(p), p->plan->diagram = draw_diagram(p);
    c->packed = plan_pack(c->arena, p->plan);
}

static void *run_thread(void *env) {
    const Planner *p = env;
    gen_catch(p->c->arena->error, run_stages, env);
    return NULL;
}

static void run_on_large_stack(Planner *p) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes,
                              STACK_BYTES + (size_t)p->c->function.graph->nodes.count * STACK_BYTES_PER_NODE);
    if (pthread_create(&thread, &attributes, run_thread, p) == 0)
        pthread_join(thread, NULL);
    else
        error_set(p->c->arena->error, NOWHERE, "out of memory: the compiler's thread could not start");
    pthread_attr_destroy(&attributes);
}

Plan *compile(const Function *function, const CompileOptions *options, Error *error) {
    Arena arena = {.error = error};
    Compilation c = {.arena = &arena, .options = *options, .function = *function};
    Planner p = {.c = &c};
    run_on_large_stack(&p);

    Plan *plan = error->failed ? NULL : plan_unpack(c.packed, error);
    close_kernels(&p);
    plan_free(p.plan);
    EACH (graph, c.graphs) graph_free(*graph);
    graph_free(&c.sizes.graph);
    arena_free(&arena);
    return plan;
}
