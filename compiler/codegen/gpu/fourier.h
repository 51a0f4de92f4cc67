/* Fourier transforms of rows that are computed where they are transformed. */
#pragma once

#include "compiler/codegen/emitter.h"

void launch_fourier(Planner *p, Task *task);
