/* The traversal for maps, folds and scatters. A team of threads owns each row: it shares the work of the
 * folds that belong to the row, and then walks the remaining axes. In a plain map a row is one element, and
 * its team one thread. */
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/bins.h"
#include "compiler/codegen/gpu/gpu.h"

enum { BLOCKS_PER_THREAD = 16 }; /* on the CPU, to balance uneven work */

/* Some of the task's axes, to be walked from a point. */
typedef struct Span {
    Node *const *iotas;
    int count;
    const Point *from;
} Span;

static void visit_points(Emitter *e, Node *const *positions, int count, int lanes, void *env) {
    const Span *span = env;
    Point *points = NEW(e->arena, Point, count);
    for (int i = 0; i < count; i++) {
        points[i] = *span->from;
        unflatten(e, span->iotas, span->count, positions[i], lanes, &points[i]);
    }
    run_sinks(e, points, count);
}

static Span inner_span(const Emitter *e, const Point *row) {
    const Task *task = e->task;
    return (Span){task->shape.items + task->rows, task->shape.count - task->rows, row};
}

static Unroll unroll_of_sinks(Emitter *e) {
    return unroll_for(e, cost_of_sinks(e), true, e->bins ? e->c->tuning.fold_items : e->c->tuning.map_items);
}

/* The row past the last is worked on as if it were the last, so that whole blocks meet at shuffles and
 * barriers. */
static void run_row(Emitter *e, Node *row, Team team, Val exists) {
    Point p = {0};
    unflatten(e, e->task->shape.items, e->task->rows, row, 1, &p);
    EACH (node, e->task->folds) {
        Point q = point_of(e, *node, &p);
        if (!recall(e, *node, &q))
            GEN_IN (e->g, scope_at(e, *node, &q)) remember(e, *node, &q, fold(e, *node, &q, team));
    }
    Span span = inner_span(e, &p);
    Unroll unroll = span.count ? unroll_of_sinks(e) : (Unroll){1, 1, true};
    Node *count = count_at(e, span.iotas, span.count, &p);
    if (!span.count) exists = gen_and(e->g, exists, gen_with(e->g, OP_EQ, index_value(e, team.lane), 0));
    GEN_IF (e->g, exists)
        walk(e, span.count ? team : solo(e), ir_int(e->graph, 0), count, unroll, visit_points, &span);
}

static void visit_row(Emitter *e, Node *const *rows, int count, int lanes, void *env) {
    (void)count, (void)lanes, (void)env;
    run_row(e, rows[0], solo(e), gen_number(e->g, ARR_BOOL, true));
}

static void walk_teams(Emitter *e, Node *rows) {
    Gen *g = e->g;
    int size = e->task->team, each = e->threads / size;
    Val thread = gpu_thread(g), count = index_value(e, rows);
    Team team = {local(e, gen_with(g, OP_AND, thread, size - 1), 1), ir_int(e->graph, size)};
    e->blocks = blocks_for(e, rows, each);
    GEN_FOR (g, first, gen_with(g, OP_MUL, gpu_block(g), each), count,
             gen_with(g, OP_MUL, gpu_block_count(g), each)) {
        Val row = gen_add(g, first, gen_with(g, OP_IDIV, thread, size));
        Node *clamped = local(e, gen_binary(g, OP_MIN, row, gen_with(g, OP_SUB, count, 1)), 1);
        run_row(e, clamped, team, gen_less(g, row, count));
    }
}

Node *grain_for(Emitter *e, Cost cost, Node *count, Node *items_each) {
    Graph *g = e->graph;
    Node *one = ir_int(g, 1);
    if (gen_on_gpu(e->g)) return one;
    if (cost.work == HEAVY_WORK || !items_each)
        return ir_binary(g, OP_MAX,
                         ir_ceiling(g, count, ir_int(g, (int64_t)BLOCKS_PER_THREAD * device_threads(e->c))),
                         one);
    Node *items = ir_int(g, e->c->tuning.block_work / (cost.work + 1));
    return ir_ceiling(g, items, ir_binary(g, OP_MAX, items_each, one));
}

static Node *row_grain(Emitter *e, Node *rows) {
    Span span = inner_span(e, NULL);
    if (must_be_serial(e, e->task->rows)) return ir_binary(e->graph, OP_MAX, rows, ir_int(e->graph, 1));
    bool uneven = e->task->folds.count;
    for (int j = 0; j < span.count; j++) uneven |= span.iotas[j]->ragged;
    return grain_for(e, cost_of_sinks(e), rows, uneven ? NULL : ir_count(e->graph, span.iotas, span.count));
}

void launch_rows(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, task->team > WARP ? task->team : p->c->tuning.block);
    Node *rows = ir_count(e->graph, task->shape.items, task->rows);
    const char *kind = task->scatters.count                          ? "scatter"
                       : task->folds.count || cost_of_sinks(e).loops ? "fold"
                                                                     : "map";
    const char *how;
    open_bins(e);
    if (task->team > 1) {
        walk_teams(e, rows);
        how = arena_printf(e->arena, "%d threads a row", task->team);
    } else if (task->rows < task->shape.count || task->folds.count) {
        walk_grid(e, rows, row_grain(e, rows), (Unroll){1, 1}, visit_row, NULL);
        how = "a thread a row";
    } else {
        Span all = {task->shape.items, task->rows, &(Point){{0}}};
        Unroll unroll = task->rows && !cost_of_sinks(e).loops ? unroll_of_sinks(e) : (Unroll){1, 1};
        walk_grid(e, rows, row_grain(e, rows), unroll, visit_points, &all);
        how = "element by element";
    }
    close_bins(e);
    end_kernel(e, kind, e->bins ? arena_printf(e->arena, "%s, into bins on chip", how) : how);
}
