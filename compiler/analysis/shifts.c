/* A position is worked out symbolically: once for the middle of the axis, and once for each place near an
 * end. In each of those zones every comparison must come out one way, for all long enough axes. */
#include "compiler/analysis/shifts.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/users.h"

#include <stdlib.h>

enum { MAX_STEPS = 1000, MAX_FACTOR = 1 << 30, LEAST_WIDTH = 64, MANY_READERS = 8, LONE_FILL = 16 };

enum { MOST_WORK = 512 }; /* beyond which arithmetic is the limit, and a march's code outgrows its cache */
enum { DEEP_REACH = 2 };  /* beyond which the rows of several planes do not fit in registers */

/* i * (the reader's place) + n * (the length) + c. A bool is the constant 0 or 1. */
typedef struct Form {
    int64_t i, n, c;
} Form;

typedef struct Zone {
    const Node *iota, *length;
    Form first, last; /* the places in it */
    int steps;
    bool failed;
} Zone;

static Form constant(int64_t c) { return (Form){.c = c}; }
static Form plus(Form a, int64_t k, Form b) { return (Form){a.i + k * b.i, a.n + k * b.n, a.c + k * b.c}; }
static bool is_constant(Form a) { return !a.i && !a.n; }
static bool is_equal(Form a, Form b) { return a.i == b.i && a.n == b.n && a.c == b.c; }

static Form fail(Zone *z) {
    z->failed = true;
    return constant(0);
}

static bool is_nonnegative_at(Form a, Form place) {
    a = plus(a, a.i, place);
    return a.n >= 0 && a.n * LEAST_EXTENT + a.c >= 0;
}

static bool surely_at_most(const Zone *z, Form a, Form b) {
    Form gap = plus(b, -1, a);
    return is_nonnegative_at(gap, z->first) && is_nonnegative_at(gap, z->last);
}

static Form successor(Form a) { return plus(a, 1, constant(1)); }

static bool at_most(Zone *z, Form a, Form b) {
    if (surely_at_most(z, a, b)) return true;
    if (!surely_at_most(z, successor(b), a)) fail(z);
    return false;
}

/* Of a number between -b and 2 * b. */
static Form remainder_of(Zone *z, Form a, Form b) {
    if (at_most(z, b, a)) a = plus(a, -1, b);
    return at_most(z, successor(a), b) && at_most(z, constant(1), plus(a, 1, b)) ? a : fail(z);
}

static Form apply(Zone *z, const Node *node, Form a, Form b) {
    Op op = node->is.op;
    bool on_bools = node->in[0]->is.type == ARR_BOOL;
    if (op == OP_ADD || op == OP_SUB) return plus(a, op == OP_ADD ? 1 : -1, b);
    if (op == OP_NEG) return plus(constant(0), -1, a);
    if (op == OP_MUL && is_constant(b)) return plus(constant(0), b.c, a);
    if (op == OP_MIN || op == OP_MAX) return at_most(z, a, b) == (op == OP_MIN) ? a : b;
    if (op == OP_REM || op == OP_IMOD) return remainder_of(z, a, b);
    if (op == OP_LT || op == OP_LE) return constant(at_most(z, op == OP_LT ? successor(a) : a, b));
    if (op == OP_EQ || op == OP_NE) return constant((at_most(z, a, b) && at_most(z, b, a)) == (op == OP_EQ));
    if (on_bools && op == OP_AND) return constant(a.c && b.c);
    if (on_bools && op == OP_NOT) return constant(!a.c);
    bool is_low_mask = is_constant(b) && b.c > 0 && !(b.c & (b.c + 1));
    if (op != OP_AND || !is_low_mask) return fail(z);
    return remainder_of(z, at_most(z, constant(0), a) ? a : plus(a, 1, successor(b)), successor(b));
}

static bool is_small(int64_t factor) { return factor > -MAX_FACTOR && factor < MAX_FACTOR; }

static Form evaluate(Zone *z, const Node *node);

/* The position itself is never computed, so each of its checks must be seen to pass. */
static bool hides_check(const Node *node) { return !node->formula && node->may_fail; }

/* Either operand may settle it: a check's guards often concern other axes. */
static Form evaluate_or(Zone *z, const Node *node) {
    Form first = evaluate(z, node->in[0]);
    bool unsure = z->failed;
    if (unsure && hides_check(node->in[0])) return first;
    if (!unsure && first.c && !hides_check(node->in[1])) return first;
    z->failed = false;
    Form second = evaluate(z, node->in[1]);
    return unsure && !second.c ? fail(z) : constant(first.c || second.c);
}

