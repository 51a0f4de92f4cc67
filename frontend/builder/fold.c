/* Folds and scans. The graph's have no seed: it joins afterwards, once for each result. */
#include "frontend/builder/internal.h"

static Monoid monoid_for(Builder *b, Value *function, Value *seed, Value *array, Value *identity) {
    Value *like = promoted_like(b, array, seed ? seed : array);
    Values seeds = leaves_of(b, seed ? seed : array);
    bool adapts = false;
    EACH (leaf, seeds) adapts |= (*leaf)->weak;
    return find_monoid(b, function, like, adapts, identity);
}

/* The array of a tuple node's members, each joined to its seed. */
static Value *finish(Builder *b, const Monoid *monoid, Node *tuple, Shape shape, Value *seed) {
    Values seeds = seed ? leaves_of(b, seed) : (Values){0};
    EACH (leaf, seeds) require_shape(b, shape_of(*leaf), shape);
    Lambda lambda = lambda_open(b, shape);
    Value *element =
        from_lanes(b, monoid, members_of(b, tuple).items, seed ? element_of(b, lambda, seed) : NULL);
    return lambda_close(b, lambda, element);
}

/* The folded axes move last and become one. */
static Node *fold_node(Builder *b, const Monoid *monoid, Value *value, Shape shape, unsigned axes) {
    Shape folded = axes_in(b, shape, axes), domain = axes_in(b, shape, ~axes);
    add_axis(b, &domain, size_of(b, folded));
    Lambda lambda = lambda_open(b, domain);
    Node *iota = lambda.iotas[domain.rank - 1], *peeled[MAX_RANK], *at[MAX_RANK];
    peel_position(b, folded, iota, peeled);
    for (int k = 0, inner = 0, outer = 0; k < shape.rank; k++)
        at[k] = axes >> k & 1 ? peeled[inner++] : lambda.iotas[outer++];
    Values elements = leaves_of(b, value);
    EACH (array, elements) *array = scalar_at(b, *array, at, 0);
    Nodes inputs = to_lanes(b, monoid, from_leaves(b, value, elements.items));
    lambda_close(b, lambda, NULL);
    iota = skip_compaction(b, inputs, monoid->combiner.identity, iota);
    return ir_fold(b->graph, monoid->combiner, inputs.items, iota);
}

static Value *fold_along(Builder *b, Value *function, Value *seed, Value *identity, Value *const *rest) {
    Shape shape;
    Value *value = in_one_shape(b, rest[0], &shape);
    unsigned axes = as_axes(b, rest[1], shape.rank);
    Monoid monoid = monoid_for(b, function, seed, value, identity);
    Value *result =
        finish(b, &monoid, fold_node(b, &monoid, value, shape, axes), axes_in(b, shape, ~axes), seed);
    if (!as_flag(b, rest[2], "keepdims")) return result;
    Values arrays = leaves_of(b, result);
    EACH (array, arrays)
        EACH_AXIS (k, axes) *array = insert_axis(b, *array, k);
    return from_leaves(b, result, arrays.items);
}

static Value *fold(Builder *b, Value **in) { return fold_along(b, in[0], in[1], NULL, in + 2); }

/* A fold with no seed, of a function that commutes and has the identity given, or a plain one. */
static Value *reduce(Builder *b, Value **in) { return fold_along(b, in[0], NULL, in[4], in + 1); }

static Value *flipped(Builder *b, Arguments arguments, void *function) {
    return call(b, function, (Value *[]){arguments.values[1], arguments.values[0]}, 2);
}

static Value *scan_along(Builder *b, Value *function, Value *seed, Value *array, Value *axis_value,
                         bool exclusive, bool backwards) {
    Shape shape;
    Value *value = in_one_shape(b, array, &shape);
    int axis = as_axis(b, axis_value ? axis_value : build_int(b, -1), shape.rank);
    if (backwards) {
        value = reverse(b, value, AXIS(axis));
        function = build_function(b, NULL, flipped, (void *)function);
    }
    Monoid monoid = monoid_for(b, function, seed, value, NULL);
    Lambda lambda = lambda_open(b, shape);
    Nodes inputs = to_lanes(b, &monoid, element_of(b, lambda, value));
    lambda_close(b, lambda, NULL);

    Node *scan = ir_scan(b->graph, monoid.combiner, inputs.items, lambda.iotas[axis], exclusive);
    if (scan->ragged) refuse_ragged(b, "scan");
    Value *result = finish(b, &monoid, scan, shape, seed);
    return backwards ? reverse(b, result, AXIS(axis)) : result;
}

static Value *scan(Builder *b, Value **in) {
    bool exclusive = as_flag(b, in[4], "exclusive");
    return scan_along(b, in[0], in[1], in[2], in[3], exclusive, as_flag(b, in[5], "reverse"));
}

/* A scan with no seed. */
static Value *prefixes(Builder *b, Value **in) {
    return scan_along(b, in[0], NULL, in[1], in[2], false, false);
}

const Primitive fold_primitives[] = {
    {"fold", fold, 3, .params = {"f", "z", "a", "axis", "keepdims"}},
    {"scan", scan, 3, .params = {"f", "z", "a", "axis", "exclusive", "reverse"}, .whole = true},
    {"_reduce", reduce, 2, .params = {"f", "a", "axis", "keepdims", "identity"}},
    {"_prefixes", prefixes, 2, .params = {"f", "a", "axis"}, .whole = true},
    {0},
};
