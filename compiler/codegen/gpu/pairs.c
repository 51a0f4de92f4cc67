/* A block has a tile of the results, and each thread a small patch of that. The block brings in the operands
 * through shared memory, a layer of the fold's axis at a time, so each is loaded and computed once for the
 * whole tile. */
#include "compiler/codegen/gpu/pairs.h"

#include "compiler/codegen/gpu/collective.h"
#include "compiler/schedule/pairs.h"

enum {
    THREADS = 128,
    RESIDENT = 512,      /* threads that a multiprocessor must have registers for */
    WIDE_RESIDENT = 384, /* where totals are also kept in f64 */
    TILE_THREADS = 16,   /* the most across a tile that has rows */
    LANES = 4,           /* columns in a patch */
    STRETCH = 128,       /* so many additions in f32 lose nothing that matters */
    PATCH_WORK = 2048,   /* operations, for all of a patch */
    SHARED_BYTES = 24576,
    SECTOR = 8,  /* threads that take neighbours along the fold's axis */
    PADDING = 4, /* after each line of a layer, so that those threads write to different banks */
};

typedef struct Side {
    const Node *iota; /* NULL for rows that the fold lacks */
    int threads, each;
    int lanes;   /* neighbours that lie all inside its extent, or all outside */
    Node *start; /* of the tile */
    Val own;     /* the patch's start within that */
} Side;

/* An operand's part of a layer: a line along its side for each position of the fold. */
typedef struct Layer {
    PairOperand operand;
    const Side *side; /* or NULL */
    Ptr shared;
} Layer;

typedef struct Tile {
    const Pairs *pairs;
    Side rows, columns;
    int depth;
    LIST(Layer) layers;
    Point batch;    /* on the fold's axes */
    Accesses patch; /* row by row */

    Node *first; /* of the current layer */
    Visit *visit;
    void *env;
} Tile;

static int size_of_side(const Side *side) { return side ? side->threads * side->each : 1; }
static int pitch_of(const Side *side) { return side ? size_of_side(side) + PADDING : 1; }
static int depth_axis(const Tile *t) { return ir_as_reduction(t->pairs->fold).iota->is.number; }

static Point down_path(Emitter *e, const Path *path, Point p) {
    if (!path->index) return p;
    p = down_path(e, path->outer, p);
    return source_point(e, path->index, &p);
}

static Val lies_inside(Emitter *e, const Side *side, Val at) {
    return gen_less(e->g, at, index_value(e, ir_extent(side->iota)));
}

/* A run of lanes past the end stands on the first, in layers and patches alike, so that checks see only real
 * pairs. */
static Val stand_in(Emitter *e, const Side *side, Val at) {
    return gen_select(e->g, lies_inside(e, side, at), at, gen_with(e->g, OP_AND, at, side->lanes - 1));
}

/* ---- Layers */

static Point staged_point(Emitter *e, const Tile *t, const Layer *layer, Val across, Val down, Node *end) {
    Gen *g = e->g;
    Point p = t->batch;
    /* Views on the way have positions along the sides that the operand lacks, too. */
    if (t->rows.iota) p.at[t->rows.iota->is.number] = ir_int(e->graph, 0);
    p.at[t->columns.iota->is.number] = ir_int(e->graph, 0);
    Val deep = gen_add(g, index_value(e, t->first), down);
    p.at[depth_axis(t)] = local(e, gen_binary(g, OP_MIN, deep, index_value(e, index_plus(e, end, -1))), 1);
    const Side *side = layer->side;
    if (side)
        p.at[side->iota->is.number] =
            local(e, stand_in(e, side, gen_add(g, index_value(e, side->start), across)), 1);
    return down_path(e, layer->operand.path, p);
}

/* Neighbouring threads take neighbours in memory. */
static void fill_layer(Emitter *e, const Tile *t, const Layer *layer, Node *end) {
    Gen *g = e->g;
    Node *node = layer->operand.node;
    int size = size_of_side(layer->side);
    bool runs_down = e->s->costs[node->id].along & layer->operand.path->depth;
    int most = runs_down ? e->threads / SECTOR : e->threads, wide = size < most ? size : most,
        high = e->threads / wide;
    Val across = gen_with(g, runs_down ? OP_IDIV : OP_IMOD, gpu_thread(g), runs_down ? high : wide);
    Val down = gen_with(g, runs_down ? OP_IMOD : OP_IDIV, gpu_thread(g), runs_down ? high : wide);
    GEN_IF (g, gen_with(g, OP_LT, down, t->depth))
        for (int i = 0; i < size; i += wide)
            for (int k = 0; k < t->depth; k += high) {
                Val x = gen_with(g, OP_ADD, across, i), y = gen_with(g, OP_ADD, down, k);
                Point p = staged_point(e, t, layer, x, y, end);
                Val value = element(e, node, &p);
                gen_store(g, layer->shared, gen_add(g, gen_with(g, OP_MUL, y, pitch_of(layer->side)), x),
                          value);
            }
}

