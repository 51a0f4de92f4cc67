/* Work is shared out by elements. A team that suits the mean length folds an ordinary segment, and the whole
 * warp takes its longer ones in turn. A segment that would keep the device waiting even for a warp is listed
 * in pieces. A second phase gives each piece a warp, and the last of those to finish completes the segment.
 *
 * Where a piece lies in the list is chance, but how elements are grouped depends only on the lengths. */
#include "compiler/codegen/gpu/segments.h"

#include "compiler/codegen/gpu/collective.h"

enum {
    LEAST_PIECE = 256,
    PIECES_PER_WARP = 4, /* if all the elements were in pieces */
    FEW_ELEMENTS = 1 << 13,
    GATHER_DEPTH = 6,
};

typedef struct Pieces {
    Node *least; /* elements in one, on the host */
    int capacity;
    int count, rows, firsts, arrivals; /* slots */
    const int *totals;
} Pieces;

/* As in the tuning table. */
typedef struct Manner {
    int threads, mean, share, items, waves;
    int whole; /* a segment of up to so many pieces is not cut */
} Manner;

typedef struct Segment {
    Point row, own; /* on the task's axes, and on the fold's */
    Monoid monoid;
    Val length;
} Segment;

static Node *fold_of(const Emitter *e) { return e->task->folds.items[0]; }
static int device_warps(const Emitter *e) { return device_threads(e->c) / WARP; }
static Node *row_count(Emitter *e) { return ir_count(e->graph, e->task->shape.items, e->task->rows); }

/* The most indices, one under another, whose positions come from data. A segment's own slice is one. */
static int indirections(const Node *node, int depth) {
    bool is_indirect = false;
    int most = 0;
    for (int i = 0; depth && node->axes && i < node->count; i++) {
        const Node *operand = node->in[i];
        is_indirect |= node->is.kind == NODE_INDEX && i && operand->axes && !operand->formula;
        int under = indirections(operand, depth - 1);
        if (under > most) most = under;
    }
    return most + is_indirect;
}

/* Gathers wait on the cache however many are on their way, so they do best in small even shares. */
static const Manner *manner_of(Compilation *c, const Node *fold) {
    const Tuning *t = &c->tuning;
    Manner manner = {t->segment_block, t->segment_mean,  t->segment_share,
                     t->segment_items, t->segment_waves, PIECES_PER_WARP};
    for (int i = 0; i < fold->is.width; i++)
        if (indirections(fold->in[i], GATHER_DEPTH) > 1)
            manner = (Manner){t->block, t->gather_mean, t->gather_share, t->gather_items, t->gather_waves, 1};
    return COPY(c->arena, Manner, &manner, 1);
}

static Val ceiling(Gen *g, Val count, Val size) {
    return gen_binary(g, OP_IDIV, gen_add(g, count, gen_with(g, OP_SUB, size, 1)), size);
}

static const Segment *segment_at(Emitter *e, Val row) {
    Reduction fold = ir_as_reduction(fold_of(e));
    Segment *s = NEW(e->arena, Segment, 1);
    s->row.frame = e->frame;
    unflatten(e, e->task->shape.items, e->task->rows, local(e, row, 1), 1, &s->row);
    s->own = point_of(e, fold_of(e), &s->row);
    s->monoid = (Monoid){fold.combiner, &s->own};
    s->length = element(e, ir_extent(fold.iota), &s->own);
    return s;
}

/* The row becomes a local of this branch, so that nothing which needs its total can leave it. */
static void finish(Emitter *e, Val row, const Val *total) {
    const Segment *s = segment_at(e, row);
    remember(e, fold_of(e), &s->own, total);
    run_sinks(e, &s->row, 1);
}

/* ---- Folding a range */

typedef struct Range {
    const Segment *segment;
    Val first, count;
    const Ptr *totals; /* of pieces, to fold these rather than the elements */
} Range;

