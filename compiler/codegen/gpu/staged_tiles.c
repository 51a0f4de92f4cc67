/* A block loads its tile with neighbouring threads down the columns, and takes it back from shared memory
 * with them along the rows. A tile at an edge slides back to end there, and stores only its own part. */
#include "compiler/codegen/gpu/staged_tiles.h"

#include "compiler/codegen/gpu/gpu.h"

enum { TILE_ITEMS = 16, TILE_BYTES = 40 << 10, SHORT_SIDE = 32, FEWEST_TILES = 4 };
enum { ALONG, DOWN }; /* the directions of the writes and of the reads */

typedef struct Side {
    Nodes iotas; /* taken as one */
    Node *extent;
    int length;
    Node *start;
    Val overlap; /* with the tile before */
} Side;

typedef struct Tile {
    Side sides[2];
    Point point;
    int items;
} Tile;

/* One of a thread's elements. */
typedef struct Item {
    Point point;
    Val cell; /* in shared memory */
    Val exists;
} Item;

/* An odd pitch keeps both directions clear of bank conflicts. */
static int pitch_of(const Tile *t) { return t->sides[ALONG].length | 1; }

/* Neighbouring threads go in that direction. Where its side divides the block, items lie a constant apart. */
static Item item_of(Emitter *e, const Tile *t, int direction, int number) {
    Gen *g = e->g;
    int length = t->sides[direction].length, past = number * e->threads;
    bool divides = e->threads % length == 0 || length % e->threads == 0;
    Val thread = gen_convert(g, ARR_U32, gen_with(g, OP_ADD, gpu_thread(g), divides ? 0 : past));
    Val own[] = {gen_with(g, OP_REM, thread, length), gen_with(g, OP_QUOT, thread, length)}, at[2];
    int offsets[] = {divides ? past % length : 0, divides ? past / length : 0};
    Item item = {t->point, .exists = gen_number(g, ARR_BOOL, true)};
    for (int d = 0; d < 2; d++) {
        const Side *side = &t->sides[d];
        Val within = gen_convert(g, ARR_I64, own[d != direction]);
        Node *first = local(e, gen_add(g, index_value(e, side->start), within), 1);
        unflatten(e, side->iotas.items, side->iotas.count, index_plus(e, first, offsets[d != direction]), 1,
                  &item.point);
        at[d] = gen_with(g, OP_ADD, gen_convert(g, ARR_I32, within), offsets[d != direction]);
        item.exists = gen_and(g, item.exists, gen_binary(g, OP_LE, side->overlap, at[d]));
    }
    item.cell = gen_add(g, gen_with(g, OP_MUL, at[DOWN], pitch_of(t)), at[ALONG]);
    return item;
}

static Accesses loads_at(Emitter *e, const Point *p) { return loads_for(e, needs_of_sinks(e, p, 1)); }

static Node *last_index(const Access *load) { return load->point.at[top_bit(load->node->axes)]; }

/* Moves the loads that run down the tile, as many as there is room for. */
static void stage_loads(Emitter *e, const Tile *t, const Item *reads, const Item *writes) {
    Gen *g = e->g;
    Accesses *from = NEW(e->arena, Accesses, t->items), *to = NEW(e->arena, Accesses, t->items);
    for (int i = 0; i < t->items; i++)
        from[i] = loads_at(e, &reads[i].point), to[i] = loads_at(e, &writes[i].point);
    Point next = writes->point;
    Node **down = &next.at[t->sides[DOWN].iotas.items[0]->is.number];
    *down = index_plus(e, *down, 1);
    Accesses below = loads_at(e, &next);
    for (int i = 0; i < t->items; i++)
        if (from[i].count != below.count || to[i].count != below.count) return;

    int cells = pitch_of(t) * t->sides[DOWN].length, room = TILE_BYTES;
    Ptr *staged = NEW(e->arena, Ptr, below.count);
    for (int k = 0; k < below.count; k++) {
        Type type = below.items[k].node->is.type;
        if (last_index(&below.items[k]) == last_index(&to->items[k]) ||
            (room -= cells * (int)arr_type_size(type)) < 0)
            continue;
        staged[k] = gpu_shared(g, type, cells);
        for (int i = 0; i < t->items; i++)
            from[i].items[k].value = element(e, from[i].items[k].node, &from[i].items[k].point);
    }
    for (int k = 0; k < below.count; k++)
        for (int i = 0; staged[k].ref && i < t->items; i++)
            gen_store(g, staged[k], reads[i].cell, from[i].items[k].value);
    gpu_barrier(g);
    for (int k = 0; k < below.count; k++)
        for (int i = 0; staged[k].ref && i < t->items; i++)
            remember(e, to[i].items[k].node, &to[i].items[k].point,
                     (Val[]){gen_load(g, staged[k], writes[i].cell)});
}

