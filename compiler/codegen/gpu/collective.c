#include "compiler/codegen/gpu/collective.h"

Val lane_of_thread(Gen *g) { return gen_with(g, OP_AND, gpu_thread(g), WARP - 1); }

Val warp_of_thread(Gen *g) { return gen_with(g, OP_IDIV, gpu_thread(g), WARP); }

Val is_first_lane(Gen *g) { return gen_with(g, OP_EQ, lane_of_thread(g), 0); }

Val is_first_thread(Gen *g) { return gen_with(g, OP_EQ, gpu_thread(g), 0); }

Val warp_running_sum(Gen *g, Val value) {
    for (int by = 1; by < WARP; by *= 2) {
        Val below = gpu_shuffle(g, SHUFFLE_UP, value, gen_int(g, by));
        value = gen_select(g, gen_with(g, OP_LT, lane_of_thread(g), by), value, gen_add(g, value, below));
    }
    return value;
}

Val place_abreast(Emitter *e) { return gen_with(e->g, OP_AND, gpu_thread(e->g), e->abreast - 1); }

Val place_in_team(Emitter *e, int size) {
    return gen_with(e->g, OP_AND, gen_with(e->g, OP_IDIV, gpu_thread(e->g), e->abreast), size - 1);
}

/* How many threads of a team of that size are in one warp. */
static int within_warp(const Emitter *e, int size) {
    int most = e->abreast < WARP ? WARP / e->abreast : 1;
    return size < most ? size : most;
}

static Val *shuffle_all(Emitter *e, Shuffle how, Monoid m, const Val *values, Val by) {
    Val *moved = NEW(e->arena, Val, m.combiner.width);
    for (int i = 0; i < m.combiner.width; i++) moved[i] = gpu_shuffle(e->g, how, values[i], by);
    return moved;
}

static Val *butterfly(Emitter *e, Monoid m, Val *values, int size) {
    Gen *g = e->g;
    int width = m.combiner.width;
    for (int by = e->abreast; by < size * e->abreast; by *= 2) {
        Val *other = shuffle_all(e, SHUFFLE_XOR, m, values, gen_int(g, by));
        Val is_left = gen_with(g, OP_EQ, gen_with(g, OP_AND, gpu_thread(g), by), 0);
        if (m.combiner.commutes) is_left = gen_number(g, ARR_BOOL, true);
        const Val *left = choose(e, width, is_left, values, other),
                  *right = choose(e, width, is_left, other, values);
        values = combine(e, m, left, right);
    }
    return values;
}

/* ---- Through shared memory */

Val *fold_run_before(Emitter *e, Monoid m, Val *tuples, Val first, int count, Val end) {
    int width = m.combiner.width;
    for (int i = 0; i < count * width; i++)
        tuples[i] = gen_select(e->g, gen_less(e->g, gen_with(e->g, OP_ADD, first, i / width), end), tuples[i],
                               identity_of(e, m)[i % width]);
    return as_tree(e, m, tuples, count);
}

Ptr *shared_totals(Emitter *e, Monoid m, int count) {
    Ptr *arrays = NEW(e->arena, Ptr, m.combiner.width);
    for (int i = 0; i < m.combiner.width; i++)
        arrays[i] = gen_offset(e->g, gpu_shared(e->g, m.combiner.results[i]->is.type, count * e->abreast),
                               place_abreast(e));
    return arrays;
}

void share_total(Emitter *e, Monoid m, const Ptr *totals, Val place, const Val *values) {
    Gen *g = e->g;
    GEN_IF (g, gen_with(g, OP_LT, lane_of_thread(g), e->abreast))
        store_tuple(e, totals, m.combiner.width, gen_with(g, OP_MUL, place, e->abreast), values);
}

Val *fold_shared(Emitter *e, Monoid m, const Ptr *totals, int count, Val end) {
    Gen *g = e->g;
    int team = within_warp(e, count), each = count / team, width = m.combiner.width;
    Val first = gen_with(g, OP_MUL, place_in_team(e, team), each), *run = NEW(e->arena, Val, each * width);
    for (int i = 0; i < each * width; i++)
        run[i] = gen_load(g, totals[i % width],
                          gen_with(g, OP_MUL, gen_with(g, OP_ADD, first, i / width), e->abreast));
    return butterfly(e, m, fold_run_before(e, m, run, first, each, end), team);
}

Val *team_fold(Emitter *e, Monoid m, Val *values, int size) {
    Gen *g = e->g;
    int near = within_warp(e, size), parts = size / near;
    values = butterfly(e, m, values, near);
    if (parts == 1) return values;
    const Ptr *totals = shared_totals(e, m, parts);
    share_total(e, m, totals, gen_with(g, OP_IDIV, place_in_team(e, size), near), values);
    gpu_barrier(g);
    values = fold_shared(e, m, totals, parts, gen_int(g, parts));
    if (gen_in_loop(g)) gpu_barrier(g); /* the next turn writes them again */
    return values;
}

Val *scan_warps(Emitter *e, Monoid m, const Val *own, Val **all) {
    Gen *g = e->g;
    int warps = e->threads / WARP;
    const Ptr *totals = shared_totals(e, m, warps);
    share_total(e, m, totals, warp_of_thread(g), own);
    gpu_barrier(g);
    *all = fold_shared(e, m, totals, warps, gen_int(g, warps));
    return fold_shared(e, m, totals, warps, warp_of_thread(g));
}

/* ---- Scans within a warp */

static Val *from_earlier(Emitter *e, Monoid m, const Val *values, int size, int by) {
    const Val *earlier = shuffle_all(e, SHUFFLE_UP, m, values, gen_int(e->g, (int64_t)by * e->abreast));
    return choose(e, m.combiner.width, gen_with(e->g, OP_LT, place_in_team(e, size), by), identity_of(e, m),
                  earlier);
}

Val *team_scan(Emitter *e, Monoid m, Val *values, int size) {
    for (int by = 1; by < size; by *= 2) values = combine(e, m, from_earlier(e, m, values, size, by), values);
    return values;
}

Val *from_previous(Emitter *e, Monoid m, const Val *values, int size) {
    return size > 1 ? from_earlier(e, m, values, size, 1) : identity_of(e, m);
}

Val *from_last(Emitter *e, Monoid m, Val *values, int size) {
    Val last = gen_with(e->g, OP_OR, lane_of_thread(e->g), (int64_t)(size - 1) * e->abreast);
    return size > 1 ? shuffle_all(e, SHUFFLE_FROM, m, values, last) : values;
}
