/* A block opens its bins, adds to them, and at its end adds them to the dests; bin_tables.c says what they
 * are. */
#include "compiler/codegen/gpu/bins.h"

#include "compiler/codegen/gpu/bin_tables.h"
#include "compiler/codegen/gpu/collective.h"
#include "compiler/codegen/gpu/combine.h"
#include "compiler/codegen/gpu/words.h"

enum {
    DRIVER_BYTES = 1024, /* of shared memory, for each block */
    FLAGGED_TURNS = 128,
    NO_CELL = -1,
};

enum { EMPTY, FULL, LOCKED };

static bool are_private(const Emitter *e) { return e->bins->copies == e->threads; }

static Val identity_at(Gen *g, const Table *t, int place, Type type) {
    Scalar identity = {0};
    ir_plain_identity(t->monoid.combiner, place, &identity);
    return gen_const(g, type, identity);
}

/* ---- Opening */

static Ptr filled(Emitter *e, int count, Val value) {
    Gen *g = e->g;
    Ptr array = gpu_shared(g, value.type, (count + 3) & -4); /* small members change a word at a time */
    GEN_FOR (g, i, gpu_thread(g), gen_int(g, count), gen_int(g, e->threads)) gen_store(g, array, i, value);
    return array;
}

/* Narrow counts take half the cache and faster atomics, which repays a pass over the cells. */
static bool counts_misses(Emitter *e, const Table *t) {
    Sizes *sizes = &e->c->sizes;
    Scatter scatter = ir_as_scatter(t->scatter);
    return t->kind == BIN_COUNT && !can_carry(e, t) && size_is_known(sizes, cell_count(e, t)) &&
           size_outgrows(sizes, size_of_iotas(sizes, scatter.domain, scatter.domain_rank),
                         size_of_extent(sizes, cell_count(e, t)), 1);
}

static void open_table(Emitter *e, Table *t) {
    Gen *g = e->g;
    int count = t->size * e->bins->copies;
    t->members = NEW(e->arena, Ptr, width_of(t));
    for (int i = 0; i < width_of(t); i++)
        t->members[i] = filled(e, count, identity_at(g, t, i, bin_type(t, i)));
    if (t->kind == BIN_FLAGGED) t->states = filled(e, count, gen_number(g, ARR_U32, EMPTY));
    if (t->is_cache) t->owners = filled(e, t->size, gen_int(g, NO_CELL));
    if (t->is_cache && counts_misses(e, t))
        t->misses = new_scratch(e->planner, ARR_U32, cell_count(e, t), true);
}

void open_bins(Emitter *e) {
    e->bins = choose_bins(e);
    if (!e->bins) return;
    EACH (t, e->bins->tables) open_table(e, t);
    gpu_barrier(e->g);
}

/* ---- Adding */

static void add_to_dests(Emitter *e, const Table *t, Val cell, const Val *values) {
    Scatter scatter = ir_as_scatter(t->scatter);
    Point p = {0};
    unflatten(e, scatter.shape, scatter.rank, local(e, cell, 1), 1, &p);
    Ptr *cells = NEW(e->arena, Ptr, scatter.width);
    for (int i = 0; i < scatter.width; i++)
        cells[i] =
            address_in(e, storage_of(e, fate_of(e->s, t->scatter)->outputs[i], SHARED), t->scatter, &p);
    combine_atomically(e, t->monoid, cells, values, t->scatter, &p);
}

static void add_to_count(Emitter *e, const Table *t, Ptr bin, Val cell, Val wide) {
    Gen *g = e->g;
    Val term = gen_convert(g, ARR_U32, wide), carry = gen_int(g, (int64_t)1 << 32);
    Val old = are_private(e) ? gen_get(g, bin) : gen_atomic(g, OP_ADD, bin, term),
        sum = gen_add(g, old, term);
    if (are_private(e)) gen_set(g, bin, sum);
    if (can_carry(e, t))
        GEN_IF (g, gen_less(g, sum, term)) add_to_dests(e, t, cell, &carry);
}

/* Gives the state that it had. */
static Val lock_bin(Gen *g, Ptr state) {
    Var was = gen_local(g, ARR_U32, 1);
    GEN_LOOP (g) {
        gen_set(g, was, gen_exchange(g, state, gen_number(g, ARR_U32, LOCKED)));
        gen_while(g, gen_with(g, OP_EQ, gen_get(g, was), LOCKED));
    }
    gpu_block_fence(g);
    return gen_get(g, was);
}

static void set_or_combine(Emitter *e, const Table *t, Val is_full, const Ptr *bin, const Val *values) {
    GEN_IF (e->g, is_full) combine_into(e, t->monoid, bin, values);
    GEN_IF (e->g, gen_unary(e->g, OP_NOT, is_full))
        store_tuple(e, bin, width_of(t), gen_int(e->g, 0), values);
}

