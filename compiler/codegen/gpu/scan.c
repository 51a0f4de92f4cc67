/* A warp scans a strip: groups of 32 vectors, each thread holding one vector of every group, so that loads
 * and stores coalesce with no trip through shared memory. With many rows, a warp walks each one strip by
 * strip. With few, a block takes a tile of strips and looks back for its prefix, so each element is read
 * once. */
#include "compiler/codegen/gpu/scan.h"

enum { SHORT_ROW = 32, WARP_ROW = 2048 };

typedef struct Strip {
    Monoid monoid;
    int lanes, groups;
    Point *points;
    Val *exists;  /* by group: the thread's vector is inside the row */
    Val **within; /* by point: its prefix in its vector */
    Val **before; /* by group: all of the strip that comes before the thread's vector */
    Val *total;
    Val count; /* the total as a u32, if it counts flags */
} Strip;

static int strip_length(Unroll unroll) { return WARP * unroll.lanes * unroll.groups; }

/* A vector past the end stands on the row's first, so the loads need no branch. */
static void place_strip(Emitter *e, Strip *s, const Point *row, const Node *along, Val start) {
    Gen *g = e->g;
    Val length = index_value(e, ir_extent(along)),
        own = gen_add(g, start, gen_with(g, OP_MUL, lane_of_thread(g), s->lanes));
    for (int group = 0; group < s->groups; group++) {
        Val at = gen_with(g, OP_ADD, own, (int64_t)group * WARP * s->lanes);
        s->exists[group] = gen_less(g, at, length);
        Node *first = local(e, gen_select(g, s->exists[group], at, gen_int(g, 0)), s->lanes);
        for (int lane = 0; lane < s->lanes; lane++) {
            Point *p = &s->points[group * s->lanes + lane];
            *p = *row;
            p->at[along->is.number] = index_plus(e, first, lane);
        }
    }
}

/* Whether the scan counts flags, as under a filter. */
static bool counts_flags(const Node *scan) {
    const Node *plain = ir_plain_member(ir_as_reduction(scan).combiner, 0), *input = scan->in[0];
    return scan->is.width == 1 && plain && plain->is.op == OP_ADD && input->low == 0 && input->high == 1;
}

static void count_group(Emitter *e, Strip *s, int group, Val *flag) {
    Gen *g = e->g;
    Val votes = gpu_ballot(g, gen_with(g, OP_NE, *flag, 0));
    Val lower = gen_with(g, OP_SUB, gen_binary(g, OP_SHL, gen_number(g, ARR_U32, 1), lane_of_thread(g)), 1);
    Val before = gen_add(g, s->count, gen_unary(g, OP_POPCOUNT, gen_and(g, votes, lower)));
    s->count = gen_add(g, s->count, gen_unary(g, OP_POPCOUNT, votes));
    s->within[group] = e->task->node->is.flags & EXCLUSIVE ? identity_of(e, s->monoid) : flag;
    s->before[group] = COPY(e->arena, Val, (Val[]){gen_convert(g, flag->type, before)}, 1);
    s->total = COPY(e->arena, Val, (Val[]){gen_convert(g, flag->type, s->count)}, 1);
}

static void scan_group(Emitter *e, Strip *s, int group, Val *inputs) {
    Monoid m = s->monoid;
    int width = m.combiner.width;
    bool may_fail = false;
    for (int i = 0; i < width; i++) may_fail |= m.combiner.results[i]->may_fail;
    Val *own = identity_of(e, m);
    for (int i = group * s->lanes; i < (group + 1) * s->lanes; i++) {
        Val *input = inputs + (ptrdiff_t)i * width;
        if (may_fail) input = choose(e, width, s->exists[group], input, identity_of(e, m));
        Val *next = combine(e, m, own, input);
        s->within[i] = e->task->node->is.flags & EXCLUSIVE ? own : next;
        own = next;
    }
    const Val *through = warp_scan(e, m, own), *below = shuffle_all(e, SHUFFLE_UP, through, width, 1);
    Val is_first = gen_with(e->g, OP_EQ, lane_of_thread(e->g), 0);
    s->before[group] = combine(e, m, s->total, choose(e, width, is_first, identity_of(e, m), below));
    s->total = combine(e, m, s->total, shuffle_all(e, SHUFFLE_FROM, through, width, WARP - 1));
}

