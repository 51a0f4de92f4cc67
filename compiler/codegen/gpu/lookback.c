/* Totals form a tree with 32 children to a node: each tile publishes its own, and the last of 32 siblings
 * publishes their parent's. A tile's prefix is then its elder siblings at each level. Unlike a chained
 * look-back this groups floats the same way on every run and keeps their error to that of a tree, and no tile
 * waits on a long chain.
 *
 * A total is published as 64-bit words that each hold 32 bits of it and a flag, so it needs no fence. */
#include "compiler/codegen/gpu/lookback.h"

#include "compiler/codegen/gpu/words.h"

enum { DIGIT_BITS = 5 };

#define READY ((int64_t)1 << 32)

static int words_in(Type type) { return arr_type_size(type) > 4 ? 2 : 1; }

static int words_in_tuple(Combiner combiner) {
    int words = 0;
    for (int i = 0; i < combiner.width; i++) words += words_in(combiner.results[i]->is.type);
    return words;
}

Ptr lookback_words(Emitter *e, Combiner combiner, Node *rows, Node *tiles, Val row) {
    Node *each = index_times(e, tiles, (int64_t)2 * words_in_tuple(combiner));
    Ptr words =
        slot_pointer(e, new_scratch(e->planner, ARR_U64, index_mul(e, rows, each), true), ARR_U64, SHARED);
    return gen_offset(e->g, words, gen_mul(e->g, row, index_value(e, each)));
}

Val next_tile(Emitter *e) {
    Gen *g = e->g;
    Ptr counter =
        slot_pointer(e, new_scratch(e->planner, ARR_U32, ir_int(e->graph, 1), true), ARR_U32, SHARED);
    Ptr taken = gpu_shared(g, ARR_U32, 1);
    GEN_IF (g, gen_with(g, OP_EQ, gpu_thread(g), 0))
        gen_set(g, taken, gen_atomic(g, OP_ADD, counter, gen_number(g, ARR_U32, 1)));
    gpu_barrier(g);
    return gen_convert(g, ARR_I64, gen_get(g, taken));
}

/* Each level gets half the room of the one below, which is plenty. */
static Ptr total_at(Emitter *e, Lookback l, Val level, Val index) {
    Gen *g = e->g;
    Val room = gen_with(g, OP_MUL, l.tiles, 2), start = gen_sub(g, room, gen_binary(g, OP_SHR, room, level));
    return gen_offset(g, l.words,
                      gen_with(g, OP_MUL, gen_add(g, start, index), words_in_tuple(l.monoid.combiner)));
}

static Val ancestor(Gen *g, Lookback l, Val level) {
    return gen_binary(g, OP_SHR, l.tile, gen_with(g, OP_MUL, level, DIGIT_BITS));
}

static void publish(Emitter *e, Lookback l, Val level, const Val *total) {
    Gen *g = e->g;
    GEN_IF (g, gen_with(g, OP_EQ, lane_of_thread(g), 0)) {
        Ptr at = total_at(e, l, level, ancestor(g, l, level));
        for (int i = 0, next = 0; i < l.monoid.combiner.width; i++)
            for (int half = 0; half < words_in(total[i].type); half++) {
                Val bits = gen_with(g, OP_SHR, to_bits(g, ARR_U64, total[i]), (int64_t)32 * half);
                Val word = gen_with(g, OP_OR, gen_with(g, OP_AND, bits, READY - 1), READY);
                gen_atomic_store(g, gen_offset(g, at, gen_int(g, next++)), word);
            }
    }
}

static void await_total(Emitter *e, Ptr at, Total into) {
    Gen *g = e->g;
    Combiner combiner = into.monoid.combiner;
    Val *values = NEW(e->arena, Val, combiner.width);
    GEN_LOOP (g) {
        Val flags = gen_number(g, ARR_U64, READY);
        for (int i = 0, next = 0; i < combiner.width; i++) {
            Type type = combiner.results[i]->is.type;
            Val bits = gen_number(g, ARR_U64, 0);
            for (int half = 0; half < words_in(type); half++) {
                Val word = gen_atomic_load(g, gen_offset(g, at, gen_int(g, next++)));
                flags = gen_and(g, flags, word);
                bits =
                    gen_binary(g, OP_OR, bits,
                               gen_with(g, OP_SHL, gen_with(g, OP_AND, word, READY - 1), (int64_t)32 * half));
            }
            values[i] = from_bits(g, type, bits);
        }
        set_total(e, into, values);
        gen_while(g, gen_with(g, OP_EQ, flags, 0));
    }
}

/* The warp's lanes each wait for one elder sibling of the tile's ancestor at that level. */
static Val *elder_siblings(Emitter *e, Lookback l, Val level) {
    Gen *g = e->g;
    Val own = ancestor(g, l, level), sibling = gen_add(g, gen_with(g, OP_AND, own, -WARP), lane_of_thread(g));
    Total found = new_total(e, l.monoid, false);
    GEN_IF (g, gen_less(g, sibling, own)) await_total(e, total_at(e, l, level, sibling), found);
    return team_fold(e, l.monoid, total_so_far(e, found), WARP);
}

/* Warp k gathers level k. Warp 0 also goes on up for as long as the tile is the last under a parent. */
static void gather_levels(Emitter *e, Lookback l, const Val *total, const Ptr *levels) {
    Gen *g = e->g;
    Val warp = warp_of_thread(g), is_first = gen_with(g, OP_EQ, warp, 0);
    Total subtree = new_total(e, l.monoid, false);
    set_total(e, subtree, total);
    GEN_FOR (g, level, warp, gen_int(g, LOOKBACK_LEVELS), gen_int(g, 1)) {
        GEN_IF (g, is_first) publish(e, l, level, total_so_far(e, subtree));
        const Val *elders = elder_siblings(e, l, level);
        GEN_IF (g, gen_and(g, gen_binary(g, OP_EQ, level, warp), gen_with(g, OP_EQ, lane_of_thread(g), 0)))
            store_tuple(e, levels, l.monoid.combiner.width, level, elders);
        gen_while(
            g, gen_and(g, is_first,
                       gen_with(g, OP_EQ, gen_with(g, OP_AND, ancestor(g, l, level), WARP - 1), WARP - 1)));
        set_total(e, subtree, combine(e, l.monoid, elders, total_so_far(e, subtree)));
    }
}

Val *look_back(Emitter *e, Lookback l, const Val *total) {
    Gen *g = e->g;
    const Ptr *levels = shared_tuples(e, l.monoid, LOOKBACK_LEVELS);
    gather_levels(e, l, total, levels);
    gpu_barrier(g);
    Val from_top = gen_with(g, OP_AND, gen_unary(g, OP_NOT, gpu_thread(g)), LOOKBACK_LEVELS - 1);
    return team_fold(e, l.monoid, load_tuple(e, levels, l.monoid.combiner.width, from_top), LOOKBACK_LEVELS);
}
