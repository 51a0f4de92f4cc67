/* Bundles of rows, and the strips of them that threads hold. */
#include "compiler/codegen/gpu/strips.h"

enum { LINE_BYTES = 128 }; /* of the cache */

Node *count_bundles(Emitter *e, Nodes iotas) {
    Node *rows = ir_count(e->graph, iotas.items, iotas.count);
    return e->abreast == 1 ? rows : ir_ceiling(e->graph, rows, ir_int(e->graph, e->abreast));
}

Val enter_bundle(Emitter *e, Nodes iotas, Node *bundle, Point *p) {
    Gen *g = e->g;
    Val exists = gen_number(g, ARR_BOOL, true);
    Node *row = bundle;
    if (e->abreast > 1) {
        Val own = gen_add(g, index_value(e, index_times(e, bundle, e->abreast)), place_abreast(e));
        Val count = index_value(e, ir_count(e->graph, iotas.items, iotas.count));
        exists = gen_less(g, own, count);
        row = local(e, gen_binary(g, OP_MIN, own, gen_with(g, OP_SUB, count, 1)), 1);
    }
    unflatten(e, iotas.items, iotas.count, row, 1, p);
    return exists;
}

/* In the outermost scope, where a held row's positions are worked out. */
void form_teams(Emitter *e, int size) {
    GEN_IN (e->g, e->root) e->team = (Team){local(e, place_in_team(e, size), 1), ir_int(e->graph, size)};
}

/* ---- Positions */

Held new_held(Emitter *e, Node *length, int lanes, int most_groups) {
    return (Held){length, lanes, 0, NEW(e->arena, Node *, lanes * most_groups),
                  NEW(e->arena, Val, most_groups)};
}

void add_strip(Emitter *e, Held *held, int groups, Node *start, Node *end, bool slides) {
    Gen *g = e->g;
    int lanes = held->lanes;
    int64_t step = e->team.size->high * lanes, whole = step * groups;
    Node *own = index_times(e, e->team.lane, lanes);
    Node *slid = end && slides ? ir_binary(e->graph, OP_MIN, start, index_plus(e, end, -whole)) : start;
    Val back = gen_with(g, OP_MIN, index_value(e, ir_binary(e->graph, OP_SUB, start, slid)), whole);
    Val overlap = gen_convert(g, ARR_I32, gen_sub(g, back, index_value(e, own)));
    Node *first = local(e, index_value(e, index_add(e, slid, own)), lanes);
    for (int group = 0; group < groups; group++) {
        Node *at = index_plus(e, first, group * step);
        Val exists = !end     ? gen_number(g, ARR_BOOL, true)
                     : slides ? gen_with(g, OP_LE, overlap, group * step)
                              : gen_less(g, index_value(e, at), index_value(e, end));
        if (end && !slides) at = local(e, gen_select(g, exists, index_value(e, at), gen_int(g, 0)), lanes);
        for (int lane = 0; lane < lanes; lane++)
            held->positions[held->groups * lanes + lane] = index_plus(e, at, lane);
        held->exists[held->groups++] = exists;
    }
}

Point *held_points(Emitter *e, Held held, const Point *row, const Node *along) {
    Point *points = NEW(e->arena, Point, held.lanes * held.groups);
    for (int i = 0; i < held.lanes * held.groups; i++) {
        points[i] = *row;
        points[i].at[along->is.number] = held.positions[i];
    }
    return points;
}

/* ---- Fetching ahead */

void fetch_into_cache(Emitter *e, Accesses wanted) {
    Accesses loads = loads_for(e, wanted);
    EACH (load, loads) gpu_fetch_into_cache(e->g, address_of(e, load->node, &load->point, READ_ONLY));
}

