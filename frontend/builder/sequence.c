/* Making sequences, stacking them and walking them. */
#include "frontend/builder/sequence.h"

const Sequence *as_sequence(Builder *b, Value *value) {
    if (value->kind != VALUE_SEQUENCE)
        build_fail(b, "wrong type: the value must be a sequence, not %s; see toSeq",
                   build_describe(b, value));
    return value->env;
}

/* Building it whole finds its type and its errors. Its assertions are left to the passes that read it. */
Value *new_sequence(Builder *b, Sequence sequence) {
    Value **inputs = NEW(b->arena, Value *, sequence.sources.count), *carry = sequence.first_carry;
    for (int i = 0; i < sequence.sources.count; i++) inputs[i] = sequence.sources.items[i]->whole;
    Node *asserted = b->asserted;
    sequence.loc = b->graph->loc;
    sequence.whole = sequence.make(b, &sequence, (Stretch){INT(0), sequence.length, false, inputs, &carry});
    b->asserted = asserted;
    return new_value(b, (struct Value){VALUE_SEQUENCE, .env = COPY(b->arena, Sequence, &sequence, 1)});
}

static Value *element_at(Builder *b, Value *chunk, Node *position, bool partial) {
    Values leaves = leaves_of(b, chunk);
    EACH (leaf, leaves) *leaf = row_at(b, *leaf, position, partial);
    return computed(b, from_leaves(b, chunk, leaves.items));
}

Value *element_like(Builder *b, const Sequence *sequence) {
    return element_at(b, sequence->whole, INT(0), true);
}

Value *build_element_like(Builder *b, Value *sequence) { return element_like(b, as_sequence(b, sequence)); }

/* ---- Maps */

static Value *make_mapped(Builder *b, const Sequence *sequence, Stretch stretch) {
    int count = sequence->sources.count;
    Lambda lambda = lambda_open(b, (Shape){1, {stretch.count}});
    Value **elements = NEW(b->arena, Value *, count);
    for (int i = 0; i < count; i++) elements[i] = element_at(b, stretch.inputs[i], lambda.iotas[0], false);
    return lambda_close(b, lambda, call(b, sequence->operand, elements, count));
}

/* No more than either, so that both can be read even where the check is not reached. */
static Node *common_length(Builder *b, Node *m, Node *n) {
    Node *both = unify(b, (Shape){1, {m}}, 0, (Shape){1, {n}}, 0);
    return natural(b, within(b, both, m) && within(b, both, n) ? both : BINARY(MIN, m, n));
}

static Value *zip_sequences(Builder *b, Value *function, Value *const *sources, int count) {
    Sequence zipped = {make_mapped, as_sequence(b, sources[0])->length, .operand = function};
    for (int i = 0; i < count; i++) {
        PUSH(b->arena, zipped.sources, as_sequence(b, sources[i]));
        zipped.length = common_length(b, zipped.length, zipped.sources.items[i]->length);
    }
    return new_sequence(b, zipped);
}

static Value *map_sequence(Builder *b, Value **in) { return zip_sequences(b, in[0], &in[1], 1); }

static Value *zip_with_sequences(Builder *b, Arguments arguments, void *) {
    expect_positional(b, "zipWithSeq", arguments, 2, INT32_MAX);
    return zip_sequences(b, arguments.values[0], arguments.values + 1, arguments.count - 1);
}

static Value *make_generated(Builder *b, const Sequence *sequence, Stretch stretch) {
    Lambda lambda = lambda_open(b, (Shape){1, {stretch.count}});
    Value *index = new_scalar(b, natural(b, BINARY(ADD, stretch.start, lambda.iotas[0])));
    return lambda_close(b, lambda, call(b, sequence->operand, &index, 1));
}

static Value *generate_sequence(Builder *b, Value **in) {
    return new_sequence(b, (Sequence){make_generated, as_extent(b, in[0]), .operand = in[1]});
}

/* ---- Slices */

static bool is_argument(const Node *node, int rank) {
    return node->is.kind == NODE_PARAM && !ir_is_window(node) && node->count == rank;
}

/* For the frames that `windows` or `reshape` cut from a vector argument, how far apart they start; else NULL.
 */
