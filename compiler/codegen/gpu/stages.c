/* A stage's new row is loaded, or comes from the rows of earlier stages; see march.c. */
#include "compiler/codegen/gpu/stages.h"

#include "compiler/codegen/gpu/collective.h"
#include "compiler/codegen/gpu/packed.h"
#include "compiler/codegen/gpu/strips.h"

static int width_of(const Window *w) { return w->cells.high - w->cells.low; }
static Type cell_type(const Marcher *m, const Node *node) { return m->pack > 1 ? ARR_U32 : node->is.type; }
static Val zero_of(Gen *g, Type type) { return gen_const(g, type, (Scalar){{0}}); }

/* ---- Positions */

static Val is_within(Emitter *e, Val at, Node *extent) {
    Val place = gen_convert(e->g, ARR_U64, at);
    return gen_less(e->g, place, gen_convert(e->g, ARR_U64, index_value(e, extent)));
}

/* A place in range that stands for `at`, with room for `count` elements. A row's is worked out in each
 * turn, so in 32 bits if it can be. */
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
    Node *last = index_plus(e, extent, -count);
    if (d == ACROSS || !size_holds(&e->c->sizes, ir_binary(g, OP_LT, extent, ir_int(g, INT32_MAX / 2))))
        return ir_binary(g, OP_MIN, ir_binary(g, OP_MAX, at, zero), last);
    at = ir_binary(g, OP_MAX, ir_convert(g, ARR_I32, at), ir_convert(g, ARR_I32, zero));
    at = ir_binary(g, OP_MIN, at, ir_convert(g, ARR_I32, last));
    return ir_convert(g, ARR_I64, ir_convert(g, ARR_U32, at));
}

/* How many of a lane's elements lie all inside the node's columns, or all outside. */
int run_of_cells(const Marcher *m, const Node *node) {
    return !m->at_edge || is_multiple(m->e, extent_towards(node, ACROSS), m->span) ? m->span : 1;
}

Point cell_point(const Marcher *m, const Node *node, int lead, int cell) {
    Emitter *e = m->e;
    Point p = point_of(e, node, &m->batch);
    const Node *down = iota_towards(node, DOWN), *across = iota_towards(node, ACROSS);
    int run = run_of_cells(m, node), place = cell * m->pack;
    if (m->march->is_deep) {
        const Node *deep = iota_towards(node, DEEP);
        p.at[deep->is.number] = brought_in(m, DEEP, m->plane, ir_extent(deep), 1);
    }
    if (down) p.at[down->is.number] = brought_in(m, DOWN, index_plus(e, m->row, lead), ir_extent(down), 1);
    Node *first =
        brought_in(m, ACROSS, index_plus(e, m->column, place - place % run), ir_extent(across), run);
    p.at[across->is.number] = index_plus(e, first, place % run);
    return p;
}

Val has_plane(const Marcher *m, const Node *node) {
    return is_within(m->e, index_value(m->e, m->plane), extent_towards(node, DEEP));
}

Val has_column(const Marcher *m, const Node *node, int cell) {
    int place = cell * m->pack;
    Node *column = index_plus(m->e, m->column, place - place % run_of_cells(m, node));
    return is_within(m->e, index_value(m->e, column), extent_towards(node, ACROSS));
}

/* ---- A stage's new row */

/* The block's warps each show that row, and take it from those nearby. */
static Val *swap_row(const Marcher *m, const Stage *stage, const Val *row) {
    Emitter *e = m->e;
    Gen *g = e->g;
    const Window *w = &m->windows[stage->number];
    Ptr shared = {m->swapped.ref, cell_type(m, stage->node)};
    Val own = gen_with(g, OP_MUL, gpu_thread(g), m->cells);
    gpu_barrier(g);
    gen_store_vector(g, gen_offset(g, shared, own), m->cells, row - w->cells.low);
    gpu_barrier(g);
    Val *rows = NEW(e->arena, Val, (stage->deeper.high - stage->deeper.low + 1) * width_of(w));
    Val *cells = rows - w->cells.low;
    for (int plane = stage->deeper.low; plane <= stage->deeper.high; plane++, cells += width_of(w))
        for (int i = w->cells.low; plane && i < w->cells.high; i += i ? 1 : m->cells) {
            Val at = gen_with(g, OP_ADD, own, (int64_t)plane * WARP * m->cells + i);
            at = gen_with(g, OP_AND, at, (int64_t)e->threads * m->cells - 1);
            gen_load_vector(g, gen_offset(g, shared, at), i ? 1 : m->cells, cells + i);
        }
    return rows;
}

Val cell_of(const Marcher *m, const Node *node, int deeper, int row, int cell) {
    const Stage *stage = stage_of(m->march, node);
    const Window *w = &m->windows[stage->number];
    int age = lead_of(stage) - row;
    const Val *own = w->rows + (ptrdiff_t)age * width_of(w);
    if (!deeper) return own[cell - w->cells.low];
    if (!w->planes[age]) w->planes[age] = swap_row(m, stage, own);
    return w->planes[age][(deeper - stage->deeper.low) * width_of(w) + cell - w->cells.low];
}

