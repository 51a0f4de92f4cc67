/* Each thread takes a small square, which it loads as vectors one way and stores as vectors the other, so the
 * transposing happens in registers. A warp's squares lie 8 by 4, which makes whole sectors in both
 * directions. */
#include "compiler/codegen/gpu/tiles.h"

#include "compiler/codegen/gpu/collective.h"
#include "compiler/codegen/gpu/staged_tiles.h"

enum { WARP_WIDTH = 8, BLOCK_WIDTH = 16, MOST_LANES = 4, LIGHT_WORK = 64 };

/* One of a tile's two directions. */
typedef struct Side {
    const Node *iota;
    int lanes, threads, turns;
} Side;

static Node *tiles_along(Emitter *e, Side side) {
    return ir_ceiling(e->graph, ir_extent(side.iota),
                      ir_int(e->graph, (int64_t)side.lanes * side.threads * side.turns));
}

/* The first position of the thread's square. One past the end stands on the first, and does not exist. */
static Node *corner(Emitter *e, Side side, Node *tile, int turn, Val thread, Val *exists) {
    Gen *g = e->g;
    Val start =
        index_value(e, index_times(e, index_plus(e, index_times(e, tile, side.turns), turn), side.threads));
    Val at = gen_with(g, OP_MUL, gen_add(g, start, thread), side.lanes);
    Val inside = gen_less(g, at, index_value(e, ir_extent(side.iota)));
    *exists = gen_and(g, *exists, inside);
    return local(e, gen_select(g, inside, at, gen_int(g, 0)), side.lanes);
}

static void run_tile(Emitter *e, Side x, Side y, Node *tile_x, Node *tile_y, const Point *p) {
    Gen *g = e->g;
    Val lane = lane_of_thread(g), warp = warp_of_thread(g);
    int across = BLOCK_WIDTH / WARP_WIDTH, each = x.lanes * y.lanes;
    Val column = gen_add(g, gen_with(g, OP_IMOD, lane, WARP_WIDTH),
                         gen_with(g, OP_MUL, gen_with(g, OP_IMOD, warp, across), WARP_WIDTH));
    Val row = gen_add(g, gen_with(g, OP_IDIV, lane, WARP_WIDTH),
                      gen_with(g, OP_MUL, gen_with(g, OP_IDIV, warp, across), WARP / WARP_WIDTH));
    int squares = x.turns * y.turns;
    Point *points = NEW(e->arena, Point, squares * each);
    Val *exists = NEW(e->arena, Val, squares);
    for (int square = 0; square < squares; square++) {
        exists[square] = gen_number(g, ARR_BOOL, true);
        Node *left = corner(e, x, tile_x, square % x.turns, column, &exists[square]);
        Node *top = corner(e, y, tile_y, square / x.turns, row, &exists[square]);
        for (int i = 0; i < each; i++) {
            Point *q = &points[square * each + i];
            *q = *p;
            q->at[x.iota->is.number] = index_plus(e, left, i % x.lanes);
            q->at[y.iota->is.number] = index_plus(e, top, i / x.lanes);
        }
    }
    prefetch_sinks(e, points, squares * each);
    for (int square = 0; square < squares; square++, points += each)
        GEN_IF (g, exists[square]) run_sinks(e, points, each);
}

static Side side_for(Emitter *e, const Node *iota, int threads, Cost cost) {
    Side side = {iota, cost.work > LIGHT_WORK ? 1 : lanes_in_vector(cost.bytes), threads, 1};
    while (!is_multiple(e, ir_extent(iota), side.lanes)) side.lanes /= 2;
    if (cost.work <= LIGHT_WORK && cost.bytes <= 4) side.turns = MOST_LANES / side.lanes;
    return side;
}

/* Whether both directions move whole vectors. */
static bool has_squares(Emitter *e, int place, Cost cost) {
    Sizes *sizes = &e->c->sizes;
    Nodes shape = e->task->shape;
    Node *sides[] = {ir_extent(shape.items[place]), ir_extent(shape.items[shape.count - 1])};
    bool has = true;
    for (int d = 0; has && d < 2; d++)
        has = is_multiple(e, sides[d], lanes_in_vector(cost.bytes)) &&
              size_reaches(sizes, size_of_extent(sizes, sides[d]), 2 * BLOCK_WIDTH);
    return has;
}

bool walk_tiles(Emitter *e) {
    Nodes shape = e->task->shape, others = {0};
    Sizes *sizes = &e->c->sizes;
    Cost cost = cost_of_sinks(e);
    int place = cost.loops || e->task->scatters.count ? -1 : axis_read_along(e);
    if (place < 0 ||
        !size_reaches(sizes, size_of_iotas(sizes, shape.items, shape.count), device_threads(e->c)))
        return false;
    if (!e->frame && cost.work <= LIGHT_WORK && !has_squares(e, place, cost) && walk_staged_tiles(e, place))
        return true;
    for (int j = 0; j < shape.count; j++) {
        if (j != place && j != shape.count - 1)
            PUSH(e->arena, others, shape.items[j]);
        else if (!size_reaches(sizes, size_of_iotas(sizes, shape.items + j, 1), 2 * BLOCK_WIDTH))
            return false;
    }
    Side x = side_for(e, shape.items[shape.count - 1], BLOCK_WIDTH, cost);
    Side y = side_for(e, shape.items[place], e->threads / BLOCK_WIDTH, cost);
    y.turns *= e->c->tuning.tile_turns;
    Node *wide = tiles_along(e, x), *high = tiles_along(e, y);
    Node *tiles = index_mul(e, ir_count(e->graph, others.items, others.count), index_mul(e, wide, high));
    e->blocks = blocks_for(e, tiles, 1);
    Val count = index_value(e, tiles);
    GEN_FOR (e->g, i, gpu_block(e->g), count, gpu_block_count(e->g)) {
        Node *tile = local(e, i, 1), *band = ir_binary(e->graph, OP_IDIV, tile, wide);
        Point p = {.frame = e->frame};
        unflatten(e, others.items, others.count, ir_binary(e->graph, OP_IDIV, band, high), 1, &p);
        run_tile(e, x, y, ir_binary(e->graph, OP_IMOD, tile, wide), ir_binary(e->graph, OP_IMOD, band, high),
                 &p);
    }
    return true;
}
