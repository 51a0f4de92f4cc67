/* Scans on the CPU. Lanes take neighbouring rows, or neighbours along a row, which they scan by doubling.
 * Rows that are few and long are cut into chunks: one kernel folds each, and a second scans each from the
 * total of those before it. */
#include "compiler/codegen/cpu/traversals.h"

enum { SHORT_ROW = 16, MOST_CHUNKS = 256, CHUNK_STEP = 64, LIGHT_LANES = 8 };

/* ---- Along a row */

typedef struct Scanning {
    const Point *row;
    int axis;
    Total total, *ridden; /* the second by lane */
} Scanning;

/* Moves the values up by some lanes, and puts `fill` in those that they leave. */
static Val *moved_up(Emitter *e, const Val *values, int by, const Val *fill) {
    int width = e->task->node->is.width, lanes = gen_lanes(e->g);
    Val *moved = NEW(e->arena, Val, width);
    for (int i = 0; i < width; i++)
        moved[i] = gen_pick(e->g, fill[i], in_each_lane(e, values[i]), lanes, lanes - by, 1);
    return moved;
}

static void scan_some(Emitter *e, Node *at, void *env) {
    const Scanning *s = env;
    const Node *scan = e->task->node;
    Monoid m = s->total.monoid;
    Point p = *s->row;
    p.at[s->axis] = at;
    if (!in_lanes(e)) {
        scan_points(e, &p, 1, s->total, true);
        return;
    }
    int lanes = gen_lanes(e->g);
    Val *own = scan_inputs(e, &p, 1);
    for (int by = 1; by < lanes; by *= 2) own = combine(e, m, moved_up(e, own, by, identity_of(e, m)), own);
    const Val *before = total_so_far(e, s->total), *prefix = combine(e, m, before, own);
    set_prefix(e, &p, scan->is.flags & EXCLUSIVE ? moved_up(e, prefix, 1, before) : prefix);

    Total *ridden = e->ridden;
    e->ridden = s->ridden;
    run_sinks(e, &p, 1);
    e->ridden = ridden;
    for (int i = 0; i < scan->is.width; i++)
        own[i] = gen_lane(e->g, in_each_lane(e, own[i]), gen_int(e->g, lanes - 1));
    add_to_total(e, s->total, own);
}

static void scan_range(Emitter *e, const Point *row, Range range, Total total, int lanes) {
    Node *along;
    scan_rows(e, &along);
    Total by_lane = {0};
    if (e->ridden && lanes > 1) by_lane = total_in_lanes(e, e->ridden->monoid, true, lanes);
    walk_lanes(e, range, lanes, false, scan_some, &(Scanning){row, along->is.number, total, &by_lane});
    if (by_lane.vars) add_to_total(e, *e->ridden, fold_lanes(e, by_lane.monoid, total_so_far(e, by_lane)));
}

/* ---- Whole rows */

typedef struct Rows {
    Survey survey;
    Nodes iotas;
    Node *count, *length;
    int lanes; /* along each */
} Rows;

static Point row_point(Emitter *e, const Rows *rows, Node *row) {
    Point p = {0};
    unflatten(e, rows->iotas.items, rows->iotas.count, row, 1, &p);
    return p;
}

static void visit_row(Emitter *e, Node *row, void *env) {
    const Rows *rows = env;
    Point p = row_point(e, rows, row);
    if (rows->lanes == 1) {
        scan_row(e, &p, NULL);
        return;
    }
    begin_riding(e, &p);
    scan_range(e, &p, up_to(e, rows->length), new_total(e, scan_monoid(e, &p), !is_short(rows->length)),
               rows->lanes);
    end_riding(e, 1);
}

static void scan_whole_rows(Emitter *e, Rows *rows, int lanes) {
    Graph *g = e->graph;
    Node *grain = must_be_serial(e, e->task->shape.count)
                      ? ir_binary(g, OP_MAX, rows->count, ir_int(g, 1))
                      : grain_for(e, rows->survey, rows->count, rows->length);
    grain = index_times(e, ir_ceiling(g, grain, ir_int(g, lanes)), lanes);
    walk_lanes(e, share_of(e, rows->count, grain), lanes, true, visit_row, rows);
    end_kernel(e, "scan", "a thread a row");
}

/* ---- Chunks */

typedef struct Chunks {
    const Rows *rows;
    Node *size, *each, *count; /* `each` is for a row, and `count` for all */
    int *totals;               /* slots */
} Chunks;

static Ptr *arrays_for(Emitter *e, const Node *reduction, const int *slots, Sharing sharing) {
    Ptr *arrays = NEW(e->arena, Ptr, reduction->is.width);
    for (int i = 0; i < reduction->is.width; i++)
        arrays[i] = slot_pointer(e, slots[i], reduction->in[i]->is.type, sharing);
    return arrays;
}

static void add_stored(Emitter *e, Total total, const Node *reduction, const int *slots, Range range) {
    const Ptr *arrays = arrays_for(e, reduction, slots, READ_ONLY);
    EACH_IN (e, i, range) add_to_total(e, total, load_tuple(e, arrays, reduction->is.width, i));
}

static Range range_of(Emitter *e, Chunks chunks, Node *chunk) {
    return part_of(e, ir_binary(e->graph, OP_IMOD, chunk, chunks.each), chunks.size, chunks.rows->length);
}