static Form evaluate(Zone *z, const Node *node) {
    if (z->failed || ++z->steps > MAX_STEPS || !type_in(node->is.type, BOOLS | 1 << ARR_I64)) return fail(z);
    if (node == z->length) return (Form){.n = 1};
    if (node == z->iota) return is_equal(z->first, z->last) ? z->first : (Form){.i = 1};
    if (ir_is_const(node)) return is_small(node->is.value.i) ? constant(node->is.value.i) : fail(z);
    if (node->is.kind == NODE_CHECK) return evaluate(z, node->in[1]).c ? evaluate(z, node->in[0]) : fail(z);
    if (node->is.kind != NODE_OP) return fail(z);
    if (node->is.op == OP_OR && node->is.type == ARR_BOOL) return evaluate_or(z, node);
    Form a = evaluate(z, node->in[0]);
    if (node->is.op == OP_SELECT && hides_check(node->in[a.c ? 2 : 1])) evaluate(z, node->in[a.c ? 2 : 1]);
    if (node->is.op == OP_SELECT) return evaluate(z, node->in[a.c ? 1 : 2]);
    Form result = apply(z, node, a, node->count > 1 ? evaluate(z, node->in[1]) : a);
    return llabs(result.i) + llabs(result.n) < LEAST_EXTENT && is_small(result.c) ? result : fail(z);
}

static Form evaluate_between(Zone *z, const Node *node, Form first, Form last) {
    z->first = first, z->last = last, z->steps = 0;
    return evaluate(z, node);
}

const Node *length_under(const Node *extent) {
    while (extent->is.kind == NODE_CHECK ||
           ((ir_is_op(extent, OP_ADD) || ir_is_op(extent, OP_MAX)) && ir_is_const(extent->in[1])))
        extent = extent->in[0];
    return ir_is_const(extent) ? NULL : extent;
}

static bool is_near(int64_t offset) { return offset >= -MAX_OFFSET && offset <= MAX_OFFSET; }

/* Sets the offset at one place, and tells whether the position there is in range. */
static bool visit_end(Zone *z, const Node *position, Form place, Form length, Offsets *offsets, int *found) {
    Form target = evaluate_between(z, position, place, place);
    Form offset = plus(target, -1, place), usual = constant(offsets->usual);
    bool in_range = surely_at_most(z, constant(0), target) && surely_at_most(z, successor(target), length);
    if (is_equal(offset, usual)) return in_range;
    if (is_equal(offset, plus(usual, 1, length)) || is_equal(offset, plus(usual, -1, length))) {
        offsets->wraps = true;
    } else if (in_range && is_constant(offset) && is_near(offset.c)) {
        *found = (int)offset.c;
        offsets->all = interval_join(offsets->all, (Interval){*found, *found});
    } else {
        fail(z);
    }
    return in_range;
}

static bool set_usual(Offsets *offsets, int64_t usual) {
    offsets->usual = offsets->all.low = offsets->all.high = is_near(usual) ? (int)usual : 0;
    for (int k = 0; k < MAX_OFFSET; k++) offsets->at_ends[0][k] = offsets->at_ends[1][k] = offsets->usual;
    return is_near(usual);
}

bool find_offsets(const Node *position, const Node *iota, const Node *extent, Offsets *offsets) {
    offsets->resizes = extent != ir_extent(iota);
    if (position == iota) return true;
    if (position->axes != iota->axes) return false;
    if (is_offset(position, iota)) return set_usual(offsets, position->in[1]->is.value.i);

    Zone z = {iota, length_under(extent)};
    Form count = evaluate(&z, ir_extent(iota)), length = evaluate(&z, extent);
    Form middle =
        evaluate_between(&z, position, constant(MAX_OFFSET), plus(count, -1, constant(MAX_OFFSET + 1)));
    if (z.failed || middle.i != 1 || middle.n || !set_usual(offsets, middle.c)) return false;
    bool in_range = true;
    for (int k = 0; k < MAX_OFFSET; k++) {
        in_range &= visit_end(&z, position, constant(k), length, offsets, &offsets->at_ends[0][k]);
        in_range &= visit_end(&z, position, plus(count, -1, constant(k + 1)), length, offsets,
                              &offsets->at_ends[1][k]);
    }
    offsets->resizes = !is_equal(count, length);
    return !z.failed && (!offsets->wraps || (in_range && !has_unusual(offsets) && !offsets->resizes));
}

static bool keeps_rank(const Node *node) {
    return node->is.kind == NODE_INDEX && node->axes && rank_of(node->axes) == rank_of(node->in[0]->axes);
}

static bool find_shift(const Node *index, Shift *shift) {
    const Node *source = index->in[0];
    int left = rank_of(index->axes);
    if (index->count != 1 + left || index->ragged || source->ragged) return false;
    Node *const *position = index->in + 1;
    Axes own = index->axes;
    shift->moves = shift->has_boundary = index->is.partial;
    EACH_AXIS (k, source->axes) {
        const Node *iota = index->iotas[__builtin_ctz(own)], *extent = ir_extent(source->iotas[k]);
        own &= own - 1;
        shift->moves |= *position != iota;
        shift->has_boundary |= !is_offset(*position, iota);
        shift->is_deep |= left == DIRECTIONS && (*position != iota || index->is.partial >> k & 1);
        bool fits = --left < DIRECTIONS ? find_offsets(*position, iota, extent, &shift->along[ACROSS - left])
                                        : *position == iota && extent == ir_extent(iota);
        if (!fits) return false;
        position++;
    }
    return true;
}

bool is_shift(const Node *node) { return keeps_rank(node) && find_shift(node, &(Shift){0}); }