static void add_to_private(Emitter *e, const Table *t, const Ptr *bin, Ptr state, const Val *values) {
    Gen *g = e->g;
    set_or_combine(e, t, gen_with(g, OP_EQ, gen_get(g, state), FULL), bin, values);
    gen_set(g, state, gen_number(g, ARR_U32, FULL));
}

/* compute-sanitizer knows no locks, so every write under this one is atomic too. */
static void add_under_lock(Emitter *e, const Table *t, const Ptr *bin, Ptr state, const Val *values) {
    Gen *g = e->g;
    Var *total = NEW(e->arena, Var, width_of(t));
    Val is_full = gen_with(g, OP_EQ, lock_bin(g, state), FULL);
    for (int i = 0; i < width_of(t); i++) total[i] = gen_var(g, gen_get(g, bin[i]));
    set_or_combine(e, t, is_full, total, values);
    for (int i = 0; i < width_of(t); i++) write_atomically(g, bin[i], gen_get(g, total[i]));
    gpu_block_fence(g);
    gen_exchange(g, state, gen_number(g, ARR_U32, FULL));
}

static void add_to_bin(Emitter *e, const Table *t, Val number, Val cell, const Val *values) {
    Gen *g = e->g;
    int copies = e->bins->copies;
    Val at = gen_add(g, gen_with(g, OP_MUL, number, copies), gen_with(g, OP_AND, gpu_thread(g), copies - 1));
    Ptr *bin = NEW(e->arena, Ptr, width_of(t));
    for (int i = 0; i < width_of(t); i++) bin[i] = gen_offset(g, t->members[i], at);
    if (t->kind == BIN_COUNT)
        add_to_count(e, t, bin[0], cell, values[0]);
    else if (t->kind == BIN_FLAGGED)
        (are_private(e) ? add_to_private : add_under_lock)(e, t, bin, gen_offset(g, t->states, at), values);
    else if (are_private(e))
        combine_into(e, t->monoid, bin, values);
    else
        combine_members(e, t->monoid, bin, values);
}

/* The high bits count too, so that cells a power of two apart can all have bins. */
static void add_to_cache(Emitter *e, const Table *t, Val cell, const Val *values) {
    Gen *g = e->g;
    Val mixed = gen_add(g, cell, gen_with(g, OP_SHR, cell, __builtin_ctz((unsigned)t->size)));
    Val number = gen_with(g, OP_AND, mixed, t->size - 1), none = gen_int(g, NO_CELL);
    Ptr at = gen_offset(g, t->owners, number);
    Var owner = gen_var(g, gen_atomic_load(g, at));
    GEN_IF (g, gen_binary(g, OP_EQ, gen_get(g, owner), none)) {
        Val found = gen_compare_swap(g, at, none, cell);
        gen_set(g, owner, gen_select(g, gen_binary(g, OP_EQ, found, none), cell, found));
    }
    Val owns = gen_binary(g, OP_EQ, gen_get(g, owner), cell);
    GEN_IF (g, owns) add_to_bin(e, t, number, cell, values);
    GEN_IF (g, gen_unary(g, OP_NOT, owns)) {
        if (t->misses < 0)
            add_to_dests(e, t, cell, values);
        else
            gen_atomic(g, OP_ADD, gen_offset(g, slot_pointer(e, t->misses, ARR_U32, SHARED), cell),
                       gen_convert(g, ARR_U32, *values));
    }
}

static Val first_cell(Gen *g, const Table *t) {
    return gen_with(g, OP_MUL, gen_with(g, OP_IMOD, gpu_block(g), t->ranges), t->size);
}

static void add_to_range(Emitter *e, const Table *t, Val cell, const Val *values) {
    Gen *g = e->g;
    Val number = gen_convert(g, ARR_U32, gen_sub(g, cell, first_cell(g, t)));
    GEN_IF (g, gen_with(g, OP_LT, number, t->size))
        add_to_bin(e, t, gen_convert(g, ARR_I64, number), cell, values);
}

bool add_to_bins(Emitter *e, const Node *scatter, const Point *cell, const Val *values) {
    if (!e->bins) return false;
    EACH (t, e->bins->tables) {
        if (!share_dests(e, t->scatter, scatter)) continue;
        Val flat = index_value(e, row_major(e, scatter, scatter->axes, cell));
        if (t->is_cache)
            add_to_cache(e, t, flat, values);
        else if (t->ranges > 1)
            add_to_range(e, t, flat, values);
        else
            add_to_bin(e, t, flat, flat, values);
        return true;
    }
    return false;
}

/* ---- Closing */

