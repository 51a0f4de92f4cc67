/* Short rows are merged, many to a block. A row that fits in a tile has all its radix passes on chip. Longer
 * ones are left to radix_passes.c. */
#include "compiler/codegen/gpu/sort.h"

#include "compiler/codegen/gpu/radix.h"
#include "compiler/codegen/gpu/words.h"

enum { SHORT_ITEMS = 4, LONGEST_SHORT_ROW = 512, ROW_ITEMS = 16 };

static Ptr slot_from(Emitter *e, int slot, Type type, Sharing sharing, Val start) {
    return gen_offset(e->g, slot_pointer(e, slot, type, sharing), start);
}

static void store_sorted(Emitter *e, const Sort *sort, Val start, Val at, Val key, Val place) {
    gen_store(e->g, slot_from(e, sort->keys, sort->bits, WRITTEN, start), at, key);
    if (has_places(sort))
        gen_store(e->g, slot_from(e, sort->places, ARR_I64, WRITTEN, start), at,
                  gen_convert(e->g, ARR_I64, place));
}

/* ---- Short rows. A block takes as many whole rows as it has room for. A key stays with its thread, and only
 * its rank changes: to merge two sorted runs, each key finds by binary search how many of the other run go
 * first. */

typedef struct Item {
    Val key, order;
    Val first, place; /* where its row starts in the block's keys, and where in the row it came from */
    Var rank;
} Item;

typedef struct Search {
    Val start, end, yields; /* the other run; and whether its equal keys go first */
    Var found;
} Search;

static Search start_search(Gen *g, Val rank, Val run, Val length) {
    Val other = gen_binary(g, OP_XOR, gen_and(g, rank, gen_unary(g, OP_NEG, run)), run);
    Val start = gen_binary(g, OP_MIN, other, length);
    return (Search){start, gen_binary(g, OP_MIN, gen_add(g, other, run), length), gen_less(g, other, rank),
                    gen_var(g, start)};
}

static void try_step(Gen *g, Ptr orders, Item item, Search s, Val step) {
    Val found = gen_get(g, s.found), further = gen_binary(g, OP_MIN, gen_add(g, found, step), s.end);
    Val seen = gen_load(g, gen_offset(g, orders, gen_with(g, OP_SUB, item.first, 1)), further);
    Val ties = gen_and(g, s.yields, gen_binary(g, OP_EQ, seen, item.order));
    gen_set(g, s.found,
            gen_select(g, gen_binary(g, OP_OR, gen_less(g, seen, item.order), ties), further, found));
}

static void merge_runs(Gen *g, Ptr orders, const Item *items, Val run, Val length) {
    Search searches[SHORT_ITEMS];
    for (int i = 0; i < SHORT_ITEMS; i++) {
        Val rank = gen_get(g, items[i].rank);
        gen_store(g, orders, gen_add(g, items[i].first, rank), items[i].order);
        searches[i] = start_search(g, rank, run, length);
    }
    gpu_barrier(g);
    Var step = gen_var(g, run);
    GEN_LOOP (g) {
        for (int i = 0; i < SHORT_ITEMS; i++) try_step(g, orders, items[i], searches[i], gen_get(g, step));
        gen_set(g, step, gen_with(g, OP_SHR, gen_get(g, step), 1));
        gen_while(g, gen_with(g, OP_NE, gen_get(g, step), 0));
    }
    gpu_barrier(g);
    for (int i = 0; i < SHORT_ITEMS; i++) {
        Val alone = gen_and(g, gen_get(g, items[i].rank), gen_unary(g, OP_NOT, run));
        gen_set(g, items[i].rank,
                gen_add(g, alone, gen_sub(g, gen_get(g, searches[i].found), searches[i].start)));
    }
}

/* Items past the `count` keys make up rows of their own, which are not stored. */
static void merge_rows(Emitter *e, const Sort *sort, Val start, Val count) {
    Gen *g = e->g;
    Val length = gen_convert(g, ARR_I32, index_value(e, sort->length));
    Item items[SHORT_ITEMS];
    for (int i = 0; i < SHORT_ITEMS; i++) {
        Val at = gen_convert(g, ARR_I32, gen_with(g, OP_ADD, gpu_thread(g), (int64_t)i * e->threads));
        Val key = gen_load(g, slot_from(e, sort->source, sort->bits, READ_ONLY, start),
                           gen_binary(g, OP_MIN, at, gen_with(g, OP_SUB, count, 1)));
        Val place = gen_convert(
            g, ARR_I32, gen_binary(g, OP_REM, gen_convert(g, ARR_U32, at), gen_convert(g, ARR_U32, length)));
        items[i] = (Item){key, order_of(g, sort, key), gen_sub(g, at, place), place, gen_var(g, place)};
    }
    Ptr orders = gpu_shared(g, sort->bits, e->threads * SHORT_ITEMS + LONGEST_SHORT_ROW);
    Var run = gen_var(g, gen_number(g, ARR_I32, 1));
    GEN_LOOP (g) {
        gen_while(g, gen_less(g, gen_get(g, run), length));
        merge_runs(g, orders, items, gen_get(g, run), length);
        gen_set(g, run, gen_with(g, OP_MUL, gen_get(g, run), 2));
    }
    for (const Item *item = items; item < items + SHORT_ITEMS; item++)
        GEN_IF (g, gen_less(g, item->first, count))
            store_sorted(e, sort, start, gen_add(g, item->first, gen_get(g, item->rank)), item->key,
                         item->place);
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
    merge_rows(e, &sort, start, gen_convert(g, ARR_I32, count));
    end_kernel(e, "sort", "merges on chip, many rows to a block");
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
        store_sorted(e, &sort, start, at, key, has_places(&sort) ? gen_load(g, tile.staged_places, at) : at);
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

/* Powers of two and the halfway points: filling a tile up costs more than the keys that it stands for would.
 */
static int next_bound(int bound) { return bound + (1 << top_bit((uint64_t)bound | 2)) / 2; }

static void sort_known_length(Sort sort, int short_row, int tile) {
    Sizes *sizes = &sort.planner->c->sizes;
    Size length = size_of_extent(sizes, sort.length);
    if (size_reaches(sizes, length, tile + 1)) {
        if (!size_reaches(sizes, length, NARROW_ROW + 1)) sort.longest = NARROW_ROW;
        sort_long_rows(sort);
    } else if (size_reaches(sizes, length, short_row + 1)) {
        int longest = next_bound(short_row);
        while (longest < tile && size_reaches(sizes, length, longest + 1)) longest = next_bound(longest);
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
    int short_row = p->c->tuning.short_sort < LONGEST_SHORT_ROW ? p->c->tuning.short_sort : LONGEST_SHORT_ROW;
    int tile = DIGITS * most_items(&sort, ARR_U16);
    (size_is_known(&p->c->sizes, length) ? sort_known_length : sort_any_length)(sort, short_row, tile);
}
