/* A team scans a strip: groups of vectors, each thread holding one vector of every group, so that loads and
 * stores coalesce with no trip through shared memory. With many rows, a team walks each one strip by strip.
 * With few, a block takes a tile of strips and looks back for its prefix, so each element is read once. Rows
 * that run across memory lie abreast, and then a team is a warp's lanes that have the same row. */
#include "compiler/codegen/gpu/scan.h"

#include "compiler/analysis/panels.h"
#include "compiler/codegen/gpu/filter.h"
#include "compiler/codegen/gpu/slab.h"

enum { WARP_ROW = 2048, LONG_COLUMN = 256, TEAM_ITEMS = 8, MOST_LANES = 4 };

typedef struct Strip {
    Monoid monoid;
    Held held;
    Point *points;
    Val **within; /* by point: its prefix in its vector, or in the strip if it is the whole vector */
    Val **before; /* by group: all of the strip that comes before the thread's vector */
    Val *total;
} Strip;

static int team_size(const Emitter *e) { return (int)e->team.size->high; }
static int strip_length(const Emitter *e, Unroll unroll) {
    return team_size(e) * unroll.lanes * unroll.groups;
}

static Held lay_strip(Emitter *e, Unroll unroll, Node *start, Node *end) {
    Held held = new_held(e, end, unroll.lanes, unroll.groups);
    add_strip(e, &held, unroll.groups, start, end,
              size_surely_reaches(&e->c->sizes, end, strip_length(e, unroll)));
    return held;
}

/* ---- A strip */

static void scan_group(Emitter *e, Strip *s, int group, Val *inputs) {
    Monoid m = s->monoid;
    int width = m.combiner.width, lanes = s->held.lanes, team = team_size(e);
    bool exclusive = e->task->node->is.flags & EXCLUSIVE;
    Val *own = identity_of(e, m);
    for (int i = group * lanes; i < (group + 1) * lanes; i++) {
        Val *next = combine(e, m, own, inputs + (ptrdiff_t)i * width);
        s->within[i] = exclusive ? own : next;
        own = next;
    }
    Val *through = team_scan(e, m, choose(e, width, s->held.exists[group], own, identity_of(e, m)), team);
    Val *prefix =
        combine(e, m, s->total, lanes > 1 || exclusive ? from_previous(e, m, through, team) : through);
    *(lanes > 1 ? &s->before[group] : &s->within[group]) = prefix;
    s->total = combine(e, m, s->total, from_last(e, m, through, team));
}

/* A combiner that can fail must not see elements out of their order. */
static void blank_strays(Emitter *e, const Strip *s, Val *inputs) {
    Combiner combiner = s->monoid.combiner;
    bool may_fail = false;
    for (int i = 0; i < combiner.width; i++) may_fail |= combiner.results[i]->may_fail;
    for (int i = 0; may_fail && i < s->held.groups * s->held.lanes * combiner.width; i++)
        inputs[i] = gen_select(e->g, s->held.exists[i / combiner.width / s->held.lanes], inputs[i],
                               identity_of(e, s->monoid)[i % combiner.width]);
}

static Strip scan_strip(Emitter *e, const Point *row, const Node *along, Held held) {
    int count = held.lanes * held.groups;
    Strip s = {scan_monoid(e, row), held, held_points(e, held, row, along), NEW(e->arena, Val *, count),
               NEW(e->arena, Val *, held.groups)};
    s.total = identity_of(e, s.monoid);
    Val *inputs = scan_inputs(e, s.points, count);
    blank_strays(e, &s, inputs);
    for (int group = 0; group < held.groups; group++) scan_group(e, &s, group, inputs);
    return s;
}

static void finish_strip(Emitter *e, const Strip *s, const Val *prefix, Val row_exists) {
    for (int group = 0, lanes = s->held.lanes; group < s->held.groups; group++) {
        const Val *before = lanes > 1 ? combine(e, s->monoid, prefix, s->before[group]) : prefix;
        int first = group * lanes;
        for (int i = first; i < first + lanes; i++)
            set_prefix(e, &s->points[i], combine(e, s->monoid, before, s->within[i]));
        GEN_IF (e->g, gen_and(e->g, row_exists, s->held.exists[group]))
            run_sinks(e, s->points + first, lanes);
    }
}

/* ---- A team for each row */

static void scan_bundle(Emitter *e, Node *bundle, Val exists, void *env) {
    Gen *g = e->g;
    const Unroll *unroll = env;
    Node *along;
    Point p = {0};
    exists = gen_and(g, exists, enter_bundle(e, scan_rows(e, &along), bundle, &p));
    Node *length = ir_extent(along);
    begin_riding(e, &p);
    Total carried = new_total(e, scan_monoid(e, &p), !is_short(length));
    GEN_FOR (g, start, gen_int(g, 0), index_value(e, length), gen_int(g, strip_length(e, *unroll))) {
        Strip strip = scan_strip(e, &p, along, lay_strip(e, *unroll, local(e, start, unroll->lanes), length));
        finish_strip(e, &strip, total_so_far(e, carried), exists);
        add_to_total(e, carried, strip.total);
        if (e->abreast > 1) gpu_barrier(g); /* warps that keep step share their lines */
    }
    GEN_IF (g, exists) end_riding(e, team_size(e));
}

