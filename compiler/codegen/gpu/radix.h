/* What the sorting kernels share: the order of keys, and a block's stable split of a tile by one digit. */
#pragma once

#include "compiler/codegen/gpu/collective.h"
#include "runtime/order.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
enum { NARROW_ROW = 1 << 29 }; /* the longest whose positions travel in 32 bits */

typedef struct Sort {
    Planner *planner;
    Task *task;
    Type bits; /* keys move as unsigned integers of this type */
    KeyOrder order;
    int source, keys, places; /* slots; `places` is -1 if nobody reads them */
    Node *rows, *length;
    int64_t longest; /* that the length can be */
} Sort;

static inline bool has_places(const Sort *sort) { return sort->places >= 0; }
static inline int pass_count(const Sort *sort) { return type_bits(sort->bits) / DIGIT_BITS; }

Val order_of(Gen *g, const Sort *sort, Val key); /* an unsigned integer that rises as the keys should */
Val digit_of(Gen *g, const Sort *sort, Val key, Val pass); /* a u32 */

/* Each half of a warp holds a run of the tile, in `items` groups of neighbours. */
typedef struct Tile {
    const Sort *sort;
    int items;
    Var *keys, *places;
    Ptr staged_keys, staged_places; /* shared: the tile after a split */
    Ptr counters;                   /* shared: one for each run and digit */
} Tile;

int most_items(const Sort *sort, Type place); /* that a tile of DIGITS threads has room for */
Tile new_tile(Emitter *e, const Sort *sort, int items, Type place);
Val item_position(Gen *g, const Tile *tile, int item);

/* Past the first `count`, the tile is filled with keys that stay last. */
void load_keys(Emitter *e, const Tile *tile, Ptr from, Val count);

/* For the thread's share of the digits: how many keys have them, and where those will start. */
typedef struct Bucket {
    Val count, start;
} Bucket;

/* A split takes these two steps, each of which ends at a barrier. */
Bucket count_digits(Emitter *e, const Tile *tile, Val pass);
void stage_by_digit(Emitter *e, const Tile *tile, Val pass);

Val sum_before_thread(Emitter *e, Val value); /* over the block's earlier threads */

void sort_long_rows(Sort sort); /* radix_passes.c */
