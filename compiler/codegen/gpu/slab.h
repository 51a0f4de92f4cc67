/* Short rows that go through shared memory, so that global memory moves in whole lines. */
#pragma once

#include "compiler/codegen/emitter.h"

/* As walk_teams, over the task's first `rows` axes; or false, if that would not pay. */
bool walk_slabs(Emitter *e, int rows, RowVisit *visit, void *env);

/* Moves the place of an element to the slab, if it is of the current row and the slab has room for its array.
 */
void redirect_to_slab(Emitter *e, const Node *node, const Point *p, Sharing sharing, Place *place);