static Val *values_at(Emitter *e, Range range, Node *const *positions, int count) {
    int width = fold_of(e)->is.width;
    if (range.totals) {
        Val *values = NEW(e->arena, Val, count * width);
        for (int i = 0; i < count * width; i++)
            values[i] = gen_load(e->g, range.totals[i % width], index_value(e, positions[i / width]));
        return values;
    }
    Point *points = NEW(e->arena, Point, count);
    for (int j = 0; j < count; j++) {
        points[j] = range.segment->own;
        points[j].at[ir_as_reduction(fold_of(e)).iota->is.number] = positions[j];
    }
    return inputs_at(e, fold_of(e), points, count);
}

/* One thread's elements: from `first` on, `step` apart, within `count`. */
typedef struct Share {
    Val first, count;
    int step, items;
} Share;

/* `left` is a u32. An item past it reads the first again, so that all the loads go out with no branch. */
static Val *fold_turn(Emitter *e, Range range, Share share, Val at, const Val *left) {
    Gen *g = e->g;
    Monoid m = range.segment->monoid;
    int width = m.combiner.width;
    Node **positions = NEW(e->arena, Node *, share.items), *first = local(e, gen_add(g, share.first, at), 1);
    Val *exists = NEW(e->arena, Val, share.items);
    for (int j = 0; j < share.items; j++) {
        Val offset = gen_number(g, ARR_U32, (int64_t)j * share.step);
        exists[j] = j && left ? gen_less(g, offset, *left) : gen_number(g, ARR_BOOL, true);
        offset = gen_select(g, exists[j], offset, gen_number(g, ARR_U32, 0));
        positions[j] = index_add(e, first, local(e, gen_convert(g, ARR_I64, offset), 1));
    }
    Val *values = values_at(e, range, positions, share.items);
    const Val *identity = identity_of(e, m);
    for (int i = 0; i < share.items * width; i++)
        values[i] = gen_select(g, exists[i / width], values[i], identity[i % width]);
    return as_tree(e, m, values, share.items);
}

/* Takes the turns in which every item exists, and gives the rest. */
static Share fold_whole_turns(Emitter *e, Range range, Share share, Total total) {
    Gen *g = e->g;
    int64_t turn = (int64_t)share.items * share.step;
    Val whole = gen_with(g, OP_AND, gen_with(g, OP_ADD, share.count, share.step - 1), -turn);
    GEN_FOR (g, i, gen_int(g, 0), whole, gen_int(g, turn)) {
        g->scope->stays_rolled = true;
        add_to_total(e, total, fold_turn(e, range, share, i, NULL));
    }
    return (Share){gen_add(g, share.first, whole), gen_sub(g, share.count, whole), share.step, share.items};
}

static void fold_few(Emitter *e, Range range, Share share, Total total) {
    Gen *g = e->g;
    Val count = gen_convert(g, ARR_I32, share.count);
    GEN_FOR (g, i, gen_number(g, ARR_I32, 0), count,
             gen_number(g, ARR_I32, (int64_t)share.items * share.step)) {
        g->scope->stays_rolled = true;
        Val left = gen_convert(g, ARR_U32, gen_sub(g, count, i));
        add_to_total(e, total, fold_turn(e, range, share, gen_convert(g, ARR_I64, i), &left));
    }
}

/* Where order matters each thread takes a run of neighbours. */
static Share share_of(Emitter *e, Range range, int team) {
    Gen *g = e->g;
    Val start = gen_with(g, OP_AND, gpu_thread(g), team - 1), end = range.count;
    bool commutes = range.segment->monoid.combiner.commutes;
    if (!commutes) {
        Val run = ceiling(g, range.count, gen_int(g, team));
        start = gen_binary(g, OP_MIN, gen_mul(g, start, run), end);
        end = gen_binary(g, OP_MIN, gen_add(g, start, run), end);
    }
    Unroll unroll = unroll_of(e, fold_of(e), e->fold_items);
    int most = e->manner->items, items = unroll.lanes * unroll.groups;
    return (Share){gen_add(g, range.first, start), gen_sub(g, end, start), commutes ? team : 1,
                   items < most ? items : most};
}

/* The whole warp must come here. A smaller team's range is short. */
static Val *fold_range(Emitter *e, Range range, int team) {
    Share share = share_of(e, range, team);
    Total total = new_total(e, range.segment->monoid, team == WARP);
    if (team == WARP) share = fold_whole_turns(e, range, share, total);
    fold_few(e, range, share, total);
    return team_fold(e, total.monoid, total_so_far(e, total), team);
}

