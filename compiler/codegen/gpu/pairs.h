/* The traversal for a fold over all pairs. */
#pragma once

#include "compiler/codegen/emitter.h"

bool launch_pairs(
    Planner *p,
    Task *task); /* false, with nothing added, unless the task is just such a fold and its sinks */
