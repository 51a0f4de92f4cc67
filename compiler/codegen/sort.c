/* Sorts: the runtime's own on the CPU, and generated kernels on a GPU. */
#include "compiler/codegen/gpu/sort.h"
#include "compiler/codegen/emitter.h"

void launch_sort(Planner *p, Task *task) {
    if (for_gpu(p->c)) {
        launch_gpu_sort(p, task);
        return;
    }
    Buffer *const *outputs = fate_of(p->s, task->node)->outputs;
    Nodes shape = task->shape;
    Step step = {STEP_SORT, outputs[1] ? outputs[1]->slot : -1,
                 .in = {outputs[0]->slot, (task->node->is.flags & DESCENDING) != 0},
                 .type = task->node->in[0]->is.type};
    PUSH(&p->plan->arena, step.list,
         register_of(p, ir_count(p->c->function.graph, shape.items, shape.count - 1)));
    PUSH(&p->plan->arena, step.list, register_of(p, ir_extent(shape.items[shape.count - 1])));
    add_step(p, step);
    task->launches = "radix sort";
}
