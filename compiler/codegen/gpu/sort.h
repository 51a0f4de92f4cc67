/* Radix sort. */
#pragma once

#include "compiler/codegen/emitter.h"

/* Output 0 of the task's sort holds the keys, and gets them sorted. Output 1, if there is one, gets their
 * places. */
void launch_gpu_sort(Planner *p, Task *task);
