/* In a short row each key counts those that go before it. A row that fits in a tile has all its radix passes
 * on chip. Longer ones are left to radix_passes.c. */
#include "compiler/codegen/gpu/sort.h"

#include "compiler/codegen/gpu/radix.h"
#include "compiler/codegen/gpu/words.h"

enum { SHORT_ITEMS = 4, ROW_ITEMS = 8 };

/* ---- Short rows. A block takes as many whole rows as it has room for. */

static Val count_earlier(Gen *g, Ptr orders, Val first, Val length, Val own) {
    Val order = gen_load(g, orders, own);
    Var count = gen_var(g, gen_number(g, ARR_U32, 0));
    GEN_FOR (g, other, first, gen_add(g, first, length), gen_number(g, ARR_U32, 1)) {
        Val seen = gen_load(g, orders, other);
        Val is_earlier = gen_select(g, gen_less(g, other, own), gen_binary(g, OP_LE, seen, order),
                                    gen_less(g, seen, order));
        gen_set(g, count, gen_add(g, gen_get(g, count), gen_convert(g, ARR_U32, is_earlier)));
    }
    return gen_get(g, count);
}

static Ptr slot_from(Emitter *e, int slot, Type type, Sharing sharing, Val start) {
    return gen_offset(e->g, slot_pointer(e, slot, type, sharing), start);
}

static void rank_rows(Emitter *e, const Sort *sort, Val start, Val count) {
    Gen *g = e->g;
    Ptr source = slot_from(e, sort->source, sort->bits, READ_ONLY, start);
    Ptr orders = gpu_shared(g, sort->bits, e->threads * SHORT_ITEMS);
    Val length = gen_convert(g, ARR_U32, index_value(e, sort->length)), at[SHORT_ITEMS], keys[SHORT_ITEMS];
    for (int i = 0; i < SHORT_ITEMS; i++) {
        at[i] = gen_convert(g, ARR_U32, gen_with(g, OP_ADD, gpu_thread(g), (int64_t)i * e->threads));
        keys[i] = gen_load(g, source, gen_binary(g, OP_MIN, at[i], gen_with(g, OP_SUB, count, 1)));
    }
    for (int i = 0; i < SHORT_ITEMS; i++) gen_store(g, orders, at[i], order_of(g, sort, keys[i]));
    gpu_barrier(g);
    for (int i = 0; i < SHORT_ITEMS; i++)
        GEN_IF (g, gen_less(g, at[i], count)) {
            Val place = gen_binary(g, OP_REM, at[i], length), first = gen_sub(g, at[i], place);
            Val to = gen_add(g, first, count_earlier(g, orders, first, length, at[i]));
            gen_store(g, slot_from(e, sort->keys, sort->bits, WRITTEN, start), to, keys[i]);
            if (has_places(sort))
                gen_store(g, slot_from(e, sort->places, ARR_I64, WRITTEN, start), to,
                          gen_convert(g, ARR_I64, place));
        }
}

static void sort_short_rows(Sort sort) {
    Emitter *e = begin_kernel(sort.planner, sort.task, DIGITS);
    Gen *g = e->g;
    Node *length = ir_binary(e->graph, OP_MAX, sort.length, ir_int(e->graph, 1));
    Node *rows_each =
        ir_binary(e->graph, OP_IDIV, ir_int(e->graph, (int64_t)e->threads * SHORT_ITEMS), length);
    Node *each = index_mul(e, ir_binary(e->graph, OP_MAX, rows_each, ir_int(e->graph, 1)), length);
    Node *all = index_mul(e, sort.rows, sort.length);
    e->blocks = ir_ceiling(e->graph, all, each);
    Val start = gen_mul(g, gpu_block(g), index_value(e, each));
    Val count = gen_binary(g, OP_MIN, gen_sub(g, index_value(e, all), start), index_value(e, each));
    rank_rows(e, &sort, start, gen_convert(g, ARR_U32, count));
    end_kernel(e, "sort", "each key counts those before it");
}

/* ---- A block for each row */

static void split_by_every_digit(Emitter *e, const Tile *tile) {
    Gen *g = e->g;
    GEN_FOR (g, pass, gen_int(g, 0), gen_int(g, pass_count(tile->sort)), gen_int(g, 1)) {
        count_digits(e, tile, pass);
        stage_by_digit(e, tile, pass);
        for (int i = 0; i < tile->items; i++) {
            Val at = item_position(g, tile, i);
            gen_set(g, tile->keys[i], gen_load(g, tile->staged_keys, at));
            if (has_places(tile->sort)) gen_set(g, tile->places[i], gen_load(g, tile->staged_places, at));
        }
    }
}

