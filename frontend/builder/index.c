/* Indexing, by NumPy's rules: integers, slices, None, index arrays and masks. */
#include "frontend/builder/internal.h"

static bool is_array(Value *index) { return index->kind == VALUE_ARRAY; }
bool is_mask(Value *index) { return is_array(index) && index->type == ARR_BOOL && index->rank; }

Values as_indices(Builder *b, Value *const *indices, int count) {
    if (count == 1 && indices[0]->kind == VALUE_TUPLE) return as_list(b, indices[0], "an index");
    return (Values){COPY(b->arena, Value *, indices, count), count, count};
}

/* ---- Positions */

static bool surely_inside(Builder *b, Node *position, Node *extent) {
    Node *below = facts_of(b, position)->below;
    if (below && within(b, below, extent)) return true;
    if (position->is.kind == NODE_IOTA && within(b, ir_extent(position), extent)) return true;
    return ir_nonnegative(position) && ir_is_int(BINARY(LT, position, extent), true);
}

/* The index as checked i64 positions. Sets `partial` unless they are surely in range. */
static Value *checked_positions(Builder *b, Value *index, Node *extent, bool *partial) {
    if (!type_in(index->type, INTEGERS))
        build_fail(b,
                   "wrong type: an index must be an integer or an array of bools, not %s; divide with //, or "
                   "convert with i64(...)",
                   build_describe(b, index));
    Lambda lambda = lambda_open(b, shape_of(index));
    Node *given = ir_convert(b->graph, ARR_I64, element_of(b, lambda, index)->node), *position = given;
    if (index->constant && index->type != ARR_U64)
        position = SELECT(BINARY(LT, given, INT(0)), BINARY(ADD, given, extent), given);
    *partial = !surely_inside(b, position, extent);
    if (*partial) {
        Node *ok = BINARY(AND, BINARY(LE, INT(0), position), BINARY(LT, position, extent));
        Failure failure = {"index {} is out of bounds for an extent of {}", 2, {given, extent}};
        position = checked(b, position, ok, failure);
    }
    return lambda_close(b, lambda, new_scalar(b, position));
}

/* ---- Slices */

typedef struct Span {
    Node *start, *step, *extent;
} Span;

/* The bound if it counts from the end, and else 0. */
static int64_t from_end(Builder *b, Value *value) {
    int64_t most = value && value->constant ? as_integer(b, value, "a slice's bound")->high : 0;
    return most < 0 ? most : 0;
}

/* Item 0 or 1 of a slice, counted from the front. Only one counted from the end may be negative. It may be
 * past the end, unless its distance from the other bound could then wrap. */
static Node *slice_bound(Builder *b, Value *slice, int item, Node *extent, Node *otherwise) {
    Value *value = slice->items[item];
    if (!value) return otherwise;
    Node *given = as_integer(b, value, "a slice's bound");
    if (from_end(b, value)) return BINARY(ADD, extent, given);
    Node *bound = clip(b, given);
    if (bound->high > INT64_MAX + from_end(b, slice->items[1 - item])) bound = BINARY(MIN, bound, extent);
    if (is_natural(b, given)) return natural(b, bound);
    Failure failure = {
        "{} is out of bounds for a slice: only a negative constant counts from the end", 1, {given}};
    return checked_extent(b, bound, BINARY(LE, INT(0), given), failure);
}

static Node *slice_step(Builder *b, Value *value) {
    if (!value) return INT(1);
    Node *step = as_integer(b, value, "a slice's step");
    Node *moves = BINARY(NE, step, INT(0));
    require(b, moves, (Failure){.message = "a slice's step cannot be zero"});
    return SELECT(moves, step, INT(1));
}

/* An integer as another, or NULL for 0, plus a constant. */
typedef struct Offset {
    const Node *base;
    uint64_t constant;
} Offset;

static Offset as_offset(const Node *node) {
    uint64_t constant = 0;
    for (; (ir_is_op(node, OP_ADD) || ir_is_op(node, OP_SUB)) && ir_is_const(node->in[1]); node = node->in[0])
        constant += node->is.op == OP_ADD ? node->in[1]->is.value.u : -node->in[1]->is.value.u;
    return ir_is_const(node) ? (Offset){NULL, constant + node->is.value.u} : (Offset){node, constant};
}

