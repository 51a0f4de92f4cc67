/* Long rows, after Adinets and Merrill's Onesweep. One kernel counts all the digits of each row. Another then
 * runs once for each digit: a block splits a tile on chip, looks back for how many keys of each digit the
 * row's earlier tiles hold, and writes its own behind those. A block has a thread for each digit. */
#include "compiler/codegen/gpu/lookback.h"
#include "compiler/codegen/gpu/radix.h"

enum { COUNTED_ITEMS = 16, COUNTED_TILES = 8, WINDOW = 4, RESIDENT_BLOCKS = 3 };

/* A tile publishes a word for each digit: a count, above two bits that say what it counts. */
enum { THIS_TILE = 1, ALL_SO_FAR = 2, STATE_BITS = 2 };

typedef struct Passes {
    Sort sort;
    Type count; /* holds a position in a row, with room for the state */
    int items;
    Node *tiles; /* in a row */
    Node *pass;  /* a register that the plan sets before each launch */
    int totals, words, from_keys, to_keys, from_places, to_places; /* slots */
} Passes;

/* A block's part of a row. */
typedef struct Part {
    Val row, number;
    Val row_start, start, count; /* in keys; `start` is within the row */
} Part;

static Part part_of(Emitter *e, const Sort *sort, Val block, Node *parts, int size) {
    Gen *g = e->g;
    Val each = index_value(e, parts), length = index_value(e, sort->length);
    Val row = sort->task->shape.count > 1 ? gen_binary(g, OP_IDIV, block, each) : gen_int(g, 0);
    Val number = gen_sub(g, block, gen_mul(g, row, each)), start = gen_with(g, OP_MUL, number, size);
    return (Part){row, number, gen_mul(g, row, length), start,
                  gen_with(g, OP_MIN, gen_sub(g, length, start), size)};
}

static Ptr row_in(Emitter *e, int slot, Type type, Sharing sharing, Part part) {
    return gen_offset(e->g, slot_pointer(e, slot, type, sharing), part.row_start);
}

/* How many keys of the row have the thread's digit. */
static Ptr total_of(Emitter *e, const Passes *s, Val row, Val pass, Sharing sharing) {
    Gen *g = e->g;
    Val table = gen_add(g, gen_with(g, OP_MUL, row, pass_count(&s->sort)), pass);
    return gen_offset(g, slot_pointer(e, s->totals, s->count, sharing),
                      gen_add(g, gen_with(g, OP_MUL, table, DIGITS), gpu_thread(g)));
}

/* ---- Counting */

typedef struct Counting {
    const Sort *sort;
    Ptr keys, counters;
} Counting;

static void count_keys(Emitter *e, Node *const *positions, int count, int, void *env) {
    Gen *g = e->g;
    const Counting *c = env;
    Val keys[COUNTED_ITEMS];
    for (int i = 0; i < count; i++) keys[i] = gen_load(g, c->keys, index_value(e, positions[i]));
    for (int i = 0; i < count; i++)
        for (int pass = 0; pass < pass_count(c->sort); pass++) {
            Ptr table = gen_offset(g, c->counters, gen_int(g, (int64_t)pass * DIGITS));
            gen_atomic(g, OP_ADD, gen_offset(g, table, digit_of(g, c->sort, keys[i], gen_int(g, pass))),
                       gen_number(g, ARR_U32, 1));
        }
}

static void launch_counting(const Passes *s) {
    const Sort *sort = &s->sort;
    Emitter *e = begin_kernel(sort->planner, sort->task, DIGITS);
    Gen *g = e->g;
    int size = DIGITS * COUNTED_ITEMS * COUNTED_TILES, passes = pass_count(sort);
    Node *parts = ir_ceiling(e->graph, sort->length, ir_int(e->graph, size));
    e->blocks = index_mul(e, sort->rows, parts);
    Part part = part_of(e, sort, gpu_block(g), parts, size);
    Counting counting = {sort,
                         gen_offset(g, row_in(e, sort->source, sort->bits, READ_ONLY, part), part.start),
                         gpu_shared(g, ARR_U32, passes * DIGITS)};
    Ptr own = gen_offset(g, counting.counters, gpu_thread(g));
    for (int64_t pass = 0; pass < passes; pass++)
        gen_store(g, own, gen_int(g, pass * DIGITS), gen_number(g, ARR_U32, 0));
    gpu_barrier(g);
    Team block = {local(e, gpu_thread(g), 1), ir_int(e->graph, DIGITS)};
    walk(e, block, ir_int(e->graph, 0), local(e, part.count, 1), (Unroll){1, COUNTED_ITEMS}, count_keys,
         &counting);
    gpu_barrier(g);
    for (int64_t pass = 0; pass < passes; pass++) {
        Val count = gen_convert(g, s->count, gen_load(g, own, gen_int(g, pass * DIGITS)));
        GEN_IF (g, gen_with(g, OP_NE, count, 0))
            gen_atomic(g, OP_ADD, total_of(e, s, part.row, gen_int(g, pass), SHARED), count);
    }
    end_kernel(e, "digits", "counts every digit");
}

