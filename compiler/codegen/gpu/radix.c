/* A split counts the digits in each crew's run of the tile, and turns each count into the place where the
 * crew's keys of that digit start. Then the crew takes its groups in order, and its lanes claim the next
 * places.
 *
 * A crew is half a warp, so that one word holds both a place and a bit for each lane that is claiming it. */
#include "compiler/codegen/gpu/radix.h"

enum { CREW = 16, CREWS = WARP / CREW, STAGE_BYTES = 28672, LAG = 2 };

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

/* Nothing takes less than a register. */
static int held_bytes(Type type) { return arr_type_size(type) > 4 ? 8 : 4; }

int most_items(const Sort *sort, Type place) {
    int bytes = held_bytes(sort->bits) + (has_places(sort) ? held_bytes(place) : 0);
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
    tile.counters = gpu_shared(g, ARR_U32, e->threads / CREW * DIGITS);
    return tile;
}

static Val lane_in_crew(Gen *g) { return gen_with(g, OP_AND, gpu_thread(g), CREW - 1); }

Val item_position(Gen *g, const Tile *tile, int item) {
    Val run = gen_with(g, OP_MUL, gen_with(g, OP_AND, gpu_thread(g), -CREW), tile->items);
    return gen_with(g, OP_ADD, gen_add(g, run, lane_in_crew(g)), (int64_t)CREW * item);
}

void load_keys(Emitter *e, const Tile *tile, Ptr from, Val count) {
    Gen *g = e->g;
    Val first = item_position(g, tile, 0), left = gen_convert(g, ARR_I32, gen_sub(g, count, first));
    Ptr own = gen_offset(g, from, first);
    for (int i = 0; i < tile->items; i++) {
        gen_set(g, tile->keys[i], last_key(g, tile->sort));
        GEN_IF (g, gen_less(g, gen_number(g, ARR_I32, (int64_t)CREW * i), left))
            gen_set(g, tile->keys[i], gen_load(g, own, gen_int(g, (int64_t)CREW * i)));
    }
}

/* ---- Splitting */

Val sum_before_thread(Emitter *e, Val value) {
    Gen *g = e->g;
    Val zero = gen_number(g, value.type, 0), through = warp_running_sum(g, value);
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

/* Counters lie by warp, then by digit, then by crew. */
static Ptr warp_counters(Gen *g, const Tile *tile) {
    return gen_offset(g, tile->counters, gen_with(g, OP_MUL, warp_of_thread(g), (int64_t)DIGITS * CREWS));
}

static Ptr counter_for(Gen *g, const Tile *tile, int item, Val pass) {
    Ptr first = gen_offset(g, warp_counters(g, tile), gen_with(g, OP_IDIV, lane_of_thread(g), CREW));
    return gen_offset(
        g, first, gen_with(g, OP_MUL, digit_of(g, tile->sort, gen_get(g, tile->keys[item]), pass), CREWS));
}

static void clear_counters(Gen *g, const Tile *tile) {
    Val zero = gen_number(g, ARR_U32, 0), zeros[] = {zero, zero, zero, zero};
    Ptr own = gen_offset(g, warp_counters(g, tile), gen_with(g, OP_MUL, lane_of_thread(g), COUNT_OF(zeros)));
    for (int i = 0; i < DIGITS * CREWS; i += WARP * COUNT_OF(zeros))
        gen_store_vector(g, gen_offset(g, own, gen_int(g, i)), COUNT_OF(zeros), zeros);
    gpu_warp_barrier(g);
}

/* Each thread takes the counters of some neighbouring digits, by digit and then by warp. It reads them twice,
 * since the keys leave no registers to hold them. */
static Bucket counts_to_starts(Emitter *e, const Tile *tile) {
    Gen *g = e->g;
    enum { OWN = DIGITS / WARP };
    int warps = e->threads / WARP;
    Ptr first =
            gen_offset(g, tile->counters, gen_with(g, OP_MUL, gpu_thread(g), (int64_t)(OWN / warps) * CREWS)),
        at[OWN];
    Val counts[CREWS], total = gen_number(g, ARR_U32, 0);
    for (int i = 0; i < OWN; i++) {
        at[i] = gen_offset(g, first, gen_int(g, (int64_t)(i % warps * DIGITS + i / warps) * CREWS));
        gen_load_vector(g, at[i], CREWS, counts);
        for (int crew = 0; crew < CREWS; crew++) total = gen_add(g, total, counts[crew]);
    }
    Val start = sum_before_thread(e, total), starts[CREWS + 1] = {[CREWS] = start};
    for (int i = 0; i < OWN; i++) {
        gen_load_vector(g, at[i], CREWS, counts);
        starts[0] = starts[CREWS];
        for (int crew = 0; crew < CREWS; crew++) starts[crew + 1] = gen_add(g, starts[crew], counts[crew]);
        gen_store_vector(g, at[i], CREWS, starts);
    }
    gpu_barrier(g);
    return (Bucket){total, start};
}

Bucket count_digits(Emitter *e, const Tile *tile, Val pass) {
    Gen *g = e->g;
    clear_counters(g, tile);
    for (int i = 0; i < tile->items; i++)
        gen_atomic(g, OP_ADD, counter_for(g, tile, i, pass), gen_number(g, ARR_U32, 1));
    gpu_barrier(g);
    return counts_to_starts(e, tile);
}

/* A lane adds 1 to the low half of the counter and its own bit to the high half. Once all have, its place is
 * the new count less the lanes from itself up. */
static Val claim_place(Gen *g, Ptr counter) {
    Val shift = gen_with(g, OP_ADD, lane_in_crew(g), CREW),
        own = gen_binary(g, OP_SHL, gen_number(g, ARR_U32, 1), shift);
    gen_atomic(g, OP_ADD, counter, gen_with(g, OP_OR, own, 1));
    gpu_warp_barrier(g);
    Val word = gen_get(g, counter);
    gpu_warp_barrier(g);
    gen_store(g, (Ptr){counter.ref, ARR_U16}, gen_int(g, 1), gen_number(g, ARR_U16, 0));
    gpu_warp_barrier(g);
    return gen_sub(g, gen_with(g, OP_AND, word, UINT16_MAX),
                   gen_unary(g, OP_POPCOUNT, gen_binary(g, OP_SHR, word, shift)));
}

/* Staging lags behind, so that nothing waits for the counter just read. */
void stage_by_digit(Emitter *e, const Tile *tile, Val pass) {
    Gen *g = e->g;
    Val *to = NEW(e->arena, Val, tile->items);
    for (int i = -LAG; i < tile->items; i++) {
        if (i + LAG < tile->items) to[i + LAG] = claim_place(g, counter_for(g, tile, i + LAG, pass));
        if (i < 0) continue;
        gen_store(g, tile->staged_keys, to[i], gen_get(g, tile->keys[i]));
        if (has_places(tile->sort)) gen_store(g, tile->staged_places, to[i], gen_get(g, tile->places[i]));
    }
    gpu_barrier(g);
}