/* Whether it is written k:k + 1, or k - 1:k and so on. For a k of -1 that is "-1:". */
static bool is_unit_slice(Builder *b, Value *slice) {
    Value *start = slice->items[0] ? slice->items[0] : build_int(b, 0), *stop = slice->items[1];
    if (slice->items[2]) return false;
    if (start->constant && ir_is_int(start->node, -1)) return !stop;
    if (!stop) return false;
    Offset first = as_offset(start->node), past = as_offset(stop->node);
    return first.base == past.base && first.constant + 1 == past.constant;
}

static Span resolve_slice(Builder *b, Value *slice, Node *n) {
    Node *step = slice_step(b, slice->items[2]), *last = BINARY(SUB, natural(b, n), INT(1));
    Node *forward = BINARY(LT, INT(0), step);
    Node *start = slice_bound(b, slice, 0, n, SELECT(forward, INT(0), last));
    Node *stop = slice_bound(b, slice, 1, n, SELECT(forward, n, INT(-1)));

    Node *first = SELECT(forward, clip(b, start), BINARY(MIN, start, last));
    Node *ahead = BINARY(SUB, BINARY(MIN, stop, n), first),
         *behind = BINARY(SUB, first, BINARY(MAX, stop, INT(-1)));
    Node *extent = steps_within(b, clip(b, SELECT(forward, ahead, behind)), step);

    if (!ir_is_const(extent) && is_unit_slice(b, slice)) facts_of(b, extent)->unit = true;
    return (Span){first, step, extent};
}

static Value *unclipped_array(Builder *b, Value *array, Axes axes) {
    Shape shape = shape_of(array);
    Node *at[MAX_RANK];
    Axes partial = 0;
    for (int k = 0; k < shape.rank; k++) {
        Node *extent = shape.extents[k];
        if (extent->axes & axes && is_unit(b, extent)) {
            Failure failure = {.message = "a slice k:k + 1 is out of bounds, and cannot be clipped here"};
            at[k] = checked(b, INT(0), BINARY(EQ, extent, INT(1)), failure);
            shape.extents[k] = INT(1);
            partial |= AXIS(k);
        }
    }
    if (!partial) return array;
    for (int k = 0; k < shape.rank; k++)
        if (!(partial >> k & 1)) at[k] = own_iota(b, shape, k);
    return new_array(b, node_at(b, array, at, partial), shape, array->weak);
}

Value *unclipped(Builder *b, Value *value, Axes axes) {
    if (value->kind == VALUE_ARRAY) return unclipped_array(b, value, axes);
    if (value->kind != VALUE_TUPLE) return value;
    Value **items = NEW(b->arena, Value *, value->count);
    for (int i = 0; i < value->count; i++) items[i] = unclipped(b, value->items[i], axes);
    return build_tuple(b, items, value->count);
}

/* ---- Selections */

void require_mask(Builder *b, Shape shape, int axis, Value *mask) {
    if (axis + mask->rank > shape.rank)
        build_fail(b, "the mask's shape %s has too many axes for the shape %s",
                   describe_shape(b, shape_of(mask)), describe_shape(b, shape));
    for (int k = 0; k < mask->rank; k++) require_equal(b, shape, axis + k, shape_of(mask), k);
}

/* For each axis of the mask, the positions where it holds. */
static void add_mask_positions(Builder *b, Values *indices, Value *mask) {
    Lambda lambda = lambda_open(b, shape_of(mask));
    Value *positions[MAX_RANK];
    for (int k = 0; k < mask->rank; k++) positions[k] = new_scalar(b, lambda.iotas[k]);
    Value *kept = compact(b, lambda_close(b, lambda, build_tuple(b, positions, mask->rank)), mask);
    for (int k = 0; k < mask->rank; k++) PUSH(b->arena, *indices, kept->items[k]);
}