static void fold_chunks(Emitter *e, Chunks chunks) {
    const Node *scan = e->task->node;
    Range share = share_of(e, chunks.count, ir_int(e->graph, 1));
    EACH_IN (e, c, share) {
        Node *chunk = local(e, c, 1);
        Point p = row_point(e, chunks.rows, ir_binary(e->graph, OP_IDIV, chunk, chunks.each));
        Total total = new_total(e, scan_monoid(e, &p), true);
        fold_range(e, scan, total, range_of(e, chunks, chunk));
        store_tuple(e, arrays_for(e, scan, chunks.totals, WRITTEN), scan->is.width, c,
                    total_so_far(e, total));
    }
    end_kernel(e, "fold", "the totals of chunks");
}

/* Gives the slots of the chunks' ridden totals. */
static const int *scan_chunks(Emitter *e, Chunks chunks) {
    const int *ridden = NULL;
    Range share = share_of(e, chunks.count, ir_int(e->graph, 1));
    EACH_IN (e, c, share) {
        Node *chunk = local(e, c, 1), *row = ir_binary(e->graph, OP_IDIV, chunk, chunks.each);
        Point p = row_point(e, chunks.rows, row);
        Total total = new_total(e, scan_monoid(e, &p), true);
        add_stored(e, total, e->task->node, chunks.totals, (Range){index_mul(e, row, chunks.each), chunk});
        begin_riding(e, &p);
        scan_range(e, &p, range_of(e, chunks, chunk), total, chunks.rows->lanes);
        ridden = end_riding_tile(e, c);
    }
    end_kernel(e, "scan", "in chunks");
    return ridden;
}

static void fold_ridden(Emitter *e, Chunks chunks, const int *slots) {
    Range share = share_of(e, chunks.rows->count, ir_int(e->graph, PLANNED_THREADS));
    EACH_IN (e, r, share) {
        Node *row = local(e, r, 1);
        Point p = row_point(e, chunks.rows, row);
        begin_riding(e, &p);
        add_stored(e, *e->ridden, e->task->rider, slots, part_of(e, row, chunks.each, chunks.count));
        end_riding(e, 1);
    }
    end_kernel(e, "fold", "the chunks' totals");
}

static void scan_in_chunks(Emitter *e, const Rows *rows) {
    Graph *g = e->graph;
    const Node *scan = e->task->node;
    Node *size = index_times(e, ir_ceiling(g, rows->length, ir_int(g, MOST_CHUNKS * CHUNK_STEP)), CHUNK_STEP);
    Chunks chunks = {rows, ir_binary(g, OP_MAX, size, ir_int(g, e->c->tuning.chunk))};
    chunks.each = ir_ceiling(g, rows->length, chunks.size);
    chunks.count = index_mul(e, chunks.each, rows->count);
    chunks.totals = NEW(e->arena, int, scan->is.width);
    for (int i = 0; i < scan->is.width; i++)
        chunks.totals[i] = new_scratch(e->planner, scan->in[i]->is.type, chunks.count, false);
    fold_chunks(e, chunks);
    const int *ridden = scan_chunks(begin_kernel(e->planner, e->task, 1), chunks);
    if (ridden) fold_ridden(begin_kernel(e->planner, e->task, 1), chunks, ridden);
}

/* ---- The launch */

static Survey survey_scan(Emitter *e) {
    Survey all = survey_sinks(e), inputs = survey_inputs(e, e->task->node);
    all.cost.work =
        all.cost.work + inputs.cost.work < HEAVY_WORK ? all.cost.work + inputs.cost.work : HEAVY_WORK;
    if (inputs.cost.bytes > all.cost.bytes) all.cost.bytes = inputs.cost.bytes;
    all.work = size_plus(&e->c->sizes, all.work, inputs.work);
    return all;
}

void launch_cpu_scan(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, 1);
    Sizes *sizes = &e->c->sizes;
    Node *along;
    Rows rows = {survey_scan(e), scan_rows(e, &along), .lanes = 1};
    rows.count = ir_count(e->graph, rows.iotas.items, rows.iotas.count);
    rows.length = ir_extent(along);
    Size count = size_of_iotas(sizes, rows.iotas.items, rows.iotas.count),
         length = size_of_extent(sizes, rows.length);

    bool is_last = along == task->shape.items[task->shape.count - 1];
    bool lie_across = !task->scatters.count && (!is_last || !size_reaches(sizes, length, SHORT_ROW));
    int across = lie_across ? lanes_for(e, rows.survey, count) : 1;
    if (across == 1 && is_last && sinks_suit_lanes(e, rows.survey) &&
        is_straight(e, ir_as_reduction(task->node).combiner))
        rows.lanes = lanes_for(e, rows.survey, length);
    if (rows.lanes > LIGHT_LANES && rows.survey.sharing == 1) rows.lanes = LIGHT_LANES;

    if (across == 1 && !must_be_serial(e, task->shape.count) &&
        size_reaches(sizes, length, 4. * e->c->tuning.chunk) && !size_reaches(sizes, count, PLANNED_THREADS))
        scan_in_chunks(e, &rows);
    else
        scan_whole_rows(e, &rows, across);
}
