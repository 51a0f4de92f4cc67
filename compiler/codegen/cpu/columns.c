/* Folds down columns. A strip of columns keeps its totals in the cache and takes in a few rows at a time, so
 * memory is read in order. What a row's columns share, such as a fold along it, is computed just before. */
#include "compiler/codegen/cpu/traversals.h"

enum {
    LONG_COLUMN = 256, /* sums of more f32 are carried in f64 */
    BAND = 4,          /* memory serves several streams faster than one */
    MOST_TOTALS = 8,   /* for each column: they are on the stack */
};

typedef struct Columns {
    Node *fold;
    Point row; /* of the task, but for its last axis */
    Range strip;
    Ptr *totals;  /* an array for each member */
    Node *height; /* how far down the fold is */
    int band;     /* rows that it takes at once */
} Columns;

static Point task_point(const Emitter *e, const Columns *c, Node *column) {
    Point p = c->row;
    p.at[e->task->shape.items[e->task->shape.count - 1]->is.number] = column;
    return p;
}

static Total total_at(Emitter *e, const Columns *c, Node *column) {
    Point p = task_point(e, c, column), own = point_of(e, c->fold, &p);
    Total total = {{ir_as_reduction(c->fold).combiner, COPY(e->arena, Point, &own, 1)},
                   NEW(e->arena, Var, c->fold->is.width)};
    Node *offset = ir_binary(e->graph, OP_SUB, column, c->strip.first);
    for (int i = 0; i < c->fold->is.width; i++) total.vars[i] = lanes_address(e, c->totals[i], offset);
    return total;
}

static void begin_column(Emitter *e, Node *column, void *columns) {
    Total total = total_at(e, columns, column);
    set_total(e, total, identity_of(e, total.monoid));
}

static void add_to_column(Emitter *e, Node *column, void *env) {
    const Columns *c = env;
    Total total = total_at(e, c, column);
    Point points[BAND];
    for (int k = 0; k < c->band; k++) {
        points[k] = *total.monoid.point;
        points[k].at[ir_as_reduction(c->fold).iota->is.number] = index_plus(e, c->height, k);
    }
    add_to_total(e, total, as_tree(e, total.monoid, inputs_at(e, c->fold, points, c->band), c->band));
}

static void end_column(Emitter *e, Node *column, void *env) {
    const Columns *c = env;
    Total total = total_at(e, c, column);
    Point p = task_point(e, c, column);
    remember(e, c->fold, total.monoid.point, total_so_far(e, total));
    run_sinks(e, &p, 1);
}

static void add_rows(Emitter *e, Columns *c, Range rows, int band, int lanes) {
    c->band = band;
    Val first = index_value(e, rows.first), end = index_value(e, rows.end);
    GEN_FOR (e->g, row, first, end, gen_int(e->g, band)) {
        c->height = local(e, row, 1);
        walk_lanes(e, c->strip, lanes, false, add_to_column, c);
    }
}

static void fold_strip(Emitter *e, Columns *c, int lanes) {
    Graph *g = e->graph;
    Point p = task_point(e, c, c->strip.first), own = point_of(e, c->fold, &p);
    Node *height = position(e, ir_length(c->fold), &own), *banded = ir_int(g, 0);
    walk_lanes(e, c->strip, lanes, true, begin_column, c);
    if (BAND * survey_inputs(e, c->fold).cost.work <= e->c->tuning.unrolled_work) {
        banded = index_times(e, ir_binary(g, OP_IDIV, height, ir_int(g, BAND)), BAND);
        add_rows(e, c, up_to(e, banded), BAND, lanes);
    }
    add_rows(e, c, (Range){banded, height}, 1, lanes);
    walk_lanes(e, c->strip, lanes, true, end_column, c);
}

bool walk_columns(Emitter *e, Survey survey) {
    Graph *g = e->graph;
    Nodes shape = e->task->shape;
    Columns c = {column_fold_of(e->s, e->task)};
    if (!c.fold || c.fold->is.width > MOST_TOTALS || !is_straight(e, ir_as_reduction(c.fold).combiner))
        return false;
    Node *width = ir_extent(shape.items[shape.count - 1]), *strip = ir_int(g, e->c->tuning.strip);
    Size length = size_of_extent(&e->c->sizes, width);
    if (!size_reaches(&e->c->sizes, length, 2 * SHORT_EXTENT)) return false;
    int lanes = lanes_for(e, survey, length);
    if (lanes == 1 && !e->task->holds_rows) return false;

    Reduction fold = ir_as_reduction(c.fold);
    c.totals = NEW(e->arena, Ptr, c.fold->is.width);
    for (int i = 0; i < c.fold->is.width; i++)
        c.totals[i] = gen_local(e->g, total_type(fold.combiner, i, ir_extent(fold.iota)->high > LONG_COLUMN),
                                e->c->tuning.strip);
    Node *strips = ir_ceiling(g, width, strip),
         *count = index_mul(e, ir_count(g, shape.items, shape.count - 1), strips);
    Range share = share_of(e, count, grain_for(e, survey, count, NULL));
    EACH_IN (e, i, share) {
        Node *number = local(e, i, 1);
        unflatten(e, shape.items, shape.count - 1, ir_binary(g, OP_IDIV, number, strips), 1, &c.row);
        c.strip = part_of(e, ir_binary(g, OP_IMOD, number, strips), strip, width);
        fold_strip(e, &c, lanes);
    }
    return true;
}