/* ---- Looking back. `word` is the tile's own, for the thread's digit. */

static void publish(Gen *g, Ptr word, Val count, int state) {
    gen_atomic_store(g, word, gen_with(g, OP_OR, gen_with(g, OP_SHL, count, STATE_BITS), state));
}

/* Reads a window of words at once, and takes them up to one that is not there yet or is the last needed. */
static Val sum_of_earlier_tiles(Gen *g, Ptr word, Val tile) {
    Val zero = gen_number(g, word.type, 0), furthest = gen_convert(g, ARR_I32, tile);
    Var sum = gen_var(g, zero), taken = gen_var(g, gen_number(g, ARR_I32, 0));
    GEN_LOOP (g) {
        Val seen[WINDOW], goes_on = gen_number(g, ARR_BOOL, true), states = zero;
        for (int i = 0; i < WINDOW; i++) {
            Val back = gen_binary(g, OP_MIN, gen_with(g, OP_ADD, gen_get(g, taken), i + 1), furthest);
            seen[i] = gen_atomic_load(
                g, gen_offset(g, word, gen_with(g, OP_MUL, gen_convert(g, ARR_I64, back), -DIGITS)));
        }
        for (int i = 0; i < WINDOW; i++) {
            Val next = gen_select(g, goes_on, seen[i], zero);
            goes_on = gen_with(g, OP_NE, gen_with(g, OP_AND, next, THIS_TILE), 0);
            states = gen_binary(g, OP_OR, states, next);
            gen_set(g, sum, gen_add(g, gen_get(g, sum), gen_with(g, OP_SHR, next, STATE_BITS)));
            gen_set(g, taken, gen_add(g, gen_get(g, taken), gen_convert(g, ARR_I32, goes_on)));
        }
        gen_while(g, gen_with(g, OP_EQ, gen_with(g, OP_AND, states, ALL_SO_FAR), 0));
    }
    return gen_get(g, sum);
}

/* Where in the row the tile's keys of the thread's digit go. The first tile starts from the lower digits. */
static Val destination(Emitter *e, const Passes *s, Part part, Ptr word, Val count) {
    Gen *g = e->g;
    Var start = gen_local(g, s->count, 1);
    GEN_IF (g, gen_with(g, OP_EQ, part.number, 0)) {
        Val total = gen_get(g, total_of(e, s, part.row, host_value(e, s->pass), READ_ONLY));
        gen_set(g, start, sum_before_thread(e, total));
    }
    GEN_IF (g, gen_with(g, OP_NE, part.number, 0))
        gen_set(g, start, sum_of_earlier_tiles(g, word, part.number));
    publish(g, word, gen_add(g, gen_get(g, start), count), ALL_SO_FAR);
    return gen_get(g, start);
}

/* ---- A pass */

static void load_places(Emitter *e, const Passes *s, const Tile *tile, Part part) {
    Gen *g = e->g;
    Val is_later = gen_with(g, OP_NE, host_value(e, s->pass), 0);
    Ptr from = row_in(e, s->from_places, s->count, READ_ONLY, part);
    for (int i = 0; i < tile->items; i++) {
        Val within = item_position(g, tile, i), at = gen_add(g, part.start, within);
        gen_set(g, tile->places[i], gen_convert(g, s->count, at));
        GEN_IF (g, gen_and(g, is_later, gen_less(g, within, part.count)))
            gen_set(g, tile->places[i], gen_load(g, from, at));
    }
}

/* Writes out the staged keys from `at` on, a block's width apart. `moves` has how far each digit's go. */
static void store_items(Emitter *e, const Passes *s, const Tile *tile, Part part, Ptr moves, Val at,
                        int count) {
    Gen *g = e->g;
    Val pass = host_value(e, s->pass), *to = NEW(e->arena, Val, count), *places = NEW(e->arena, Val, count);
    for (int i = 0; i < count; i++) {
        Val from = gen_with(g, OP_ADD, at, (int64_t)i * DIGITS), key = gen_load(g, tile->staged_keys, from);
        to[i] =
            gen_add(g, gen_load(g, moves, digit_of(g, &s->sort, key, pass)), gen_convert(g, s->count, from));
        gen_store(g, row_in(e, s->to_keys, s->sort.bits, WRITTEN, part), to[i], key);
        if (has_places(&s->sort)) places[i] = gen_load(g, tile->staged_places, from);
    }
    for (int last = 0; last < 2 && has_places(&s->sort); last++) { /* the last pass widens them */
        Ptr row = row_in(e, last ? s->sort.places : s->to_places, last ? ARR_I64 : s->count, WRITTEN, part);
        GEN_IF (g, gen_with(g, last ? OP_EQ : OP_NE, pass, pass_count(&s->sort) - 1))
            for (int i = 0; i < count; i++) gen_store(g, row, to[i], gen_convert(g, row.type, places[i]));
    }
}