static Strip scan_strip(Emitter *e, const Point *row, const Node *along, Val start, Unroll unroll) {
    int count = unroll.lanes * unroll.groups;
    Strip s = {scan_monoid(e, row),
               unroll.lanes,
               unroll.groups,
               NEW(e->arena, Point, count),
               NEW(e->arena, Val, unroll.groups),
               NEW(e->arena, Val *, count),
               NEW(e->arena, Val *, unroll.groups)};
    place_strip(e, &s, row, along, start);
    Val *inputs = scan_inputs(e, s.points, count);
    s.total = identity_of(e, s.monoid);
    s.count = gen_number(e->g, ARR_U32, 0);
    for (int group = 0; group < s.groups; group++) {
        if (s.lanes == 1 && counts_flags(e->task->node))
            count_group(e, &s, group, inputs + group);
        else
            scan_group(e, &s, group, inputs);
    }
    return s;
}

static void finish_strip(Emitter *e, const Strip *s, const Val *prefix) {
    for (int group = 0; group < s->groups; group++) {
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
        Total carried = new_total(e, scan_monoid(e, &p), true);
        GEN_FOR (g, start, gen_int(g, 0), length, gen_int(g, strip_length(unroll))) {
            Strip strip = scan_strip(e, &p, along, start, unroll);
            finish_strip(e, &strip, total_so_far(e, carried));
            add_to_total(e, carried, strip.total);
        }
    }
    end_kernel(e, "scan", "a warp a row");
}

/* Gives what the block's earlier warps hold, and sets `all`. */
static Val *scan_warps(Emitter *e, Monoid m, const Val *own, Val **all) {
    Gen *g = e->g;
    int width = m.combiner.width, warps = e->threads / WARP;
    const Ptr *totals = shared_tuples(e, m, warps);
    GEN_IF (g, gen_with(g, OP_EQ, lane_of_thread(g), 0))
        store_tuple(e, totals, width, warp_of_thread(g), own);
    gpu_barrier(g);
    Val which = gen_with(g, OP_AND, gpu_thread(g), warps - 1), *each = load_tuple(e, totals, width, which);
    *all = team_fold(e, m, each, warps);
    return team_fold(e, m, choose(e, width, gen_less(g, which, warp_of_thread(g)), each, identity_of(e, m)),
                     warps);
}

static void scan_by_tiles(Emitter *e, Nodes iotas, const Node *along, Unroll unroll) {
    Gen *g = e->g;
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
    finish_strip(e, &strip, combine(e, m, look_back(e, lookback, total), earlier_warps));
    end_kernel(e, "scan", "one pass, in tiles that look back");
}

/* As many elements for each thread as its registers hold. */
static Unroll strip_shape(Emitter *e, Node *extent, int most_items) {
    const Node *scan = e->task->node;
    Unroll unroll = unroll_of(e, scan, 1);
    int bytes = 0,
        work = cost_together(e->c, e->s->costs, scan->in, 2 * scan->is.width).work + cost_of_sinks(e).work;
    for (int i = 0; i < scan->is.width; i++) bytes += arr_type_size(scan->in[i]->is.type) > 4 ? 8 : 4;
    if (unroll.lanes > 4) unroll.lanes = 4;
    bool packs = counts_flags(scan) && e->task->scatters.count; /* then neighbouring lanes write neighbours */
    if (packs) bytes = 4;
    if (packs || !is_multiple(e, extent, unroll.lanes)) unroll.lanes = 1;
    int items = 4 * most_items / bytes / (unroll.lanes == 1 ? 2 : 1),
        affordable = 2 * e->c->tuning.unrolled_work / (work + 1);
    while (2 * unroll.lanes * unroll.groups <= (items < affordable ? items : affordable)) unroll.groups *= 2;
    return unroll;
}

bool scan_in_parallel(Emitter *e) {
    Sizes *sizes = &e->c->sizes;
    Node *along;
    Nodes iotas = scan_rows(e, &along);
    Size length = size_of_extent(sizes, ir_extent(along)),
         rows = size_of_iotas(sizes, iotas.items, iotas.count);
    if (!size_reaches(sizes, length, SHORT_ROW)) return false;
    bool many_rows = size_reaches(sizes, rows, (double)device_threads(e->c) / WARP);
    if (many_rows && along != e->task->shape.items[iotas.count]) return false;
    if (many_rows || !size_reaches(sizes, length, WARP_ROW))
        scan_by_warps(e, iotas, along,
                      strip_shape(e, ir_extent(along), size_reaches(sizes, length, WARP_ROW) ? 16 : 4));
    else
        scan_by_tiles(e, iotas, along, strip_shape(e, ir_extent(along), e->c->tuning.scan_items));
    return true;
}
