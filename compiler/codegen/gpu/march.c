/* A warp walks down a tile, with a few neighbouring cells of each row in each lane. In one turn every stage
 * gets a new row, from the rows that earlier stages keep in registers; cells beyond a lane's own come by
 * shuffle. There is no shared memory and no barrier. Tiles overlap, since what a tile computes near its rim
 * lacks neighbours and is meaningless.
 *
 * Where shifts cross planes, the warp walks down several planes at once, and tiles overlap that way too.
 *
 * A tile at an edge of the array runs a second copy of the code, which applies each shift's boundary. There a
 * stage is also computed beyond its ends: as if it went round, along an axis that some shift wraps, and
 * otherwise at the nearest position, to no purpose but that every load is in range. */
#include "compiler/codegen/gpu/march.h"

#include "compiler/codegen/gpu/collective.h"
#include "compiler/codegen/gpu/packed.h"

#include <stdlib.h>

enum {
    CELLS = 4,    /* in a lane; twice as many where there is only one row */
    AHEAD = 2,    /* rows that are loaded before they are due */
    UNROLLED = 3, /* turns, after which the three rows of the usual window are back in their registers */
    LEAST_BAND = 6,
    RIDDEN_BAND = 16, /* each tile leaves a total */
    TOTALS_BLOCK = 1024,
    STRETCH = 3, /* how many times fewer tiles than wanted will do, to save on warming up */
};

/* A stage's registers for one plane. A row has the lane's own cells, from 0 on, and the neighbours' on either
 * side. */
typedef struct Window {
    Interval cells;
    Var *kept, *queue;
    Val *rows; /* in this turn: the new one, and then ever older ones */
} Window;

typedef struct Marcher {
    Emitter *e;
    March *march;
    const Node *grid; /* on the task's axes */
    bool has_rows;
    int cells, pack;      /* a lane's cells, and the elements in each */
    int span;             /* a lane's elements */
    Interval halo;        /* columns, in whole lanes */
    int planes;           /* that a tile stores */
    Interval leads, slab; /* the rows and the planes that its stages have, from those being stored */
    int warm_up;          /* turns before the first store */

    /* The tile in hand. */
    bool at_edge;
    Point batch; /* on the task's axes */
    Node *row, *column;
    int plane;        /* the one in hand, from the batch's */
    Window **windows; /* by stage */
} Marcher;

static int floor_divide(int a, int b) { return (a - (a % b + b) % b) / b; }
static int ceiling_divide(int a, int b) { return -floor_divide(-a, b); }
static int width_of(const Window *w) { return w->cells.high - w->cells.low; }
static Type cell_type(const Marcher *m, const Node *node) { return m->pack > 1 ? ARR_U32 : node->is.type; }
static Val zero_of(Gen *g, Type type) { return gen_const(g, type, (Scalar){{0}}); }
static Node *extent_towards(const Node *node, Direction d) { return ir_extent(iota_towards(node, d)); }

static Interval planes_of(const Marcher *m, const Stage *stage) {
    return (Interval){stage->needed[DEEP].low, stage->needed[DEEP].high + m->planes};
}

#define EACH_PLANE(m, stage)                                                                                 \
    for ((m)->plane = planes_of(m, stage).low; (m)->plane < planes_of(m, stage).high; (m)->plane++)

static Window *window_of(const Marcher *m, const Stage *stage, int plane) {
    return &m->windows[stage->number][plane - stage->needed[DEEP].low];
}

/* ---- Positions */

static Val is_within(Emitter *e, Val at, Node *extent) {
    Val place = gen_convert(e->g, ARR_U64, at);
    return gen_less(e->g, place, gen_convert(e->g, ARR_U64, index_value(e, extent)));
}

/* A place in range that stands for `at`, with room for `count` elements. */
static Node *brought_in(const Marcher *m, Direction d, Node *at, Node *extent, int count) {
    Emitter *e = m->e;
    Graph *g = e->graph;
    if (!m->at_edge) return at;
    Node *zero = ir_int(g, 0);
    if (m->march->wraps[d]) {
        Node *back = ir_select(g, ir_binary(g, OP_LT, at, extent), zero, ir_int(g, -1));
        at = index_add(e, at,
                       index_mul(e, extent, ir_select(g, ir_binary(g, OP_LT, at, zero), ir_int(g, 1), back)));
    }
    return ir_binary(g, OP_MIN, ir_binary(g, OP_MAX, at, zero), index_plus(e, extent, -count));
}

