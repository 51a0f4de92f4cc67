/* Kernels for tasks. */
#pragma once

#include "compiler/plan/planner.h"

/* Generates the task's kernels and adds their launches. The planner has already made its buffers. */
void launch_task(Planner *p, Task *task);

struct Gen *module_for_kernel(Planner *p); /* the plan's next one */
void finish_kernels(Planner *p);           /* compiles them all into the plan's units */
void close_kernels(Planner *p);            /* must follow, also after a throw; it frees the units' code */

/* As error_catch, and LLVM's running out of memory is an error too. */
void gen_catch(Error *error, void (*body)(void *), void *env);
