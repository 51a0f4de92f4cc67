/* Guesses sizes from the arguments, and records each question that is asked of them. */
#include "compiler/sizes.h"

/* Guesses for what the arguments do not settle. An unknown extent counts as long, since a plan for long
 * arrays costs short ones a launch or two, and the reverse costs far more. */
enum { TYPICAL_EXTENT = 1 << 16, UNKNOWN_EXTENT = 1 << 20, RAGGED_EXTENT = 64 };

typedef struct Guess {
    Node *node; /* NULL if there is nothing to go on */
    bool exact;
} Guess;

void sizes_init(Sizes *sizes, const Argument *arguments, bool any_size, Error *error) {
    *sizes = (Sizes){arguments, any_size};
    graph_init(&sizes->graph, error);
    sizes->assumed = ir_bool(&sizes->graph, true);
}

static void **slot_for(Sizes *sizes, Map *map, const Node *node) {
    return map_slot(&sizes->graph.arena, map, (const void *)&node, sizeof(Node *));
}

/* ---- From a node of the program to a function of the arguments */

static Guess guess(Sizes *sizes, const Node *node);

/* With one operand unknown: min(k, n) and n - k are about n. A vast constant n is only a guard against
 * overflow. */
static Node *guess_from_half(Op op, Node *a, Node *b) {
    Node *known = a ? a : b;
    if (op == OP_MIN) return known && known->low > UNKNOWN_EXTENT ? NULL : known;
    return (op == OP_ADD || op == OP_SUB) && known && !ir_is_const(known) ? known : NULL;
}

static Guess guess_op(Sizes *sizes, const Node *node) {
    Graph *g = &sizes->graph;
    Node *in[3] = {0};
    bool whole = true, exact = true;
    for (int i = 0; i < node->count; i++) {
        Guess operand = guess(sizes, node->in[i]);
        in[i] = operand.node;
        whole &= operand.node != NULL;
        exact &= operand.exact;
    }
    if (whole) return (Guess){ir_op(g, node->is.op, node->is.type, in), exact};
    if (node->is.type != ARR_I64) return (Guess){0};
    if (node->is.op == OP_SELECT) return (Guess){in[1] && in[2] ? ir_binary(g, OP_MAX, in[1], in[2]) : NULL};
    if (node->is.op == OP_SUB && !in[0]) return (Guess){0};
    if (node->is.op == OP_IDIV && !node->axes && in[1])
        return (Guess){ir_binary(g, OP_IDIV, ir_int(g, UNKNOWN_EXTENT), in[1])};
    return (Guess){guess_from_half(node->is.op, in[0], in[1])};
}

static Guess guess(Sizes *sizes, const Node *node) {
    NodeKind kind = node->is.kind;
    if (kind == NODE_CONST || kind == NODE_PROPERTY)
        return (Guess){ir_rebuild(&sizes->graph, node, NULL), kind == NODE_CONST || !sizes->any_size};
    if (kind == NODE_CHECK || kind == NODE_STORE) return guess(sizes, node->in[0]);
    if (kind != NODE_OP) return (Guess){0};
    void **slot = slot_for(sizes, &sizes->guesses, node);
    if (!*slot) {
        Guess made = guess_op(sizes, node);
        *slot = COPY(&sizes->graph.arena, Guess, &made, 1);
    }
    return *(Guess *)*slot;
}

Size size_of_number(Sizes *sizes, double number) {
    return (Size){ir_const(&sizes->graph, ARR_F64, (Scalar){.f64 = number})};
}

Size size_of_extent(Sizes *sizes, const Node *extent) {
    Node *known = guess(sizes, extent).node;
    if (known) return (Size){ir_convert(&sizes->graph, ARR_F64, known)};
    int64_t usual = extent->axes ? RAGGED_EXTENT : UNKNOWN_EXTENT;
    return size_of_number(sizes, (double)(extent->high < usual ? extent->high : usual));
}

Size size_plus(Sizes *sizes, Size a, Size b) {
    return (Size){ir_binary(&sizes->graph, OP_ADD, a.node, b.node)};
}

static bool is_one(Size size) { return ir_is_const(size.node) && size.node->is.value.f64 == 1; }

Size size_times(Sizes *sizes, Size a, Size b) {
    return is_one(a) ? b : is_one(b) ? a : (Size){ir_binary(&sizes->graph, OP_MUL, a.node, b.node)};
}

Size size_of_iotas(Sizes *sizes, Node *const *iotas, int count) {
    Size size = size_of_number(sizes, 1);
    for (int i = 0; i < count; i++)
        size = size_times(sizes, size, size_of_extent(sizes, ir_extent(iotas[i])));
    return size;
}