/* ---- The list of pieces */

static Ptr column(Emitter *e, int slot) { return slot_pointer(e, slot, ARR_I64, SHARED); }

static Pieces *new_pieces(Emitter *e, Node *elements) {
    Graph *g = e->graph;
    Planner *p = e->planner;
    int wanted = PIECES_PER_WARP * device_warps(e);
    Node *capacity = ir_int(g, 2 * (int64_t)wanted);
    Pieces *pieces = NEW(e->arena, Pieces, 1);
    pieces->least = ir_binary(g, OP_MAX, ir_ceiling(g, elements, ir_int(g, wanted)), ir_int(g, LEAST_PIECE));
    pieces->capacity = 2 * wanted;
    pieces->count = new_scratch(p, ARR_I64, ir_int(g, 1), true);
    pieces->rows = new_scratch(p, ARR_I64, capacity, false);
    pieces->firsts = new_scratch(p, ARR_I64, capacity, false);
    pieces->arrivals = new_scratch(p, ARR_I64, capacity, false);
    pieces->totals = new_partial_totals(p, fold_of(e), capacity);
    return pieces;
}

/* No more pieces than fill the device, since one warp folds their totals. */
static Val piece_size(Emitter *e, const Pieces *pieces, Val length) {
    Val size = gen_binary(e->g, OP_MAX, index_value(e, pieces->least),
                          ceiling(e->g, length, gen_int(e->g, device_warps(e))));
    return gen_with(e->g, OP_AND, gen_with(e->g, OP_ADD, size, WARP - 1), -WARP);
}

/* The count only ever rises, so in a loop this turn's pieces start from what it was after the last. */
static Var listed_before(Emitter *e, const Pieces *pieces) {
    void **slot = map_slot(e->arena, &e->storage, (const void *)&pieces, sizeof(Pieces *));
    if (!*slot)
        GEN_IN (e->g, e->root) *slot = gen_var(e->g, gen_int(e->g, 0)).ref;
    return (Var){*slot, ARR_I64};
}

static Val from_first_lane(Gen *g, Var var) {
    return gpu_shuffle(g, SHUFFLE_FROM, gen_get(g, var), gen_int(g, 0));
}

static void list_pieces(Emitter *e, const Pieces *pieces, Val row, Val length) {
    Gen *g = e->g;
    Val count = ceiling(g, length, piece_size(e, pieces, length));
    Var place = gen_var(g, count);
    GEN_IF (g, is_first_lane(g)) gen_set(g, place, gen_atomic(g, OP_ADD, column(e, pieces->count), count));
    Val first = from_first_lane(g, place);
    first = gen_sub(g, first, gen_get(g, listed_before(e, pieces)));
    Val end = gen_with(g, OP_MIN, gen_add(g, first, count), pieces->capacity);
    GEN_FOR (g, i, gen_add(g, first, lane_of_thread(g)), end, gen_int(g, WARP)) {
        gen_store(g, column(e, pieces->rows), i, row);
        gen_store(g, column(e, pieces->firsts), i, first);
        gen_store(g, column(e, pieces->arrivals), i, gen_int(g, 0));
    }
}

/* ---- The first phase */

static Val is_listed(Emitter *e, const Pieces *pieces, Val length) {
    if (!pieces) return gen_number(e->g, ARR_BOOL, false);
    return gen_less(e->g, index_value(e, index_times(e, pieces->least, e->manner->whole)), length);
}

