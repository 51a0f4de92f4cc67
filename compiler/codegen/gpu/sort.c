#include "compiler/codegen/gpu/sort.h"

void launch_gpu_sort(Planner *p, Task *task) {
    error_throw(p->c->arena->error, task->node->loc, "sorting is not supported on a GPU yet");
}
