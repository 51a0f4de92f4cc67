/* A warp scans a strip: groups of 32 vectors, each thread holding one vector of every group, so that loads
 * and stores coalesce with no trip through shared memory. With many rows, a warp walks each one strip by
 * strip. With few, a block takes a tile of strips and looks back for its prefix, so each element is read
 * once. */
#include "compiler/codegen/gpu/scan.h"

#include "compiler/codegen/gpu/columns.h"

enum { SHORT_ROW = 32, WARP_ROW = 2048, FEW_COLUMNS = 4, LONG_COLUMN = 128 };

typedef struct Strip {
    Monoid monoid;
    int lanes, groups;
    bool slides; /* the last strip slides back to end with the row */
    bool counts; /* the scan counts flags */
    Point *points;
    Val *exists;  /* by group: the thread's vector is this strip's to scan */
    Val **within; /* by point: its prefix in its vector */
    Val **before; /* by group: all of the strip that comes before the thread's vector */
    Val *total;
    Val votes, earlier; /* of a group, if it counts flags */
} Strip;

static int strip_length(Unroll unroll) { return WARP * unroll.lanes * unroll.groups; }

static void place_group(Emitter *e, Strip *s, int group, const Point *row, const Node *along, Node *first) {
    for (int lane = 0; lane < s->lanes; lane++) {
        Point *p = &s->points[group * s->lanes + lane];
        *p = *row;
        p->at[along->is.number] = index_plus(e, first, lane);
    }
}

/* Loads need no branch either way. A strip that slides has constant offsets, which saves many registers; in a
 * row that may be too short for that, a vector past the end stands on the row's first. */
static void place_strip(Emitter *e, Strip *s, const Point *row, const Node *along, Val start) {
    Gen *g = e->g;
    int64_t step = (int64_t)WARP * s->lanes, whole = step * s->groups;
    Val length = index_value(e, ir_extent(along)), own = gen_with(g, OP_MUL, lane_of_thread(g), s->lanes);
    Val slid = s->slides ? gen_binary(g, OP_MIN, start, gen_with(g, OP_SUB, length, whole)) : start;
    Val overlap =
        gen_convert(g, ARR_I32, gen_sub(g, gen_with(g, OP_MIN, gen_sub(g, start, slid), whole), own));
    Node *first = local(e, gen_add(g, slid, own), s->lanes);
    for (int group = 0; group < s->groups; group++) {
        Node *at = index_plus(e, first, group * step);
        s->exists[group] =
            s->slides ? gen_with(g, OP_LE, overlap, group * step) : gen_less(g, index_value(e, at), length);
        if (!s->slides)
            at = local(e, gen_select(g, s->exists[group], index_value(e, at), gen_int(g, 0)), s->lanes);
        place_group(e, s, group, row, along, at);
    }
}

/* Whether the scan counts flags to pack what they keep, as a filter does. */
static bool counts_flags(const Task *task) {
    const Node *scan = task->node, *plain = ir_plain_member(ir_as_reduction(scan).combiner, 0),
               *input = scan->in[0];
    return task->scatters.count && scan->is.width == 1 && plain && plain->is.op == OP_ADD &&
           input->low == 0 && input->high == 1;
}

/* Lane k keeps the votes of group k, so they cost one register in all. */
static void count_strip(Emitter *e, Strip *s, const Val *flags) {
    Gen *g = e->g;
    Val count = gen_number(g, ARR_U32, 0);
    s->votes = s->earlier = count;
    for (int group = 0; group < s->groups; group++) {
        Val votes = gpu_ballot(g, gen_and(g, s->exists[group], gen_with(g, OP_NE, flags[group], 0)));
        Val keeps = gen_with(g, OP_EQ, lane_of_thread(g), group);
        s->votes = gen_select(g, keeps, votes, s->votes);
        s->earlier = gen_select(g, keeps, count, s->earlier);
        count = gen_add(g, count, gen_unary(g, OP_POPCOUNT, votes));
    }
    s->total = COPY(e->arena, Val, (Val[]){gen_convert(g, flags->type, count)}, 1);
}

static void finish_counts(Emitter *e, const Strip *s, Val prefix) {
    Gen *g = e->g;
    Val own = gen_binary(g, OP_SHL, gen_number(g, ARR_U32, e->task->node->is.flags & EXCLUSIVE ? 1 : 2),
                         lane_of_thread(g));
    for (int group = 0; group < s->groups; group++) {
        Val votes = gpu_shuffle(g, SHUFFLE_FROM, s->votes, gen_int(g, group));
        Val earlier = gpu_shuffle(g, SHUFFLE_FROM, s->earlier, gen_int(g, group));
        Val before =
            gen_add(g, earlier, gen_unary(g, OP_POPCOUNT, gen_and(g, votes, gen_with(g, OP_SUB, own, 1))));
        set_prefix(e, &s->points[group], (Val[]){gen_add(g, prefix, gen_convert(g, prefix.type, before))});
        GEN_IF (g, s->exists[group]) run_sinks(e, &s->points[group], 1);
    }
}

