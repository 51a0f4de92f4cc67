/* A warp packs what its strip keeps into shared memory, which frees its registers while the tile looks back,
 * and then writes that out in whole lines. The last element is left to the plain scan, and so is whatever is
 * done only there, such as storing the count. */
#include "compiler/codegen/gpu/filter.h"

#include "compiler/codegen/gpu/scan.h"

enum { LANES = 4, GROUPS_IN_A_WORD = 8, COPIED_ITEMS = 4 };

/* A member of a scatter that packs. */
typedef struct Stream {
    Node *scatter;
    int place;
    Ptr staged; /* the warp's */
} Stream;

typedef struct Filter {
    LIST(Stream) streams;
    int bytes; /* of an element of them all */
} Filter;

/* ---- Recognising */

static bool reads_scan(Emitter *e, Map *seen, const Node *node) {
    if (node == e->task->node) return true;
    void **visited = map_slot(e->arena, seen, &node->id, sizeof node->id);
    if (*visited || !node->axes || is_loaded(e, node)) return false;
    *visited = seen;
    for (int i = 0; i < node->count; i++)
        if (reads_scan(e, seen, node->in[i])) return true;
    return false;
}

static bool packs(Emitter *e, Scatter scatter) {
    const Node *scan = e->task->node;
    bool at_count =
        scatter.rank == 1 && scatter.at[0]->is.kind == NODE_MEMBER && scatter.at[0]->in[0] == scan;
    if (!at_count || !scatter.unique || scatter.combiner.width ||
        ir_extent(scatter.shape[0]) != ir_extent(scatter.domain[0]) ||
        scan->in[0] != ir_convert(e->graph, ARR_I64, scatter.mask))
        return false;
    Map seen = {0};
    for (int i = 0; i < scatter.width; i++)
        if (reads_scan(e, &seen, scatter.values[i])) return false;
    return true;
}

static bool writes_only_last(Emitter *e, Scatter scatter) {
    Node *iota = scatter.domain[0];
    bool can_fail = scatter.mask->may_fail;
    return !can_fail && scatter.mask == ir_binary(e->graph, OP_EQ, iota, index_plus(e, ir_extent(iota), -1));
}

static bool find_streams(Emitter *e, Filter *f) {
    const Task *task = e->task;
    const Node *plain = ir_plain_member(ir_as_reduction(task->node).combiner, 0);
    if (task->shape.count > 1 || task->stores.count || task->node->is.width > 1 || !plain ||
        plain->is.op != OP_ADD || !(task->node->is.flags & EXCLUSIVE))
        return false;
    EACH (node, task->scatters) {
        Scatter scatter = ir_as_scatter(*node);
        if (writes_only_last(e, scatter)) continue;
        if (!packs(e, scatter)) return false;
        for (int i = 0; i < scatter.width; i++) {
            PUSH(e->arena, f->streams, (Stream){*node, i});
            f->bytes += (int)arr_type_size(scatter.values[i]->is.type);
        }
    }
    return f->streams.count;
}

/* ---- Packing */

static Access value_of(const Emitter *e, const Stream *stream, const Point *p) {
    Scatter scatter = ir_as_scatter(stream->scatter);
    return (Access){scatter.values[stream->place], point_for(e, scatter.domain, 1, p)};
}

static Access flag_of(const Emitter *e, const Filter *f, const Point *p) {
    Scatter scatter = ir_as_scatter(f->streams.items->scatter);
    return (Access){scatter.mask, point_for(e, scatter.domain, 1, p)};
}

static Val value_at(Emitter *e, Access access) { return element(e, access.node, &access.point); }

static void load_strip(Emitter *e, const Filter *f, const Point *points, int count) {
    Accesses wanted = {0};
    for (const Point *p = points; p < points + count; p++) {
        PUSH(e->arena, wanted, flag_of(e, f, p));
        EACH (stream, f->streams) PUSH(e->arena, wanted, value_of(e, stream, p));
    }
    prefetch(e, wanted);
}