static Val cell_beside(const Marcher *m, const Node *node, int row, int cell, const int *offsets) {
    int whole = floor_divide(offsets[ACROSS], m->pack), rest = offsets[ACROSS] - whole * m->pack;
    row += offsets[DOWN];
    Val first = cell_of(m, node, offsets[DEEP], row, cell + whole);
    if (!rest) return first;
    return packed_from(m->e->g, first, cell_of(m, node, offsets[DEEP], row, cell + whole + 1), rest);
}

/* Along an axis that the march wraps, the cells beyond a stage's ends are not zeros. */
bool needs_test(const March *march, const Stage *stage, Direction d) {
    const Offsets *along = &stage->shift->along[d];
    return march->wraps[d] && stage->node->is.partial && along->usual && !along->wraps;
}

static Node *place_of_cell(const Marcher *m, const Stage *stage, int cell, Direction d) {
    return cell_point(m, stage->node, lead_of(stage), cell).at[iota_towards(stage->node, d)->is.number];
}

/* Whether a cell may be the `k`th from an end. A run of cells that starts at a multiple often rules it out.
 */
static bool may_be_at_end(const Marcher *m, const Stage *stage, int cell, Direction d, int end, int k) {
    int run = d == ACROSS ? run_of_cells(m, stage->node) : 1;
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
    Point p = operand->axes ? cell_point(m, stage->node, lead_of(stage), cell) : (Point){{0}};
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

Ptr words_at(const Marcher *m, const Node *node, int lead, Sharing sharing) {
    Point p = cell_point(m, node, lead, 0);
    return (Ptr){address_of(m->e, node, &p, sharing).ref, ARR_U32};
}

static void fetch_row(const Marcher *m, Node *node, int lead, Val *cells) {
    Emitter *e = m->e;
    if (m->pack > 1) {
        gen_load_vector(e->g, words_at(m, node, lead, READ_ONLY), m->cells, cells);
        return;
    }
    Accesses wanted = {0};
    for (int i = 0; i < m->cells; i++) PUSH(e->arena, wanted, (Access){node, cell_point(m, node, lead, i)});
    prefetch(e, wanted);
    for (int i = 0; i < m->cells; i++) cells[i] = element(e, node, &wanted.items[i].point);
}

/* A tile at an edge, or of several planes, has fewer registers to spare. */
static int rows_ahead(const Marcher *m) { return m->at_edge || m->march->is_deep ? 1 : AHEAD; }

/* Warps that keep step cannot hide one another's waits, so the cache rather than a queue takes rows ahead. */
static bool fetches_later_rows(const Marcher *m) { return m->march->is_deep && gpu_can_fetch(m->e->g); }

static void fetch_later_row(const Marcher *m, const Stage *stage) {
    Point p = cell_point(m, stage->node, lead_of(stage) + AHEAD, 0);
    fetch_into_cache(m->e, (Accesses){&(Access){stage->node, p}, 1});
}

/* Gives the oldest row of the queue, and adds one that is fetched now. */
static void take_row(const Marcher *m, const Stage *stage, Var *queue, Val *cells) {
    Gen *g = m->e->g;
    fetch_row(m, stage->node, lead_of(stage) + (queue ? rows_ahead(m) : 0), cells);
    if (fetches_later_rows(m)) fetch_later_row(m, stage);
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

void advance_stage(const Marcher *m, const Stage *stage) {
    Gen *g = m->e->g;
    const Window *w = &m->windows[stage->number];
    Val *cells = w->rows - w->cells.low;
    if (!stage->derived) take_row(m, stage, w->queue, cells);
    for (int i = 0; stage->derived && i < m->cells; i++) cells[i] = derived_cell(m, stage, i);
    if (m->at_edge && stage->padded) clear_outside(m, stage, cells);
    borrow_neighbours(m, w->cells, cells);
    for (int age = 0; age <= depth_of(stage); age++) w->planes[age] = NULL;
    for (int i = 0; i < depth_of(stage) * width_of(w); i++) {
        w->rows[width_of(w) + i] = gen_get(g, w->kept[i]);
        gen_set(g, w->kept[i], w->rows[i]);
    }
}

Window open_window(const Marcher *m, const Stage *stage) {
    Emitter *e = m->e;
    Window w = {
        {floor_divide(stage->beside.low, m->pack), m->cells + ceiling_divide(stage->beside.high, m->pack)}};
    int count = depth_of(stage) * width_of(&w);
    w.rows = NEW(e->arena, Val, count + width_of(&w));
    w.planes = NEW(e->arena, Val *, depth_of(stage) + 1);
    w.kept = NEW(e->arena, Var, count);
    for (int i = 0; i < count; i++) w.kept[i] = gen_var(e->g, zero_of(e->g, cell_type(m, stage->node)));
    if (stage->derived || stage->node->formula || !m->has_rows || m->is_wide || fetches_later_rows(m))
        return w;
    w.queue = NEW(e->arena, Var, rows_ahead(m) * m->cells);
    for (int row = 0; row < rows_ahead(m); row++) {
        fetch_row(m, stage->node, lead_of(stage) + row, w.rows);
        for (int i = 0; i < m->cells; i++) w.queue[row * m->cells + i] = gen_var(e->g, w.rows[i]);
    }
    return w;
}
