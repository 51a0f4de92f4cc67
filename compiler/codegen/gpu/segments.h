/* Folds of rows whose lengths come from data. */
#pragma once

#include "compiler/codegen/emitter.h"

/* As `fold` by the emitter's team, which owns `row` and is less than a block. */
Val *fold_segment(Emitter *e, Node *node, Node *row, const Point *p);
