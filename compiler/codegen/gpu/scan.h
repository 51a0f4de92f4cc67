/* Scans on a GPU. */
#pragma once

#include "compiler/codegen/gpu/strips.h"

enum { SCAN_THREADS = LOOKBACK_PARTS * WARP };

/* Launches the task, unless a thread should walk each row. */
bool scan_in_parallel(Emitter *e);

/* A block's tile of a bundle of rows, and its warp's strip of that. */
typedef struct ScanTile {
    Relay relay;
    Node *number, *along;
    Node *end; /* of the strips; a single row may leave a few elements behind that */
    Point row;
    Val exists; /* the row does */
    Held strip;
    int length;
} ScanTile;

ScanTile take_tile(Emitter *e, Unroll unroll, Node *end);

void fetch_later_tile(Emitter *e, const ScanTile *tile); /* once its own loads are in */

/* One thread of the last tile scans what lies behind the strips, given all before that. */
void scan_rest(Emitter *e, const ScanTile *tile, const Val *prefix);