/* A nibble for each group, with a bit for each element that is kept. */
static Val flags_of(Emitter *e, const Filter *f, Held strip, const Point *points) {
    Gen *g = e->g;
    Val flags = gen_number(g, ARR_U32, 0);
    for (int i = 0; i < strip.groups * strip.lanes; i++) {
        Val keeps = gen_and(g, strip.exists[i / strip.lanes], value_at(e, flag_of(e, f, &points[i])));
        Val with = gen_with(g, OP_OR, flags, (int64_t)1 << (LANES * (i / strip.lanes) + i % strip.lanes));
        flags = gen_select(g, keeps, with, flags);
    }
    return flags;
}

/* Adds neighbouring fields of that many bits, which `mask` picks. */
static Val add_fields(Gen *g, Val word, int bits, uint32_t mask) {
    return gen_add(g, gen_with(g, OP_AND, word, mask),
                   gen_with(g, OP_AND, gen_with(g, OP_SHR, word, bits), mask));
}

/* Two words have a byte for each group: the even ones and the odd ones. */
static Val count_in(Gen *g, const Val *words, int group) {
    return gen_with(g, OP_AND, gen_with(g, OP_SHR, words[group % 2], (int64_t)8 * (group / 2)), UINT8_MAX);
}

static void stage_group(Emitter *e, const Stream *stream, const Point *points, int lanes, Val flags,
                        Val first) {
    Gen *g = e->g;
    int64_t size = (int64_t)arr_type_size(stream->staged.type);
    Val at = gen_with(g, OP_MUL, first, size); /* in bytes, which saves a multiply for each */
    for (int lane = 0; lane < lanes; lane++) {
        Val keeps = gen_with(g, OP_NE, gen_with(g, OP_AND, flags, 1 << lane), 0);
        Val value = value_at(e, value_of(e, stream, &points[lane]));
        Ptr bytes = gen_offset(g, (Ptr){stream->staged.ref, ARR_U8}, at);
        GEN_IF (g, keeps) gen_set(g, (Ptr){bytes.ref, stream->staged.type}, value);
        at = gen_select(g, keeps, gen_with(g, OP_ADD, at, size), at);
    }
}

/* Stages some groups behind the `kept` elements before them, and gives the new count. Their counts share
 * words, so two scans across the warp serve them all. */
static Val pack_groups(Emitter *e, const Filter *f, Held strip, const Point *points, Val kept) {
    Gen *g = e->g;
    Val flags = flags_of(e, f, strip, points), before[2], all[2];
    Val counts = add_fields(g, add_fields(g, flags, 1, 0x55555555), 2, 0x33333333);
    for (int odd = 0; odd < 2; odd++) {
        Val own = gen_with(g, OP_AND, gen_with(g, OP_SHR, counts, (int64_t)LANES * odd), 0x0f0f0f0f);
        Val through = warp_running_sum(g, own);
        before[odd] = gen_sub(g, through, own);
        all[odd] = gpu_shuffle(g, SHUFFLE_FROM, through, gen_int(g, WARP - 1));
    }
    for (int group = 0; group < strip.groups; group++, points += strip.lanes) {
        Val own = gen_with(g, OP_SHR, flags, (int64_t)LANES * group),
            first = gen_add(g, kept, count_in(g, before, group));
        EACH (stream, f->streams) stage_group(e, stream, points, strip.lanes, own, first);
        kept = gen_add(g, kept, count_in(g, all, group));
    }
    return kept;
}

static Val pack_strip(Emitter *e, Filter *f, const ScanTile *tile) {
    Gen *g = e->g;
    Held strip = tile->strip;
    int items = strip.lanes * strip.groups;
    EACH (stream, f->streams) {
        Ptr all = gpu_shared(g, value_of(e, stream, &tile->row).node->is.type, e->threads * items);
        stream->staged = gen_offset(g, all, gen_with(g, OP_MUL, warp_of_thread(g), (int64_t)WARP * items));
    }
    const Point *points = held_points(e, strip, &tile->row, tile->along);
    load_strip(e, f, points, items);
    Val kept = gen_number(g, ARR_U32, 0);
    for (int first = 0; first < strip.groups; first += GROUPS_IN_A_WORD) {
        int left = strip.groups - first;
        Held some = {.lanes = strip.lanes,
                     left < GROUPS_IN_A_WORD ? left : GROUPS_IN_A_WORD,
                     .exists = strip.exists + first};
        kept = pack_groups(e, f, some, points + (ptrdiff_t)first * strip.lanes, kept);
    }
    return kept;
}