/* How many of a lane's elements lie all inside the node's columns, or all outside. */
static int run_of(const Marcher *m, const Node *node) {
    return !m->at_edge || is_multiple(m->e, extent_towards(node, ACROSS), m->span) ? m->span : 1;
}

static Node *plane_in_hand(const Marcher *m) {
    Nodes shape = m->e->task->shape;
    return index_plus(m->e, m->batch.at[shape.items[shape.count - DIRECTIONS]->is.number], m->plane);
}

static Point point_at(const Marcher *m, const Node *node, int lead, int cell) {
    Emitter *e = m->e;
    Point p = point_of(e, node, &m->batch);
    const Node *down = iota_towards(node, DOWN), *across = iota_towards(node, ACROSS);
    int run = run_of(m, node), place = cell * m->pack;
    if (m->march->is_deep) {
        const Node *deep = iota_towards(node, DEEP);
        p.at[deep->is.number] = brought_in(m, DEEP, plane_in_hand(m), ir_extent(deep), 1);
    }
    if (down) p.at[down->is.number] = brought_in(m, DOWN, index_plus(e, m->row, lead), ir_extent(down), 1);
    Node *first =
        brought_in(m, ACROSS, index_plus(e, m->column, place - place % run), ir_extent(across), run);
    p.at[across->is.number] = index_plus(e, first, place % run);
    return p;
}

static Val has_plane(const Marcher *m, const Node *node) {
    return is_within(m->e, index_value(m->e, plane_in_hand(m)), extent_towards(node, DEEP));
}

static Val has_column(const Marcher *m, const Node *node, int cell) {
    int place = cell * m->pack;
    Node *column = index_plus(m->e, m->column, place - place % run_of(m, node));
    return is_within(m->e, index_value(m->e, column), extent_towards(node, ACROSS));
}

/* ---- A stage's new row */

static Val cell_of(const Marcher *m, const Node *node, int deeper, int row, int cell) {
    const Stage *stage = stage_of(m->march, node);
    const Window *w = window_of(m, stage, m->plane + deeper);
    return w->rows[(lead_of(stage) - row) * width_of(w) + cell - w->cells.low];
}

static Val cell_beside(const Marcher *m, const Node *node, int row, int cell, const int *offsets) {
    int whole = floor_divide(offsets[ACROSS], m->pack), rest = offsets[ACROSS] - whole * m->pack;
    row += offsets[DOWN];
    Val first = cell_of(m, node, offsets[DEEP], row, cell + whole);
    if (!rest) return first;
    return packed_from(m->e->g, first, cell_of(m, node, offsets[DEEP], row, cell + whole + 1), rest);
}

/* Along an axis that the march wraps, the cells beyond a stage's ends are not zeros. */
static bool needs_test(const March *march, const Stage *stage, Direction d) {
    const Offsets *along = &stage->shift->along[d];
    return march->wraps[d] && stage->node->is.partial && along->usual && !along->wraps;
}

static Node *place_of_cell(const Marcher *m, const Stage *stage, int cell, Direction d) {
    return point_at(m, stage->node, lead_of(stage), cell).at[iota_towards(stage->node, d)->is.number];
}

/* Whether a cell may be the `k`th from an end. A run of cells that starts at a multiple often rules it out.
 */
static bool may_be_at_end(const Marcher *m, const Stage *stage, int cell, Direction d, int end, int k) {
    int run = d == ACROSS ? run_of(m, stage->node) : 1;
    return (end ? run - 1 - cell % run : cell % run) == k % run;
}

