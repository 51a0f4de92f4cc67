/* A total is published as 64-bit words that each hold 32 bits of it and a flag, so it needs no fence.
 *
 * For a scan, totals form a tree: each tile publishes its own, and the last of some siblings publishes their
 * parent's. A tile's prefix is then its elder siblings at each level. Unlike a chained look-back this groups
 * floats the same way on every run and keeps their error to that of a tree, and no tile waits on a long
 * chain.
 */
#include "compiler/codegen/gpu/lookback.h"

#include "compiler/codegen/gpu/words.h"

enum { MOST_AWAITED = 8 }; /* words that a thread loads at once */
enum { LAG = 2 };          /* leaves six levels of 32, for as many tiles as a launch has room for */

#define READY ((int64_t)1 << 32)

Val next_tile(Emitter *e) {
    Gen *g = e->g;
    Ptr counter = {zeroed_words(e, ir_int(e->graph, 1)).ref, ARR_U32};
    Ptr taken = gpu_shared(g, ARR_U32, 1);
    GEN_IF (g, is_first_thread(g))
        gen_set(g, taken, gen_atomic(g, OP_ADD, counter, gen_number(g, ARR_U32, 1)));
    gpu_barrier(g);
    return gen_convert(g, ARR_I64, gen_get(g, taken));
}

/* ---- Boards: places for the totals of the thread's row */

typedef struct Board {
    Monoid monoid;
    Ptr words;
    int pitch; /* words from one place to the next */
} Board;

static int words_in(Type type) { return arr_type_size(type) > 4 ? 2 : 1; }

static Board new_board(Emitter *e, Monoid m, Relay relay, int places_per_tile) {
    int words = 0;
    for (int i = 0; i < m.combiner.width; i++) words += words_in(m.combiner.results[i]->is.type);
    Node *each = index_times(e, relay.tiles, (int64_t)places_per_tile * words * e->abreast);
    Node *all = index_plus(e, index_mul(e, relay.bundles, each),
                           (int64_t)WARP * words * e->abreast); /* a run may overshoot */
    Ptr first = zeroed_words(e, all);
    Val start = gen_add(e->g, index_value(e, index_mul(e, relay.bundle, each)),
                        gen_with(e->g, OP_MUL, place_abreast(e), words));
    return (Board){m, gen_offset(e->g, first, start), words * e->abreast};
}

static Ptr place_on(Gen *g, Board board, Val place) {
    return gen_offset(g, board.words, gen_with(g, OP_MUL, place, board.pitch));
}

static void publish(Emitter *e, Board board, Val place, const Val *total) {
    Gen *g = e->g;
    GEN_IF (g, gen_with(g, OP_LT, gpu_thread(g), e->abreast)) {
        Ptr at = place_on(g, board, place);
        for (int i = 0, next = 0; i < board.monoid.combiner.width; i++)
            for (int half = 0; half < words_in(total[i].type); half++) {
                Val bits = gen_with(g, OP_SHR, to_bits(g, ARR_U64, total[i]), (int64_t)32 * half);
                Val word = gen_with(g, OP_OR, gen_with(g, OP_AND, bits, READY - 1), READY);
                gen_atomic_store(g, gen_offset(g, at, gen_int(g, next++)), word);
            }
    }
}

/* Tells whether the total is all there. */
static Val peek(Emitter *e, Board board, Ptr at, Val *total) {
    Gen *g = e->g;
    Val flags = gen_number(g, ARR_U64, READY);
    for (int i = 0, next = 0; i < board.monoid.combiner.width; i++) {
        Type type = board.monoid.combiner.results[i]->is.type;
        Val bits = gen_number(g, ARR_U64, 0);
        for (int half = 0; half < words_in(type); half++) {
            Val word = gen_atomic_load(g, gen_offset(g, at, gen_int(g, next++)));
            flags = gen_and(g, flags, word);
            bits = gen_binary(g, OP_OR, bits,
                              gen_with(g, OP_SHL, gen_with(g, OP_AND, word, READY - 1), (int64_t)32 * half));
        }
        total[i] = from_bits(g, type, bits);
    }
    return gen_with(g, OP_NE, flags, 0);
}

/* Waits for `count` totals from `first` on, or for those that lie before `end`, and folds them. */
static Val *await_run(Emitter *e, Board board, Val first, int count, Val end) {
    Gen *g = e->g;
    int width = board.monoid.combiner.width;
    Ptr at = place_on(g, board, first);
    Val wanted = gen_convert(g, ARR_I32, gen_sub(g, end, first)), *totals = NEW(e->arena, Val, count * width);
    GEN_LOOP (g) {
        Val ready = gen_number(g, ARR_BOOL, true);
        for (int k = 0; k < count; k++) {
            Val is_there = peek(e, board, gen_offset(g, at, gen_int(g, (int64_t)k * board.pitch)),
                                totals + (ptrdiff_t)k * width);
            ready = gen_and(g, ready, gen_binary(g, OP_OR, is_there, gen_with(g, OP_LE, wanted, k)));
        }
        gen_while(g, gen_unary(g, OP_NOT, ready));
        gpu_pause(g, e->c->tuning.poll_pause);
    }
    return fold_run_before(e, board.monoid, totals, gen_number(g, ARR_I32, 0), count, wanted);
}