static void fetch_position(Emitter *e, const Node *reduction, Point p, Val at) {
    p.at[ir_as_reduction(reduction).iota->is.number] = local(e, at, 1);
    Accesses wanted = {0};
    for (int i = 0; i < reduction->is.width; i++) PUSH(e->arena, wanted, (Access){reduction->in[i], p});
    fetch_into_cache(e, wanted);
}

/* Columns gain nothing by it. What is on its way must leave most of the cache to the rest. */
void fetch_next_wave(Emitter *e, const Node *reduction, Node *number, int length, FindStretch *find,
                     const void *env) {
    Gen *g = e->g;
    Cost cost = cost_of_all(e->s->costs, reduction->in, reduction->is.width);
    if (!cost.bytes || e->abreast > 1 || !gpu_can_fetch(g)) return;
    int ahead = device_processors(e->c) * e->resident * e->c->tuning.fetch_percent / 100;
    int room = e->c->options.target.cache_bytes / 4 / (length * cost.bytes), step = LINE_BYTES / cost.bytes;
    Val later = index_value(e, index_plus(e, number, ahead < room ? ahead : room));
    GEN_IF (g, gen_less(g, later, index_value(e, e->blocks))) {
        Stretch stretch = find(e, local(e, later, 1), env);
        Val end = index_value(
            e, ir_binary(e->graph, OP_MIN, index_plus(e, stretch.start, length), ir_length(reduction)));
        Val first = gen_add(g, index_value(e, stretch.start), gen_with(g, OP_MUL, gpu_thread(g), step));
        for (int past = 0; past < length; past += e->threads * step) {
            Val at = gen_with(g, OP_ADD, first, past);
            GEN_IF (g, gen_less(g, at, end)) fetch_position(e, reduction, stretch.row, at);
        }
    }
}

/* ---- Holding */

/* 1, 2, 3, 4, 6, 8, 12, 16, 20 and so on. */
static int next_count(int count) { return count + (count < 4 ? 1 : count < 8 ? 2 : 4); }

/* Shares differ by a vector at most, and the longer ones come first. */
static Node *start_of_share(Emitter *e, Node *vectors, Node *tiles, Node *tile) {
    Graph *g = e->graph;
    return index_add(e, index_mul(e, tile, ir_binary(g, OP_IDIV, vectors, tiles)),
                     ir_binary(g, OP_MIN, tile, ir_binary(g, OP_IMOD, vectors, tiles)));
}

void hold_row(Emitter *e, Node *length, Cost cost, const Relay *relay) {
    Sizes *sizes = &e->c->sizes;
    int team = (int)e->team.size->high;
    int lanes = e->abreast > 1 ? 1 : lanes_in_vector(cost.bytes);
    Size size = size_of_extent(sizes, length);
    if (!size_is_known(sizes, length) || !size_reaches(sizes, size, 1)) return;
    while (lanes > 1 && !(is_multiple(e, length, lanes) && size_reaches(sizes, size, team * lanes / 2. + 1)))
        lanes /= 2;

    Node *start = ir_int(e->graph, 0), *end = length;
    if (relay) {
        Node *vectors = ir_binary(e->graph, OP_IDIV, length, ir_int(e->graph, lanes));
        start = index_times(e, start_of_share(e, vectors, relay->tiles, relay->tile), lanes);
        end = index_times(e, start_of_share(e, vectors, relay->tiles, index_plus(e, relay->tile, 1)), lanes);
        size = size_of_extent(sizes, index_times(e, ir_ceiling(e->graph, vectors, relay->tiles), lanes));
    }
    int step = team * lanes, sure = 0, groups = 1;
    for (; size_reaches(sizes, size, step * groups + 1.); groups = next_count(groups)) {
        sure = groups;
        if (lanes * next_count(groups) > e->c->tuning.held_items) return;
    }
    e->held = new_held(e, length, lanes, groups);
    add_strip(e, &e->held, sure, start, NULL, true);
    add_strip(e, &e->held, groups - sure, index_plus(e, start, (int64_t)sure * step), end, sure > 0);
}
