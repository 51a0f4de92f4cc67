/* A split counts each warp's digits, and turns the counts into the place where the warp's keys of each digit
 * start. Then the warp takes its groups in order: lanes with one digit find each other by ballots, and claim
 * the next places together. */
#include "compiler/codegen/gpu/radix.h"

enum { STAGE_BYTES = 32768 };

Val order_of(Gen *g, const Sort *sort, Val key) {
    key = gen_with(g, OP_XOR, key, (int64_t)sort->order.flips);
    if (!sort->order.infinity) return key;
    Val top = gen_with(g, OP_SHL, gen_number(g, key.type, 1), type_bits(key.type) - 1);
    Val magnitude = gen_and(g, key, gen_unary(g, OP_NOT, top));
    Val placed =
        gen_select(g, gen_less(g, key, top), gen_binary(g, OP_OR, key, top), gen_unary(g, OP_NEG, key));
    return gen_select(g, gen_with(g, OP_LE, magnitude, (int64_t)sort->order.infinity), placed,
                      gen_number(g, key.type, -1));
}

static Val last_key(Gen *g, const Sort *sort) {
    return gen_number(g, sort->bits, (int64_t)~sort->order.flips);
}

Val digit_of(Gen *g, const Sort *sort, Val key, Val pass) {
    Val shift = gen_with(g, OP_AND, gen_with(g, OP_MUL, pass, DIGIT_BITS), type_bits(sort->bits) - 1);
    Val shifted = gen_binary(g, OP_SHR, order_of(g, sort, key), shift);
    return gen_with(g, OP_AND, gen_convert(g, ARR_U32, shifted), DIGITS - 1);
}

/* ---- Tiles */

int most_items(const Sort *sort, Type place) {
    int bytes = (int)(arr_type_size(sort->bits) + (has_places(sort) ? arr_type_size(place) : 0));
    int room = STAGE_BYTES / DIGITS / bytes, wanted = sort->planner->c->tuning.sort_items;
    return room < wanted ? room : wanted;
}

Tile new_tile(Emitter *e, const Sort *sort, int items, Type place) {
    Gen *g = e->g;
    Tile tile = {sort, items, NEW(e->arena, Var, items), NEW(e->arena, Var, items)};
    for (int i = 0; i < items; i++) {
        tile.keys[i] = gen_local(g, sort->bits, 1);
        tile.places[i] = gen_local(g, place, 1);
    }
    tile.staged_keys = gpu_shared(g, sort->bits, e->threads * items);
    tile.staged_places = gpu_shared(g, place, has_places(sort) ? e->threads * items : 0);
    tile.counters = gpu_shared(g, ARR_U32, e->threads / WARP * DIGITS);
    return tile;
}

Val item_position(Gen *g, const Tile *tile, int item) {
    Val run = gen_with(g, OP_MUL, warp_of_thread(g), (int64_t)WARP * tile->items);
    return gen_with(g, OP_ADD, gen_add(g, run, lane_of_thread(g)), (int64_t)WARP * item);
}

void load_keys(Emitter *e, const Tile *tile, Ptr from, Val count) {
    Gen *g = e->g;
    Val first = item_position(g, tile, 0), left = gen_convert(g, ARR_I32, gen_sub(g, count, first));
    Ptr own = gen_offset(g, from, first);
    for (int i = 0; i < tile->items; i++) {
        gen_set(g, tile->keys[i], last_key(g, tile->sort));
        GEN_IF (g, gen_less(g, gen_number(g, ARR_I32, (int64_t)WARP * i), left))
            gen_set(g, tile->keys[i], gen_load(g, own, gen_int(g, (int64_t)WARP * i)));
    }
}

/* ---- Splitting */

Val sum_before_thread(Emitter *e, Val value) {
    Gen *g = e->g;
    Val zero = gen_number(g, value.type, 0), through = value;
    for (int by = 1; by < WARP; by *= 2) {
        Val below = gpu_shuffle(g, SHUFFLE_UP, through, gen_int(g, by));
        through = gen_add(g, through, gen_select(g, gen_with(g, OP_LT, lane_of_thread(g), by), zero, below));
    }
    Ptr totals = gpu_shared(g, value.type, e->threads / WARP);
    GEN_IF (g, gen_with(g, OP_EQ, lane_of_thread(g), WARP - 1))
        gen_store(g, totals, warp_of_thread(g), through);
    gpu_barrier(g);
    Val before = gen_sub(g, through, value);
    for (int warp = 0; warp < e->threads / WARP - 1; warp++) {
        Val total = gen_load(g, totals, gen_int(g, warp));
        before =
            gen_add(g, before, gen_select(g, gen_less(g, gen_int(g, warp), warp_of_thread(g)), total, zero));
    }
    return before;
}