/* The warp takes the row of each lane that `wants` it to, and that lane's total gets the result. */
static void help_lanes(Emitter *e, const Pieces *pieces, Val row, Val wants, Total total) {
    Gen *g = e->g;
    Var waiting = gen_var(g, gpu_ballot(g, wants));
    GEN_LOOP (g) {
        Val lanes = gen_get(g, waiting);
        gen_while(g, gen_with(g, OP_NE, lanes, 0));
        gen_set(g, waiting, gen_and(g, lanes, gen_with(g, OP_SUB, lanes, 1)));
        Val lane = gen_convert(g, ARR_I64, gen_unary(g, OP_CTZ, lanes));
        Val theirs = gpu_shuffle(g, SHUFFLE_FROM, row, lane);
        const Segment *s = segment_at(e, theirs);
        Val listed = is_listed(e, pieces, s->length);
        if (pieces)
            GEN_IF (g, listed) list_pieces(e, pieces, theirs, s->length);
        GEN_IF (g, gen_unary(g, OP_NOT, listed)) {
            const Val *values = fold_range(e, (Range){s, gen_int(g, 0), s->length}, WARP);
            GEN_IF (g, gen_binary(g, OP_EQ, lane_of_thread(g), lane)) set_total(e, total, values);
        }
    }
}

/* A row past the last is worked on as if it were the last, so that whole warps meet. */
static void fold_segments(Emitter *e, const Pieces *pieces, Val row, int team, int share) {
    Gen *g = e->g;
    Val rows = index_value(e, row_count(e)), zero = gen_int(g, 0);
    Val owns = gen_and(g, gen_less(g, row, rows),
                       gen_with(g, OP_EQ, gen_with(g, OP_AND, gpu_thread(g), team - 1), 0));
    row = gen_binary(g, OP_MIN, row, gen_with(g, OP_SUB, rows, 1));
    const Segment *s = segment_at(e, row);
    Val is_long = gen_less(g, gen_int(g, team < WARP ? (int64_t)team * share : 0), s->length);
    Total total = new_total(e, s->monoid, false);
    if (team < WARP)
        set_total(e, total, fold_range(e, (Range){s, zero, gen_select(g, is_long, zero, s->length)}, team));
    help_lanes(e, pieces, row, gen_and(g, owns, is_long), total);
    GEN_IF (g, gen_and(g, owns, gen_unary(g, OP_NOT, is_listed(e, pieces, s->length))))
        finish(e, row, total_so_far(e, total));
}

/* Segments are mostly the parts of an array, so the largest that is read tells how much they hold in all. */
static Node *likely_elements(Emitter *e) {
    Node *most = ir_int(e->graph, 0);
    EACH (node, e->task->reads) {
        Node *count = ir_size(e->graph, *node);
        if (is_on_host(e->planner, count)) most = ir_binary(e->graph, OP_MAX, most, count);
    }
    return most;
}

static int team_for(Emitter *e, Size elements) {
    Sizes *sizes = &e->c->sizes;
    Size rows = size_of_extent(sizes, row_count(e));
    int team = 1, mean = e->manner->mean;
    while (team < WARP && size_outgrows(sizes, elements, rows, (double)team * mean)) team *= 2;
    return team;
}

static Val warp_of_grid(Emitter *e) {
    return gen_add(e->g, gen_with(e->g, OP_MUL, gpu_block(e->g), e->threads / WARP), warp_of_thread(e->g));
}

static Val warps_in_grid(Emitter *e) {
    return gen_with(e->g, OP_MUL, gpu_block_count(e->g), e->threads / WARP);
}

const Pieces *walk_segments(Emitter *e) {
    Gen *g = e->g;
    e->manner = manner_of(e->c, fold_of(e));
    Node *elements = likely_elements(e), *rows = row_count(e);
    Size size = size_of_extent(&e->c->sizes, elements);
    const Pieces *pieces = size_reaches(&e->c->sizes, size, FEW_ELEMENTS) ? new_pieces(e, elements) : NULL;
    bool across = e->task->rows > 1 && pattern_of(e->s->costs, fold_of(e)) == PATTERN_ACROSS;
    int team = e->task->team = across ? 1 : team_for(e, size), each = WARP / team;
    /* Where neighbouring threads read neighbouring elements, each does best to keep its own segment. */
    int share = e->manner->share;
    if (across || share * team > LEAST_PIECE) share = LEAST_PIECE / team;
    e->blocks = ir_binary(e->graph, OP_MIN, blocks_for(e, rows, e->threads / team),
                          ir_int(e->graph, (int64_t)e->manner->waves * device_threads(e->c) / e->threads));
    GEN_FOR (g, first, gen_with(g, OP_MUL, warp_of_grid(e), each), index_value(e, rows),
             gen_with(g, OP_MUL, warps_in_grid(e), each))
        fold_segments(e, pieces, gen_add(g, first, gen_with(g, OP_IDIV, lane_of_thread(g), team)), team,
                      share);
    return pieces;
}

