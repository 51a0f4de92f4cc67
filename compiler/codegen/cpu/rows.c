/* Maps, folds and scatters on the CPU. Threads share out the rows. Lanes run along each row; or across the
 * rows, if those are single elements or very short; or are left to the folds inside. */
#include "compiler/codegen/cpu/traversals.h"

enum {
    BAND = 64,            /* rows in a tile */
    TRANSPOSED_LANES = 8, /* so many lines stay in the cache whatever their stride */
    WIDE_ROW = 4,         /* strips; a few such rows of a few arrays overfill the cache */
    UNROLLED_WORK = 1024,
};

/* A walk of the task's axes from `first` on, where the earlier ones are set in `from`. */
typedef struct Walk {
    Survey survey;
    Point from;
    int first, split; /* the axes from `split` on are a row */
    int outer_lanes, inner_lanes;
} Walk;

static Node *const *axes_from(const Emitter *e, int place) { return e->task->shape.items + place; }

static Size size_between(Emitter *e, int first, int end) {
    return size_of_iotas(&e->c->sizes, axes_from(e, first), end - first);
}

static bool is_repeatable(const Emitter *e) { return !e->task->scatters.count; }

static void visit_element(Emitter *e, Node *at, void *env) {
    const Walk *w = env;
    Point p = w->from;
    unflatten(e, axes_from(e, w->split), e->task->shape.count - w->split, at, 1, &p);
    run_sinks(e, &p, 1);
}

static void visit_row(Emitter *e, Node *row, void *env) {
    Walk w = *(Walk *)env;
    int inner = e->task->shape.count - w.split;
    unflatten(e, axes_from(e, w.first), w.split - w.first, row, 1, &w.from);
    Node *length = count_at(e, axes_from(e, w.split), inner, &w.from);
    store_row_values(e, &w.from, 1);
    if (inner && w.outer_lanes == 1) {
        walk_lanes(e, up_to(e, length), w.inner_lanes, is_repeatable(e), visit_element, &w);
        return;
    }
    int count = (int)length->high;
    Point *points = NEW(e->arena, Point, count);
    for (int i = 0; i < count; i++) {
        points[i] = w.from;
        unflatten(e, axes_from(e, w.split), inner, ir_int(e->graph, i), 1, &points[i]);
    }
    run_sinks(e, points, count);
}

static void walk_range(Emitter *e, Walk *w, Range rows) {
    walk_lanes(e, rows, w->outer_lanes, is_repeatable(e), visit_row, w);
}

/* A row that would leave lanes idle, or take them apart to fold them, is better in one lane. */
static bool can_unroll_rows(Emitter *e, const Walk *w) {
    Node *length = ir_count(e->graph, axes_from(e, w->split), e->task->shape.count - w->split);
    bool are_short = is_short(length) && (length->high < SHORT_EXTENT / 2 || e->task->folds.count);
    EACH (fold, e->task->folds) are_short &= is_short(ir_length(*fold));
    EACH (scatter, e->task->scatters) are_short &= ir_as_scatter(*scatter).unique;
    return are_short && (w->survey.cost.loops || length->high * w->survey.cost.work <= UNROLLED_WORK);
}

static Walk plan_walk(Emitter *e, int first, int split) {
    int rank = e->task->shape.count;
    Walk w = {survey_sinks(e), .first = first, split, 1, 1};
    bool is_ragged = false;
    EACH (iota, e->task->shape) is_ragged |= (*iota)->ragged;
    if (w.survey.is_flat && is_repeatable(e) && !is_ragged && !stores_row_values(e->task)) w.split = rank;
    if (!sinks_suit_lanes(e, w.survey)) return w;
    if (w.split == rank || (w.split > first && can_unroll_rows(e, &w)))
        w.outer_lanes = lanes_for(e, w.survey, size_between(e, first, w.split));
    else
        w.inner_lanes = lanes_for(e, w.survey, size_between(e, w.split, rank));
    return w;
}

void walk_own_part(Emitter *e, Axes fixed, const Point *p) {
    Nodes shape = e->task->shape;
    int first = 0;
    while (first < shape.count && fixed >> shape.items[first]->is.number & 1) first++;
    Walk w = plan_walk(e, first, first < shape.count ? shape.count - 1 : first);
    w.from = *p;
    walk_range(e, &w, up_to(e, count_at(e, axes_from(e, first), w.split - first, p)));
}

/* ---- Tiles: a band of places along one axis, by a strip of the last */

typedef struct Tile {
    Walk *walk;
    int axis;
    Range band;
} Tile;

static void visit_column(Emitter *e, Node *at, void *env) {
    const Tile *tile = env;
    Walk w = *tile->walk;
    EACH_IN (e, i, tile->band) {
        w.from.at[tile->axis] = local(e, i, 1);
        visit_element(e, at, &w);
    }
}

