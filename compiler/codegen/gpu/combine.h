/* Combining into cells that other threads also write. */
#pragma once

#include "compiler/codegen/emitter.h"

/* `cells` are the members of one element of a scatter's dests, that at `cell`. */
void combine_atomically(Emitter *e, Monoid m, const Ptr *cells, const Val *values, const Node *scatter,
                        const Point *cell);

/* For a combiner in which each member depends on no other. The cells may be in shared memory. */
void combine_members(Emitter *e, Monoid m, const Ptr *cells, const Val *values);

void write_atomically(Gen *g, Ptr cell, Val value); /* of any type, a word at a time */