static void run_tile(Emitter *e, const Tile *t) {
    Item reads[TILE_ITEMS], writes[TILE_ITEMS];
    Point points[TILE_ITEMS];
    for (int i = 0; i < t->items; i++) {
        reads[i] = item_of(e, t, DOWN, i);
        writes[i] = item_of(e, t, ALONG, i);
        points[i] = writes[i].point;
    }
    stage_loads(e, t, reads, writes);
    prefetch_sinks(e, points, t->items);
    for (int i = 0; i < t->items; i++)
        GEN_IF (e->g, writes[i].exists) run_sinks(e, &points[i], 1);
}

/* ---- Shapes */

static bool reaches(Emitter *e, const Side *side, int length) {
    return size_reaches(&e->c->sizes, size_of_extent(&e->c->sizes, side->extent), length);
}

/* The longest power of two that leaves little overlap, up to `most`. */
static int side_length(Emitter *e, const Side *side, int most) {
    if (is_short(side->extent)) return (int)side->extent->high;
    most = 1 << top_bit((uint64_t)most);
    while (most > 1 && !reaches(e, side, most > SHORT_SIDE ? FEWEST_TILES * most : most)) most /= 2;
    return most;
}

/* The writes have first choice, and a thin side leaves the other more. A small tile gets a small block. */
static bool choose_shape(Emitter *e, Tile *t) {
    Side *along = &t->sides[ALONG], *down = &t->sides[DOWN];
    for (const Side *side = along; side <= down; side++)
        if (!size_is_known(&e->c->sizes, side->extent) || !reaches(e, side, 2)) return false;
    int threads = e->threads, room = TILE_ITEMS * threads;
    along->length = side_length(e, along, e->c->tuning.tile_width);
    down->length = side_length(e, down, room / along->length);
    along->length = side_length(e, along, room / down->length);
    int area = along->length * down->length;
    while (threads > WARP && (area % threads || 2 * area <= TILE_ITEMS * threads)) threads /= 2;
    if (area % threads || area > TILE_ITEMS * threads || area < SHORT_SIDE * SHORT_SIDE / 2) return false;
    e->threads = threads;
    t->items = area / threads;
    return true;
}

static Side side_of(Emitter *e, int first, int count) {
    Nodes iotas = {e->task->shape.items + first, count};
    return (Side){iotas, ir_count(e->graph, iotas.items, count)};
}

bool walk_staged_tiles(Emitter *e, int place) {
    Gen *g = e->g;
    Nodes others = {e->task->shape.items, place};
    Tile t = {
        {[ALONG] = side_of(e, place + 1, e->task->shape.count - place - 1), [DOWN] = side_of(e, place, 1)}};
    if (!choose_shape(e, &t)) return false;
    Node *rest = local(e, gpu_block(g), 1);
    e->blocks = ir_count(e->graph, others.items, others.count);
    for (Side *side = t.sides; side < t.sides + 2; side++) {
        Node *extent = side->extent, *tiles = ir_ceiling(e->graph, extent, ir_int(e->graph, side->length));
        Node *start = index_times(e, ir_binary(e->graph, OP_IMOD, rest, tiles), side->length);
        side->start = ir_binary(e->graph, OP_MIN, start, index_plus(e, extent, -side->length));
        side->overlap =
            gen_convert(g, ARR_I32, index_value(e, ir_binary(e->graph, OP_SUB, start, side->start)));
        rest = ir_binary(e->graph, OP_IDIV, rest, tiles);
        e->blocks = index_mul(e, e->blocks, tiles);
    }
    unflatten(e, others.items, others.count, rest, 1, &t.point);
    e->steps_rows = true;
    run_tile(e, &t);
    return true;
}
