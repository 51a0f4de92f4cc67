/* A block has a bin for each cell of the dests if there is room. Otherwise its bins are a cache: each belongs
 * to the first cell that asks for it, which a busy cell is likely to be, and the other cells are written
 * directly. Between the two, a light task runs once in each of several crowds of blocks, and each crowd has
 * bins for one range of the cells.
 *
 * Spare room goes to copies of each bin, among which the threads are spread. With a copy for each lane no two
 * lanes meet at a bank, and with one for each thread no atomics are needed. */
#include "compiler/codegen/gpu/bin_tables.h"

#include "compiler/codegen/gpu/gpu.h"

enum {
    MOST_BYTES = 32768,
    RANGE_BYTES = 49152, /* all that a kernel may declare */
    PRIVATE_THREADS = 128,
    FEWEST_BINS = 8,
    CACHED_BINS = 1024,
    LIGHT_WORK = 32,
    SHORT_FOLDS = 3, /* times as much where it has any, since their loads count again */
    WRITES_PER_CELL = 4,
    CACHE_FACTOR = 16, /* times as many writes as bins need, for a cache */
    SMALL_TERM = 1 << 24,
};

/* How many of the task's scatters write where this one does. They have the same operator, and share a table.
 */
static int count_sharers(const Emitter *e, const Node *node) {
    int count = 0;
    EACH (other, e->task->scatters) count += share_dests(e, *other, node);
    return count;
}

static BinKind kind_for(const Emitter *e, const Node *node) {
    Scatter scatter = ir_as_scatter(node);
    for (int i = 0; i < scatter.width; i++)
        if (!ir_plain_identity(scatter.combiner, i, &(Scalar){0})) return BIN_FLAGGED;
    const Node *term = scatter.values[0];
    bool counts = scatter.width == 1 && count_sharers(e, node) == 1 && term->is.type == ARR_I64 &&
                  ir_plain_member(scatter.combiner, 0)->is.op == OP_ADD;
    return counts && term->low >= 0 && term->high <= SMALL_TERM ? BIN_COUNT : BIN_PLAIN;
}

static int bin_bytes(const Table *t) {
    size_t bytes = (t->kind == BIN_FLAGGED ? sizeof(uint32_t) : 0) + (t->is_cache ? sizeof(int64_t) : 0);
    for (int i = 0; i < width_of(t); i++) bytes += arr_type_size(bin_type(t, i));
    return (int)bytes;
}

/* A number that the cells surely do not pass; or 0 if there is none up to `most`. */
static int bound_on_cells(Emitter *e, const Table *t, int most) {
    Sizes *sizes = &e->c->sizes;
    Node *cells = cell_count(e, t);
    if (ir_is_const(cells) || !size_is_known(sizes, cells)) return cells->high <= most ? (int)cells->high : 0;
    Size size = size_of_extent(sizes, cells);
    if (most < FEWEST_BINS || size_reaches(sizes, size, most + 1)) return 0;
    int bound = FEWEST_BINS;
    while (bound < most && size_reaches(sizes, size, bound + 1)) bound *= 2;
    return bound < most ? bound : most;
}

bool can_carry(Emitter *e, const Table *t) {
    Scatter scatter = ir_as_scatter(t->scatter);
    for (int j = 0; j < scatter.domain_rank; j++)
        if (!size_is_known(&e->c->sizes, ir_extent(scatter.domain[j]))) return true;
    Size writes = size_of_iotas(&e->c->sizes, scatter.domain, scatter.domain_rank);
    return size_reaches(&e->c->sizes, writes, 0x1p32 / (double)(scatter.values[0]->high + 1));
}

/* Element by element, with few registers. */
static bool is_light(const Emitter *e) {
    const Task *task = e->task;
    Cost cost = cost_of_sinks(e);
    return cost.work <=
               (cost.loops ? SHORT_FOLDS : 1) * LIGHT_WORK * count_sharers(e, task->scatters.items[0]) &&
           task->rows == task->shape.count && task->team == 1;
}