/* The indices without masks, and with one for every axis. */
static Values complete(Builder *b, Shape shape, Values given) {
    Values indices = {0};
    int axis = 0;
    EACH (item, given) {
        Value *index = *item;
        if (!is_array(index) && index->kind != VALUE_SLICE && index->kind != VALUE_NONE)
            build_fail(b, "wrong type: cannot index with %s", build_describe(b, index));
        if (is_mask(index)) {
            require_mask(b, shape, axis, index);
            add_mask_positions(b, &indices, index);
        } else {
            PUSH(b->arena, indices, index);
        }
        axis += is_mask(index) ? index->rank : index->kind != VALUE_NONE;
    }
    if (axis > shape.rank) build_fail(b, "too many indices for the shape %s", describe_shape(b, shape));
    for (; axis < shape.rank; axis++) PUSH(b->arena, indices, build_slice(b, NULL, NULL, NULL));
    return indices;
}

/* Index arrays broadcast together. Their axes go where they stand if they are neighbours, and otherwise
 * first. */
static int place_of_gather(Values indices) {
    int first = 0, runs = 0;
    for (int i = 0; i < indices.count; i++) {
        if (!is_array(indices.items[i]) || (i && is_array(indices.items[i - 1]))) continue;
        first = runs++ ? 0 : i;
    }
    return first;
}

static Node *add_iota(Builder *b, Selection *part, Node *extent) {
    add_axis(b, &part->shape, extent);
    return own_iota(b, part->shape, part->shape.rank - 1);
}

Selection select_part(Builder *b, Shape shape, Values given) {
    Values indices = complete(b, shape, given);
    Shape gather = {0};
    EACH (index, indices)
        if (is_array(*index)) gather = broadcast_shapes(b, gather, shape_of(*index));

    Selection part = {.gathered = gather.rank};
    EACH (index, given) part.repeats |= is_array(*index) && (*index)->rank && !is_mask(*index);
    Node *iotas[MAX_RANK];
    for (int i = 0, axis = 0, place = place_of_gather(indices); i < indices.count; i++) {
        Value *index = indices.items[i];
        for (int k = 0; i == place && k < gather.rank; k++) iotas[k] = add_iota(b, &part, gather.extents[k]);
        bool partial = false;
        if (index->kind == VALUE_NONE) {
            add_iota(b, &part, INT(1));
            continue;
        }
        if (is_array(index)) {
            Value *positions = checked_positions(b, index, shape.extents[axis], &partial);
            part.at[axis] = element_along(b, positions, iotas, gather.rank)->node;
        } else {
            Span span = resolve_slice(b, index, shape.extents[axis]);
            part.at[axis] = BINARY(ADD, span.start, BINARY(MUL, add_iota(b, &part, span.extent), span.step));
        }
        part.partial |= (Axes)partial << axis++;
    }
    return part;
}

Value *read_part(Builder *b, Value *array, Selection part, bool constant) {
    Value *result = new_array(b, node_at(b, array, part.at, part.partial), part.shape, array->weak);
    return with_flags(b, result, array->weak, constant);
}

static bool is_whole_mask(Values arrays, Values indices) {
    bool whole = indices.count == 1 && is_mask(indices.items[0]);
    EACH (array, arrays) whole = whole && (*array)->rank == indices.items[0]->rank;
    return whole;
}

Value *build_index(Builder *b, Value *array, Value *const *given, int count) {
    Values indices = as_indices(b, given, count);
    if (array->kind == VALUE_WINDOW) return read_window(b, array, indices.items, indices.count);
    if (array->kind != VALUE_TUPLE) as_array(b, array, "what is indexed");
    Values arrays = leaves_of(b, array);
    if (is_whole_mask(arrays, indices)) return compact(b, array, indices.items[0]);
    bool constant = true;
    EACH (index, indices) constant &= !is_array(*index) || (*index)->constant;
    EACH (leaf, arrays)
        *leaf = read_part(b, *leaf, select_part(b, shape_of(*leaf), indices), constant && (*leaf)->constant);
    return from_leaves(b, array, arrays.items);
}