static Node *step_of_frames(Builder *b, Value *array) {
    Node *view = array->node;
    if (array->rank != 2 || view->axes != (AXIS(0) | AXIS(1)) || view->is.kind != NODE_INDEX ||
        view->count != 2 || view->is.partial || !is_argument(view->in[0], 1) || !view->in[1]->formula)
        return NULL;
    Node *step = ir_index(b->graph, view->in[1], (Node *[]){INT(1), INT(0)}, 2, 0);
    bool regular = view->in[1] == BINARY(ADD, BINARY(MUL, view->iotas[0], step), view->iotas[1]);
    return regular && !step->free && !ir_is_int(step, 0) && is_natural(b, step) ? step : NULL;
}

/* An element of a chunk, read through a window on the argument; or NULL if it is not of an argument. */
static Node *through_window(Builder *b, Value *array, Axes axes, Node *const *iotas, Stretch stretch) {
    if (axes && is_argument(array->node, array->rank))
        return ir_window(b->graph, array->node, axes, iotas, stretch.start);
    Node *step = axes == AXIS(0) ? step_of_frames(b, array) : NULL;
    if (!step) return NULL;
    Node *rows = BINARY(ADD, BINARY(MUL, BINARY(SUB, stretch.count, INT(1)), step), array->extents[1]);
    Node *iota = ir_iota(b->graph, 0, natural(b, rows));
    Node *window = ir_window(b->graph, array->node->in[0], AXIS(0), &iota, BINARY(MUL, stretch.start, step));
    Node *at = BINARY(ADD, BINARY(MUL, iotas[0], step), iotas[1]);
    return ir_index(b->graph, window, &at, 1, 0);
}

static Value *make_slices(Builder *b, const Sequence *sequence, Stretch stretch) {
    Value *array = sequence->operand;
    Shape whole = shape_of(array), shape = {1, {stretch.count}};
    for (int k = 0; k < whole.rank; k++)
        if (!(sequence->axes >> k & 1)) add_axis(b, &shape, whole.extents[k]);

    Lambda lambda = lambda_open(b, shape);
    Node *element = stretch.in_turn ? through_window(b, array, sequence->axes, lambda.iotas, stretch) : NULL;
    if (element) return lambda_close(b, lambda, new_scalar(b, element));
    Node *fixed[MAX_RANK], *at[MAX_RANK];
    peel_position(b, axes_in(b, whole, sequence->axes), BINARY(ADD, stretch.start, lambda.iotas[0]), fixed);
    for (int k = 0, outer = 0, inner = 1; k < whole.rank; k++)
        at[k] = sequence->axes >> k & 1 ? fixed[outer++] : lambda.iotas[inner++];
    return lambda_close(b, lambda, scalar_at(b, array, at, 0));
}

static Value *slices_of(Builder *b, Value *array, Value *axes, const char *parameter) {
    Sequence slices = {make_slices, .operand = array, .parameter = parameter};
    slices.axes = as_axes(b, axes ? axes : build_int(b, 0), array->rank);
    slices.length = size_of(b, axes_in(b, shape_of(array), slices.axes));
    return new_sequence(b, slices);
}

Value *build_sequence_parameter(Builder *b, Value *argument, const char *name) {
    return slices_of(b, argument, NULL, arena_printf(b->arena, "%s", name));
}

static Value *tuple_of(Builder *b, Arguments arguments, void *) {
    return build_tuple(b, arguments.values, arguments.count);
}

Value *build_sequence_of_tuples(Builder *b, Value *const *sequences, int count) {
    return zip_sequences(b, build_function(b, NULL, tuple_of, NULL), sequences, count);
}

static Value *regroup(Builder *b, Arguments arguments, void *like) {
    return from_leaves(b, like, arguments.values);
}

static Value *to_sequence(Builder *b, Value **in) {
    Values leaves = leaves_of(b, in[0]);
    EACH (leaf, leaves) *leaf = slices_of(b, *leaf, in[1], NULL);
    if (in[0]->kind != VALUE_TUPLE) return leaves.items[0];
    return zip_sequences(b, build_function(b, NULL, regroup, (void *)in[0]), leaves.items, leaves.count);
}

/* ---- Stacking */

static Value *unset_like(Builder *b, Value *array) {
    Shape shape = shape_of(array);
    Node *iotas[MAX_RANK];
    own_iotas(b, shape, iotas);
    return new_array(b, ir_unset(b->graph, array->type, iotas, shape.rank), shape, array->weak);
}

