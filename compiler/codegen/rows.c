/* A GPU's traversal for maps, folds and scatters. A team of threads owns each row: it shares the work of the
 * folds that belong to the row, and then walks the remaining axes. In a plain map a row is one element, and
 * its team one thread. */
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/bins.h"
#include "compiler/codegen/gpu/panels.h"
#include "compiler/codegen/gpu/slab.h"
#include "compiler/codegen/gpu/staged_scan.h"
#include "compiler/codegen/gpu/strips.h"
#include "compiler/codegen/gpu/tiles.h"

/* Some of the task's axes, to be walked from a point. */
typedef struct Span {
    Node *const *iotas;
    int count;
    const Point *from;
} Span;

static Point *points_in(Emitter *e, const Span *span, Node *const *positions, int count, int lanes) {
    Point *points = NEW(e->arena, Point, count);
    for (int i = 0; i < count; i++) {
        points[i] = *span->from;
        unflatten(e, span->iotas, span->count, positions[i], lanes, &points[i]);
    }
    return points;
}

static void visit_points(Emitter *e, Node *const *positions, int count, int lanes, void *span) {
    run_sinks(e, points_in(e, span, positions, count, lanes), count);
}

static Span inner_span(const Emitter *e, const Point *row) {
    const Task *task = e->task;
    return (Span){task->shape.items + task->rows, task->shape.count - task->rows, row};
}

static Unroll unroll_of_sinks(Emitter *e) {
    return unroll_for(e, cost_of_sinks(e), true, e->bins ? e->c->tuning.bin_items : e->c->tuning.map_items);
}

/* Where vectors straddle rows a view is read singly, and more of those loads must be on their way. */
static Unroll unroll_of_plain_map(Emitter *e, Cost cost) {
    Nodes shape = e->task->shape;
    Unroll unroll = unroll_of_sinks(e);
    bool straddles =
        shape.count > 1 && !is_multiple(e, ir_extent(shape.items[shape.count - 1]), unroll.lanes);
    return (straddles || e->task->rider) && !e->frame && !e->bins
               ? unroll_for(e, cost, true, 2 * e->c->tuning.map_items)
               : unroll;
}

/* Element by element, a thread takes several neighbours, unless they would each loop apart. */
static Unroll unroll_of_elements(Emitter *e) {
    Cost cost = cost_of_sinks(e);
    Nodes shape = e->task->shape;
    if (!shape.count || cost.tangled) return (Unroll){1, 1};
    if (!cost.loops) return unroll_of_plain_map(e, cost);
    int lanes = lanes_in_vector(cost.bytes);
    bool plenty = size_reaches(&e->c->sizes, size_of_iotas(&e->c->sizes, shape.items, shape.count),
                               device_threads(e->c) / 2.);
    bool share_a_row = shape.count == 1 || is_multiple(e, ir_extent(shape.items[shape.count - 1]), lanes);
    return (Unroll){plenty && share_a_row ? lanes : 1, 1};
}

static void hold_if_reused(Emitter *e, Span span, Node *count) {
    const Task *task = e->task;
    Cost cost = cost_of_sinks(e);
    Node *length = span.count || !task->folds.count ? count : ir_length(task->folds.items[0]);
    int walks = span.count > 0;
    EACH (fold, task->folds) walks += ir_length(*fold) == length;
    if (task->team > 1 && !task->staged_bytes && is_on_host(e->planner, length) &&
        (task->holds_rows || (walks > 1 && (!span.count || cost.work < HEAVY_WORK))))
        GEN_IN (e->g, e->root) hold_row(e, length, cost, NULL);
}

/* Later folds may read earlier ones, and were claimed first. */
void share_fold(Emitter *e, Node *node, const Point *p) {
    if (node->is.kind == NODE_SCAN) {
        scan_into_shared(e, node, p);
        return;
    }
    Point own = point_of(e, node, p);
    GEN_IN (e->g, scope_at(e, node, &own)) remember(e, node, &own, fold(e, node, &own, e->team));
}