static void read_line(Emitter *e, const Tile *t, const Layer *layer, Node *step) {
    Gen *g = e->g;
    const Side *side = layer->side;
    Val at = gen_with(g, OP_MUL, index_value(e, step), pitch_of(side));
    Ptr line = gen_offset(g, layer->shared, side ? gen_add(g, at, side->own) : at);
    for (int i = 0; i < (side ? side->each : 1); i++) {
        Point p = t->patch.items[side == &t->rows ? i * t->columns.each : i].point;
        p.at[depth_axis(t)] = index_add(e, t->first, step);
        p = down_path(e, layer->operand.path, p);
        remember(e, layer->operand.node, &p, (Val[]){gen_load(g, line, gen_int(g, i))});
    }
}

static void visit_layer(Emitter *e, Node *const *steps, int count, int lanes, void *tile) {
    const Tile *t = tile;
    Node **positions = NEW(e->arena, Node *, count);
    for (int k = 0; k < count; k++) {
        positions[k] = index_add(e, t->first, steps[k]);
        EACH (layer, t->layers) read_line(e, t, layer, steps[k]);
    }
    t->visit(e, positions, count, lanes, t->env);
}

static void walk_layers(Emitter *e, Node *first, Node *end, Visit *visit, void *env, void *tile) {
    Gen *g = e->g;
    Tile *t = tile;
    t->visit = visit;
    t->env = env;
    int work = (t->pairs->work + t->pairs->fold->is.width) * t->patch.count, turn = LANES;
    while (turn > 1 && turn * work > e->c->tuning.unrolled_work) turn /= 2;
    GEN_FOR (g, start, index_value(e, first), index_value(e, end), gen_int(g, t->depth)) {
        t->first = local(e, start, t->depth);
        gpu_barrier(g);
        EACH (layer, t->layers) fill_layer(e, t, layer, end);
        gpu_barrier(g);
        Node *count = ir_binary(e->graph, OP_MIN, ir_binary(e->graph, OP_SUB, end, t->first),
                                ir_int(e->graph, t->depth));
        walk(e, solo(e), ir_int(e->graph, 0), count, (Unroll){turn, 1}, visit_layer, t);
    }
}

/* ---- Tiles */

/* As many rows as leave room for the totals, and keep the code short. */
static int rows_in_patch(const Emitter *e, const Node *fold) {
    int words = 0, rows = 2 * LANES;
    for (int i = 0; i < fold->is.width; i++) words += ((int)arr_type_size(fold->in[i]->is.type) + 3) / 4;
    while (rows > 1 &&
           (rows * LANES * words > e->c->tuning.pair_words || rows * LANES * e->task->work > PATCH_WORK))
        rows /= 2;
    return rows;
}

/* For one position of the fold. */
static int bytes_of_lines(const Tile *t) {
    int bytes = 0;
    EACH (layer, t->layers) bytes += pitch_of(layer->side) * (int)arr_type_size(layer->operand.node->is.type);
    return bytes;
}

/* Where the operands are many or wide, layers get thinner, and then patches get smaller. */
static void make_layers(Emitter *e, Tile *t) {
    EACH (operand, t->pairs->operands) {
        Axes axes = operand->node->axes;
        const Side *side = axes & operand->path->rows      ? &t->rows
                           : axes & operand->path->columns ? &t->columns
                                                           : NULL;
        PUSH(e->arena, t->layers, (Layer){*operand, side});
    }
    t->depth = !t->pairs->rows ? STRETCH : is_short(ir_length(t->pairs->fold)) ? SHORT_EXTENT : WARP;
    while (t->depth > 1 && t->depth * bytes_of_lines(t) > SHARED_BYTES) t->depth /= 2;
    while (t->rows.each > 1 && bytes_of_lines(t) > SHARED_BYTES) t->rows.each /= 2;
    EACH (layer, t->layers)
        layer->shared = gpu_shared(e->g, layer->operand.node->is.type, t->depth * pitch_of(layer->side));
}

static Node *tiles_along(Emitter *e, const Side *side) {
    return side->iota ? ir_ceiling(e->graph, ir_extent(side->iota), ir_int(e->graph, size_of_side(side)))
                      : ir_int(e->graph, 1);
}

/* Takes the side's part from the number of a tile, and gives the rest. */
static Node *place_side(Emitter *e, Side *side, Node *tile, Val thread) {
    Node *count = tiles_along(e, side);
    side->start = index_times(e, ir_binary(e->graph, OP_IMOD, tile, count), size_of_side(side));
    side->own = gen_with(e->g, OP_MUL, thread, side->each);
    return ir_binary(e->graph, OP_IDIV, tile, count);
}

/* Moves `p` to that place of the patch, which exists if this gives true. */
static Val move_along(Emitter *e, const Side *side, int place, Point *p) {
    Gen *g = e->g;
    if (!side->iota) return gen_number(g, ARR_BOOL, true);
    Val at = gen_with(g, OP_ADD, gen_add(g, index_value(e, side->start), side->own), place);
    p->at[side->iota->is.number] = local(e, stand_in(e, side, at), side->lanes);
    return lies_inside(e, side, at);
}

