/* A block holds one row after another, and does the row's folds and stores. Each thread has the same columns
 * of every row, and so keeps their totals in registers. A second kernel folds the blocks' totals. */
#include "compiler/codegen/gpu/ridden_rows.h"

#include "compiler/codegen/gpu/collective.h"
#include "compiler/codegen/gpu/strips.h"

enum { MOST_THREADS = 512, MOST_ROWS = 256 /* for a block, whose totals are not widened */ };

typedef struct Columns {
    Node *length, *blocks;
    const int *slots; /* of the blocks' totals, by member */
} Columns;

static Monoid monoid_of(const Emitter *e) {
    static const Point nowhere;
    return (Monoid){ir_as_reduction(e->task->rider).combiner, &nowhere};
}

static void run_row(Emitter *e, Node *row, const Total *totals) {
    const Task *task = e->task;
    const Node *rider = task->rider;
    Held held = e->held;
    int count = held.lanes * held.groups, width = rider->is.width;
    Point *points = NEW(e->arena, Point, 2 * count), *own = points + count;
    for (int j = 0; j < count; j++) {
        points[j].at[task->shape.items[0]->is.number] = own[j].at[ir_as_reduction(rider).iota->is.number] =
            row;
        points[j].at[task->shape.items[1]->is.number] = own[j].at[top_bit(rider->axes)] = held.positions[j];
    }
    for (int i = task->folds.count - 1; i >= 0; i--) share_fold(e, task->folds.items[i], points);
    const Val *inputs = inputs_at(e, rider, own, count);
    for (int j = 0; j < count; j++) add_to_total(e, totals[j], inputs + (ptrdiff_t)j * width);
    prepare(e, stores_at(e, points, count));
    for (int group = 0; group < held.groups; group++)
        GEN_IF (e->g, held.exists[group])
            compute_and_store(e, stores_at(e, points + (ptrdiff_t)group * held.lanes, held.lanes));
    GEN_IF (e->g, is_first_thread(e->g)) store_row_values(e, points, 1);
}

static void walk_all_rows(Emitter *e, Columns columns) {
    Gen *g = e->g;
    e->team = (Team){local(e, gpu_thread(g), 1), ir_int(e->graph, e->threads)};
    hold_row(e, columns.length, cost_of_sinks(e), NULL);
    int count = e->held.lanes * e->held.groups;
    Total *totals = NEW(e->arena, Total, count);
    for (int j = 0; j < count; j++) totals[j] = new_total(e, monoid_of(e), false);
    GEN_FOR (g, row, gpu_block(g), index_value(e, ir_extent(e->task->shape.items[0])), gpu_block_count(g))
        run_row(e, local(e, row, 1), totals);
    Node *first = index_mul(e, local(e, gpu_block(g), 1), columns.length);
    for (int j = 0; j < count; j++)
        GEN_IF (g, e->held.exists[j / e->held.lanes])
            store_tuple(e, partial_totals(e, e->task->rider, columns.slots, WRITTEN),
                        e->task->rider->is.width, index_value(e, index_add(e, first, e->held.positions[j])),
                        total_so_far(e, totals[j]));
}

/* A lane has a column and a warp has some of the totals; then they change places. */
static void fold_blocks(Emitter *e, Columns columns) {
    Gen *g = e->g;
    Monoid m = monoid_of(e);
    int width = m.combiner.width;
    Val length = index_value(e, columns.length), first = gen_with(g, OP_MUL, gpu_block(g), WARP);
    Val lane = lane_of_thread(g), warp = warp_of_thread(g), column = gen_add(g, first, lane);
    Total total = new_total(e, m, true);
    GEN_IF (g, gen_less(g, column, length))
        GEN_FOR (g, block, warp, index_value(e, columns.blocks), gen_int(g, WARP))
            add_to_total(e, total,
                         load_tuple(e, partial_totals(e, e->task->rider, columns.slots, READ_ONLY), width,
                                    gen_add(g, gen_mul(g, block, length), column)));
    Ptr *square = NEW(e->arena, Ptr, width);
    for (int i = 0; i < width; i++) square[i] = gpu_shared(g, m.combiner.results[i]->is.type, WARP * WARP);
    store_tuple(e, square, width, gen_add(g, gen_with(g, OP_MUL, lane, WARP), warp), total_so_far(e, total));
    gpu_barrier(g);
    const Val *values = team_fold(e, m, load_tuple(e, square, width, gpu_thread(g)), WARP);
    column = gen_add(g, first, warp);
    GEN_IF (g, gen_and(g, gen_less(g, column, length), gen_with(g, OP_EQ, lane, 0)))
        EACH (node, e->task->stores)
            if (is_ridden_total(e->task, *node))
                gen_store(g, storage_of(e, buffer_of(e->s, *node), WRITTEN).base, column,
                          values[(*node)->is.number]);
}

void launch_ridden_rows(Planner *p, Task *task) {
    Compilation *c = p->c;
    Graph *g = c->function.graph;
    Node *rows = ir_extent(task->shape.items[0]), *length = ir_extent(task->shape.items[1]);
    int threads = WARP;
    while (threads < MOST_THREADS && size_reaches(&c->sizes, size_of_extent(&c->sizes, length),
                                                  (double)threads * c->tuning.ridden_items + 1))
        threads *= 2;
    Node *blocks =
        ir_int(g, (int64_t)device_processors(c) * c->tuning.ridden_blocks * MOST_THREADS / threads);
    blocks =
        ir_binary(g, OP_MAX, ir_binary(g, OP_MIN, blocks, rows), ir_ceiling(g, rows, ir_int(g, MOST_ROWS)));
    Columns columns = {length, blocks,
                       new_partial_totals(p, task->rider, ir_binary(g, OP_MUL, blocks, length))};

    Emitter *e = begin_kernel(p, task, task->team = threads);
    e->blocks = blocks;
    walk_all_rows(e, columns);
    end_kernel(e, "fold", arena_printf(e->arena, "%d threads a row, which total its columns", threads));
    e = begin_kernel(p, task, WARP * WARP);
    e->blocks = ir_ceiling(g, length, ir_int(g, WARP));
    fold_blocks(e, columns);
    end_kernel(e, "fold", "the blocks' totals");
}