/* Likewise for all from `first` to `end`, which the team's threads share out, `each` at most to one. */
static Val *await(Emitter *e, Board board, int team, Val first, Val each, Val end, int at_once) {
    Gen *g = e->g;
    Total found = new_total(e, board.monoid, false);
    Val own = gen_add(g, first, gen_mul(g, place_in_team(e, team), each));
    end = gen_binary(g, OP_MIN, gen_add(g, own, each), end);
    GEN_FOR (g, at, own, end, gen_int(g, at_once))
        add_to_total(e, found, await_run(e, board, at, at_once, end));
    return team_fold(e, board.monoid, total_so_far(e, found), team);
}

Val *fold_tiles(Emitter *e, Monoid m, Relay relay, const Val *total) {
    int team = e->threads / e->abreast;
    Board board = new_board(e, m, relay, 1);
    publish(e, board, index_value(e, relay.tile), total);
    Val each = index_value(e, ir_ceiling(e->graph, relay.tiles, ir_int(e->graph, team)));
    return await(e, board, team, gen_int(e->g, 0), each, index_value(e, relay.tiles), e->abreast > 1 ? 2 : 1);
}

/* ---- The tree */

typedef struct Tree {
    Board board;
    Val tiles, tile;
    int children;
    int lag; /* parents that are too recent to wait for, so that their children are read instead */
} Tree;

static Val ancestor(Gen *g, Tree tree, Val tile, Val level) {
    return gen_binary(g, OP_SHR, tile, gen_with(g, OP_MUL, level, top_bit((uint64_t)tree.children)));
}

/* Each level gets half the room of the one below, which is plenty. */
static Val place_at(Gen *g, Tree tree, Val level, Val node) {
    Val room = gen_with(g, OP_MUL, tree.tiles, 2);
    return gen_add(g, gen_sub(g, room, gen_binary(g, OP_SHR, room, level)), node);
}

/* Of the siblings of `node` at that level, those before `end`. The warp's lanes share them out. */
static Val *siblings_before(Emitter *e, Tree tree, Val level, Val node, Val end) {
    Gen *g = e->g;
    int team = WARP / e->abreast, each = tree.children / team;
    int at_once = each;
    while (at_once > 1 && at_once * tree.board.pitch > MOST_AWAITED * e->abreast) at_once /= 2;
    Val eldest = place_at(g, tree, level, gen_with(g, OP_AND, node, -tree.children));
    return await(e, tree.board, team, eldest, gen_int(g, each), place_at(g, tree, level, end), at_once);
}

/* Warp 0 takes the tile's elder siblings, each of the next `lag` a whole family before those, and each of the
 * rest a level of what comes before all that. */
static Val *gather_part(Emitter *e, Tree tree, Val warp, Val level) {
    Gen *g = e->g;
    Val families = gen_with(g, OP_MIN, warp, tree.lag);
    Val back = gen_sub(g, tree.tile, gen_with(g, OP_MUL, families, tree.children));
    Val node = ancestor(g, tree, gen_with(g, OP_MAX, back, 0), level);
    Val is_whole = gen_and(g, gen_and(g, gen_with(g, OP_NE, warp, 0), gen_with(g, OP_EQ, level, 0)),
                           gen_binary(g, OP_LE, gen_int(g, 0), back));
    Val end =
        gen_select(g, is_whole, gen_with(g, OP_ADD, gen_with(g, OP_OR, node, tree.children - 1), 1), node);
    return siblings_before(e, tree, level, node, end);
}

/* Warp 0 also goes on up for as long as the tile is the last under a parent. */
static void gather_parts(Emitter *e, Tree tree, const Val *total, const Ptr *parts) {
    Gen *g = e->g;
    Monoid m = tree.board.monoid;
    Val warp = warp_of_thread(g), first = gen_with(g, OP_MAX, gen_with(g, OP_SUB, warp, tree.lag), 0);
    Total subtree = new_total(e, m, false);
    set_total(e, subtree, total);
    GEN_FOR (g, level, first, gen_int(g, LOOKBACK_PARTS), gen_int(g, 1)) {
        Val own = ancestor(g, tree, tree.tile, level);
        publish(e, tree.board, place_at(g, tree, level, own), total_so_far(e, subtree));
        const Val *part = gather_part(e, tree, warp, level);
        GEN_IF (g, gen_binary(g, OP_EQ, level, first))
            share_total(e, m, parts, gen_sub(g, gen_int(g, LOOKBACK_PARTS - 1), warp), part);
        Val is_last = gen_with(g, OP_EQ, gen_with(g, OP_AND, own, tree.children - 1), tree.children - 1);
        gen_while(g, gen_and(g, gen_with(g, OP_EQ, warp, 0), is_last));
        set_total(e, subtree, combine(e, m, part, total_so_far(e, subtree)));
    }
}

Val *look_back(Emitter *e, Monoid m, Relay relay, const Val *total) {
    Tree tree = {new_board(e, m, relay, 2), index_value(e, relay.tiles), index_value(e, relay.tile),
                 e->abreast == 1 ? WARP : WARP / 2, e->abreast == 1 ? LAG : 0};
    const Ptr *parts = shared_totals(e, m, LOOKBACK_PARTS);
    gather_parts(e, tree, total, parts);
    gpu_barrier(e->g);
    return fold_shared(e, m, parts, LOOKBACK_PARTS, gen_int(e->g, LOOKBACK_PARTS));
}
