/* Both stages are ordinary folds, so one traversal serves rows, columns and whole arrays on every device.
 * Chunks depend only on the extents, which keeps float results the same from run to run. */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/panels.h"
#include "compiler/analysis/regions.h"
#include "compiler/passes/passes.h"

enum {
    ROWS_PER_PROCESSOR = 16, /* with as many, a block for each row is balanced enough */
    CHUNK_STEP = 4096,       /* chunks start at multiples of this, so their loads are whole vectors */
    COLUMN_RUN = 32,         /* the fewest elements in a chunk of a column */
    PAIR_RUN = 96,           /* likewise for all pairs, where a chunk also loads its rows' own values */
    LONG_COLUMN = 8 * COLUMN_RUN,
    MAX_STAGES = 3,
};

typedef struct Splitting {
    Regions regions;
    Cost *costs;
} Splitting;

/* Chunk c of the axis has `length` elements, and its element k lies at `start` + k * `step`. */
typedef struct Chunks {
    Node *iota, *start, *step, *length;
} Chunks;

static Node *at_least(Graph *g, Node *a, int64_t least) { return ir_binary(g, OP_MAX, a, ir_int(g, least)); }

static Node *rounded_up(Graph *g, Node *a, int64_t step) {
    return ir_binary(g, OP_MUL, ir_ceiling(g, a, ir_int(g, step)), ir_int(g, step));
}

static Chunks runs_of(Graph *g, int axis, Node *extent, Node *size) {
    Node *iota = ir_iota(g, axis, ir_ceiling(g, extent, size));
    Node *start = ir_binary(g, OP_MUL, iota, size);
    return (Chunks){iota, start, ir_int(g, 1),
                    ir_binary(g, OP_MIN, size, ir_binary(g, OP_SUB, extent, start))};
}

/* Folds the chunks, with the rows' axes moved up by `shift`, and then folds the results. */
static Node *in_stages(Graph *g, Node *whole, Chunks chunks, int shift) {
    Reduction fold = ir_as_reduction(whole);
    int width = whole->is.width, axis = fold.iota->is.number, top = top_bit(whole->axes) + 1;
    Node *within = ir_iota(g, top + 1, chunks.length), *last = ir_iota(g, top, ir_extent(chunks.iota));
    Node *forth[MAX_AXES] = {0}, *back[MAX_AXES] = {0};
    EACH_AXIS (k, whole->axes) {
        forth[k] = ir_iota(g, k + shift, ir_extent(whole->iotas[k]));
        back[k + shift] = whole->iotas[k];
    }
    forth[axis] = ir_binary(g, OP_ADD, chunks.start, ir_binary(g, OP_MUL, within, chunks.step));
    back[chunks.iota->is.number] = last;

    Node **inputs = NEW(&g->arena, Node *, width);
    for (int i = 0; i < width; i++) inputs[i] = ir_index(g, fold.inputs[i], forth, MAX_AXES, 0);
    Node *first = ir_fold(g, fold.combiner, inputs, within);
    for (int i = 0; i < width; i++)
        inputs[i] = ir_index(g, ir_store(g, ir_member(g, first, i), &chunks.iota, 1), back, MAX_AXES, 0);
    return ir_fold(g, fold.combiner, inputs, last);
}

/* Rounded down, since a few blocks too many would make a wave of their own. */
static Node *parts_for(Graph *g, Node *whole, int64_t total) {
    return at_least(g, ir_binary(g, OP_IDIV, ir_int(g, total), at_least(g, ir_size(g, whole), 1)), 1);
}

static Node *split_rows(Compilation *c, Graph *g, Node *whole) {
    Node *extent = ir_length(whole);
    Node *size = at_least(g, ir_ceiling(g, extent, parts_for(g, whole, c->tuning.chunks)), c->tuning.chunk);
    size = rounded_up(g, size, CHUNK_STEP);
    return in_stages(g, whole, runs_of(g, top_bit(whole->axes) + 1, extent, size), 0);
}

