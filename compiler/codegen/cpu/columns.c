/* Folds down columns. A strip of columns keeps its totals in the cache and takes in one row at a time, so
 * memory is read in order. What a row's columns share, such as a fold along it, is computed just before. */
#include "compiler/codegen/cpu/traversals.h"

enum {
    LONG_COLUMN = 256, /* sums of more f32 are carried in f64 */
    MOST_TOTALS = 8,   /* for each column: they are on the stack */
};

typedef struct Columns {
    Node *fold;
    Point row; /* of the task, but for its last axis */
    Range strip;
    Ptr *totals;  /* an array for each member */
    Node *height; /* how far down the fold is */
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
    Point p = *total.monoid.point;
    p.at[ir_as_reduction(c->fold).iota->is.number] = c->height;
    add_to_total(e, total, inputs_at(e, c->fold, &p, 1));
}

static void end_column(Emitter *e, Node *column, void *env) {
    const Columns *c = env;
    Total total = total_at(e, c, column);
    Point p = task_point(e, c, column);
    remember(e, c->fold, total.monoid.point, total_so_far(e, total));
    run_sinks(e, &p, 1);
}

static void fold_strip(Emitter *e, Columns *c, int lanes) {
    Point p = task_point(e, c, c->strip.first), own = point_of(e, c->fold, &p);
    Range rows = up_to(e, position(e, ir_extent(ir_as_reduction(c->fold).iota), &own));
    walk_lanes(e, c->strip, lanes, true, begin_column, c);
    EACH_IN (e, row, rows) {
        c->height = local(e, row, 1);
        walk_lanes(e, c->strip, lanes, false, add_to_column, c);
    }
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
