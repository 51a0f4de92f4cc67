/* A warp walks down a tile, with a few neighbouring cells of each row in each lane. In one turn every stage
 * gets a new row, from the rows that earlier stages keep in registers; cells beyond a lane's own come by
 * shuffle. Tiles overlap, since what a tile computes near its rim lacks neighbours and is meaningless.
 *
 * Where shifts cross planes, a block has a warp for each of several, and those swap rows through shared
 * memory. Tiles then overlap that way too. Nothing else needs a barrier.
 *
 * A tile at an edge of the array runs a second copy of the code, which applies each shift's boundary. There a
 * stage is also computed beyond its ends: as if it went round, along an axis that some shift wraps, and
 * otherwise at the nearest position, to no purpose but that every load is in range. */
#include "compiler/codegen/gpu/march.h"

#include "compiler/codegen/gpu/collective.h"
#include "compiler/codegen/gpu/packed.h"
#include "compiler/codegen/gpu/stages.h"

#include <stdlib.h>

enum {
    CELLS = 4,    /* in a lane; twice as many where there is only one row */
    UNROLLED = 3, /* turns, after which the three rows of the usual window are back in their registers */
    MANY_LOADS = 7,
    LEAST_BAND = 6,
    LONG_BAND = 16, /* the least where each tile leaves a total, or reads planes beyond its own */
    DEEP_BAND = 64, /* the most in a block of planes */
    PLANES = 16,    /* in such a block */
    TOTALS_BLOCK = 1024,
    STRETCH = 3, /* how many times fewer tiles than wanted will do, to save on warming up */
};

/* ---- A tile */

static void store_cells(const Marcher *m, int first, int count) {
    Emitter *e = m->e;
    Accesses stores = {0};
    EACH (node, e->task->stores) {
        if (is_ridden_total(e->task, *node)) continue;
        Val values[2 * CELLS];
        for (int i = 0; i < count; i++) values[i] = cell_of(m, *node, 0, 0, first + i);
        if (m->pack > 1) gen_store_vector(e->g, words_at(m, *node, 0, WRITTEN), count, values);
        for (int i = 0; m->pack == 1 && i < count; i++)
            PUSH(e->arena, stores, (Access){*node, cell_point(m, *node, 0, first + i), values[i]});
    }
    store_all(e, stores);
}

static void total_cells(const Marcher *m, int first, int count) {
    Emitter *e = m->e;
    int width = e->task->rider->is.width;
    Val *values = NEW(e->arena, Val, count * width);
    for (int i = 0; i < count * width; i++) {
        Node *input = m->march->ridden[i % width];
        Point p = cell_point(m, m->grid, 0, first + i / width);
        values[i] =
            stage_of(m->march, input) ? cell_of(m, input, 0, 0, first + i / width) : element(e, input, &p);
    }
    add_to_total(e, *e->ridden, as_tree(e, e->ridden->monoid, values, count));
}

static void sink_row(const Marcher *m, Val stores) {
    Gen *g = m->e->g;
    if (m->at_edge && m->march->is_deep) stores = gen_and(g, stores, has_plane(m, m->grid));
    int together = run_of_cells(m, m->grid) / m->pack;
    for (int i = 0; i < m->cells; i += together)
        GEN_IF (g, m->at_edge ? gen_and(g, stores, has_column(m, m->grid, i)) : stores) {
            store_cells(m, i, together);
            if (m->march->ridden) total_cells(m, i, together);
        }
}

static void take_turn(Marcher *m, Val stores) {
    EACH (stage, m->march->stages) advance_stage(m, *stage);
    sink_row(m, stores);
}

typedef struct Tile {
    Node *top, *left, *height; /* of the rows that it stores, and of all its columns */
    Node *front;               /* of all its planes, if it has several */
} Tile;

/* Whether a place among so many is clear of the halo at both ends. */
static Val is_inner(Gen *g, Val place, Interval halo, int count) {
    Val is_past = gen_binary(g, OP_LE, gen_int(g, -halo.low), place);
    return gen_and(g, is_past, gen_with(g, OP_LT, place, count - halo.high));
}

