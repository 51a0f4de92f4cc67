/* The traversal for chains of stencils. */
#pragma once

#include "compiler/codegen/emitter.h"
#include "compiler/schedule/march.h"

void launch_march(Planner *p, Task *task);
