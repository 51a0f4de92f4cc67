/* Folds and scans of sequences. Each chunk is combined by itself, and then joins what is carried.
 *
 * A function that is one plain operation on each member becomes ordinary folds along the chunk, and one that
 * works number by number becomes one ordinary fold. Any other runs on batches of pairs: see
 * library/sequences.arr. */
#include "frontend/builder/sequence.h"

typedef struct Joiner {
    Value *function;
    Value *like;  /* an element, with the kinds that the function settles on */
    Values plain; /* an operation for each leaf, or none */

    /* If it is mere arithmetic on arrays of one shape: its results, on variables of that level. */
    Values formulas;
    int level;
} Joiner;

/* `value`, with the structure, kinds and shapes of `like`. */
static Value *held_to(Builder *b, Value *like, Value *value) {
    Values models = leaves_of(b, like), leaves = leaves_like(b, like, value, true);
    for (int i = 0; i < leaves.count; i++) {
        Value *leaf = widen(b, leaves.items[i], kind_of(models.items[i]), "the combined element");
        leaves.items[i] = conform(b, leaf, shape_of(models.items[i]));
    }
    return computed(b, from_leaves(b, like, leaves.items));
}

static Value *widened(Builder *b, Value *value, Value *other) {
    Values leaves = leaves_of(b, value), others = leaves_like(b, value, other, true);
    for (int i = 0; i < leaves.count; i++)
        leaves.items[i] =
            adapt(b, leaves.items[i], promote(b, kind_of(leaves.items[i]), kind_of(others.items[i])));
    return from_leaves(b, value, leaves.items);
}

/* ---- Running the function on variables */

static Value *unknown_like(Builder *b, Value *like, Binder binder, int *slot) {
    Values leaves = leaves_of(b, like);
    EACH (leaf, leaves) {
        Shape shape = shape_of(*leaf);
        Node *iotas[MAX_RANK];
        own_iotas(b, shape, iotas);
        Node *var = ir_var(b->graph, binder, (*slot)++, (*leaf)->type, iotas, shape.rank);
        *leaf = new_array(b, var, shape, (*leaf)->weak);
    }
    return from_leaves(b, like, leaves.items);
}

static Value *recognise(Builder *b, Value *result, Value *left, Value *right) {
    static const struct {
        const char *name;
        int types;
    } candidates[] = {{"+", INTEGERS | INEXACT}, {"*", INTEGERS | INEXACT}, {"_min", ~COMPLEXES},
                      {"_max", ~COMPLEXES},      {"&", BOOLS | INTEGERS},   {"|", BOOLS | INTEGERS},
                      {"^", BOOLS | INTEGERS}};
    for (int i = 0; result->rank == left->rank && i < COUNT_OF(candidates); i++)
        if (type_in(left->type, candidates[i].types) &&
            CALL(b, candidates[i].name, left, right)->node == result->node)
            return build_lookup(b, candidates[i].name);
    return NULL;
}

/* Whether each of its numbers comes from the same place in the variables, in the same way. */
static bool is_by_number(Builder *b, Node *root, int level, Map *seen) {
    Nodes pending = {0};
    PUSH(b->arena, pending, root);
    while (pending.count) {
        Node *node = pending.items[--pending.count];
        bool varies = node->free & LEVEL(level);
        if (!varies && node->axes >> b->depth) return false;
        if (!varies || node->is.kind == NODE_VAR) continue;
        if (node->is.kind != NODE_OP) return false;
        void **slot = map_slot(b->arena, seen, &node->id, sizeof node->id);
        for (int i = 0; !*slot && i < node->count; i++) PUSH(b->arena, pending, node->in[i]);
        *slot = node;
    }
    return true;
}

static bool are_formulas(Builder *b, Values results, Values likes, int level) {
    Map seen = {0};
    for (int i = 0; i < results.count; i++) {
        Value *result = results.items[i], *like = likes.items[i], *first = likes.items[0];
        if (!same_kind(kind_of(result), kind_of(like)) || result->rank != first->rank ||
            like->rank != first->rank)
            return false;
        for (int k = 0; k < first->rank; k++)
            if (result->extents[k] != first->extents[k] || like->extents[k] != first->extents[k])
                return false;
        if (!is_by_number(b, result->node, level, &seen)) return false;
    }
    return true;
}

