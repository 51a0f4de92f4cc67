/* Kernels for tasks. */
#pragma once

#include "compiler/plan/planner.h"

/* Generates the task's kernels and adds their launches. The planner has already made its buffers. */
void launch_task(Planner *p, Task *task);

void finish_kernels(Planner *p); /* compiles them all into the plan */
void close_kernels(Planner *p);  /* must follow, also after a throw */