static Ptr warp_counters(Gen *g, const Tile *tile) {
    return gen_offset(g, tile->counters, gen_with(g, OP_MUL, warp_of_thread(g), DIGITS));
}

/* Each thread takes some neighbouring digits, and so DIGITS / WARP counters, by digit and then by warp. */
static Bucket counts_to_starts(Emitter *e, const Tile *tile) {
    Gen *g = e->g;
    enum { OWN = DIGITS / WARP };
    int warps = e->threads / WARP;
    Ptr first = gen_offset(g, tile->counters, gen_with(g, OP_MUL, gpu_thread(g), OWN / warps)), at[OWN];
    Val before[OWN + 1] = {gen_number(g, ARR_U32, 0)};
    for (int i = 0; i < OWN; i++) {
        at[i] = gen_offset(g, first, gen_int(g, i % warps * DIGITS + i / warps));
        before[i + 1] = gen_add(g, before[i], gen_get(g, at[i]));
    }
    Val start = sum_before_thread(e, before[OWN]);
    for (int i = 0; i < OWN; i++) gen_set(g, at[i], gen_add(g, start, before[i]));
    gpu_barrier(g);
    return (Bucket){before[warps], start};
}

Bucket count_digits(Emitter *e, const Tile *tile, Val pass) {
    Gen *g = e->g;
    Ptr counters = warp_counters(g, tile);
    for (int i = 0; i < DIGITS; i += WARP)
        gen_store(g, counters, gen_with(g, OP_ADD, lane_of_thread(g), i), gen_number(g, ARR_U32, 0));
    gpu_warp_barrier(g);
    for (int i = 0; i < tile->items; i++) {
        Val digit = digit_of(g, tile->sort, gen_get(g, tile->keys[i]), pass);
        gen_atomic(g, OP_ADD, gen_offset(g, counters, digit), gen_number(g, ARR_U32, 1));
    }
    gpu_barrier(g);
    return counts_to_starts(e, tile);
}

/* The lanes that have the same digit. The hardware's own match takes a turn for each distinct value. */
static Val peers_of(Gen *g, Val digit) {
    Val peers = gen_number(g, ARR_U32, -1);
    for (int bit = 0; bit < DIGIT_BITS; bit++) {
        Val is_set = gen_with(g, OP_NE, gen_with(g, OP_AND, digit, 1 << bit), 0), set = gpu_ballot(g, is_set);
        peers = gen_and(g, peers, gen_select(g, is_set, set, gen_unary(g, OP_NOT, set)));
    }
    return peers;
}

/* The highest of the peers claims for them all. */
static Val claim_place(Gen *g, Ptr counters, Val digit) {
    Val peers = peers_of(g, digit), lane = gen_convert(g, ARR_U32, lane_of_thread(g));
    Val up_to_lane =
        gen_with(g, OP_SUB, gen_binary(g, OP_SHL, gen_number(g, ARR_U32, 2), lane_of_thread(g)), 1);
    Val through = gen_unary(g, OP_POPCOUNT, gen_and(g, peers, up_to_lane));
    Val leader = gen_sub(g, gen_number(g, ARR_U32, WARP - 1), gen_unary(g, OP_CLZ, peers));
    Var start = gen_var(g, through);
    GEN_IF (g, gen_binary(g, OP_EQ, lane, leader))
        gen_set(g, start, gen_atomic(g, OP_ADD, gen_offset(g, counters, digit), through));
    return gen_with(g, OP_SUB, gen_add(g, gpu_shuffle(g, SHUFFLE_FROM, gen_get(g, start), leader), through),
                    1);
}

void stage_by_digit(Emitter *e, const Tile *tile, Val pass) {
    Gen *g = e->g;
    Ptr counters = warp_counters(g, tile);
    for (int i = 0; i < tile->items; i++) {
        Val key = gen_get(g, tile->keys[i]),
            to = claim_place(g, counters, digit_of(g, tile->sort, key, pass));
        gen_store(g, tile->staged_keys, to, key);
        if (has_places(tile->sort)) gen_store(g, tile->staged_places, to, gen_get(g, tile->places[i]));
    }
    gpu_barrier(g);
}