static void scan_by_teams(Emitter *e, Unroll unroll) {
    Node *along;
    Nodes iotas = scan_rows(e, &along);
    bool is_last = along == e->task->shape.items[iotas.count];
    if (!is_last || !walk_slabs(e, iotas.count, scan_bundle, &unroll))
        walk_teams(e, count_bundles(e, iotas), scan_bundle, &unroll);
    end_kernel(e, "scan", threads_a_row(e));
}

/* ---- Tiles */

/* Neighbouring bundles run together. */
static Relay relay_for(Emitter *e, Node *bundles, Node *tiles, Node *number) {
    return (Relay){bundles, ir_binary(e->graph, OP_IMOD, number, bundles), tiles,
                   ir_binary(e->graph, OP_IDIV, number, bundles)};
}

static Stretch find_tile(Emitter *e, Node *number, const void *env) {
    const ScanTile *tile = env;
    Relay relay = relay_for(e, tile->relay.bundles, tile->relay.tiles, number);
    Node *along;
    Point p = {0};
    enter_bundle(e, scan_rows(e, &along), relay.bundle, &p);
    return (Stretch){point_of(e, e->task->node, &p), index_times(e, relay.tile, tile->length)};
}

void fetch_later_tile(Emitter *e, const ScanTile *tile) {
    fetch_next_wave(e, e->task->node, tile->number, tile->length, find_tile, tile);
}

ScanTile take_tile(Emitter *e, Unroll unroll, Node *end) {
    ScanTile tile = {.end = end};
    Nodes iotas = scan_rows(e, &tile.along);
    Node *bundles = count_bundles(e, iotas);
    int strip = strip_length(e, unroll), length = strip * (e->threads / WARP);
    Node *tiles = ir_ceiling(e->graph, ir_extent(tile.along), ir_int(e->graph, length));
    e->blocks = index_mul(e, bundles, tiles);
    tile.number = local(e, next_tile(e), 1);
    tile.relay = relay_for(e, bundles, tiles, tile.number);
    tile.length = length;
    tile.exists = enter_bundle(e, iotas, tile.relay.bundle, &tile.row);
    Node *start = index_add(e, index_times(e, tile.relay.tile, length),
                            index_times(e, local(e, warp_of_thread(e->g), 1), strip));
    tile.strip = lay_strip(e, unroll, start, end);
    return tile;
}

void scan_rest(Emitter *e, const ScanTile *tile, const Val *prefix) {
    Gen *g = e->g;
    Node *extent = ir_extent(tile->along);
    if (tile->end == extent) return;
    Val is_last = gen_binary(g, OP_EQ, index_value(e, index_plus(e, tile->relay.tile, 1)),
                             index_value(e, tile->relay.tiles));
    GEN_IF (g, gen_and(g, is_last, is_first_thread(g))) {
        Total total = new_total(e, scan_monoid(e, &tile->row), false);
        set_total(e, total, prefix);
        scan_part(e, &tile->row, tile->end, extent, total, (Unroll){1, 1});
    }
}

static void scan_by_tiles(Emitter *e, Unroll unroll, Node *end) {
    ScanTile tile = take_tile(e, unroll, end);
    Strip strip = scan_strip(e, &tile.row, tile.along, tile.strip);
    Monoid m = strip.monoid;
    Val *total, *earlier_warps = scan_warps(e, m, strip.total, &total);
    fetch_later_tile(e, &tile);
    const Val *earlier_tiles = look_back(e, m, tile.relay, total);
    begin_riding(e, &tile.row);
    finish_strip(e, &strip, combine(e, m, earlier_tiles, earlier_warps), tile.exists);
    if (end != ir_extent(tile.along)) scan_rest(e, &tile, combine(e, m, earlier_tiles, total));
    Node *place = index_add(e, index_mul(e, tile.relay.bundle, tile.relay.tiles), tile.relay.tile);
    const int *ridden = end_riding_tile(e, index_value(e, place));
    end_kernel(e, "scan", "one pass, in tiles that look back");
    if (ridden) fold_ridden_tiles(begin_kernel(e->planner, e->task, e->threads), ridden, tile.relay.tiles);
}

/* ---- Choosing */

static int lanes_for(Emitter *e, const Node *extent) {
    Sizes *sizes = &e->c->sizes;
    int lanes = e->abreast > 1 ? 1 : unroll_of(e, e->task->node, 1).lanes, stored = cost_of_sinks(e).bytes;
    while (lanes > 1 && (lanes > MOST_LANES || lanes * stored > VECTOR_BYTES ||
                         !size_reaches(sizes, size_of_extent(sizes, extent), team_size(e) * lanes / 2. + 1)))
        lanes /= 2;
    return lanes;
}