static void scan_group(Emitter *e, Strip *s, int group, Val *inputs) {
    Monoid m = s->monoid;
    int width = m.combiner.width;
    Val *own = identity_of(e, m);
    for (int i = group * s->lanes; i < (group + 1) * s->lanes; i++) {
        Val *next = combine(e, m, own, inputs + (ptrdiff_t)i * width);
        s->within[i] = e->task->node->is.flags & EXCLUSIVE ? own : next;
        own = next;
    }
    const Val *through = warp_scan(e, m, choose(e, width, s->exists[group], own, identity_of(e, m)));
    s->before[group] = combine(e, m, s->total, from_lane_below(e, m, through));
    s->total = combine(e, m, s->total, shuffle_all(e, SHUFFLE_FROM, through, width, WARP - 1));
}

/* A combiner that can fail must not see elements out of their order. */
static void blank_strays(Emitter *e, const Strip *s, Val *inputs) {
    Combiner combiner = s->monoid.combiner;
    bool may_fail = false;
    for (int i = 0; i < combiner.width; i++) may_fail |= combiner.results[i]->may_fail;
    for (int i = 0; may_fail && i < s->groups * s->lanes * combiner.width; i++)
        inputs[i] = gen_select(e->g, s->exists[i / combiner.width / s->lanes], inputs[i],
                               identity_of(e, s->monoid)[i % combiner.width]);
}

static Strip scan_strip(Emitter *e, const Point *row, const Node *along, Val start, Unroll unroll) {
    Sizes *sizes = &e->c->sizes;
    Node *extent = ir_extent(along);
    int count = unroll.lanes * unroll.groups;
    Strip s = {scan_monoid(e, row), unroll.lanes, unroll.groups, .counts = counts_flags(e->task)};
    s.slides = size_is_known(sizes, extent) &&
               size_reaches(sizes, size_of_extent(sizes, extent), strip_length(unroll));
    s.points = NEW(e->arena, Point, count);
    s.exists = NEW(e->arena, Val, s.groups);
    s.within = NEW(e->arena, Val *, count);
    s.before = NEW(e->arena, Val *, s.groups);
    s.total = identity_of(e, s.monoid);
    place_strip(e, &s, row, along, start);
    Val *inputs = scan_inputs(e, s.points, count);
    blank_strays(e, &s, inputs);
    if (s.counts) count_strip(e, &s, inputs);
    for (int group = 0; !s.counts && group < s.groups; group++) scan_group(e, &s, group, inputs);
    return s;
}

static void finish_strip(Emitter *e, const Strip *s, const Val *prefix) {
    if (s->counts) finish_counts(e, s, *prefix);
    for (int group = 0; !s->counts && group < s->groups; group++) {
        const Val *before = combine(e, s->monoid, prefix, s->before[group]);
        int first = group * s->lanes;
        for (int i = first; i < first + s->lanes; i++)
            set_prefix(e, &s->points[i], combine(e, s->monoid, before, s->within[i]));
        GEN_IF (e->g, s->exists[group]) run_sinks(e, s->points + first, s->lanes);
    }
}

static void scan_by_warps(Emitter *e, Nodes iotas, const Node *along, Unroll unroll) {
    Gen *g = e->g;
    int warps = e->threads / WARP;
    Node *rows = ir_count(e->graph, iotas.items, iotas.count);
    Val count = index_value(e, rows), length = index_value(e, ir_extent(along));
    Val own = gen_add(g, gen_with(g, OP_MUL, gpu_block(g), warps), warp_of_thread(g));
    e->blocks = blocks_for(e, rows, warps);
    GEN_FOR (g, row, own, count, gen_with(g, OP_MUL, gpu_block_count(g), warps)) {
        Point p = {0};
        unflatten(e, iotas.items, iotas.count, local(e, row, 1), 1, &p);
        begin_riding(e, &p);
        Total carried = new_total(e, scan_monoid(e, &p), true);
        GEN_FOR (g, start, gen_int(g, 0), length, gen_int(g, strip_length(unroll))) {
            Strip strip = scan_strip(e, &p, along, start, unroll);
            finish_strip(e, &strip, total_so_far(e, carried));
            add_to_total(e, carried, strip.total);
        }
        end_riding(e, WARP);
    }
    end_kernel(e, "scan", "a warp a row");
}