/* Settles the offset in each direction from `d` on, and reads the source there. */
static Val read_shifted(const Marcher *m, const Stage *stage, int cell, Direction d, int *offsets) {
    Emitter *e = m->e;
    Node *index = stage->node;
    if (d == DIRECTIONS) return cell_beside(m, index->in[0], lead_of(stage), cell, offsets);
    const Offsets *along = &stage->shift->along[d];
    offsets[d] = along->usual;
    Val value = read_shifted(m, stage, cell, d + 1, offsets);
    if (!m->at_edge) return value;
    if (needs_test(m->march, stage, d)) {
        Val there = index_value(e, index_plus(e, place_of_cell(m, stage, cell, d), along->usual));
        value =
            gen_select(e->g, is_within(e, there, extent_towards(index, d)), value, zero_of(e->g, value.type));
    }
    for (int i = 0; i < 2 * MAX_OFFSET; i++) {
        int end = i % 2, k = i / 2;
        offsets[d] = along->at_ends[end][k];
        if (offsets[d] == along->usual || !may_be_at_end(m, stage, cell, d, end, k)) continue;
        Node *place = end ? index_plus(e, extent_towards(index, d), -1 - k) : ir_int(e->graph, k);
        Val is_there = index_value(e, ir_binary(e->graph, OP_EQ, place_of_cell(m, stage, cell, d), place));
        value = gen_select(e->g, is_there, read_shifted(m, stage, cell, d + 1, offsets), value);
    }
    return value;
}

static Val operand_cell(const Marcher *m, const Stage *stage, Node *operand, int cell) {
    if (comes_in_rows(operand, stage->node)) return cell_of(m, operand, 0, lead_of(stage), cell);
    Point p = operand->axes ? point_at(m, stage->node, lead_of(stage), cell) : (Point){{0}};
    Val value = element(m->e, operand, &p);
    return m->pack > 1 ? packed_copies(m->e->g, value) : value;
}

static Val derived_cell(const Marcher *m, const Stage *stage, int cell) {
    Node *node = stage->node;
    if (stage->shift) return read_shifted(m, stage, cell, DEEP, (int[DIRECTIONS]){0});
    if (node->is.kind == NODE_STORE) return operand_cell(m, stage, node->in[0], cell);
    Val in[3];
    for (int i = 0; i < node->count; i++) in[i] = operand_cell(m, stage, node->in[i], cell);
    return m->pack > 1 ? packed_op(m->e->g, node, in) : gen_op(m->e->g, node->is.op, node->is.type, in);
}

static Ptr words_at(const Marcher *m, const Node *node, int lead, Sharing sharing) {
    Point p = point_at(m, node, lead, 0);
    return (Ptr){address_of(m->e, node, &p, sharing).ref, ARR_U32};
}

static void fetch_row(const Marcher *m, Node *node, int lead, Val *cells) {
    Emitter *e = m->e;
    if (m->pack > 1) {
        gen_load_vector(e->g, words_at(m, node, lead, READ_ONLY), m->cells, cells);
        return;
    }
    Accesses wanted = {0};
    for (int i = 0; i < m->cells; i++) PUSH(e->arena, wanted, (Access){node, point_at(m, node, lead, i)});
    prefetch(e, wanted);
    for (int i = 0; i < m->cells; i++) cells[i] = element(e, node, &wanted.items[i].point);
}

/* A tile at an edge, or of several planes, has fewer registers to spare. */
static int rows_ahead(const Marcher *m) { return m->at_edge || m->march->is_deep ? 1 : AHEAD; }

/* Gives the oldest row of the queue, and adds one that is fetched now. */
static void take_row(const Marcher *m, const Stage *stage, Var *queue, Val *cells) {
    Gen *g = m->e->g;
    fetch_row(m, stage->node, lead_of(stage) + (queue ? rows_ahead(m) : 0), cells);
    for (int i = queue ? rows_ahead(m) * m->cells - 1 : -1; i >= 0; i--) {
        Val older = gen_get(g, queue[i]);
        gen_set(g, queue[i], cells[i % m->cells]);
        cells[i % m->cells] = older;
    }
    for (int i = 0; m->pack > 1 && stage->node->is.type == ARR_BOOL && i < m->cells; i++)
        cells[i] = packed_truth(g, cells[i]);
}