/* The `present` member of an operator with no known identity takes none. */
static int registers_for(const Node *input) {
    if (input->is.type == ARR_BOOL && ir_is_const(input)) return 0;
    return arr_type_size(input->is.type) > 4 ? 2 : 1;
}

/* As many elements for each thread as its registers hold. */
static Unroll strip_shape(Emitter *e, int lanes, int registers) {
    const Node *scan = e->task->node;
    int words = 0,
        work = cost_together(e->c, e->s->costs, scan->in, 2 * scan->is.width).work + cost_of_sinks(e).work;
    for (int i = 0; i < scan->is.width; i++) words += registers_for(scan->in[i]);
    int items = registers / (words ? words : 1), affordable = 4 * e->c->tuning.unrolled_work / (work + 1);
    int groups = (items < affordable ? items : affordable) / lanes;
    return (Unroll){lanes, groups ? groups : 1};
}

/* Each thread gets several elements of the row, and a short row is one thread's. */
static int team_for(Emitter *e, Size length) {
    Sizes *sizes = &e->c->sizes;
    int team = WARP / e->abreast;
    if (e->abreast > 1 || e->task->rider) return team;
    if (!size_reaches(sizes, length, SHORT_EXTENT + 1)) return 1;
    while (!size_reaches(sizes, length, team * TEAM_ITEMS)) team /= 2;
    return team;
}

static void launch_teams(Emitter *e, Node *extent) {
    Sizes *sizes = &e->c->sizes;
    Size length = size_of_extent(sizes, extent);
    int team = team_for(e, length);
    form_teams(e, team);
    int lanes = lanes_for(e, extent);
    while (!is_multiple(e, extent, lanes)) lanes /= 2;
    Unroll unroll = strip_shape(e, lanes, e->c->tuning.team_scan_items);
    if (team == 1 && is_short(extent) && extent->high > 0 && extent->high <= unroll.groups * lanes)
        unroll.groups = (int)extent->high / lanes;
    else if (e->abreast > 1 && unroll.groups > TEAM_ITEMS)
        unroll.groups = TEAM_ITEMS;
    while (unroll.groups > 1 && !size_reaches(sizes, length, strip_length(e, unroll))) unroll.groups /= 2;
    scan_by_teams(e, unroll);
}

/* A single row starts at a vector, whatever its length. */
static void launch_tiles(Emitter *e, Node *extent, bool is_single) {
    const Tuning *tuning = &e->c->tuning;
    form_teams(e, WARP / e->abreast);
    int lanes = lanes_for(e, extent);
    if (!is_single || !size_surely_reaches(&e->c->sizes, extent, lanes))
        while (!is_multiple(e, extent, lanes)) lanes /= 2;
    Node *vectors = ir_binary(e->graph, OP_IDIV, extent, ir_int(e->graph, lanes));
    Node *end = is_multiple(e, extent, lanes) ? extent : index_times(e, vectors, lanes);
    int items = tuning->scan_items;
    e->resident = tuning->scan_blocks;
    if (e->abreast > 1)
        items = tuning->column_scan_items, e->resident = tuning->column_scan_blocks;
    else if (lanes == 1)
        items = tuning->lone_scan_items, e->resident = tuning->lone_scan_blocks;
    if (bytes_of_total(e->task->node) > VECTOR_BYTES)
        e->resident = tuning->scan_blocks;  /* or it would spill */
    if (e->task->rider) items -= items / 8; /* it may need the inputs too */
    scan_by_tiles(e, strip_shape(e, lanes, items), end);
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
    Node *extent = ir_extent(along);
    Size length = size_of_extent(sizes, extent), rows = size_of_iotas(sizes, iotas.items, iotas.count);
    int threads = device_threads(e->c);
    if (!size_reaches(sizes, length, WARP) && (e->task->rider || !size_reaches(sizes, rows, threads / 4.)))
        return false;
    if (is_all_on_chip(e) && size_reaches(sizes, rows, threads)) return false;
    if (along != e->task->shape.items[iotas.count])
        e->abreast = abreast_for(e->c, size_of_iotas(sizes, iotas.items + iotas.count - 1, 1), WARP);
    while (e->abreast > 1 && e->abreast * bytes_of_total(e->task->node) > WARP * TOTAL_BYTES) e->abreast /= 2;
    int team = WARP / e->abreast;
    bool is_short_row = !size_reaches(sizes, length, e->abreast > 1 ? LONG_COLUMN * team : WARP_ROW);
    if (is_short_row || size_reaches(sizes, rows, threads / (e->abreast > 1 ? 5. : 2.) / team))
        launch_teams(e, extent);
    else if (!launch_filter(e, extent))
        launch_tiles(e, extent, !iotas.count);
    return true;
}