static void scan_by_tiles(Emitter *e, Nodes iotas, const Node *along, Unroll unroll) {
    Gen *g = e->g;
    e->resident = e->c->tuning.scan_blocks * (counts_flags(e->task) ? 2 : 1);
    int tile_length = strip_length(unroll) * (e->threads / WARP);
    Node *rows = ir_count(e->graph, iotas.items, iotas.count);
    Node *tiles = ir_ceiling(e->graph, ir_extent(along), ir_int(e->graph, tile_length));
    e->blocks = index_mul(e, rows, tiles);

    Node *number = local(e, next_tile(e), 1);
    Node *row = iotas.count ? ir_binary(e->graph, OP_IDIV, number, tiles) : ir_int(e->graph, 0);
    Val tile = index_value(e, iotas.count ? ir_binary(e->graph, OP_IMOD, number, tiles) : number);
    Point p = {0};
    unflatten(e, iotas.items, iotas.count, row, 1, &p);
    Val start = gen_add(g, gen_with(g, OP_MUL, tile, tile_length),
                        gen_with(g, OP_MUL, warp_of_thread(g), strip_length(unroll)));
    Strip strip = scan_strip(e, &p, along, start, unroll);

    Monoid m = strip.monoid;
    Val *total, *earlier_warps = scan_warps(e, m, strip.total, &total);
    Lookback lookback = {m, lookback_words(e, m.combiner, rows, tiles, index_value(e, row)),
                         index_value(e, tiles), tile};
    const Val *prefix = combine(e, m, look_back(e, lookback, total), earlier_warps);
    begin_riding(e, &p);
    finish_strip(e, &strip, prefix);
    const int *ridden = end_riding_tile(e, index_value(e, number));
    end_kernel(e, "scan", "one pass, in tiles that look back");
    if (ridden) fold_ridden_tiles(begin_kernel(e->planner, e->task, e->threads), ridden, tiles);
}

/* As many elements for each thread as its registers hold. */
static Unroll strip_shape(Emitter *e, Node *extent, int most_items) {
    const Node *scan = e->task->node;
    Sizes *sizes = &e->c->sizes;
    Unroll unroll = unroll_of(e, scan, 1);
    int words = 0,
        work = cost_together(e->c, e->s->costs, scan->in, 2 * scan->is.width).work + cost_of_sinks(e).work;
    for (int i = 0; i < scan->is.width; i++) words += arr_type_size(scan->in[i]->is.type) > 4 ? 2 : 1;
    while (unroll.lanes > 4 || (unroll.lanes > 1 && !size_reaches(sizes, size_of_extent(sizes, extent),
                                                                  WARP * unroll.lanes / 2. + 1)))
        unroll.lanes /= 2;
    if (counts_flags(e->task) || !is_multiple(e, extent, unroll.lanes)) unroll.lanes = 1;
    int items = counts_flags(e->task) ? (most_items / 2 < WARP ? most_items / 2 : WARP)
                                      : most_items / words / (unroll.lanes == 1 ? 2 : 1);
    int affordable = 4 * e->c->tuning.unrolled_work / (work + 1);
    while (2 * unroll.lanes * unroll.groups <= (items < affordable ? items : affordable)) unroll.groups *= 2;
    return unroll;
}

/* With nothing to load or store along a row, threads gain nothing by sharing it. */
static bool is_all_on_chip(const Emitter *e) {
    const Task *task = e->task;
    bool on_chip = !task->scatters.count && !task->reads.count;
    EACH (node, task->stores) on_chip &= is_ridden_total(task, *node);
    return on_chip;
}

bool scan_in_parallel(Emitter *e) {
    Sizes *sizes = &e->c->sizes;
    Node *along;
    Nodes iotas = scan_rows(e, &along);
    Size length = size_of_extent(sizes, ir_extent(along)),
         rows = size_of_iotas(sizes, iotas.items, iotas.count);
    if (!size_reaches(sizes, length, SHORT_ROW)) return false;
    bool many_rows = size_reaches(sizes, rows, (double)device_threads(e->c) / WARP);
    if (along != e->task->shape.items[iotas.count] && size_reaches(sizes, rows, FEW_COLUMNS)) {
        if (size_reaches(sizes, rows, device_threads(e->c) / 4.) || !size_reaches(sizes, length, LONG_COLUMN))
            return false;
        scan_columns(e);
        return true;
    }
    if (is_all_on_chip(e) && size_reaches(sizes, rows, device_threads(e->c))) return false;
    if (many_rows || !size_reaches(sizes, length, WARP_ROW))
        scan_by_warps(e, iotas, along,
                      strip_shape(e, ir_extent(along), size_reaches(sizes, length, WARP_ROW) ? 16 : 4));
    else
        scan_by_tiles(e, iotas, along, strip_shape(e, ir_extent(along), e->c->tuning.scan_items));
    return true;
}
