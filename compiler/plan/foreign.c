/* The step for a call to code from outside. */
#include "compiler/plan/planner.h"

static ForeignArray array_for(const Planner *p, const Node *input) {
    bool is_param = input->is.kind == NODE_PARAM;
    return (ForeignArray){input->is.type, is_param ? input->is.number : buffer_of(p->s, input)->slot};
}

static const char *name_of(Foreign call) {
    static const char *const names[] = {"fft",   "ifft", "rfft", "irfft", "gemm", [ROUTINE_RANK] = "rank",
                                        "gather"};
    return call.routine == ROUTINE_USER ? call.name : names[call.routine];
}

static const char *describe(const Planner *p, Foreign call) {
    Arena *arena = p->c->arena;
    if (call.routine >= ROUTINE_USER) return arena_printf(arena, "call to %s", name_of(call));
    if (call.routine != ROUTINE_PRODUCT)
        return arena_printf(arena, "call to %s (%s)", for_gpu(p->c) ? "cuFFT" : "FFTW", name_of(call));
    return arena_printf(arena, "call to %s (gemm %c%c%s)", for_gpu(p->c) ? "cuBLAS" : "OpenBLAS",
                        "NTH"[call.numbers.items[PRODUCT_LEFT + FACTOR_FORM]->is.value.i],
                        "NTH"[call.numbers.items[PRODUCT_RIGHT + FACTOR_FORM]->is.value.i],
                        call.inputs.count > 2 ? " with a bias" : "");
}

void plan_foreign(Planner *p, Task *task) {
    Arena *arena = &p->plan->arena;
    Foreign call = ir_as_foreign(task->node);
    ForeignStep step = {call.routine, arena_printf(arena, "%s", name_of(call)), task->node->loc,
                        .outputs = call.outputs.count};
    for (int i = 0; i < step.outputs; i++)
        PUSH(arena, step.arrays,
             (ForeignArray){call.outputs.items[i]->is.type, fate_of(p->s, task->node)->outputs[i]->slot});
    EACH (input, call.inputs) PUSH(arena, step.arrays, array_for(p, *input));
    EACH (number, call.numbers) PUSH(arena, step.numbers, register_of(p, *number));
    step.batch = register_of(p, ir_count(p->c->function.graph, call.batch.items, call.batch.count));
    add_step(p, (Step){STEP_FOREIGN, .foreign = COPY(arena, ForeignStep, &step, 1)});
    task->launches = describe(p, call);
}
