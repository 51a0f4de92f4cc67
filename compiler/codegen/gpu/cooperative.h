/* Loops of whole arrays that run as one kernel. */
#pragma once

#include "compiler/codegen/codegen.h"

/* Whether a host's loop can, and its turns are short enough that launches would dominate them. */
bool can_cooperate(Planner *p, const Task *loop);

/* As launch_task: the loop's outputs hold its first state, and get its last. */
void launch_cooperative(Planner *p, Task *loop);
