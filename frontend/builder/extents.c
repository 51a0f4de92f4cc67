/* Extents and shapes: how they are read, compared and broadcast. */
#include "frontend/builder/internal.h"

#include <inttypes.h>
#include <stdckdint.h>

const Failure too_many = {"the shape has too many elements: the limit is 2 ** 62"};

Facts *facts_of(Builder *b, const Node *node) {
    void **slot = map_slot(b->arena, &b->facts, &node->id, sizeof node->id);
    if (!*slot) *slot = NEW(b->arena, Facts, 1);
    return *slot;
}

bool is_natural(Builder *b, Node *node) { return facts_of(b, node)->natural || ir_nonnegative(node); }

Node *natural(Builder *b, Node *node) {
    facts_of(b, node)->natural = true;
    return node;
}

Node *clip(Builder *b, Node *node) { return is_natural(b, node) ? node : BINARY(MAX, node, INT(0)); }

Node *as_extent(Builder *b, Value *value) {
    Node *n = as_integer(b, value, "an extent");
    if (value->type == ARR_U64) /* as_integer has clamped it */
        return checked_extent(b, clip(b, n), BINARY(LT, n, INT(INT64_MAX)), too_many);
    if (is_natural(b, n)) return n;
    Failure failure = {"a shape cannot have the negative extent {}", 1, {n}};
    return checked_extent(b, clip(b, n), BINARY(LE, INT(0), n), failure);
}

Shape as_shape(Builder *b, Value *value) {
    Shape shape = {0};
    Values extents = as_list(b, value, "a shape");
    EACH (extent, extents) add_axis(b, &shape, as_extent(b, *extent));
    return shape;
}

Shape shape_of(Value *array) {
    Shape shape = {.rank = array->rank};
    for (int k = 0; k < array->rank; k++) shape.extents[k] = array->extents[k];
    return shape;
}

void add_axis(Builder *b, Shape *shape, Node *extent) {
    if (shape->rank == MAX_RANK) build_fail(b, "a shape cannot have more than %d axes", MAX_RANK);
    shape->extents[shape->rank++] = extent;
}

Shape axes_in(Builder *b, Shape shape, unsigned axes) {
    Shape part = {0};
    for (int k = 0; k < shape.rank; k++)
        if (axes >> k & 1) add_axis(b, &part, shape.extents[k]);
    return part;
}

Shape some_axes(Shape shape, int first, int past) {
    Shape part = {.rank = past - first};
    for (int k = first; k < past; k++) part.extents[k - first] = shape.extents[k];
    return part;
}

int64_t constant_size(Shape shape, int64_t limit) {
    int64_t size = 1;
    for (int k = 0; k < shape.rank; k++)
        if (!ir_is_const(shape.extents[k]) || ckd_mul(&size, size, shape.extents[k]->is.value.i)) return -1;
    return size <= limit ? size : -1;
}

/* The elements of one argument exist, so their number is small. */
static bool is_of_one_argument(Shape shape) {
    for (int k = 0; k < shape.rank; k++) {
        const Attributes *is = &shape.extents[k]->is;
        if (is->kind != NODE_PROPERTY || is->flags != PROPERTY_EXTENT ||
            is->number != shape.extents[0]->is.number)
            return false;
        for (int other = 0; other < k; other++)
            if (shape.extents[other] == shape.extents[k]) return false;
    }
    return true;
}

Node *size_of(Builder *b, Shape shape) {
    Node *size = INT(1), *estimate = number(b, ARR_F64, 1);
    double most = 1;
    for (int k = 0; k < shape.rank; k++) {
        size = BINARY(MUL, size, shape.extents[k]);
        estimate = BINARY(MUL, estimate, ir_convert(b->graph, ARR_F64, shape.extents[k]));
        most *= (double)shape.extents[k]->high;
    }
    if (shape.rank > 1 && most > 0x1p62 && !is_of_one_argument(shape))
        require(b, BINARY(LE, estimate, number(b, ARR_F64, INT64_C(1) << 62)), too_many);
    return natural(b, size);
}

