#include "compiler/codegen/gpu/collective.h"

Val lane_of_thread(Gen *g) { return gen_with(g, OP_AND, gpu_thread(g), WARP - 1); }

Val warp_of_thread(Gen *g) { return gen_with(g, OP_IDIV, gpu_thread(g), WARP); }

Val *shuffle_all(Emitter *e, Shuffle how, const Val *values, int width, int by) {
    Val *moved = NEW(e->arena, Val, width);
    for (int i = 0; i < width; i++) moved[i] = gpu_shuffle(e->g, how, values[i], gen_int(e->g, by));
    return moved;
}

Ptr *shared_tuples(Emitter *e, Monoid m, int count) {
    Ptr *arrays = NEW(e->arena, Ptr, m.combiner.width);
    for (int i = 0; i < m.combiner.width; i++)
        arrays[i] = gpu_shared(e->g, m.combiner.results[i]->is.type, count);
    return arrays;
}

static Val *butterfly(Emitter *e, Monoid m, Val *values, int size) {
    Gen *g = e->g;
    int width = m.combiner.width;
    for (int by = 1; by < size; by *= 2) {
        Val *other = shuffle_all(e, SHUFFLE_XOR, values, width, by);
        Val is_left = gen_with(g, OP_EQ, gen_with(g, OP_AND, gpu_thread(g), by), 0);
        if (m.combiner.commutes) is_left = gen_number(g, ARR_BOOL, true);
        const Val *left = choose(e, width, is_left, values, other),
                  *right = choose(e, width, is_left, other, values);
        values = combine(e, m, left, right);
    }
    return values;
}

Val *team_fold(Emitter *e, Monoid m, Val *values, int size) {
    Gen *g = e->g;
    values = butterfly(e, m, values, size < WARP ? size : WARP);
    if (size <= WARP) return values;
    int warps = size / WARP, width = m.combiner.width;
    const Ptr *totals = shared_tuples(e, m, warps);
    GEN_IF (g, gen_with(g, OP_EQ, lane_of_thread(g), 0))
        store_tuple(e, totals, width, warp_of_thread(g), values);
    gpu_barrier(g);
    values = load_tuple(e, totals, width, gen_with(g, OP_AND, gpu_thread(g), warps - 1));
    gpu_barrier(g); /* the next row writes them again */
    return butterfly(e, m, values, warps);
}

Val *warp_scan(Emitter *e, Monoid m, Val *values) {
    int width = m.combiner.width;
    for (int by = 1; by < WARP; by *= 2) {
        const Val *below = shuffle_all(e, SHUFFLE_UP, values, width, by);
        Val has_none = gen_with(e->g, OP_LT, lane_of_thread(e->g), by);
        values = combine(e, m, choose(e, width, has_none, identity_of(e, m), below), values);
    }
    return values;
}

Val *from_lane_below(Emitter *e, Monoid m, const Val *values) {
    const Val *below = shuffle_all(e, SHUFFLE_UP, values, m.combiner.width, 1);
    return choose(e, m.combiner.width, gen_with(e->g, OP_EQ, lane_of_thread(e->g), 0), identity_of(e, m),
                  below);
}

Val *scan_warps(Emitter *e, Monoid m, const Val *own, Val **all) {
    Gen *g = e->g;
    int width = m.combiner.width, warps = e->threads / WARP;
    const Ptr *totals = shared_tuples(e, m, warps);
    GEN_IF (g, gen_with(g, OP_EQ, lane_of_thread(g), 0))
        store_tuple(e, totals, width, warp_of_thread(g), own);
    gpu_barrier(g);
    Val which = gen_with(g, OP_AND, gpu_thread(g), warps - 1), *each = load_tuple(e, totals, width, which);
    gpu_barrier(g); /* a next row writes them again */
    *all = team_fold(e, m, each, warps);
    return team_fold(e, m, choose(e, width, gen_less(g, which, warp_of_thread(g)), each, identity_of(e, m)),
                     warps);
}

Val *block_prefix(Emitter *e, Monoid m, Val *values) {
    Val *through = warp_scan(e, m, values), *all;
    const Val *earlier =
        scan_warps(e, m, shuffle_all(e, SHUFFLE_FROM, through, m.combiner.width, WARP - 1), &all);
    return combine(e, m, earlier, from_lane_below(e, m, through));
}