/* Tells whether the kinds are settled. With `adapts`, they may widen to what the function gives. */
static bool try_function(Builder *b, Joiner *j, bool adapts) {
    Node *asserted = b->asserted;
    Binder binder = ir_loop_binder(b->graph, b->level++);
    int slot = 0;
    Value *p = unknown_like(b, j->like, binder, &slot), *q = unknown_like(b, j->like, binder, &slot);
    Value *result = call(b, j->function, (Value *[]){p, q}, 2);
    if (adapts) j->like = widened(b, j->like, result);

    Values lefts = leaves_of(b, p), rights = leaves_of(b, q), likes = leaves_of(b, j->like);
    bool settled = true, plain = b->asserted == asserted;
    j->formulas = leaves_like(b, p, result, true);
    j->level = binder.level;
    if (!plain || !are_formulas(b, j->formulas, lefts, j->level)) j->formulas.count = 0;
    j->plain = leaves_like(b, p, result, true);
    for (int i = 0; i < lefts.count; i++) {
        settled &= same_kind(kind_of(lefts.items[i]), kind_of(likes.items[i]));
        j->plain.items[i] = recognise(b, j->plain.items[i], lefts.items[i], rights.items[i]);
        plain &= j->plain.items[i] != NULL;
    }
    if (!plain) j->plain.count = 0;
    b->level--;
    b->asserted = asserted;
    return settled;
}

static const Joiner *find_joiner(Builder *b, Value *function, Value *seed, const Sequence *sequence) {
    Joiner j = {function, widened(b, element_like(b, sequence), seed)};
    Values seeds = leaves_of(b, seed);
    bool adapts = false;
    EACH (leaf, seeds) adapts |= (*leaf)->weak;
    while (!try_function(b, &j, adapts)) continue;
    return COPY(b->arena, Joiner, &j, 1);
}

/* ---- Plain operations. Floats are carried in 64 bits, so that no number of chunks makes a sum drift. */

static Value *as_carried(Builder *b, Value *array) {
    if (array->weak || !type_in(array->type, INEXACT)) return array;
    return convert(b, array, type_in(array->type, COMPLEXES) ? ARR_C128 : ARR_F64);
}

static Value *first_carry(Builder *b, const Joiner *j, Value *seed) {
    Values leaves = leaves_of(b, held_to(b, j->like, seed));
    for (int i = 0; i < j->plain.count; i++) leaves.items[i] = as_carried(b, leaves.items[i]);
    return from_leaves(b, j->like, leaves.items);
}

/* Back from the carried types. */
static Value *narrowed(Builder *b, const Joiner *j, Value *value) {
    Values leaves = leaves_of(b, value), likes = leaves_of(b, j->like);
    for (int i = 0; i < leaves.count; i++)
        if (leaves.items[i]->type != likes.items[i]->type)
            leaves.items[i] = convert(b, leaves.items[i], likes.items[i]->type);
    return from_leaves(b, value, leaves.items);
}

/* `along` is the library's fold or scan with no seed. */
static Value *plainly(Builder *b, const Joiner *j, const char *along, Value *chunk) {
    Values leaves = leaves_of(b, chunk);
    for (int i = 0; i < leaves.count; i++) {
        Value *leaf =
            type_in(leaves.items[i]->type, HALVES) ? convert(b, leaves.items[i], ARR_F32) : leaves.items[i];
        leaves.items[i] = as_carried(b, CALL(b, along, j->plain.items[i], leaf, build_int(b, 0)));
    }
    return from_leaves(b, chunk, leaves.items);
}

static Value *join_plainly(Builder *b, const Joiner *j, Value *left, Value *right) {
    Values lefts = leaves_of(b, left), leaves = leaves_of(b, right);
    for (int i = 0; i < leaves.count; i++)
        leaves.items[i] = call(b, j->plain.items[i], (Value *[]){lefts.items[i], leaves.items[i]}, 2);
    return from_leaves(b, right, leaves.items);
}

/* ---- Chunks */

static Value *join(Builder *b, Arguments arguments, void *env) {
    const Joiner *j = env;
    if (j->plain.count) return join_plainly(b, j, arguments.values[0], arguments.values[1]);
    return held_to(b, j->like, build_call(b, j->function, arguments));
}

/* The function, on values of the carried types. */
static Value *joining(Builder *b, const Joiner *j) { return build_function(b, NULL, join, (void *)j); }

static Value *apply_formulas(Builder *b, Arguments arguments, void *env) {
    const Joiner *j = env;
    Nodes operands = {0};
    for (int side = 0; side < 2; side++) {
        Values leaves = leaves_of(b, arguments.values[side]);
        EACH (leaf, leaves) PUSH(b->arena, operands, (*leaf)->node);
    }
    Values results = {0};
    EACH (formula, j->formulas) {
        Node *node = (*formula)->node;
        ir_substitute(b->graph, &node, 1, j->level, operands.items);
        PUSH(b->arena, results, new_array(b, node, (Shape){0}, (*formula)->weak));
    }
    return from_leaves(b, j->like, results.items);
}

/* The function on single numbers; or NULL if it needs whole arrays. */
static Value *joining_numbers(Builder *b, const Joiner *j) {
    Values leaves = leaves_of(b, j->like);
    EACH (leaf, leaves)
        if ((*leaf)->rank)
            return j->formulas.count ? build_function(b, NULL, apply_formulas, (void *)j) : NULL;
    return joining(b, j);
}

