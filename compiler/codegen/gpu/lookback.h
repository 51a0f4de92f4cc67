/* The prefix of a tile, from the tiles before it, in the same pass that computes them. */
#pragma once

#include "compiler/codegen/gpu/collective.h"

enum { LOOKBACK_LEVELS = 8 }; /* a warp looks at each, so a block needs as many */

typedef struct Lookback {
    Monoid monoid;
    Ptr words; /* the row's */
    Val tiles; /* in the row */
    Val tile;
} Lookback;

/* Zeroed scratch for `rows` rows of `tiles` each, and a row's part of it. */
Ptr lookback_words(Emitter *e, Combiner combiner, Node *rows, Node *tiles, Val row);

/* Numbers the blocks in the order that they start, so that none waits for a block that has not. */
Val next_tile(Emitter *e);

/* Publishes the tile's total and gives all that comes before the tile. Every thread of the block must come
 * here. */
Val *look_back(Emitter *e, Lookback lookback, const Val *total);