int reach_of(const Shift *shift) {
    Interval all = {0};
    for (Direction d = DEEP; d < DIRECTIONS; d++) all = interval_join(all, shift->along[d].all);
    return -all.low > all.high ? -all.low : all.high;
}

static bool is_long_towards(Sizes *sizes, const Node *node, Direction d) {
    const Node *iota = iota_towards(node, d), *length = iota ? length_under(ir_extent(iota)) : NULL;
    return (!iota || size_surely_reaches(sizes, ir_extent(iota), d == ACROSS ? LEAST_WIDTH : LEAST_EXTENT)) &&
           (!length || size_surely_reaches(sizes, length, LEAST_EXTENT));
}

/* By id. One that crosses planes counts only if they are many, and its source is read nearby. */
static Shift **find_offsets_of_all(Compilation *c) {
    Shift **shifts = NODE_TABLE_OF(c, Shift *);
    bool *read_widely = NODE_TABLE_OF(c, bool);
    EACH (node, c->nodes) {
        Shift shift = {0};
        if (!keeps_rank(*node) || !find_shift(*node, &shift)) continue;
        shifts[(*node)->id] = COPY(c->arena, Shift, &shift, 1);
        read_widely[(*node)->in[0]->id] |= reach_of(&shift) > DEEP_REACH;
    }
    EACH (each, c->nodes) {
        const Node *node = *each;
        if (!shifts[node->id] || !shifts[node->id]->is_deep) continue;
        if (read_widely[node->in[0]->id] || !is_long_towards(&c->sizes, node, DEEP) ||
            !is_long_towards(&c->sizes, node->in[0], DEEP))
            shifts[node->id] = NULL;
    }
    return shifts;
}

/* By the id of a source: the operations on its shifts, up to the next ones. Each counts for one source. */
static int *find_work_on_shifts(Compilation *c, Shift *const *shifts) {
    int *work = NODE_TABLE_OF(c, int);
    const Node **sources = NODE_TABLE_OF(c, const Node *);
    EACH (each, c->nodes) {
        const Node *node = *each, **source = &sources[node->id];
        if (shifts[node->id]) *source = node->in[0];
        for (int i = 0; node->is.kind == NODE_OP && i < node->count; i++)
            if (sources[node->in[i]->id]) *source = sources[node->in[i]->id];
        if (*source) work[(*source)->id] += work_of_node(node);
    }
    return work;
}

/* A march never computes positions, so it also serves a lone shift whose own are dear. */
static bool has_dear_position(const Node *index) {
    bool has = false;
    for (int i = 1; i < index->count; i++) has |= !index->in[i]->formula;
    return has;
}

Shift **find_shifts(Compilation *c) {
    Shift **shifts = find_offsets_of_all(c);
    const int *readers = count_users(c), *work = find_work_on_shifts(c, shifts);
    bool *read_afar = NODE_TABLE_OF(c, bool), *from_stencil = NODE_TABLE_OF(c, bool);
    EACH (each, c->nodes) {
        const Node *node = *each;
        if (keeps_rank(node) && !shifts[node->id]) read_afar[node->in[0]->id] = true;
    }
    EACH (each, c->nodes) {
        const Node *node = *each;
        Shift *shift = shifts[node->id];
        for (int i = 0; (shift || node->is.kind == NODE_OP) && i < node->count; i++)
            from_stencil[node->id] |= from_stencil[node->in[i]->id];
        if (!shift) continue;
        int source = node->in[0]->id;
        shift->is_stencil = shift->moves && (readers[source] > 1 || has_dear_position(node)) &&
                            !read_afar[source] && work[source] <= MOST_WORK;
        shift->is_chained = from_stencil[source];
        shift->is_rich =
            shift->is_chained || has_dear_position(node) || (readers[source] >= MANY_READERS && !node->free);
        from_stencil[node->id] |= shift->is_stencil;
    }
    return shifts;
}

static bool has_long_axes(Sizes *sizes, const Node *node) {
    return is_long_towards(sizes, node, DOWN) && is_long_towards(sizes, node, ACROSS);
}

static bool fills_device(Compilation *c, const Node *node, int times) {
    return size_reaches(&c->sizes, size_of(&c->sizes, node),
                        device_threads(c) * (c->tuning.march_fill / 100.) * times);
}

bool suits_march(Compilation *c, const Node *node) {
    return node->axes && fills_device(c, node, 1) && has_long_axes(&c->sizes, node);
}

bool repays_march(Compilation *c, const Node *index, const Shift *shift) {
    if (!shift->is_stencil || shift->is_rich) return shift->is_stencil;
    return shift->has_boundary && rank_of(index->axes) > 1 && fills_device(c, index, LONE_FILL);
}

bool shift_is_large(Compilation *c, const Node *index) {
    return suits_march(c, index) && has_long_axes(&c->sizes, index->in[0]);
}

bool is_pointwise(const Node *node) {
    if (node->is.kind != NODE_OP) return node->is.kind == NODE_STORE;
    bool divides = node->is.op >= OP_QUOT && node->is.op <= OP_IMOD && type_in(node->is.type, INTEGERS);
    return !node->formula && !(divides && node->in[1]->axes);
}
