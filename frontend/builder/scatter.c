/* Writes into arrays: scatter, permute, and assignment to a part. */
#include "frontend/builder/internal.h"

#include <string.h>

static Axes axes_of(Node *const *nodes, int count) {
    Axes axes = 0;
    for (int i = 0; i < count; i++) axes |= nodes[i]->axes;
    return axes;
}

static Nodes batch_iotas(Builder *b, Axes batch) {
    Nodes iotas = {0};
    EACH_AXIS (k, batch) PUSH(b->arena, iotas, b->batch[k]);
    return iotas;
}

static Nodes all_iotas(Builder *b, Axes batch, Shape shape) {
    Nodes iotas = batch_iotas(b, batch);
    for (int k = 0; k < shape.rank; k++) PUSH(b->arena, iotas, own_iota(b, shape, k));
    return iotas;
}

Nodes scatter_nodes(Builder *b, Nodes dests, Shape shape, Writes w) {
    Axes batch = axes_of(dests.items, dests.count) | axes_of(w.values.items, w.values.count) | w.mask->axes |
                 axes_of(w.at, shape.rank) | axes_of(w.domain.extents, w.domain.rank) |
                 axes_of(shape.extents, shape.rank) | axes_of(w.combiner.results, w.combiner.width);
    batch &= AXIS(b->depth) - 1;
    Nodes iotas = all_iotas(b, batch, shape), domain = all_iotas(b, batch, w.domain),
          at = batch_iotas(b, batch);
    EACH (iota, iotas)
        if ((*iota)->ragged) refuse_ragged(b, "write into");
    for (int k = 0; k < shape.rank; k++) PUSH(b->arena, at, w.at[k]);
    for (int i = 0; w.unset && i < dests.count; i++)
        dests.items[i] = ir_unset(b->graph, dests.items[i]->is.type, iotas.items, iotas.count);

    Scatter s = {dests.count,  iotas.count,    domain.count, dests.items, iotas.items, at.items,
                 domain.items, w.values.items, w.mask,       w.combiner,  w.unique};
    return members_of(b, ir_scatter(b->graph, s));
}

Axes separate_axes(const Node *scatter) {
    Scatter s = ir_as_scatter(scatter);
    return axes_of(s.at, ir_scatter_batch(s));
}

Node *written_if(Builder *b, Node *condition, Node *after, Node *before) {
    Node *tuple = after->is.kind == NODE_MEMBER ? after->in[0] : NULL;
    if (!tuple || tuple->is.kind != NODE_SCATTER || tuple->is.width != 1) return NULL;
    Scatter s = ir_as_scatter(tuple);
    bool moves_inward = top_bit(condition->free) > top_bit(tuple->free);
    if (s.dests[0] != before || condition->axes & ~separate_axes(tuple) || moves_inward) return NULL;
    s.mask = BINARY(AND, s.mask, condition);
    return ir_member(b->graph, ir_scatter(b->graph, s), 0);
}

static Nodes nodes_of(Builder *b, Value *value) {
    Values leaves = leaves_of(b, value);
    Nodes nodes = {0};
    EACH (leaf, leaves) PUSH(b->arena, nodes, (*leaf)->node);
    return nodes;
}

static Value *from_nodes(Builder *b, Value *like, Nodes nodes) {
    Values leaves = leaves_of(b, like);
    for (int i = 0; i < leaves.count; i++)
        leaves.items[i] = new_array(b, nodes.items[i], (Shape){0}, leaves.items[i]->weak);
    return from_leaves(b, like, leaves.items);
}

/* The value's element on the axes after the batch: as it is, or as a monoid's lanes. */
static Nodes operand_nodes(Builder *b, Value *value, Shape shape, const Monoid *monoid) {
    Lambda lambda = lambda_open(b, shape);
    Value *element = element_of(b, lambda, value);
    Nodes nodes = monoid ? to_lanes(b, monoid, element) : nodes_of(b, element);
    lambda_close(b, lambda, NULL);
    return nodes;
}

typedef struct Destination {
    Value *dest;
    Shape shape;
    Selection part;
    Node *mask;
    bool guards; /* nothing that the mask leaves out may fail */
} Destination;

/* Writes `values`, combined with what is there by `function` unless that is NULL. */
static Value *write_part(Builder *b, Destination to, Value *function, Value *values) {
    Values dests = leaves_of(b, to.dest), parts = leaves_like(b, to.dest, values, true);
    for (int i = 0; i < parts.count; i++) {
        parts.items[i] = widen(b, parts.items[i], kind_of(dests.items[i]), "the array written to");
        require_shape(b, shape_of(parts.items[i]), to.part.shape);
    }
    Writes writes = {to.part.shape, to.part.at, to.mask, .unique = !to.part.repeats};
    Monoid found = {0}, *monoid = function ? &found : NULL;
    if (function) found = find_semigroup(b, function, promoted_like(b, to.dest, to.dest));
    writes.combiner = found.combiner;
    writes.values = operand_nodes(b, from_leaves(b, to.dest, parts.items), to.part.shape, monoid);
    if (to.guards) {
        EACH (value, writes.values) *value = reguard(b, *value, to.mask, 0);
        for (int k = 0; k < to.shape.rank; k++) to.part.at[k] = reguard(b, to.part.at[k], to.mask, 0);
    }
    Nodes results = scatter_nodes(b, operand_nodes(b, to.dest, to.shape, monoid), to.shape, writes);
    Lambda lambda = lambda_open(b, to.shape);
    return lambda_close(
        b, lambda, monoid ? from_lanes(b, monoid, results.items, NULL) : from_nodes(b, to.dest, results));
}

/* ---- Assignment */