/* ---- The second phase */

/* Leaves the piece's total for the segment's last warp, which gets the whole in its place. */
static Val arrive(Emitter *e, const Pieces *pieces, Range siblings, Val place, Total total) {
    Gen *g = e->g;
    siblings.totals = partial_totals(e, fold_of(e), pieces->totals, SHARED);
    Var earlier = gen_var(g, gen_int(g, 0));
    GEN_IF (g, is_first_lane(g)) {
        store_tuple(e, siblings.totals, fold_of(e)->is.width, place, total_so_far(e, total));
        gen_fence(g);
        Ptr arrivals = gen_offset(g, column(e, pieces->arrivals), siblings.first);
        gen_set(g, earlier, gen_atomic(g, OP_ADD, arrivals, gen_int(g, 1)));
    }
    Val is_last = gen_binary(g, OP_EQ, gen_with(g, OP_ADD, from_first_lane(g, earlier), 1), siblings.count);
    GEN_IF (g, is_last) {
        gen_fence(g);
        gpu_warp_barrier(g);
        set_total(e, total, fold_range(e, siblings, WARP));
    }
    return is_last;
}

/* Only segments that overlap can overflow the list. They are then many, and each is one piece. */
static void fold_piece(Emitter *e, const Pieces *pieces, Val place, Val fits) {
    Gen *g = e->g;
    Var row = gen_var(g, place), start = gen_var(g, place);
    GEN_IF (g, fits) {
        gen_set(g, row, gen_load(g, column(e, pieces->rows), place));
        gen_set(g, start, gen_load(g, column(e, pieces->firsts), place));
    }
    Val first = gen_get(g, start);
    const Segment *s = segment_at(e, gen_get(g, row));
    GEN_IF (g, is_listed(e, pieces, s->length)) {
        Val size = gen_select(g, fits, piece_size(e, pieces, s->length), s->length);
        Val from = gen_mul(g, gen_sub(g, place, first), size);
        Total total = new_total(e, s->monoid, false);
        set_total(
            e, total,
            fold_range(e, (Range){s, from, gen_binary(g, OP_MIN, size, gen_sub(g, s->length, from))}, WARP));
        Var is_whole = gen_var(g, gen_number(g, ARR_BOOL, true));
        GEN_IF (g, fits)
            gen_set(g, is_whole,
                    arrive(e, pieces, (Range){s, first, ceiling(g, s->length, size)}, place, total));
        GEN_IF (g, gen_and(g, gen_get(g, is_whole), is_first_lane(g)))
            finish(e, gen_get(g, row), total_so_far(e, total));
    }
}

void walk_pieces(Emitter *e, const Pieces *pieces) {
    Gen *g = e->g;
    e->manner = manner_of(e->c, fold_of(e));
    Val listed = gen_get(g, column(e, pieces->count));
    Val count = gen_sub(g, listed, gen_get(g, listed_before(e, pieces)));
    gen_set(g, listed_before(e, pieces), listed);
    Val fits = gen_with(g, OP_LE, count, pieces->capacity);
    e->blocks = ir_int(e->graph, device_threads(e->c) / e->threads);
    GEN_FOR (g, place, warp_of_grid(e), gen_select(g, fits, count, index_value(e, row_count(e))),
             warps_in_grid(e))
        fold_piece(e, pieces, place, fits);
}

void launch_segments(Planner *p, Task *task) {
    Emitter *e = begin_kernel(p, task, manner_of(p->c, task->folds.items[0])->threads);
    const Pieces *pieces = walk_segments(e);
    end_kernel(e, "fold",
               arena_printf(e->arena, "%d thread%s a segment", task->team, task->team > 1 ? "s" : ""));
    if (!pieces) return;
    e = begin_kernel(p, task, p->c->tuning.block);
    walk_pieces(e, pieces);
    end_kernel(e, "fold", "the longest in pieces");
}