/* Its positions are locals of this branch, so that no load which needs them in range can leave it. */
static void walk_tile(Marcher *m, Tile tile, bool at_edge) {
    Emitter *e = m->e;
    Gen *g = e->g;
    Val x = gen_with(g, OP_MUL, lane_of_thread(g), m->span);
    Val owns = is_inner(g, x, m->halo, WARP * m->span);
    if (tile.front) {
        owns = gen_and(g, owns, is_inner(g, warp_of_thread(g), m->deep_halo, e->threads / WARP));
        m->plane = local(e, gen_add(g, index_value(e, tile.front), warp_of_thread(g)), 1);
    }
    Node *top = local(e, index_value(e, tile.top), 1);
    m->at_edge = at_edge;
    m->column = local(e, gen_add(g, index_value(e, tile.left), x), m->span);
    m->row = index_plus(e, top, -m->warm_up);
    EACH (stage, m->march->stages) m->windows[(*stage)->number] = open_window(m, *stage);
    if (!m->has_rows) {
        take_turn(m, owns);
        return;
    }
    int turns = at_edge || m->is_wide ? 1 : UNROLLED;
    Val height = gen_convert(g, ARR_I32, index_value(e, tile.height));
    GEN_FOR (g, y, gen_number(g, ARR_I32, -m->warm_up), height, gen_number(g, ARR_I32, turns)) {
        Node *first = index_add(e, top, local(e, gen_convert(g, ARR_I64, y), 1));
        for (int turn = 0; turn < turns; turn++) {
            Val row = gen_convert(g, ARR_U32, gen_with(g, OP_ADD, y, turn));
            m->row = index_plus(e, first, turn);
            take_turn(m, gen_and(g, owns, gen_less(g, row, gen_convert(g, ARR_U32, height))));
        }
    }
}

/* Whether `first` and `end` leave every stage's unusual positions outside. */
static Node *is_in_middle(const Marcher *m, Direction d, Node *first, Node *end) {
    Graph *g = m->e->graph;
    Node *least = extent_towards(m->grid, d), *margin = ir_int(g, MAX_OFFSET);
    EACH (stage, m->march->stages)
        if ((*stage)->shift && (*stage)->shift->along[d].resizes)
            least = ir_binary(g, OP_MIN, least, extent_towards((*stage)->node->in[0], d));
    Node *ends = ir_binary(g, OP_LE, index_add(m->e, end, margin), least);
    return ir_binary(g, OP_AND, ir_binary(g, OP_LE, margin, first), ends);
}

static void run_tile(Marcher *m, Tile tile) {
    Emitter *e = m->e;
    Node *middle = is_in_middle(m, ACROSS, tile.left, index_plus(e, tile.left, (int64_t)WARP * m->span));
    if (m->has_rows) {
        Node *first = index_plus(e, tile.top, m->leads.low - m->warm_up);
        Node *end = index_plus(e, index_add(e, tile.top, tile.height), m->leads.high + AHEAD + UNROLLED);
        middle = ir_binary(e->graph, OP_AND, middle, is_in_middle(m, DOWN, first, end));
    }
    if (tile.front) {
        Node *end = index_plus(e, tile.front, e->threads / WARP);
        middle = ir_binary(e->graph, OP_AND, middle, is_in_middle(m, DEEP, tile.front, end));
    }
    Val in_middle = index_value(e, middle);
    GEN_IF (e->g, in_middle) walk_tile(m, tile, false);
    GEN_IF (e->g, gen_unary(e->g, OP_NOT, in_middle)) walk_tile(m, tile, true);
}

/* ---- The launch */