/* The chunk's axis goes first, so that neighbouring threads still own neighbouring columns. Where order does
 * not matter chunks interleave, and then threads read neighbours even in a thin matrix. */
static Node *split_columns(Compilation *c, Graph *g, Node *whole, Pattern pattern) {
    bool are_pairs = pattern == PATTERN_SHARED, interleaves = !are_pairs && whole->is.flags & COMMUTES;
    int waves = are_pairs ? c->tuning.pair_waves : c->tuning.column_waves;
    Node *extent = ir_length(whole), *size = ir_int(g, COLUMN_RUN);
    if (!for_gpu(c)) return in_stages(g, whole, runs_of(g, 0, extent, size), 1);
    Node *parts = parts_for(g, whole, (int64_t)device_threads(c) * waves);
    size = rounded_up(g, at_least(g, ir_ceiling(g, extent, parts), are_pairs ? PAIR_RUN : COLUMN_RUN),
                      interleaves ? 1 : COLUMN_RUN);
    Chunks chunks = runs_of(g, 0, extent, size);
    if (interleaves) {
        Node *count = ir_extent(chunks.iota),
             *length = ir_ceiling(g, ir_binary(g, OP_SUB, extent, chunks.iota), count);
        chunks = (Chunks){chunks.iota, chunks.iota, count, ir_binary(g, OP_MIN, size, length)};
    }
    return in_stages(g, whole, chunks, 1);
}

static bool is_long(Compilation *c, const Node *fold, int64_t length, int64_t most_rows) {
    Sizes *sizes = &c->sizes;
    Size rows = size_of(sizes, fold), row = size_of_extent(sizes, ir_length(fold));
    return size_reaches(sizes, size_times(sizes, rows, row), 4. * c->tuning.chunk) &&
           size_reaches(sizes, row, (double)length) && !size_reaches(sizes, rows, (double)most_rows);
}

/* Chunks leave enough threads that each can take several rows, and load once for them all. */
static bool is_all_pairs(Compilation *c, const Node *fold) {
    return is_long(c, fold, 4 * LONG_COLUMN, device_threads(c)) &&
           size_reaches(&c->sizes, size_of(&c->sizes, fold), device_threads(c) / 64.);
}

static bool can_split(const Splitting *s, const Node *fold) {
    if (fold->is.kind != NODE_FOLD || fold->is.flags & (RIDES_SCAN | RIDES_MARCH | RIDES_MAP | RIDES_ROWS) ||
        is_held(fold) || fold->ragged || s->regions.of[fold->id]->thread)
        return false;
    Reduction parts = ir_as_reduction(fold);
    Axes captured = parts.iota->ragged;
    for (int i = 0; i < fold->is.width; i++) captured |= parts.combiner.results[i]->axes;
    return !captured && top_bit(fold->axes) + 2 < MAX_AXES;
}

static Node *split(Rewrite *r, Node *old) {
    Compilation *c = r->c;
    const Splitting *s = r->env;
    if (!can_split(s, old)) return NULL;
    Node *fold = copied(r, old);
    Pattern pattern = pattern_of(s->costs, old);
    if (pattern == PATTERN_SHARED && for_gpu(c) && is_all_pairs(c, fold))
        return split_columns(c, r->g, fold, pattern);
    if (pattern != PATTERN_ACROSS) {
        int64_t enough = (int64_t)ROWS_PER_PROCESSOR * device_processors(c);
        int64_t least = (for_gpu(c) ? 8 : 4) * (int64_t)c->tuning.chunk;
        return is_long(c, fold, least, enough) ? split_rows(c, r->g, fold) : fold;
    }
    int64_t enough = for_gpu(c) ? device_threads(c) / 2 : INT64_MAX;
    for (int stages = 1; stages < MAX_STAGES && is_long(c, fold, LONG_COLUMN, enough); stages++)
        fold = split_columns(c, r->g, fold, pattern);
    return fold;
}

void split_folds(Compilation *c) {
    Splitting splitting = {find_regions(c), find_costs(c)};
    rewrite(c, split, &splitting);
}