static void clear_outside(const Marcher *m, const Stage *stage, Val *cells) {
    Emitter *e = m->e;
    Val has_row = gen_number(e->g, ARR_BOOL, true);
    if (m->has_rows && !m->march->wraps[DOWN])
        has_row = is_within(e, index_value(e, index_plus(e, m->row, lead_of(stage))),
                            extent_towards(stage->node, DOWN));
    if (m->march->is_deep && !m->march->wraps[DEEP])
        has_row = gen_and(e->g, has_row, has_plane(m, stage->node));
    for (int i = 0; i < m->cells; i++) {
        Val inside =
            m->march->wraps[ACROSS] ? has_row : gen_and(e->g, has_row, has_column(m, stage->node, i));
        cells[i] = gen_select(e->g, inside, cells[i], zero_of(e->g, cells[i].type));
    }
}

static void borrow_neighbours(const Marcher *m, Interval range, Val *cells) {
    Gen *g = m->e->g;
    for (int i = range.low; i < range.high; i++) {
        int lanes = floor_divide(i, m->cells);
        if (!lanes) continue;
        Val lane = gen_with(g, OP_AND, gen_with(g, OP_ADD, lane_of_thread(g), lanes), WARP - 1);
        cells[i] = gpu_shuffle(g, SHUFFLE_FROM, cells[i - lanes * m->cells], lane);
    }
}

static void advance(const Marcher *m, const Stage *stage) {
    Gen *g = m->e->g;
    const Window *w = window_of(m, stage, m->plane);
    Val *cells = w->rows - w->cells.low;
    if (!stage->derived) take_row(m, stage, w->queue, cells);
    for (int i = 0; stage->derived && i < m->cells; i++) cells[i] = derived_cell(m, stage, i);
    if (m->at_edge && stage->padded) clear_outside(m, stage, cells);
    borrow_neighbours(m, w->cells, cells);
    for (int i = 0; i < depth_of(stage) * width_of(w); i++) {
        w->rows[width_of(w) + i] = gen_get(g, w->kept[i]);
        gen_set(g, w->kept[i], w->rows[i]);
    }
}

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
            PUSH(e->arena, stores, (Access){*node, point_at(m, *node, 0, first + i), values[i]});
    }
    store_all(e, stores);
}

static void total_cells(const Marcher *m, int first, int count) {
    Emitter *e = m->e;
    int width = e->task->rider->is.width;
    Val *values = NEW(e->arena, Val, count * width);
    for (int i = 0; i < count * width; i++) {
        Node *input = m->march->ridden[i % width];
        Point p = point_at(m, m->grid, 0, first + i / width);
        values[i] =
            stage_of(m->march, input) ? cell_of(m, input, 0, 0, first + i / width) : element(e, input, &p);
    }
    add_to_total(e, *e->ridden, as_tree(e, e->ridden->monoid, values, count));
}

static void sink_row(const Marcher *m, Val stores) {
    Gen *g = m->e->g;
    if (m->at_edge && m->march->is_deep) stores = gen_and(g, stores, has_plane(m, m->grid));
    int together = run_of(m, m->grid) / m->pack;
    for (int i = 0; i < m->cells; i += together)
        GEN_IF (g, m->at_edge ? gen_and(g, stores, has_column(m, m->grid, i)) : stores) {
            store_cells(m, i, together);
            if (m->march->ridden) total_cells(m, i, together);
        }
}

static void take_turn(Marcher *m, Val stores) {
    EACH (stage, m->march->stages) EACH_PLANE(m, *stage) advance(m, *stage);
    for (m->plane = 0; m->plane < m->planes; m->plane++) sink_row(m, stores);
}

