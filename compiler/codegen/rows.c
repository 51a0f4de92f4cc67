/* The traversal for maps, folds and scatters. A team of threads owns each row: it shares the work of the
 * folds that belong to the row, and then walks the remaining axes. In a plain map a row is one element, and
 * its team one thread. */
#include "compiler/codegen/emitter.h"
#include "compiler/codegen/gpu/bins.h"
#include "compiler/codegen/gpu/gpu.h"
#include "compiler/codegen/gpu/tiles.h"

enum {
    BLOCKS_PER_THREAD = 16, /* on the CPU, to balance uneven work */
    CPU_LANES = 16,
};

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

static void visit_held(Emitter *e, const Span *span) {
    Held held = e->held;
    const Point *points = points_in(e, span, held.positions, held.lanes * held.groups, held.lanes);
    prefetch_sinks(e, points, held.lanes * held.groups);
    for (int group = 0; group < held.groups; group++, points += held.lanes)
        GEN_IF (e->g, held.exists[group]) run_sinks(e, points, held.lanes);
}

static Span inner_span(const Emitter *e, const Point *row) {
    const Task *task = e->task;
    return (Span){task->shape.items + task->rows, task->shape.count - task->rows, row};
}

/* On the CPU, folds that share a loop take a cache line's worth of neighbours, which LLVM makes into vectors.
 */
static Unroll unroll_of_sinks(Emitter *e) {
    Cost cost = cost_of_sinks(e);
    bool shares_loops = !gen_on_gpu(e->g) && cost.loops && !cost.tangled && cost.work == HEAVY_WORK;
    return shares_loops ? (Unroll){CPU_LANES, 1} : unroll_for(e, cost, true, e->c->tuning.map_items);
}

/* Element by element, a thread takes several neighbours, unless they would each loop apart. */
static Unroll unroll_of_elements(Emitter *e) {
    Cost cost = cost_of_sinks(e);
    Nodes shape = e->task->shape;
    if (!shape.count || cost.tangled) return (Unroll){1, 1};
    if (!cost.loops) return unroll_of_sinks(e);
    int lanes = VECTOR_BYTES / (cost.bytes > 4 ? cost.bytes : 4);
    bool plenty = size_reaches(&e->c->sizes, size_of_iotas(&e->c->sizes, shape.items, shape.count),
                               device_threads(e->c) / 2.);
    return (Unroll){plenty && is_multiple(e, ir_extent(shape.items[shape.count - 1]), lanes) ? lanes : 1, 1};
}

static void hold_if_reused(Emitter *e, Span span, Node *count) {
    const Task *task = e->task;
    Cost cost = cost_of_sinks(e);
    Node *length =
        span.count || !task->folds.count ? count : ir_extent(ir_as_reduction(task->folds.items[0]).iota);
    int walks = span.count > 0;
    EACH (fold, task->folds) walks += ir_extent(ir_as_reduction(*fold).iota) == length;
    if (task->team > 1 && is_on_host(e->planner, length) &&
        (task->holds_rows || (walks > 1 && (!span.count || cost.work < HEAVY_WORK))))
        GEN_IN (e->g, e->root) hold_row(e, length, cost);
}

/* Later folds may read earlier ones, and were claimed first. */
static void share_fold(Emitter *e, Node *node, const Point *p) {
    Point own = point_of(e, node, p);
    GEN_IN (e->g, scope_at(e, node, &own)) remember(e, node, &own, fold(e, node, &own, e->team));
}

/* The row past the last is worked on as if it were the last, so that whole blocks meet at shuffles and
 * barriers. */
static void run_row(Emitter *e, Node *row, Val exists) {
    Point p = {.frame = e->frame};
    unflatten(e, e->task->shape.items, e->task->rows, row, 1, &p);
    Span span = inner_span(e, &p);
    Node *count = count_at(e, span.iotas, span.count, &p);
    hold_if_reused(e, span, count);
    for (int i = e->task->folds.count - 1; i >= 0; i--) share_fold(e, e->task->folds.items[i], &p);

    if (!span.count) exists = gen_and(e->g, exists, gen_with(e->g, OP_EQ, index_value(e, e->team.lane), 0));
    GEN_IF (e->g, exists) {
        if (!span.count)
            run_sinks(e, &p, 1);
        else if (count == e->held.length)
            visit_held(e, &span);
        else
            walk(e, e->team, ir_int(e->graph, 0), count, for_rows_of(e, unroll_of_sinks(e), count),
                 visit_points, &span);
    }
}

static void visit_row(Emitter *e, Node *const *rows, int count, int lanes, void *env) {
    (void)count, (void)lanes, (void)env;
    run_row(e, rows[0], gen_number(e->g, ARR_BOOL, true));
}

/* In the outermost scope, where a held row's positions are worked out. */
static void form_teams(Emitter *e) {
    Gen *g = e->g;
    int size = e->task->team;
    GEN_IN (g, e->root)
        e->team = (Team){local(e, gen_with(g, OP_AND, gpu_thread(g), size - 1), 1), ir_int(e->graph, size)};
}

void run_in_every_block(Emitter *e) {
    form_teams(e);
    run_row(e, ir_int(e->graph, 0), gen_number(e->g, ARR_BOOL, true));
}

static void walk_teams(Emitter *e, Node *rows) {
    Gen *g = e->g;
    int size = e->task->team, each = e->threads / size;
    Val thread = gpu_thread(g), count = index_value(e, rows);
    form_teams(e);
    e->blocks = blocks_for(e, rows, each);
    GEN_FOR (g, first, gen_with(g, OP_MUL, gpu_block(g), each), count,
             gen_with(g, OP_MUL, gpu_block_count(g), each)) {
        Val row = gen_add(g, first, gen_with(g, OP_IDIV, thread, size));
        Node *clamped = local(e, gen_binary(g, OP_MIN, row, gen_with(g, OP_SUB, count, 1)), 1);
        run_row(e, clamped, gen_less(g, row, count));
    }
}

const char *walk_rows(Emitter *e) {
    const Task *task = e->task;
    Node *rows = ir_count(e->graph, task->shape.items, task->rows);
    if (task->team > 1) {
        walk_teams(e, rows);
        return arena_printf(e->arena, "%d threads a row", task->team);
    }
    if (task->rows < task->shape.count || task->folds.count) {
        walk_grid(e, rows, NULL, (Unroll){1, 1}, visit_row, NULL);
        return "a thread a row";
    }
    if (gen_on_gpu(e->g) && walk_tiles(e)) return "in tiles, to transpose";
    Span all = {task->shape.items, task->rows, &(Point){.frame = e->frame}};
    walk_grid(e, rows, NULL, unroll_of_elements(e), visit_points, &all);
    return "element by element";
}

void launch_rows(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, task->team > WARP ? task->team : p->c->tuning.block);
    const char *kind = task->folds.count || cost_of_sinks(e).loops ? "fold" : "map";
    open_bins(e);
    const char *how = walk_rows(e);
    close_bins(e);
    end_kernel(e, task->scatters.count ? "scatter" : kind,
               e->bins ? arena_printf(e->arena, "%s, into bins on chip", how) : how);
}
