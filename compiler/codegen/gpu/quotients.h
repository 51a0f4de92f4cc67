/* Divisions of several floats by one, on a GPU. */
#pragma once

#include "compiler/codegen/emitter.h"

/* Whether the node divides floats by a value that several of its elements share. */
bool shares_divisor(const Node *node);

/* Computes those of them that have a divisor in common, and leaves the results to `recall`. */
void divide_together(Emitter *e, Accesses quotients);