static bool can_pack_stage(Emitter *e, const March *march, const Stage *stage) {
    const Node *node = stage->node;
    if (!is_byte(node)) return false;
    if (stage->shift) return !has_unusual(&stage->shift->along[ACROSS]) && !needs_test(march, stage, ACROSS);
    if (!stage->derived)
        return is_loaded(e, node) &&
               (node->is.kind != NODE_PARAM || size_is_dense(&e->c->sizes, node->is.number));
    if (node->is.kind == NODE_STORE) return comes_in_rows(node->in[0], node);
    for (int i = 0; i < node->count; i++)
        if (!comes_in_rows(node->in[i], node) && node->in[i]->axes & iota_towards(node, ACROSS)->axes)
            return false;
    return has_packed_form(node);
}

static bool can_pack(Emitter *e, const March *march, int span) {
    if (march->ridden) return false;
    EACH (stage, march->stages)
        if (!can_pack_stage(e, march, *stage)) return false;
    EACH (stage, march->stages)
        if (!is_multiple(e, extent_towards((*stage)->node, ACROSS), span)) return false;
    return true;
}

static int by_age(const void *left, const void *right) {
    return (*(Stage *const *)left)->node->id - (*(Stage *const *)right)->node->id;
}

static Ptr memory_to_swap(const Marcher *m) {
    Type widest = ARR_U32;
    EACH (stage, m->march->stages) {
        Type type = (*stage)->node->is.type;
        bool is_swapped = (*stage)->deeper.low != (*stage)->deeper.high;
        if (is_swapped && arr_type_size(type) > arr_type_size(widest)) widest = type;
    }
    return gpu_shared(m->e->g, widest, m->e->threads * m->cells);
}

static Marcher new_marcher(Emitter *e) {
    March *march = e->task->march;
    Nodes shape = e->task->shape;
    Marcher m = {e, march, ir_unset(e->graph, ARR_BOOL, shape.items, shape.count), shape.count > 1};
    m.windows = NEW(e->arena, Window, march->stages.count);
    m.pack = can_pack(e, march, CELLS * PACK) ? PACK : 1;
    m.cells = m.has_rows || m.pack > 1 ? CELLS : 2 * CELLS;
    m.span = m.cells * m.pack;
    qsort((void *)march->stages.items, (size_t)march->stages.count, sizeof(Stage *), by_age);
    int loads = 0;
    EACH (each, march->stages) {
        Stage *stage = *each;
        loads += !stage->derived;
        int lead = lead_of(stage), rows = lead - stage->needed[DOWN].low;
        stage->number = (int)(each - march->stages.items);
        m.deep_halo = interval_join(m.deep_halo, stage->needed[DEEP]);
        m.halo = interval_join(m.halo, stage->needed[ACROSS]);
        m.leads = interval_join(m.leads, (Interval){lead, lead});
        if (rows > m.warm_up) m.warm_up = rows;
    }
    m.is_wide = loads >= MANY_LOADS;
    m.halo =
        (Interval){floor_divide(m.halo.low, m.span) * m.span, ceiling_divide(m.halo.high, m.span) * m.span};
    if (march->is_deep) m.swapped = memory_to_swap(&m);
    return m;
}

/* The rows in a tile. Tall tiles waste less work on warming up, but there must be enough of them to fill the
 * device; and where there is little work, memory is faster with short ones. */
static Node *band_for(const Marcher *m, Node *rows_in_all) {
    Compilation *c = m->e->c;
    Graph *g = m->e->graph;
    int64_t tiles = (int64_t)c->options.target.processors * c->tuning.march_tiles;
    if (m->march->is_deep) {
        Node *band = ir_ceiling(g, rows_in_all, ir_int(g, 2 * tiles * WARP / m->e->threads));
        return ir_binary(g, OP_MIN, ir_binary(g, OP_MAX, band, ir_int(g, LONG_BAND)), ir_int(g, DEEP_BAND));
    }
    int64_t thrifty = (int64_t)c->tuning.march_band * (m->warm_up > 2 ? m->warm_up - 2 : 0);
    Node *share = ir_ceiling(g, rows_in_all, ir_int(g, tiles));
    Node *stretched = ir_binary(g, OP_MIN, index_times(m->e, share, STRETCH), ir_int(g, thrifty));
    Node *band =
        ir_binary(g, OP_MIN, ir_binary(g, OP_MAX, share, stretched), ir_int(g, thrifty + m->march->work / 2));
    return ir_binary(g, OP_MAX, band, ir_int(g, m->march->ridden ? LONG_BAND : LEAST_BAND));
}