Node *add_extents(Builder *b, Node *x, Node *y) {
    Node *sum = BINARY(ADD, x, y);
    int64_t most;
    if (ckd_add(&most, x->high, y->high)) require(b, BINARY(LE, INT(0), sum), too_many);
    return sum;
}

void refuse_ragged(Builder *b, const char *doing) {
    build_fail(b, "cannot %s an array whose extent varies with an outer index: fold it, or see foldSeg",
               doing);
}

/* ---- Messages */

/* An extent that is not constant is "_", or with a failure, one of its details. */
static const char *spell_shape(Builder *b, Shape shape, Failure *failure) {
    Text text = {0};
    text_add(b->arena, &text, "[");
    for (int k = 0; k < shape.rank; k++) {
        Node *extent = shape.extents[k];
        if (k) text_add(b->arena, &text, ", ");
        if (ir_is_const(extent)) {
            text_add(b->arena, &text, "%" PRId64, extent->is.value.i);
            continue;
        }
        bool shown = failure && failure->count < MAX_DETAILS;
        if (shown) failure->details[failure->count++] = extent;
        text_add(b->arena, &text, shown ? "{}" : "_");
    }
    text_add(b->arena, &text, "]");
    return text.chars;
}

const char *describe_shape(Builder *b, Shape shape) { return spell_shape(b, shape, NULL); }

[[noreturn]] static void mismatch(Builder *b, Shape x, Shape y) {
    build_fail(b, "the shapes %s and %s do not match", describe_shape(b, x), describe_shape(b, y));
}

static bool varies_no_more(Shape shape, const Node *node) {
    for (int k = 0; k < shape.rank; k++)
        if (shape.extents[k]->axes & ~node->axes || shape.extents[k]->free & ~node->free) return false;
    return true;
}

static Failure mismatch_failure(Builder *b, Shape x, Node *m, Shape y, Node *n) {
    if (ir_is_const(m) && ir_is_const(n)) mismatch(b, x, y);
    Node *both = BINARY(MIN, m, n);
    if (!varies_no_more(x, both) || !varies_no_more(y, both))
        return (Failure){"the shapes do not match: one extent is {} and the other {}", 2, {m, n}};
    Failure failure = {0};
    const char *first = spell_shape(b, x, &failure), *second = spell_shape(b, y, &failure);
    failure.message = arena_printf(b->arena, "the shapes %s and %s do not match", first, second);
    return failure;
}

/* ---- Equal extents */

static Nodes equals_of(Builder *b, Node *extent) {
    Nodes equals = facts_of(b, extent)->equals;
    if (!equals.count) PUSH(b->arena, equals, extent);
    return equals;
}

/* Of two lists that are in order of id. */
static Nodes union_of(Builder *b, Nodes x, Nodes y) {
    Nodes both = {NEW(b->arena, Node *, x.count + y.count)};
    for (int i = 0, j = 0; i < x.count || j < y.count;) {
        bool takes_x = j == y.count || (i < x.count && x.items[i]->id <= y.items[j]->id);
        Node *next = both.items[both.count++] = takes_x ? x.items[i++] : y.items[j];
        j += j < y.count && y.items[j] == next;
    }
    return both;
}

/* Whether `extent` has checked that it equals `other`. */
static bool covers(Builder *b, Node *extent, Node *other) {
    if (extent == other) return true;
    Nodes own = facts_of(b, extent)->equals, others = equals_of(b, other);
    int found = 0;
    EACH (node, own) found += found < others.count && *node == others.items[found];
    return found == others.count;
}

bool known_equal(Builder *b, Node *extent, Node *other) {
    return covers(b, extent, other) || covers(b, other, extent);
}

bool is_unit(Builder *b, Node *extent) { return ir_is_int(extent, 1) || facts_of(b, extent)->unit; }

bool within(Builder *b, Node *extent, Node *other) {
    return covers(b, extent, other) || ir_at_most(extent, other);
}

void require_equal(Builder *b, Shape x, int x_axis, Shape y, int y_axis) {
    Node *m = x.extents[x_axis], *n = y.extents[y_axis];
    if (m != n) require(b, BINARY(EQ, m, n), mismatch_failure(b, x, m, y, n));
}