Size size_of_axes(Sizes *sizes, const Node *node, Axes axes) {
    Size size = size_of_number(sizes, 1);
    EACH_AXIS (k, node->axes & axes) size = size_times(sizes, size, size_of_iotas(sizes, &node->iotas[k], 1));
    return size;
}

/* ---- Answers */

static Scalar property_value(const Sizes *sizes, const Attributes *is) {
    Property property = (Property)is->flags;
    bool is_guessed = sizes->any_size && (property == PROPERTY_VALUE || property == PROPERTY_EXTENT);
    if (sizes->arguments && !is_guessed)
        return argument_property(&sizes->arguments[is->number], property, is->axis);
    return scalar_of_int(is->type, is->type == ARR_BOOL ? property == PROPERTY_DENSE : TYPICAL_EXTENT);
}

static Scalar value_of(Sizes *sizes, const Node *node) {
    if (node->is.kind == NODE_CONST) return node->is.value;
    if (node->is.kind == NODE_PROPERTY) return property_value(sizes, &node->is);
    void **slot = slot_for(sizes, &sizes->values, node);
    if (!*slot) {
        Scalar in[3] = {0};
        for (int i = 0; i < node->count; i++) in[i] = value_of(sizes, node->in[i]);
        Type operand = node->in[node->is.op == OP_SELECT]->is.type;
        Scalar value = scalar_apply(node->is.op, node->is.type, operand, in);
        *slot = COPY(&sizes->graph.arena, Scalar, &value, 1);
    }
    return *(Scalar *)*slot;
}

static bool ask(Sizes *sizes, Node *question) {
    Graph *g = &sizes->graph;
    bool answer = value_of(sizes, question).i;
    void **asked = slot_for(sizes, &sizes->answers, question);
    if (!*asked)
        sizes->assumed =
            ir_binary(g, OP_AND, sizes->assumed, answer ? question : ir_unary(g, OP_NOT, question));
    *asked = question;
    return answer;
}

static bool ask_equal(Sizes *sizes, Node *integer, int64_t value) {
    return ask(sizes, ir_binary(&sizes->graph, OP_EQ, integer, ir_int(&sizes->graph, value)));
}

static bool ask_less(Sizes *sizes, Op op, Size a, Size b) {
    Node *question = ir_binary(&sizes->graph, op, a.node, b.node);
    return sizes->any_size ? value_of(sizes, question).i : ask(sizes, question);
}

bool size_reaches(Sizes *sizes, Size size, double least) {
    return ask_less(sizes, OP_LE, size_of_number(sizes, least), size);
}

bool size_outgrows(Sizes *sizes, Size a, Size b, double factor) {
    if (a.node == b.node) return false;
    Size limit = size_times(sizes, b, size_of_number(sizes, factor));
    return ask_less(sizes, OP_LT, limit, a);
}

bool size_is_multiple(Sizes *sizes, const Node *integer, int power) {
    Graph *g = &sizes->graph;
    Guess known = guess(sizes, integer);
    return known.exact && ask_equal(sizes, ir_binary(g, OP_AND, known.node, ir_int(g, power - 1)), 0);
}

bool size_holds(Sizes *sizes, const Node *condition) {
    Guess known = guess(sizes, condition);
    return known.exact && ask(sizes, known.node);
}

bool size_is_dense(Sizes *sizes, int param) {
    return ask(sizes, ir_property(&sizes->graph, param, PROPERTY_DENSE, 0, ARR_BOOL));
}

bool size_is_remote(Sizes *sizes, int param) {
    return !sizes->any_size && ask(sizes, ir_property(&sizes->graph, param, PROPERTY_REMOTE, 0, ARR_BOOL));
}

bool size_has_unit_stride(Sizes *sizes, int param, int axis) {
    return ask_equal(sizes, ir_property(&sizes->graph, param, PROPERTY_STRIDE, axis, ARR_I64), 1);
}

int64_t size_fix(Sizes *sizes, const Node *property) {
    int64_t value = property_value(sizes, &property->is).i;
    ask_equal(sizes, guess(sizes, property).node, value);
    return value;
}

double size_example(Sizes *sizes, Size size) { return value_of(sizes, size.node).f64; }

bool size_is_known(Sizes *sizes, const Node *extent) { return guess(sizes, extent).exact; }

bool size_surely_reaches(Sizes *sizes, const Node *extent, double least) {
    return size_is_known(sizes, extent) && size_reaches(sizes, size_of_extent(sizes, extent), least);
}