static void walk_tile(Emitter *e, Tile tile, Range strip, bool transposes) {
    Walk *w = tile.walk;
    if (transposes) {
        walk_lanes(e, strip, w->inner_lanes < TRANSPOSED_LANES ? w->inner_lanes : TRANSPOSED_LANES, true,
                   visit_column, &tile);
        return;
    }
    EACH_IN (e, i, tile.band) {
        w->from.at[tile.axis] = local(e, i, 1);
        walk_lanes(e, strip, w->inner_lanes, true, visit_element, w);
    }
}

static void walk_tiles(Emitter *e, Walk *w, int place, bool transposes) {
    Graph *g = e->graph;
    Nodes shape = e->task->shape, others = {0};
    for (int j = 0; j < shape.count - 1; j++)
        if (j != place) PUSH(e->arena, others, shape.items[j]);
    Node *height = ir_extent(shape.items[place]), *width = ir_extent(shape.items[shape.count - 1]);
    Node *band = ir_int(g, BAND), *strip = ir_int(g, e->c->tuning.strip);
    Node *bands = ir_ceiling(g, height, band), *strips = ir_ceiling(g, width, strip),
         *each = index_mul(e, bands, strips);
    Node *count = index_mul(e, ir_count(g, others.items, others.count), each);
    Node *items = index_mul(e, ir_binary(g, OP_MIN, band, height), ir_binary(g, OP_MIN, strip, width));
    Range tiles = share_of(e, count, grain_for(e, w->survey, count, items));
    EACH_IN (e, t, tiles) {
        Node *number = local(e, t, 1), *within = ir_binary(g, OP_IMOD, number, each);
        unflatten(e, others.items, others.count, ir_binary(g, OP_IDIV, number, each), 1, &w->from);
        Tile tile = {w, shape.items[place]->is.number,
                     part_of(e, ir_binary(g, OP_IDIV, within, strips), band, height)};
        walk_tile(e, tile, part_of(e, ir_binary(g, OP_IMOD, within, strips), strip, width), transposes);
    }
}

/* Gives how, or NULL if the task gains nothing by tiles. */
static const char *try_tiles(Emitter *e, Walk *w) {
    int rank = e->task->shape.count;
    if (rank < 2 || !is_repeatable(e) || w->survey.is_flat || w->survey.cost.loops) return NULL;
    if (w->survey.shares_work || stores_row_values(e->task)) return NULL; /* each strip would do it again */
    Size width = size_between(e, rank - 1, rank);
    int lanes = lanes_for(e, w->survey, width), place = lanes > 1 ? axis_read_along(e) : -1;
    if (lanes == 1 || (place < 0 && !size_reaches(&e->c->sizes, width, WIDE_ROW * e->c->tuning.strip)))
        return NULL;
    w->split = rank - 1, w->inner_lanes = lanes;
    walk_tiles(e, w, place < 0 ? rank - 2 : place, place >= 0);
    return place < 0 ? "in tiles" : "in tiles, to transpose";
}

/* ---- The launch */

static Node *row_grain(Emitter *e, const Walk *w, Node *rows) {
    Graph *g = e->graph;
    int inner = e->task->shape.count - w->split;
    if (must_be_serial(e, w->split)) return ir_binary(g, OP_MAX, rows, ir_int(g, 1));
    bool uneven = e->task->folds.count;
    for (int j = 0; j < inner; j++) uneven |= axes_from(e, w->split)[j]->ragged;
    Node *grain = grain_for(e, w->survey, rows, uneven ? NULL : ir_count(g, axes_from(e, w->split), inner));
    return index_times(e, ir_ceiling(g, grain, ir_int(g, w->outer_lanes)), w->outer_lanes);
}

static void walk_into_copies(Emitter *e, Walk *w, Node *rows, const Copies *copies) {
    Range blocks = share_of(e, ir_ceiling(e->graph, rows, rows_of_copy(copies)), ir_int(e->graph, 1));
    EACH_IN (e, b, blocks) {
        Node *block = local(e, b, 1);
        open_copy(e, copies, block);
        walk_range(e, w, part_of(e, block, rows_of_copy(copies), rows));
    }
}

void launch_cpu_rows(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, 1);
    Walk w = plan_walk(e, 0, task->rows);
    Node *rows = ir_count(e->graph, task->shape.items, w.split);
    const char *how = walk_columns(e, w.survey) ? "down strips of columns" : try_tiles(e, &w);
    const Copies *copies = must_be_serial(e, w.split) ? plan_copies(e, rows) : NULL;
    if (copies)
        walk_into_copies(e, &w, rows, copies);
    else if (!how)
        walk_range(e, &w, share_of(e, rows, row_grain(e, &w, rows)));
    if (!how) how = w.split < task->shape.count ? "a thread a row" : "element by element";
    if (copies) how = arena_printf(e->arena, "%s, into copies of the bins", how);
    const char *kind = task->folds.count || w.survey.cost.loops ? "fold" : "map";
    end_kernel(e, task->scatters.count ? "scatter" : kind, how);
    if (copies) merge_copies(begin_kernel(p, task, 1), copies);
}
