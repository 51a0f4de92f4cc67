/* The reference interpreter: what a graph means, worked out in the plainest way, with no schedule and no
 * generated code. It computes every element of every node, so it reports each failure that a device may, and
 * it reports a graph that breaks the rules of ir.h as a "broken graph". */
#pragma once

#include "compiler/ir/ir.h"
#include "frontend/formats/tensor.h"

#define TOO_LARGE "out of memory: the interpreter stores every array, and this one is too large"

typedef LIST(Tensor) Tensors;

/* Gives the function's results, in `arena`. Throws on the arena's error. */
Tensors reference_run(Arena *arena, const Function *function, const Tensor *arguments);
