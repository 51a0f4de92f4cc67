/* A block holds its tile of some rows in registers. For each fold its teams combine their totals, and then
 * the blocks that share the rows do. */
#include "compiler/codegen/gpu/panels.h"

#include "compiler/analysis/panels.h"
#include "compiler/codegen/gpu/strips.h"

enum { RESIDENT_THREADS = 1024 }; /* which leaves each twice the registers that its items take */

typedef struct Rows {
    Nodes iotas;
    Node *along; /* NULL if the task has only the folds' results */
    Node *length, *tiles;
} Rows;

static Rows rows_of(const Emitter *e) {
    const Task *task = e->task;
    Rows rows = {.length = ir_length(task->panel)};
    for (int j = 0; j < task->shape.count; j++)
        if (j == task->down)
            rows.along = task->shape.items[j];
        else
            PUSH(e->arena, rows.iotas, task->shape.items[j]);
    return rows;
}

static Relay relay_for(Emitter *e, const Rows *rows, Node *number) {
    return (Relay){count_bundles(e, rows->iotas), ir_binary(e->graph, OP_IDIV, number, rows->tiles),
                   rows->tiles, ir_binary(e->graph, OP_IMOD, number, rows->tiles)};
}

static Node *first_fold(const Emitter *e) { return e->task->folds.items[e->task->folds.count - 1]; }

static Stretch find_tile(Emitter *e, Node *number, const void *env) {
    const Rows *rows = env;
    Relay relay = relay_for(e, rows, number);
    Point p = {0};
    enter_bundle(e, rows->iotas, relay.bundle, &p);
    return (Stretch){point_of(e, first_fold(e), &p),
                     index_mul(e, relay.tile, ir_ceiling(e->graph, rows->length, rows->tiles))};
}

/* Later folds may read earlier ones, and were claimed first. */
static void share_folds(Emitter *e, const Rows *rows, const Point *p, Node *number, const Relay *relay) {
    for (int i = e->task->folds.count - 1; i >= 0; i--) {
        Node *node = e->task->folds.items[i];
        Point own = point_of(e, node, p);
        Val *total = fold(e, node, &own, e->team);
        if (node == first_fold(e))
            fetch_next_wave(e, node, number, (int)e->team.size->high * e->held.lanes * e->held.groups,
                            find_tile, rows);
        if (relay) total = fold_tiles(e, (Monoid){ir_as_reduction(node).combiner, &own}, *relay, total);
        remember(e, node, &own, total);
    }
}

/* A thread takes all of some neighbouring short columns at once. */
static void visit_columns(Emitter *e, Node *const *positions, int count, int lanes, void *env) {
    const Rows *rows = env;
    int length = (int)rows->length->high;
    Point *points = NEW(e->arena, Point, count * length);
    for (int i = 0; i < count * length; i++) {
        unflatten(e, rows->iotas.items, rows->iotas.count, positions[i % count], lanes, &points[i]);
        points[i].at[rows->along->is.number] = ir_int(e->graph, i / count);
    }
    run_sinks(e, points, count * length);
    store_row_values(e, points, count);
}

static void walk_short_columns(Emitter *e, Rows rows) {
    Unroll unroll = {1, 1};
    while (2 * unroll.lanes * rows.length->high <= SHORT_EXTENT &&
           2 * unroll.lanes * cost_of_sinks(e).bytes <= VECTOR_BYTES)
        unroll.lanes *= 2;
    unroll = for_rows_of(e, unroll, ir_extent(rows.iotas.items[rows.iotas.count - 1]));
    walk_grid(e, ir_count(e->graph, rows.iotas.items, rows.iotas.count), unroll, visit_columns, &rows);
}

/* Each array that the task reads whole takes its share of the registers, if the rows then still fit. */
static Panel choose_panel(Emitter *e) {
    const Task *task = e->task;
    Map arrays = {0};
    EACH (read, task->reads)
        if (rank_of((*read)->axes) > task->rows) map_slot(e->arena, &arrays, &(*read)->id, sizeof(*read)->id);
    Panel panel = panel_of(e->c, task->panel, arrays.count ? (int)arrays.count : 1);
    return panel.team ? panel : panel_of(e->c, task->panel, 1);
}

const char *walk_panels(Emitter *e) {
    Gen *g = e->g;
    Rows rows = rows_of(e);
    Panel panel = choose_panel(e);
    if (panel.team == 1) {
        walk_short_columns(e, rows);
        return "a thread a column";
    }
    e->abreast = panel.abreast;
    e->threads = panel.team * panel.abreast;
    form_teams(e, panel.team);
    Node *capacity = ir_int(e->graph, (int64_t)panel.team * panel.items);
    rows.tiles = panel.has_tiles ? ir_ceiling(e->graph, rows.length, capacity) : ir_int(e->graph, 1);
    Node *number = local(e, panel.has_tiles ? next_tile(e) : gpu_block(g), 1);
    Relay relay = relay_for(e, &rows, number);
    e->blocks = index_mul(e, relay.bundles, relay.tiles);
    e->resident = (RESIDENT_THREADS + e->threads - 1) / e->threads;

    Point p = {0};
    Val exists = enter_bundle(e, rows.iotas, relay.bundle, &p);
    hold_row(e, rows.length, cost_of_sinks(e), panel.has_tiles ? &relay : NULL);
    share_folds(e, &rows, &p, number, panel.has_tiles ? &relay : NULL);
    Node *place = panel.has_tiles ? index_add(e, relay.tile, e->team.lane) : e->team.lane;
    Val leads = gen_and(g, exists, gen_with(g, OP_EQ, index_value(e, place), 0));
    if (stores_row_values(e->task))
        GEN_IF (g, leads) store_row_values(e, &p, 1);
    if (rows.along)
        GEN_IF (g, exists) run_held_sinks(e, held_points(e, e->held, &p, rows.along));
    else
        GEN_IF (g, leads) run_sinks(e, &p, 1);
    return panel.has_tiles ? arena_printf(e->arena, "%s, in each of several blocks", threads_a_row(e))
                           : threads_a_row(e);
}