static void run_row(Emitter *e, Node *row, Val exists, void *) {
    Point p = {.frame = e->frame};
    unflatten(e, e->task->shape.items, e->task->rows, row, 1, &p);
    Span span = inner_span(e, &p);
    Node *count = count_at(e, span.iotas, span.count, &p);
    hold_if_reused(e, span, count);
    for (int i = e->task->folds.count - 1; i >= 0; i--) share_fold(e, e->task->folds.items[i], &p);

    Val leads = gen_and(e->g, exists, gen_with(e->g, OP_EQ, index_value(e, e->team.lane), 0));
    if (stores_row_values(e->task))
        GEN_IF (e->g, leads) store_row_values(e, &p, 1);
    GEN_IF (e->g, span.count ? exists : leads) {
        if (!span.count)
            run_sinks(e, &p, 1);
        else if (count == e->held.length)
            run_held_sinks(
                e, points_in(e, &span, e->held.positions, e->held.lanes * e->held.groups, e->held.lanes));
        else
            walk(e, e->team, ir_int(e->graph, 0), count, for_rows_of(e, unroll_of_sinks(e), count),
                 visit_points, &span);
    }
}

static void visit_row(Emitter *e, Node *const *rows, int, int, void *) {
    run_row(e, rows[0], gen_number(e->g, ARR_BOOL, true), NULL);
}

void run_in_every_block(Emitter *e) {
    form_teams(e, e->task->team);
    run_row(e, ir_int(e->graph, 0), gen_number(e->g, ARR_BOOL, true), NULL);
}

const char *walk_rows(Emitter *e) {
    const Task *task = e->task;
    Node *rows = ir_count(e->graph, task->shape.items, task->rows);
    if (task->panel) return walk_panels(e);
    if (task->team > 1) form_teams(e, task->team);
    if (!task->staged_bytes && walk_slabs(e, task->rows, run_row, NULL)) return threads_a_row(e);
    if (task->team > 1) {
        walk_teams(e, rows, run_row, NULL);
        return threads_a_row(e);
    }
    if (task->rows < task->shape.count || task->folds.count) {
        walk_grid(e, rows, (Unroll){1, 1}, visit_row, NULL);
        return "a thread a row";
    }
    if (walk_tiles(e)) return "in tiles, to transpose";
    Span all = {task->shape.items, task->rows, &(Point){.frame = e->frame}};
    walk_grid(e, rows, unroll_of_elements(e), visit_points, &all);
    return "element by element";
}

void launch_ridden_map(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, p->c->tuning.block);
    Span all = {task->shape.items, task->shape.count, &(Point){.frame = e->frame}};
    Node *count = ir_count(e->graph, all.iotas, all.count);
    Unroll unroll = unroll_of_elements(e);
    e->blocks =
        ir_binary(e->graph, OP_MIN, blocks_for(e, count, (int64_t)e->threads * unroll.lanes * unroll.groups),
                  ir_int(e->graph, p->c->tuning.chunks));
    begin_riding(e, all.from);
    walk_grid(e, count, unroll, visit_points, &all);
    const int *totals = end_riding_tile(e, gpu_block(e->g));
    end_kernel(e, "map", "element by element, with their total");
    fold_ridden_tiles(begin_kernel(p, task, p->c->tuning.block), totals, e->blocks);
}

void launch_rows(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, task->team > WARP ? task->team : p->c->tuning.block);
    const char *kind = task->folds.count || cost_of_sinks(e).loops ? "fold" : "map";
    open_bins(e);
    const char *how = walk_rows(e);
    close_bins(e);
    if (task->scatters.count > 1)
        how = arena_printf(e->arena, "%s, %d scatters at once", how, task->scatters.count);
    if (stores_row_values(task)) how = arena_printf(e->arena, "%s, storing values of each", how);
    if (task->staged_bytes) how = arena_printf(e->arena, "%s, with scans on chip", how);
    end_kernel(e, task->scatters.count ? "scatter" : kind,
               e->bins ? arena_printf(e->arena, "%s, into bins on chip", how) : how);
    launch_misses(e);
}
