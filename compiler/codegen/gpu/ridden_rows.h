/* The traversal for rows that a fold down the columns rides. */
#pragma once

#include "compiler/codegen/emitter.h"

void launch_ridden_rows(Planner *p, Task *task);