static Value *as_chunk(Builder *b, const Joiner *j, Value *chunk, Stretch stretch) {
    Lambda lambda = lambda_open(b, (Shape){1, {stretch.count}});
    Value *element = CALL(b, "_peek", chunk, new_scalar(b, lambda.iotas[0]));
    return lambda_close(b, lambda, held_to(b, j->like, element));
}

typedef struct Folding {
    const Joiner *joiner;
    Variable *total, *started; /* the second only for a stint, which has no seed */
} Folding;

static Value *total_of_chunk(Builder *b, const Joiner *j, Value *chunk) {
    if (j->plain.count) return plainly(b, j, "_reduce", chunk);
    Value *by_number = joining_numbers(b, j);
    return by_number ? CALL(b, "_reduce", by_number, chunk, build_int(b, 0))
                     : CALL(b, "_reduceByPairs", joining(b, j), chunk);
}

static void fold_chunk(Builder *b, Value *chunk, Stretch stretch, void *env) {
    const Folding *folding = env;
    const Joiner *j = folding->joiner;
    Value **total = &folding->total->value, *function = joining(b, j);
    chunk = as_chunk(b, j, chunk, stretch);
    if (folding->started) {
        *total = CALL(b, "_joinIf", folding->started->value, function, *total, total_of_chunk(b, j, chunk));
        folding->started->value = build_bool(b, true);
    } else if (stretch.in_turn || j->plain.count) {
        *total = call(b, function, (Value *[]){*total, total_of_chunk(b, j, chunk)}, 2);
    } else { /* it may be empty */
        Value *by_number = joining_numbers(b, j);
        *total = by_number ? CALL(b, "fold", by_number, *total, chunk, build_int(b, 0))
                           : CALL(b, "_foldInOrder", function, *total, chunk);
    }
}

/* Each rank folds its stint. Then the seed joins the totals of the first `ranks` that have any, in order. */
static Value *fold_stints(Builder *b, const Joiner *j, Value *seed, const Sequence *sequence, Node *ranks,
                          const Passing *serves) {
    Variable *changed[] = {build_variable(b, "the fold", seed),
                           build_variable(b, "started", build_bool(b, false))};
    Folding folding = {j, changed[0], changed[1]};
    run_pass(b, sequence, (Consumer){fold_chunk, &folding, changed, 2, .across_ranks = true, serves});
    Value *totals = from_first_ranks(b, folding.total->value, BINARY(MIN, ranks, sequence->length));
    b->across_ranks = false; /* for a scan, their number differs from rank to rank */
    Value *total = CALL(b, "_foldInOrder", joining(b, j), seed, totals);
    b->across_ranks = true;
    return total;
}

Value *carry_into_stint(Builder *b, const Sequence *scan, const Passing *pass) {
    return fold_stints(b, scan->joiner, scan->first_carry, scan->sources.items[0], ask_rank(b, RANK_OWN),
                       pass);
}

Value *fold_sequence(Builder *b, Value **in) {
    const Sequence *sequence = as_sequence(b, in[2]);
    const Joiner *j = find_joiner(b, in[0], in[1], sequence);
    Value *seed = first_carry(b, j, in[1]);
    if (runs_across_ranks(b))
        return narrowed(b, j, fold_stints(b, j, seed, sequence, ask_rank(b, RANK_COUNT), NULL));
    Folding folding = {j, build_variable(b, "the fold", seed)};
    run_pass(b, sequence, (Consumer){fold_chunk, &folding, &folding.total, 1});
    return narrowed(b, j, folding.total->value);
}

static Value *scan_chunk(Builder *b, const Joiner *j, Value *carry, Value *chunk, bool in_turn) {
    if (j->plain.count) return join_plainly(b, j, carry, plainly(b, j, "_prefixes", chunk));
    Value *by_number = joining_numbers(b, j);
    if (by_number) return CALL(b, "scan", by_number, carry, chunk, build_int(b, 0));
    return CALL(b, in_turn ? "_scanInTree" : "_scanByDoubling", joining(b, j), carry, chunk);
}

static Value *make_scanned(Builder *b, const Sequence *sequence, Stretch stretch) {
    const Joiner *j = sequence->joiner;
    Value *chunk = as_chunk(b, j, stretch.inputs[0], stretch);
    chunk = scan_chunk(b, j, *stretch.carry, chunk, stretch.in_turn);
    *stretch.carry = CALL(b, "_peek", chunk, new_scalar(b, BINARY(SUB, stretch.count, INT(1))));
    return narrowed(b, j, chunk);
}

Value *scan_sequence(Builder *b, Value **in) {
    const Sequence *source = as_sequence(b, in[2]);
    Sequence scanned = {make_scanned, source->length, .joiner = find_joiner(b, in[0], in[1], source)};
    scanned.first_carry = first_carry(b, scanned.joiner, in[1]);
    PUSH(b->arena, scanned.sources, source);
    return new_sequence(b, scanned);
}