/* Only sums of f32 need stretches. */
static int stretch_for(Emitter *e, const Node *fold) {
    Combiner combiner = ir_as_reduction(fold).combiner;
    bool widens = false;
    for (int i = 0; i < combiner.width; i++)
        widens |= total_type(combiner, i, true) != total_type(combiner, i, false);
    Node *is_short = ir_binary(e->graph, OP_LE, ir_length(fold), ir_int(e->graph, STRETCH));
    return widens && (is_short->axes || !size_holds(&e->c->sizes, is_short)) ? STRETCH : 0;
}

static Point task_point(Emitter *e, const Node *fold, const Point *own) {
    Point p = {0};
    int place = 0;
    EACH_AXIS (k, fold->axes) p.at[e->task->shape.items[place++]->is.number] = own->at[k];
    return p;
}

static void run_tile(Emitter *e, Tile *t) {
    Gen *g = e->g;
    Node *fold = e->task->pairs;
    int lanes = t->columns.lanes, runs = LANES / lanes;
    Point *columns = NEW(e->arena, Point, runs), *points = NEW(e->arena, Point, t->rows.each * LANES);
    Val *has_column = NEW(e->arena, Val, runs), *has_row = NEW(e->arena, Val, t->rows.each);
    int across = t->columns.iota->is.number;
    for (int j = 0; j < runs; j++) has_column[j] = move_along(e, &t->columns, j, &columns[j]);
    for (int i = 0; i < t->rows.each; i++) {
        Point p = t->batch;
        has_row[i] = move_along(e, &t->rows, i, &p);
        for (int j = 0; j < LANES; j++) {
            p.at[across] = index_plus(e, columns[j / lanes].at[across], j % lanes);
            points[t->patch.count] = task_point(e, fold, &p);
            PUSH(e->arena, t->patch, (Access){fold, p});
        }
    }
    int stretch = stretch_for(e, fold);
    if (t->rows.iota) e->resident = (stretch ? WIDE_RESIDENT : RESIDENT) / e->threads;
    fold_in_stretches(e, t->patch, stretch, walk_layers, t);
    for (int n = 0; n < t->patch.count; n += lanes)
        GEN_IF (g, gen_and(g, has_row[n / LANES], has_column[n % LANES / lanes]))
            run_sinks(e, points + n, lanes);
}

static bool fits_in_half(Emitter *e, Side side) {
    Sizes *sizes = &e->c->sizes;
    return !size_reaches(sizes, size_of_extent(sizes, ir_extent(side.iota)), size_of_side(&side) / 2. + 1);
}

/* A narrow tile is taller. If it would be too tall it has fewer threads, and then smaller patches. */
static void shape_tile(Emitter *e, Tile *t) {
    Side *rows = &t->rows, *columns = &t->columns;
    *rows = (Side){t->pairs->rows, 1, 1, 1};
    *columns = (Side){t->pairs->columns, rows->iota ? TILE_THREADS : THREADS, LANES};
    columns->lanes = is_multiple(e, ir_extent(columns->iota), LANES) ? LANES : 1;
    if (!rows->iota) return;
    while (columns->threads > 2 && fits_in_half(e, *columns)) columns->threads /= 2;
    rows->threads = THREADS / columns->threads;
    rows->each = rows_in_patch(e, t->pairs->fold);
    while (rows->threads * columns->threads > WARP && fits_in_half(e, *rows)) rows->threads /= 2;
    while (rows->each > 1 && fits_in_half(e, *rows)) rows->each /= 2;
    e->threads = rows->threads * columns->threads;
}

static void walk_pairs(Emitter *e, const Pairs *pairs) {
    Gen *g = e->g;
    Tile t = {pairs};
    shape_tile(e, &t);
    int wide = t.columns.threads;
    make_layers(e, &t);
    Nodes batch = ir_shape(e->graph, pairs->fold);
    batch.count -= pairs->rows ? 2 : 1;
    Node *tiles = index_mul(e, ir_count(e->graph, batch.items, batch.count),
                            index_mul(e, tiles_along(e, &t.rows), tiles_along(e, &t.columns)));
    e->blocks = blocks_for(e, tiles, 1);
    GEN_FOR (g, tile, gpu_block(g), index_value(e, tiles), gpu_block_count(g)) {
        Node *rest = place_side(e, &t.columns, local(e, tile, 1), gen_with(g, OP_IMOD, gpu_thread(g), wide));
        rest = place_side(e, &t.rows, rest, gen_with(g, OP_IDIV, gpu_thread(g), wide));
        unflatten(e, batch.items, batch.count, rest, 1, &t.batch);
        run_tile(e, &t);
    }
}

/* Since the task was given the fold, it may have gained other work, and the inputs may have been stored. */
bool launch_pairs(Planner *p, Task *task) {
    bool is_plain = task->pairs && task->team == 1 && task->rows == task->shape.count && !task->folds.count &&
                    !task->scatters.count && !task->rider && task->work <= PATCH_WORK / LANES;
    const Pairs *pairs = is_plain ? pairs_of(p->s, task->pairs) : NULL;
    if (!pairs) return false;
    Emitter *e = begin_kernel(p, task, THREADS);
    walk_pairs(e, pairs);
    end_kernel(e, "fold", "all pairs, through shared memory");
    return true;
}