static void store_tile(Emitter *e, const Passes *s, const Tile *tile, Part part, Ptr moves) {
    Gen *g = e->g;
    Val is_full = gen_with(g, OP_EQ, part.count, (int64_t)tile->items * DIGITS);
    GEN_IF (g, is_full) store_items(e, s, tile, part, moves, gpu_thread(g), tile->items);
    GEN_IF (g, gen_unary(g, OP_NOT, is_full))
        GEN_FOR (g, at, gpu_thread(g), part.count, gen_int(g, DIGITS))
            store_items(e, s, tile, part, moves, at, 1);
}

static void launch_pass(const Passes *s) {
    const Sort *sort = &s->sort;
    Emitter *e = begin_kernel(sort->planner, sort->task, DIGITS);
    Gen *g = e->g;
    e->blocks = index_mul(e, sort->rows, s->tiles);
    e->resident = RESIDENT_BLOCKS;
    Val block =
        gen_binary(g, OP_IMOD, next_tile(e), gpu_block_count(g)); /* it counts on through the passes */
    Val pass = host_value(e, s->pass);
    Part part = part_of(e, sort, block, s->tiles, DIGITS * s->items);
    Tile tile = new_tile(e, sort, s->items, s->count);
    load_keys(e, &tile, gen_offset(g, row_in(e, s->from_keys, sort->bits, READ_ONLY, part), part.start),
              part.count);
    if (has_places(sort)) load_places(e, s, &tile, part);

    Bucket bucket = count_digits(e, &tile, pass);
    Val count = gen_convert(g, s->count, bucket.count);
    Ptr word = gen_offset(g, slot_pointer(e, s->words, s->count, SHARED),
                          gen_add(g, gen_with(g, OP_MUL, block, DIGITS), gpu_thread(g)));
    GEN_IF (g, gen_with(g, OP_NE, part.number, 0)) publish(g, word, count, THIS_TILE);
    stage_by_digit(e, &tile, pass);

    Ptr moves = gpu_shared(g, s->count, DIGITS);
    Val start = destination(e, s, part, word, count);
    gen_store(g, moves, gpu_thread(g), gen_sub(g, start, gen_convert(g, s->count, bucket.start)));
    gpu_barrier(g);
    store_tile(e, s, &tile, part, moves);
    end_kernel(e, "sort",
               arena_printf(e->arena, "%d radix passes, in tiles that look back", pass_count(sort)));
}

/* ---- The plan */

static int new_alias(Planner *p) {
    int slot = new_slot(p);
    PUSH(p->c->arena, p->scratch, slot);
    return slot;
}

/* Keys go to and fro between the output and a spare, so that the last pass ends in the output. */
static void run_passes(const Passes *s) {
    const Sort *sort = &s->sort;
    Planner *p = sort->planner;
    Graph *graph = p->c->function.graph;
    Node *all = ir_binary(graph, OP_MUL, sort->rows, sort->length), *none = ir_int(graph, 0);
    int passes = pass_count(sort), pass_register = new_register(p), places[2];
    int keys[] = {sort->keys, new_scratch(p, sort->bits, passes > 1 ? all : none, false)};
    for (int i = 0; i < 2 && has_places(sort); i++)
        places[i] = new_scratch(p, s->count, passes > i + 1 ? all : none, false);
    bind_register(p, s->pass, pass_register);
    Step launch;
    for (int pass = 0; pass < passes; pass++) {
        add_step(p, (Step){STEP_CONST, pass_register, .type = ARR_I64, .value.i = pass});
        add_step(p, (Step){STEP_ZERO, s->words});
        share_slot(p, s->from_keys, pass ? keys[(passes - pass) % 2] : sort->source);
        share_slot(p, s->to_keys, keys[(passes - pass - 1) % 2]);
        if (has_places(sort)) {
            share_slot(p, s->from_places, places[(pass + 1) % 2]);
            share_slot(p, s->to_places, places[pass % 2]);
        }
        if (pass) {
            add_step(p, launch);
        } else {
            launch_pass(s);
            launch = p->steps->items[p->steps->count - 1];
        }
    }
}

void sort_long_rows(Sort sort) {
    Planner *p = sort.planner;
    Graph *graph = p->c->function.graph;
    Passes s = {sort, sort.longest <= NARROW_ROW ? ARR_U32 : ARR_U64};
    s.items = most_items(&sort, s.count);
    s.tiles = ir_ceiling(graph, sort.length, ir_int(graph, (int64_t)DIGITS * s.items));
    s.pass = ir_var(graph, ir_loop_binder(graph, 0), 0, ARR_I64, NULL, 0);
    Node *digits = ir_binary(graph, OP_MUL, sort.rows, ir_int(graph, DIGITS));
    s.totals =
        new_scratch(p, s.count, ir_binary(graph, OP_MUL, digits, ir_int(graph, pass_count(&sort))), true);
    s.words = new_scratch(p, s.count, ir_binary(graph, OP_MUL, digits, s.tiles), false);
    s.from_keys = new_alias(p);
    s.to_keys = new_alias(p);
    s.from_places = new_alias(p);
    s.to_places = new_alias(p);
    launch_counting(&s);
    run_passes(&s);
}