static Value *write_rows(Builder *b, Value *array, Value *rows, Stretch stretch) {
    Shape shape = shape_of(array), domain = shape;
    domain.extents[0] = stretch.count;
    Node *at[MAX_RANK], *dest = array->node, *values = conform(b, rows, domain)->node;
    own_iotas(b, domain, at);
    at[0] = BINARY(ADD, stretch.start, at[0]);
    Writes writes = {domain, at, BOOL(true), {&values, 1}, .unique = true};
    return new_array(b, scatter_nodes(b, (Nodes){&dest, 1}, shape, writes).items[0], shape, array->weak);
}

static void stack_chunk(Builder *b, Value *chunk, Stretch stretch, void *env) {
    Variable *stacked = env;
    Values arrays = leaves_of(b, stacked->value), rows = leaves_of(b, chunk);
    for (int i = 0; i < arrays.count; i++)
        arrays.items[i] =
            stretch.in_turn ? write_rows(b, arrays.items[i], rows.items[i], stretch) : rows.items[i];
    stacked->value = from_leaves(b, chunk, arrays.items);
}

static Value *from_sequence(Builder *b, Value **in) {
    const Sequence *sequence = as_sequence(b, in[0]);
    Values arrays = leaves_of(b, sequence->whole);
    if (runs_in_chunks(b))
        EACH (array, arrays) *array = unset_like(b, *array);
    Variable *stacked = build_variable(b, "the result", from_leaves(b, sequence->whole, arrays.items));
    bool across_ranks = runs_across_ranks(b);
    run_pass(b, sequence, (Consumer){stack_chunk, stacked, &stacked, 1, .across_ranks = across_ranks});
    return computed(b, across_ranks ? gathered(b, stacked->value) : stacked->value);
}

Value *stack_sequences(Builder *b, Value *value) {
    if (value->kind == VALUE_SEQUENCE) return from_sequence(b, &value);
    if (value->kind != VALUE_TUPLE) return value;
    Value **items = NEW(b->arena, Value *, value->count);
    for (int i = 0; i < value->count; i++) items[i] = stack_sequences(b, value->items[i]);
    return build_tuple(b, items, value->count);
}

/* ---- Walking: a loop over the elements of each chunk */

typedef struct Walk {
    Block body;
    Variable **changed; /* the last says whether `break` has been reached */
    int count;
} Walk;

static Value *walk_element(Builder *b, Value *element, void *env) {
    const Walk *walk = env;
    Variable *stopped = walk->changed[walk->count - 1];
    walk->body.run(b, element, walk->body.env);
    stopped->value = new_scalar(b, BINARY(OR, stopped->value->node, b->turn->broken));
    return NULL;
}

static void walk_chunk(Builder *b, Value *chunk, Stretch stretch, void *env) {
    const Walk *walk = env;
    guard_push(b, UNARY(NOT, walk->changed[walk->count - 1]->value->node));
    build_for(b, walk->changed, walk->count, stretch.in_turn ? CALL(b, "materialize", chunk) : chunk,
              (Block){walk_element, env});
    guard_pop(b);
}

void for_in_sequence(Builder *b, Variable *const *changed, int count, Value *sequence, Block body) {
    Walk walk = {body, NEW(b->arena, Variable *, count + 1), count + 1};
    for (int i = 0; i < count; i++) walk.changed[i] = changed[i];
    Variable *stopped = walk.changed[count] = build_variable(b, "stopped", build_bool(b, false));
    run_pass(b, as_sequence(b, sequence), (Consumer){walk_chunk, &walk, walk.changed, walk.count, stopped});
}

const Primitive sequence_primitives[] = {
    {"toSeq", to_sequence, 1, .params = {"a", "axes"}},
    {"generateSeq", generate_sequence, 2, .params = {"n", "f"}},
    {"mapSeq", map_sequence, 2, .params = {"f", "s"}},
    {"zipWithSeq", .variadic = zip_with_sequences},
    {"foldSeq", fold_sequence, 3, .params = {"f", "z", "s"}},
    {"scanSeq", scan_sequence, 3, .params = {"f", "z", "s"}},
    {"fromSeq", from_sequence, 1, .params = {"s"}},
    {0},
};