/* Adds one copy of a bin to `total`, and notes in `used` if it holds anything. */
static void add_copy(Emitter *e, const Table *t, Val at, const Var *total, Var used) {
    Gen *g = e->g;
    Val *values = load_tuple(e, t->members, width_of(t), at);
    if (t->kind == BIN_FLAGGED) {
        GEN_IF (g, gen_with(g, OP_EQ, gen_load(g, t->states, at), FULL)) {
            set_or_combine(e, t, gen_get(g, used), total, values);
            gen_set(g, used, gen_number(g, ARR_BOOL, true));
        }
        return;
    }
    if (t->kind == BIN_COUNT) values[0] = gen_convert(g, ARR_I64, values[0]);
    combine_into(e, t->monoid, total, values);
    for (int i = 0; i < width_of(t); i++) {
        Val identity = to_bits(g, ARR_U64, identity_at(g, t, i, dest_type(t, i)));
        Val differs = gen_binary(g, OP_NE, to_bits(g, ARR_U64, values[i]), identity);
        gen_set(g, used, gen_binary(g, OP_OR, gen_get(g, used), differs));
    }
}

/* Each thread starts at another copy, and so at another bank. */
static void close_bin(Emitter *e, const Table *t, Val number) {
    Gen *g = e->g;
    int copies = e->bins->copies;
    Var *total = NEW(e->arena, Var, width_of(t)), used = gen_var(g, gen_number(g, ARR_BOOL, false));
    for (int i = 0; i < width_of(t); i++) total[i] = gen_var(g, identity_at(g, t, i, dest_type(t, i)));
    GEN_FOR (g, turn, number, gen_with(g, OP_ADD, number, copies), gen_int(g, 1))
        add_copy(e, t, gen_add(g, gen_with(g, OP_MUL, number, copies), gen_with(g, OP_AND, turn, copies - 1)),
                 total, used);
    GEN_IF (g, gen_get(g, used)) {
        Val cell = t->is_cache ? gen_load(g, t->owners, number) : gen_add(g, first_cell(g, t), number);
        add_to_dests(e, t, cell, load_tuple(e, total, width_of(t), gen_int(g, 0)));
    }
}

/* Several waves of blocks even out the work. */
static int most_blocks(const Emitter *e) {
    Target target = e->c->options.target;
    int by_threads = target.threads_per_processor / e->threads;
    int by_memory = target.shared_bytes / (e->bins->bytes * e->bins->copies + DRIVER_BYTES);
    int waves = e->threads > e->c->tuning.block ? 1 : e->c->tuning.bin_waves;
    int blocks = target.processors * (by_threads < by_memory ? by_threads : by_memory) * waves / e->crowds;
    return blocks ? blocks : 1;
}

/* Blocks close flagged bins one after another, so each must first have done much work. */
static Node *fewer_blocks(Emitter *e) {
    Graph *g = e->graph;
    Node *most = ir_int(g, most_blocks(e)), *processors = ir_int(g, e->c->options.target.processors);
    Node *busy = ir_binary(g, OP_MAX, ir_binary(g, OP_IDIV, e->blocks, ir_int(g, FLAGGED_TURNS)), processors);
    EACH (t, e->bins->tables)
        if (t->kind == BIN_FLAGGED) most = ir_binary(g, OP_MIN, most, busy);
    return ir_binary(g, OP_MIN, e->blocks, most);
}

void close_bins(Emitter *e) {
    if (!e->bins) return;
    Gen *g = e->g;
    gpu_barrier(g);
    EACH (t, e->bins->tables)
        GEN_FOR (g, number, gpu_thread(g), gen_int(g, t->size), gen_int(g, e->threads))
            close_bin(e, t, number);
    e->blocks = index_times(e, fewer_blocks(e), e->crowds);
}

static void add_misses(Emitter *e, Node *const *cells, int count, int, void *table) {
    Gen *g = e->g;
    const Table *t = table;
    Ptr dest = storage_of(e, fate_of(e->s, t->scatter)->outputs[0], WRITTEN).base;
    for (int i = 0; i < count; i++) {
        Val cell = index_value(e, cells[i]),
            missed = gen_load(g, slot_pointer(e, t->misses, ARR_U32, READ_ONLY), cell);
        gen_store(g, dest, cell, gen_add(g, gen_load(g, dest, cell), gen_convert(g, ARR_I64, missed)));
    }
}

void launch_misses(const Emitter *scatters) {
    if (!scatters->bins) return;
    EACH (t, scatters->bins->tables) {
        if (t->misses < 0) continue;
        Emitter *e = begin_kernel(scatters->planner, scatters->task, scatters->c->tuning.block);
        walk_grid(e, cell_count(e, t), (Unroll){1, 2}, add_misses, t);
        end_kernel(e, "map", "adds the counts that had no bin");
    }
}