static int planes_stored(const Marcher *m) {
    return m->e->threads / WARP + m->deep_halo.low - m->deep_halo.high;
}

/* The task's axes, but with a place for each tile's worth of planes. */
static Node **slabs_of(const Marcher *m) {
    Graph *g = m->e->graph;
    Nodes shape = m->e->task->shape;
    Node **iotas = COPY(m->e->arena, Node *, shape.items, shape.count);
    if (!m->march->is_deep) return iotas;
    Node **deep = &iotas[shape.count - DIRECTIONS];
    *deep = ir_iota(g, (*deep)->is.number, ir_ceiling(g, ir_extent(*deep), ir_int(g, planes_stored(m))));
    return iotas;
}

/* With one warp in a block, all that concerns the tile is uniform. A single row is too little for a block. */
static int threads_for(const Tuning *tuning, const Task *task) {
    return task->march->is_deep ? PLANES * WARP : task->shape.count > 1 ? WARP : tuning->block;
}

void launch_march(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, threads_for(&p->c->tuning, task));
    Gen *g = e->g;
    Graph *graph = e->graph;
    Marcher m = new_marcher(e);
    int batch_rank = task->shape.count - 1 - m.has_rows, each = m.has_rows ? 1 : e->threads / WARP;
    int stride = WARP * m.span + m.halo.low - m.halo.high;
    Node *const *iotas = slabs_of(&m);
    Node *height = ir_count(graph, iotas + batch_rank, m.has_rows),
         *planes = ir_count(graph, iotas, batch_rank);
    Node *strips = ir_ceiling(graph, ir_extent(iotas[task->shape.count - 1]), ir_int(graph, stride));
    Node *band = band_for(&m, index_mul(e, index_mul(e, planes, height), strips));
    Node *bands = m.has_rows ? ir_ceiling(graph, height, band) : height;
    Node *tiles = index_mul(e, index_mul(e, planes, bands), strips);
    e->blocks = ir_ceiling(graph, tiles, ir_int(graph, each)); /* a loop over tiles would cost registers */
    Val number =
        each == 1 ? gpu_block(g) : gen_add(g, gen_with(g, OP_MUL, gpu_block(g), each), warp_of_thread(g));
    begin_riding(e, &(Point){0});
    GEN_IF (g, gen_less(g, number, index_value(e, tiles))) {
        Node *tile = local(e, number, 1), *rest = ir_binary(graph, OP_IDIV, tile, strips);
        Node *strip = m.has_rows ? ir_binary(graph, OP_IMOD, tile, strips) : tile;
        Node *top = index_mul(e, batch_rank ? ir_binary(graph, OP_IMOD, rest, bands) : rest, band);
        unflatten(e, iotas, batch_rank, ir_binary(graph, OP_IDIV, rest, bands), 1, &m.batch);
        Node *slab = m.march->is_deep ? m.batch.at[iotas[batch_rank - 1]->is.number] : NULL;
        run_tile(&m, (Tile){top, index_plus(e, index_times(e, strip, stride), m.halo.low),
                            ir_binary(graph, OP_MIN, band, ir_binary(graph, OP_SUB, height, top)),
                            slab ? index_plus(e, index_times(e, slab, planes_stored(&m)), m.deep_halo.low)
                                 : NULL});
    }
    const int *totals = end_riding_tile(e, gpu_block(g));
    const char *planes_at_once =
        m.march->is_deep ? arena_printf(e->arena, ", %d planes at once", planes_stored(&m)) : "";
    end_kernel(
        e, "march",
        arena_printf(e->arena, "%d elements a lane, in strips of %d%s", m.span, stride, planes_at_once));
    if (totals) fold_ridden_tiles(begin_kernel(p, task, TOTALS_BLOCK), totals, e->blocks);
}
