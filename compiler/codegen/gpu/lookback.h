/* Totals that blocks pass to one another through memory, while they all run. */
#pragma once

#include "compiler/codegen/gpu/collective.h"

enum { LOOKBACK_PARTS = 8 }; /* of a prefix: a warp gathers each, so a block needs as many */

/* Numbers the blocks in the order that they start, so that none waits for a block that has not. */
Val next_tile(Emitter *e);

/* A block's place among those that share a bundle of rows, each block with a tile of them. */
typedef struct Relay {
    Node *bundles, *bundle;
    Node *tiles, *tile;
} Relay;

/* These publish the tile's total, and every thread of the block must come to them. */
Val *look_back(Emitter *e, Monoid m, Relay relay, const Val *total);  /* gives all before the tile */
Val *fold_tiles(Emitter *e, Monoid m, Relay relay, const Val *total); /* of them all */
