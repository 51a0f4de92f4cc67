/* Combining into cells that other threads also write. */
#pragma once

#include "compiler/codegen/emitter.h"

/* `cells` are the members of one element of a scatter's dests, that at `cell`. */
void combine_atomically(Emitter *e, Monoid m, const Ptr *cells, const Val *values, const Node *scatter,
                        const Point *cell);