static Window open_window(const Marcher *m, const Stage *stage) {
    Emitter *e = m->e;
    Window w = {
        {floor_divide(stage->beside.low, m->pack), m->cells + ceiling_divide(stage->beside.high, m->pack)}};
    int count = depth_of(stage) * width_of(&w);
    w.rows = NEW(e->arena, Val, count + width_of(&w));
    w.kept = NEW(e->arena, Var, count);
    for (int i = 0; i < count; i++) w.kept[i] = gen_var(e->g, zero_of(e->g, cell_type(m, stage->node)));
    if (stage->derived || stage->node->formula || !m->has_rows) return w;
    w.queue = NEW(e->arena, Var, rows_ahead(m) * m->cells);
    for (int row = 0; row < rows_ahead(m); row++) {
        fetch_row(m, stage->node, lead_of(stage) + row, w.rows);
        for (int i = 0; i < m->cells; i++) w.queue[row * m->cells + i] = gen_var(e->g, w.rows[i]);
    }
    return w;
}

typedef struct Tile {
    Node *top, *left, *height; /* of the rows that it stores, and of all its columns */
} Tile;

/* Its positions are locals of this branch, so that no load which needs them in range can leave it. */
static void walk_tile(Marcher *m, Tile tile, bool at_edge) {
    Emitter *e = m->e;
    Gen *g = e->g;
    Val x = gen_with(g, OP_MUL, lane_of_thread(g), m->span);
    Val past_halo = gen_binary(g, OP_LE, gen_int(g, -m->halo.low), x);
    Val owns = gen_and(g, past_halo, gen_with(g, OP_LT, x, WARP * m->span - m->halo.high));
    Node *top = local(e, index_value(e, tile.top), 1);
    m->at_edge = at_edge;
    m->column = local(e, gen_add(g, index_value(e, tile.left), x), m->span);
    m->row = index_plus(e, top, -m->warm_up);
    EACH (stage, m->march->stages)
        EACH_PLANE(m, *stage) * window_of(m, *stage, m->plane) = open_window(m, *stage);
    if (!m->has_rows) {
        take_turn(m, owns);
        return;
    }
    int turns = at_edge ? 1 : UNROLLED;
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
    if (m->march->is_deep) {
        m->plane = m->slab.low;
        Node *first = plane_in_hand(m), *end = index_plus(e, first, m->slab.high - m->slab.low);
        middle = ir_binary(e->graph, OP_AND, middle, is_in_middle(m, DEEP, first, end));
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

static int planes_for(const Compilation *c, const March *march) {
    int planes = march->is_deep ? c->tuning.march_planes : 1;
    while (planes > LEAST_PLANES && (registers_of_march(march, planes) > c->tuning.march_deep_registers ||
                                     planes * march->work > 2 * c->tuning.march_work))
        planes--;
    return planes;
}

static Marcher new_marcher(Emitter *e) {
    March *march = e->task->march;
    Nodes shape = e->task->shape;
    Marcher m = {e, march, ir_unset(e->graph, ARR_BOOL, shape.items, shape.count), shape.count > 1};
    m.windows = NEW(e->arena, Window *, march->stages.count);
    m.planes = planes_for(e->c, march);
    m.pack = can_pack(e, march, CELLS * PACK) ? PACK : 1;
    m.cells = m.has_rows || m.pack > 1 ? CELLS : 2 * CELLS;
    m.span = m.cells * m.pack;
    qsort((void *)march->stages.items, (size_t)march->stages.count, sizeof(Stage *), by_age);
    EACH (each, march->stages) {
        Stage *stage = *each;
        int lead = lead_of(stage), rows = lead - stage->needed[DOWN].low;
        stage->number = (int)(each - march->stages.items);
        Interval planes = planes_of(&m, stage);
        m.windows[stage->number] = NEW(e->arena, Window, planes.high - planes.low);
        m.slab = interval_join(m.slab, planes);
        m.halo = interval_join(m.halo, stage->needed[ACROSS]);
        m.leads = interval_join(m.leads, (Interval){lead, lead});
        if (rows > m.warm_up) m.warm_up = rows;
    }
    m.halo =
        (Interval){floor_divide(m.halo.low, m.span) * m.span, ceiling_divide(m.halo.high, m.span) * m.span};
    return m;
}

/* The rows in a tile. Tall tiles waste less work on warming up, but there must be enough of them to fill the
 * device; and where there is little work, memory is faster with short ones. */
static Node *band_for(const Marcher *m, Node *rows_in_all) {
    Compilation *c = m->e->c;
    Graph *g = m->e->graph;
    int64_t tiles = (int64_t)c->options.target.processors * c->tuning.march_tiles;
    int64_t thrifty = (int64_t)c->tuning.march_band * (m->warm_up > 2 ? m->warm_up - 2 : 0);
    Node *share = ir_ceiling(g, rows_in_all, ir_int(g, tiles));
    Node *stretched = ir_binary(g, OP_MIN, index_times(m->e, share, STRETCH), ir_int(g, thrifty));
    Node *band =
        ir_binary(g, OP_MIN, ir_binary(g, OP_MAX, share, stretched), ir_int(g, thrifty + m->march->work / 2));
    return ir_binary(g, OP_MAX, band, ir_int(g, m->march->ridden ? RIDDEN_BAND : LEAST_BAND));
}

/* The task's axes, but with a place for each tile's worth of planes. */
static Node **slabs_of(const Marcher *m) {
    Graph *g = m->e->graph;
    Nodes shape = m->e->task->shape;
    Node **iotas = COPY(m->e->arena, Node *, shape.items, shape.count);
    if (!m->march->is_deep) return iotas;
    Node **deep = &iotas[shape.count - DIRECTIONS];
    *deep = ir_iota(g, (*deep)->is.number, ir_ceiling(g, ir_extent(*deep), ir_int(g, m->planes)));
    return iotas;
}

/* With one warp in a block, all that concerns the tile is uniform. A single row is too little for a block. */
void launch_march(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, task->shape.count > 1 ? WARP : p->c->tuning.block);
    Gen *g = e->g;
    Graph *graph = e->graph;
    Marcher m = new_marcher(e);
    int batch_rank = task->shape.count - 1 - m.has_rows, warps = e->threads / WARP;
    int stride = WARP * m.span + m.halo.low - m.halo.high;
    Node *const *iotas = slabs_of(&m);
    Node *height = ir_count(graph, iotas + batch_rank, m.has_rows),
         *planes = ir_count(graph, iotas, batch_rank);
    Node *strips = ir_ceiling(graph, ir_extent(iotas[task->shape.count - 1]), ir_int(graph, stride));
    Node *band = band_for(&m, index_mul(e, index_mul(e, planes, height), strips));
    Node *bands = m.has_rows ? ir_ceiling(graph, height, band) : height;
    Node *tiles = index_mul(e, index_mul(e, planes, bands), strips);
    e->blocks = ir_ceiling(graph, tiles, ir_int(graph, warps)); /* a loop over tiles would cost registers */
    Val number =
        warps == 1 ? gpu_block(g) : gen_add(g, gen_with(g, OP_MUL, gpu_block(g), warps), warp_of_thread(g));
    begin_riding(e, &(Point){0});
    GEN_IF (g, gen_less(g, number, index_value(e, tiles))) {
        Node *tile = local(e, number, 1), *rest = ir_binary(graph, OP_IDIV, tile, strips);
        Node *strip = m.has_rows ? ir_binary(graph, OP_IMOD, tile, strips) : tile;
        Node *top = index_mul(e, batch_rank ? ir_binary(graph, OP_IMOD, rest, bands) : rest, band);
        unflatten(e, iotas, batch_rank, ir_binary(graph, OP_IDIV, rest, bands), 1, &m.batch);
        if (m.march->is_deep) {
            Node **slab = &m.batch.at[iotas[batch_rank - 1]->is.number];
            *slab = index_times(e, *slab, m.planes);
        }
        run_tile(&m, (Tile){top, index_plus(e, index_times(e, strip, stride), m.halo.low),
                            ir_binary(graph, OP_MIN, band, ir_binary(graph, OP_SUB, height, top))});
    }
    const int *totals = end_riding_tile(e, gpu_block(g));
    const char *planes_at_once =
        m.march->is_deep ? arena_printf(e->arena, ", %d planes at once", m.planes) : "";
    end_kernel(
        e, "march",
        arena_printf(e->arena, "%d elements a lane, in strips of %d%s", m.span, stride, planes_at_once));
    if (totals) fold_ridden_tiles(begin_kernel(p, task, TOTALS_BLOCK), totals, e->blocks);
}
