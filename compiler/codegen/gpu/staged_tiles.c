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

/* One load of the task: of each item, as it is read and as it is then wanted. */
typedef struct Staged {
    Access from[TILE_ITEMS], to[TILE_ITEMS];
    Ptr cells;
} Staged;

typedef LIST(Staged) Stageds;

static Stageds list_loads(Emitter *e, const Tile *t, const Item *reads, const Item *writes) {
    int count = loads_at(e, &writes->point).count;
    Stageds loads = {NEW(e->arena, Staged, count), count};
    for (int i = 0; i < t->items; i++) {
        Accesses from = loads_at(e, &reads[i].point), to = loads_at(e, &writes[i].point);
        if (from.count != count || to.count != count) return (Stageds){0};
        for (int k = 0; k < count; k++)
            loads.items[k].from[i] = from.items[k], loads.items[k].to[i] = to.items[k];
    }
    return loads;
}

/* Those whose neighbours in memory lie down the tile, as many as there is room for. */
static Stageds choose_loads(Emitter *e, const Tile *t, const Item *reads, const Item *writes) {
    Stageds all = list_loads(e, t, reads, writes), chosen = {0};
    Point next = writes->point;
    Node **down = &next.at[t->sides[DOWN].iotas.items[0]->is.number];
    *down = index_plus(e, *down, 1);
    Accesses below = loads_at(e, &next);
    int cells = pitch_of(t) * t->sides[DOWN].length, room = TILE_BYTES;
    for (int k = 0; k < all.count && below.count == all.count; k++) {
        Type type = below.items[k].node->is.type;
        int bytes = cells * (int)arr_type_size(type);
        if (last_index(&below.items[k]) == last_index(all.items[k].to) || bytes > room) continue;
        room -= bytes;
        all.items[k].cells = gpu_shared(e->g, type, cells);
        PUSH(e->arena, chosen, all.items[k]);
    }
    return chosen;
}

static void stage_loads(Emitter *e, const Tile *t, const Item *reads, const Item *writes) {
    Gen *g = e->g;
    Stageds loads = choose_loads(e, t, reads, writes);
    EACH (load, loads)
        for (Access *from = load->from; from < load->from + t->items; from++)
            from->value = element(e, from->node, &from->point);
    EACH (load, loads)
        for (int i = 0; i < t->items; i++) gen_store(g, load->cells, reads[i].cell, load->from[i].value);
    gpu_barrier(g);
    EACH (load, loads)
        for (int i = 0; i < t->items; i++)
            remember(e, load->to[i].node, &load->to[i].point,
                     (Val[]){gen_load(g, load->cells, writes[i].cell)});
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

/* Tiles that share sectors must run close together, so neighbouring blocks go along a side that is short. */
static int side_to_run_first(Emitter *e, const Tile *t) {
    Sizes *sizes = &e->c->sizes;
    Size along = size_of_extent(sizes, t->sides[ALONG].extent),
         down = size_of_extent(sizes, t->sides[DOWN].extent);
    return size_outgrows(sizes, along, down, (double)t->sides[ALONG].length / t->sides[DOWN].length) ? DOWN
                                                                                                     : ALONG;
}

bool walk_staged_tiles(Emitter *e, int place) {
    Gen *g = e->g;
    Nodes others = {e->task->shape.items, place};
    Tile t = {
        {[ALONG] = side_of(e, place + 1, e->task->shape.count - place - 1), [DOWN] = side_of(e, place, 1)}};
    if (!choose_shape(e, &t)) return false;
    Node *rest = local(e, gpu_block(g), 1);
    e->blocks = ir_count(e->graph, others.items, others.count);
    for (int k = 0, first = side_to_run_first(e, &t); k < 2; k++) {
        Side *side = &t.sides[k ^ first];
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