static Value *apply(Builder *b, const char *operator, Value *old, Value *value) {
    return widen(b, operator ? CALL(b, operator, old, value) : value, kind_of(old), "the array written to");
}

/* The new element where `chosen` holds, and the old one elsewhere. */
static Value *update_chosen(Builder *b, Lambda lambda, Node *chosen, Value *array, const char *operator,
                            Value *value) {
    Value *old = element_of(b, lambda, array);
    guard_push(b, chosen);
    Value *new = apply(b, operator, old, element_of(b, lambda, value));
    guard_pop(b);
    return lambda_close(b, lambda,
                        new_array(b, SELECT(chosen, new->node, old->node), (Shape){0}, array->weak));
}

static Value *update_masked(Builder *b, Value *array, Value *mask, const char *operator, Value *value,
                            Node *guard) {
    Shape shape = shape_of(array);
    require_mask(b, shape, 0, mask);
    require_shape(b, shape_of(value), some_axes(shape, mask->rank, shape.rank));
    Lambda lambda = lambda_open(b, shape);
    Node *chosen = BINARY(AND, guard, element_along(b, mask, lambda.iotas, mask->rank)->node);
    return update_chosen(b, lambda, chosen, array, operator, value);
}

/* A short array in a lambda stays scalars. */
static Value *update_short(Builder *b, Value *array, Selection part, const char *operator, Value *value,
                           Node *guard) {
    require_shape(b, shape_of(value), part.shape);
    Lambda lambda = lambda_open(b, shape_of(array));
    for (int k = 0; k < array->rank; k++) guard = BINARY(AND, guard, BINARY(EQ, lambda.iotas[k], part.at[k]));
    return update_chosen(b, lambda, guard, array, operator, value);
}

static bool commutes(const char *operator) {
    return operator[0] && !operator[1] && strchr("+*&|^", operator[0]);
}

Value *update(Builder *b, Value *array, Values indices, const char *operator, Value *value, Node *guard) {
    Value *only = indices.count == 1 ? indices.items[0] : NULL;
    if (only && is_mask(only) && value->rank + only->rank <= array->rank)
        return update_masked(b, array, only, operator, value, guard);

    Shape shape = shape_of(array);
    Destination to = {array, shape, select_part(b, shape, indices), .mask = guard};
    if (!array->rank) return update_short(b, array, (Selection){0}, operator, value, guard);
    if (b->depth && !to.part.shape.rank && constant_size(shape, SHORT_ARRAY) > 0)
        return update_short(b, array, to.part, operator, value, guard);
    if (!operator) return write_part(b, to, NULL, value);
    /* A combiner's lanes are other types than these, and all the array would be converted for it. */
    bool combines = to.part.repeats || !type_in(array->type, HALVES | COMPLEXES);
    if (combines && commutes(operator)) return write_part(b, to, build_lookup(b, operator), value);
    if (combines && strcmp(operator, "-") == 0)
        return write_part(b, to, build_lookup(b, "+"), CALL(b, "-", apply(b, NULL, array, value)));
    require_shape(b, shape_of(value), to.part.shape);
    return write_part(
        b, to, NULL,
        apply(b, operator, read_part(b, array, to.part, false), spread(b, value, to.part.shape)));
}

/* An untyped array takes the type of what is written into it. */
static Value *adapt_dest(Builder *b, Value *dest, Value *values) {
    Values dests = leaves_of(b, dest), parts = leaves_like(b, dest, values, true);
    for (int i = 0; i < dests.count; i++) {
        Value *leaf = dests.items[i];
        if (leaf->weak) dests.items[i] = adapt(b, leaf, promote(b, kind_of(leaf), kind_of(parts.items[i])));
    }
    return from_leaves(b, dest, dests.items);
}

Value *build_update(Builder *b, Value *array, Value *const *indices, int count, const char *operator,
                    Value *value) {
    Values arrays = leaves_of(b, adapt_dest(b, array, value)), parts = leaves_like(b, array, value, true);
    for (int i = 0; i < arrays.count; i++)
        arrays.items[i] =
            update(b, arrays.items[i], as_indices(b, indices, count), operator, parts.items[i], BOOL(true));
    return from_leaves(b, array, arrays.items);
}

/* ---- scatter and permute */

/* `where` goes with the indices, unless it has more axes than they do. */
static Node *mask_of(Builder *b, Value *where, Selection part) {
    if (!where) return BOOL(true);
    int rank = as_bools(b, where, "where=")->rank > part.gathered ? part.shape.rank : part.gathered;
    return conform(b, where, some_axes(part.shape, 0, rank))->node;
}

static Value *write_at_indices(Builder *b, Value *function, Value **in) {
    Value *dest = adapt_dest(b, unclipped(b, in[0], ALL_AXES), in[2]);
    Values indices = leaves_of(b, computed(b, in[1]));
    EACH (index, indices)
        if (!type_in((*index)->type, INTEGERS))
            build_fail(b, "wrong type: indices must be integers, not %s", build_describe(b, *index));
    Destination to = {dest, shared_shape(b, leaves_of(b, dest)), .guards = true};
    to.part = select_part(b, to.shape, indices);
    to.mask = mask_of(b, in[3], to.part);
    return write_part(b, to, function, in[2]);
}

static Value *scatter(Builder *b, Value **in) { return write_at_indices(b, NULL, in); }
static Value *permute(Builder *b, Value **in) { return write_at_indices(b, in[0], in + 1); }

const Primitive scatter_primitives[] = {
    {"scatter", scatter, 3, .params = {"dest", "idx", "values", "where"}},
    {"permute", permute, 4, .params = {"f", "dest", "idx", "values", "where"}},
    {0},
};