/* The extents that `extent` has stood in for under the present guard, and itself. */
static Nodes *stood_for(Builder *b, Node *extent) {
    int key[] = {extent->id, guard_here(b)->id};
    Nodes **others = (Nodes **)map_slot(b->arena, &b->facts, key, sizeof key);
    if (!*others) {
        *others = NEW(b->arena, Nodes, 1);
        **others = union_of(b, (Nodes){&extent, 1}, equals_of(b, extent));
    }
    return *others;
}

static Node *stand_in(Builder *b, Node *extent, Node *other) {
    *stood_for(b, extent) = union_of(b, *stood_for(b, extent), *stood_for(b, other));
    return extent;
}

bool stands_in_if(Builder *b, Node *condition, Node *extent, Node *other) {
    guard_push(b, condition);
    Nodes others = *stood_for(b, extent);
    guard_pop(b);
    EACH (each, others)
        if (*each == other) return true;
    return false;
}

/* How much is lost if this extent gives way to another: constants unroll, and ragged extents cannot be
 * stored. */
static int worth(const Node *extent) { return ir_is_const(extent) ? 2 : !extent->axes; }

/* The result is the lesser extent, so that both arrays can be read in range even where the check is not
 * reached. Where it must be one of the two instead, the other array is read with care. */
Node *unify(Builder *b, Shape x, int x_axis, Shape y, int y_axis) {
    Node *m = x.extents[x_axis], *n = y.extents[y_axis];
    if (covers(b, m, n)) return m;
    if (covers(b, n, m)) return n;
    if (worth(m) != worth(n)) {
        require_equal(b, x, x_axis, y, y_axis);
        return worth(m) > worth(n) ? stand_in(b, m, n) : stand_in(b, n, m);
    }
    Node *least = BINARY(MIN, m, n);
    Node *both = checked_extent(b, least, BINARY(EQ, m, n), mismatch_failure(b, x, m, y, n));
    if (both == least) return stand_in(b, m, n);

    facts_of(b, both)->equals = union_of(b, equals_of(b, m), equals_of(b, n));
    facts_of(b, both)->unit = is_unit(b, m) && is_unit(b, n);
    return both;
}

static Shape unify_shapes(Builder *b, Shape x, Shape y) {
    if (x.rank != y.rank) mismatch(b, x, y);
    Shape shape = x;
    for (int k = 0; k < x.rank; k++) shape.extents[k] = unify(b, x, k, y, k);
    return shape;
}

Shape shared_shape(Builder *b, Values arrays) {
    Shape shape = shape_of(arrays.items[0]);
    EACH (array, arrays) shape = unify_shapes(b, shape, shape_of(*array));
    return shape;
}

/* ---- Broadcasting */

/* Whether an axis of `from` stretches to one of `to`. A slice k:k + 1 does, unless it was clipped away. */
static bool stretches(Builder *b, Shape from, int from_axis, Shape to, int to_axis) {
    Node *m = from.extents[from_axis], *n = to.extents[to_axis];
    if (ir_is_int(m, 1)) return true;
    if (!facts_of(b, m)->unit || m == n || ir_is_int(n, 1)) return false;
    require(b, BINARY(OR, BINARY(EQ, m, INT(1)), BINARY(EQ, m, n)), mismatch_failure(b, from, m, to, n));
    return true;
}

Shape broadcast_shapes(Builder *b, Shape x, Shape y) {
    Shape shape = x.rank > y.rank ? x : y;
    for (int i = x.rank - 1, j = y.rank - 1, k = shape.rank - 1; i >= 0 && j >= 0; i--, j--, k--)
        shape.extents[k] = stretches(b, x, i, y, j)   ? y.extents[j]
                           : stretches(b, y, j, x, i) ? x.extents[i]
                                                      : unify(b, x, i, y, j);
    return shape;
}

void require_shape(Builder *b, Shape from, Shape to) {
    if (from.rank > to.rank) mismatch(b, from, to);
    for (int i = 0, j = to.rank - from.rank; i < from.rank; i++, j++)
        if (!stretches(b, from, i, to, j) && !covers(b, to.extents[j], from.extents[i]))
            require_equal(b, from, i, to, j);
}