static void sort_in_tiles(Sort sort) {
    int threads = WARP;
    while (threads < DIGITS && (int64_t)threads * ROW_ITEMS < sort.longest) threads *= 2;
    Emitter *e = begin_kernel(sort.planner, sort.task, threads);
    Gen *g = e->g;
    e->blocks = sort.rows;
    Tile tile = new_tile(e, &sort, (int)(sort.longest + threads - 1) / threads, ARR_U16);
    Val length = index_value(e, sort.length), start = gen_mul(g, gpu_block(g), length);
    load_keys(e, &tile, slot_from(e, sort.source, sort.bits, READ_ONLY, start), length);
    for (int i = 0; i < tile.items; i++)
        gen_set(g, tile.places[i], gen_convert(g, ARR_U16, item_position(g, &tile, i)));
    split_by_every_digit(e, &tile);
    GEN_FOR (g, at, gpu_thread(g), length, gen_int(g, threads)) {
        Val key = gen_load(g, tile.staged_keys, at);
        gen_store(g, slot_from(e, sort.keys, sort.bits, WRITTEN, start), at, key);
        if (!has_places(&sort)) continue;
        Val place = gen_convert(g, ARR_I64, gen_load(g, tile.staged_places, at));
        gen_store(g, slot_from(e, sort.places, ARR_I64, WRITTEN, start), at, place);
    }
    end_kernel(e, "sort", arena_printf(e->arena, "radix passes on chip, %d threads a row", threads));
}

/* ---- Choosing */

/* The same sort, but of no rows unless shortest <= length <= longest. */
static Sort only_between(Sort sort, int64_t shortest, int64_t longest) {
    Graph *g = sort.planner->c->function.graph;
    Node *applies = ir_binary(g, OP_AND, ir_binary(g, OP_LE, ir_int(g, shortest), sort.length),
                              ir_binary(g, OP_LE, sort.length, ir_int(g, longest)));
    sort.rows = ir_select(g, applies, sort.rows, ir_int(g, 0));
    sort.longest = longest;
    return sort;
}

/* Where data decides the length, the plan holds every kernel that it may need. */
static void sort_any_length(Sort sort, int short_row, int tile) {
    if (sort.task->shape.count == 1 && sort.longest > tile) {
        sort_long_rows(sort);
        return;
    }
    sort_short_rows(only_between(sort, 0, short_row));
    if (sort.longest > short_row)
        sort_in_tiles(only_between(sort, short_row + 1, sort.longest < tile ? sort.longest : tile));
    if (sort.longest > tile) sort_long_rows(only_between(sort, tile + 1, sort.longest));
}

static void sort_known_length(Sort sort, int short_row, int tile) {
    Sizes *sizes = &sort.planner->c->sizes;
    Size length = size_of_extent(sizes, sort.length);
    if (size_reaches(sizes, length, tile + 1)) {
        if (!size_reaches(sizes, length, NARROW_ROW + 1)) sort.longest = NARROW_ROW;
        sort_long_rows(sort);
    } else if (size_reaches(sizes, length, short_row + 1)) {
        int longest = 2 * short_row;
        while (longest < tile && size_reaches(sizes, length, longest + 1)) longest *= 2;
        sort.longest = longest < tile ? longest : tile;
        sort_in_tiles(sort);
    } else {
        sort_short_rows(sort);
    }
}

void launch_gpu_sort(Planner *p, Task *task) {
    Buffer *const *outputs = fate_of(p->s, task->node)->outputs;
    Nodes shape = task->shape;
    Node *length = ir_extent(shape.items[shape.count - 1]);
    const Node *keys = task->node->in[0];
    Sort sort = {p,
                 task,
                 bits_type(keys->is.type),
                 key_order(keys->is.type, task->node->is.flags & DESCENDING),
                 keys->is.kind == NODE_PARAM ? keys->is.number : buffer_of(p->s, keys)->slot,
                 outputs[0]->slot,
                 outputs[1] ? outputs[1]->slot : -1,
                 ir_count(p->c->function.graph, shape.items, shape.count - 1),
                 length,
                 length->high};
    int short_row = p->c->tuning.short_sort < DIGITS ? p->c->tuning.short_sort : DIGITS;
    int tile = DIGITS * most_items(&sort, ARR_U16);
    (size_is_known(&p->c->sizes, length) ? sort_known_length : sort_any_length)(sort, short_row, tile);
}