/* Every block must write far more than it has bins. */
static bool cut_into_ranges(Emitter *e, Table *t, Size writes) {
    Sizes *sizes = &e->c->sizes;
    Node *cells = cell_count(e, t);
    if (t->kind == BIN_FLAGGED || e->task->stores.count ||
        count_sharers(e, t->scatter) < e->task->scatters.count || !is_light(e) ||
        !size_is_known(sizes, cells))
        return false;
    int size = RANGE_BYTES / bin_bytes(t) & -4, ranges = 1;
    while (size_reaches(sizes, size_of_extent(sizes, cells), (double)ranges * size + 1))
        if (++ranges > e->c->tuning.bin_ranges) return false;
    if (!size_reaches(sizes, writes, (double)WRITES_PER_CELL * size * device_processors(e->c))) return false;
    t->size = size;
    t->ranges = ranges;
    return true;
}

/* Leaves the size 0 where bins would not pay. The rows of a batch share no cells, so a cache is no use there.
 */
static Table table_for(Emitter *e, const Node *node, int room) {
    static const Point nowhere;
    Sizes *sizes = &e->c->sizes;
    Scatter scatter = ir_as_scatter(node);
    Table t = {node, {scatter.combiner, &nowhere}, .ranges = 1, .misses = -1};
    bool captures = false;
    for (int i = 0; i < scatter.combiner.width; i++) captures |= scatter.combiner.results[i]->axes != 0;
    if (scatter.unique || !scatter.combiner.width || captures) return t;
    Size writes = size_of_iotas(sizes, scatter.domain, scatter.domain_rank);
    if (!size_reaches(sizes, writes, e->c->tuning.bin_writes)) return t;

    t.kind = kind_for(e, node);
    int bound = bound_on_cells(e, &t, room / bin_bytes(&t));
    if (bound) {
        t.size = size_reaches(sizes, writes, (double)WRITES_PER_CELL * bound) ? bound : 0;
    } else if (!cut_into_ranges(e, &t, writes) && !(scatter.rank && scatter.at[0] == scatter.domain[0]) &&
               size_reaches(sizes, writes, (double)CACHE_FACTOR * e->c->tuning.bin_writes)) {
        t.is_cache = true;
        for (t.size = CACHED_BINS; t.size * bin_bytes(&t) > room;) t.size /= 2;
    }
    return t;
}

static void choose_copies(Emitter *e, Bins *bins) {
    int threads = e->task->team > WARP ? e->threads : PRIVATE_THREADS;
    if (bins->bytes * threads <= MOST_BYTES) {
        bins->copies = e->threads = threads;
        return;
    }
    int most = e->c->tuning.bin_copies < WARP ? e->c->tuning.bin_copies : WARP;
    for (bins->copies = most; bins->copies > 1 && bins->copies * bins->bytes > MOST_BYTES;) bins->copies /= 2;
    if (bins->copies < most && is_light(e))
        e->threads = e->c->tuning.bin_block; /* fewer blocks have bins to close */
}

Bins *choose_bins(Emitter *e) {
    Bins bins = {0};
    Nodes apart = {0};
    EACH (node, e->task->scatters) {
        bool is_new = true;
        EACH (earlier, apart) is_new &= !share_dests(e, *earlier, *node);
        if (is_new) PUSH(e->arena, apart, *node);
    }
    EACH (node, apart) {
        Table t = table_for(e, *node, MOST_BYTES / apart.count);
        if (t.size) PUSH(e->arena, bins.tables, t);
        bins.bytes += t.size * bin_bytes(&t);
    }
    if (!bins.tables.count) return NULL;
    choose_copies(e, &bins);
    e->crowds = bins.tables.items->ranges;
    return COPY(e->arena, Bins, &bins, 1);
}