static void copy_out(Emitter *e, const Stream *stream, Val first, Val kept) {
    Gen *g = e->g;
    Buffer *dest = fate_of(e->s, stream->scatter)->outputs[stream->place];
    Ptr to = gen_offset(g, storage_of(e, dest, WRITTEN).base, first);
    Val skew = gen_with(g, OP_AND, first, WARP - 1), end = gen_convert(g, ARR_I32, kept);
    Val start = gen_convert(g, ARR_I32, gen_sub(g, lane_of_thread(g), skew));
    GEN_FOR (g, turn, start, end, gen_number(g, ARR_I32, (int64_t)COPIED_ITEMS * WARP)) {
        Ptr from = gen_offset(g, stream->staged, turn), into = gen_offset(g, to, turn);
        for (int64_t at = 0; at < (int64_t)COPIED_ITEMS * WARP; at += WARP)
            GEN_IF (g, gen_less(g, gen_convert(g, ARR_U32, gen_with(g, OP_ADD, turn, at)), kept))
                gen_store(g, into, gen_int(g, at), gen_load(g, from, gen_int(g, at)));
    }
}

/* As many elements as shared memory and the registers hold; no groups if not even one does. */
static Unroll strip_shape(Emitter *e, const Filter *f, Node *extent) {
    Sizes *sizes = &e->c->sizes;
    Nodes inputs = {0};
    PUSH(e->arena, inputs, ir_as_scatter(f->streams.items->scatter).mask);
    EACH (stream, f->streams) PUSH(e->arena, inputs, ir_as_scatter(stream->scatter).values[stream->place]);
    Cost cost = cost_together(e->c, e->s->costs, inputs.items, inputs.count);
    int widest = cost.bytes > f->bytes ? cost.bytes : f->bytes;
    int items = e->c->tuning.filter_items * 4 / (widest > 2 ? widest : 2);
    int affordable = 4 * e->c->tuning.unrolled_work / (cost.work + 1) + 1;
    if (affordable < items) items = affordable;
    int lanes = cost.bytes > 4 ? VECTOR_BYTES / cost.bytes : LANES;
    if (lanes > items || !size_surely_reaches(sizes, extent, LANES + 1)) lanes = 1;
    return (Unroll){lanes, items / lanes};
}

bool launch_filter(Emitter *e, Node *extent) {
    Gen *g = e->g;
    Filter f = {0};
    Unroll unroll = find_streams(e, &f) ? strip_shape(e, &f, extent) : (Unroll){0};
    if (!unroll.groups) return false;
    e->resident = e->c->tuning.filter_blocks;
    form_teams(e, WARP);
    Node *but_last = ir_binary(e->graph, OP_MAX, index_plus(e, extent, -1), ir_int(e->graph, 0));
    Node *vectors = ir_binary(e->graph, OP_IDIV, but_last, ir_int(e->graph, unroll.lanes));
    ScanTile tile = take_tile(e, unroll, index_times(e, vectors, unroll.lanes));
    Val kept = pack_strip(e, &f, &tile);

    Monoid m = scan_monoid(e, &tile.row);
    Val *total, earlier_warps = *scan_warps(e, m, (Val[]){gen_convert(g, ARR_I64, kept)}, &total);
    fetch_later_tile(e, &tile);
    Val earlier_tiles = *look_back(e, m, tile.relay, total);
    EACH (stream, f.streams) copy_out(e, stream, gen_add(g, earlier_tiles, earlier_warps), kept);
    scan_rest(e, &tile, (Val[]){gen_add(g, earlier_tiles, *total)});
    end_kernel(e, "filter", "one pass, in tiles that look back");
    return true;
}
