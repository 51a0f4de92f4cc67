/* Stable sorts of rows: sort.c chooses among the kernels, and holds those for rows that fit on chip. */
#pragma once

#include "compiler/codegen/emitter.h"

/* Fills output 0 of the task's sort with the sorted keys and output 1, if there is one, with their places. */
void launch_gpu_sort(Planner *p, Task *task);
