/* The nodes that give tuples: how their parts lie in the list of operands. */
#include "compiler/ir/make.h"

#include <math.h>

#include <string.h>

static void append(Graph *g, Nodes *list, Node *const *nodes, int count) {
    for (int i = 0; i < count; i++) PUSH(&g->arena, *list, nodes[i]);
}

static void expect_types(Graph *g, Node *const *a, Node *const *b, int width) {
    for (int i = 0; i < width; i++) ir_expect(g, a[i]->is.type == b[i]->is.type, "tuples differ in type");
}

/* Operands: inputs, the combiner's results, its identity, the iota. */
static Node *reduction(Graph *g, NodeKind kind, Combiner combiner, Node *const *inputs, Node *iota,
                       int flags) {
    expect_types(g, inputs, combiner.results, combiner.width);
    expect_types(g, inputs, combiner.identity, combiner.width);
    Nodes in = {0};
    append(g, &in, inputs, combiner.width);
    append(g, &in, combiner.results, combiner.width);
    append(g, &in, combiner.identity, combiner.width);
    append(g, &in, &iota, 1);
    flags |= combiner.commutes ? COMMUTES : 0;
    Attributes is = {kind, .width = combiner.width, .flags = flags, .binder = combiner.binder};
    return ir_make(g, is, in.items, in.count);
}

Node *ir_fold(Graph *g, Combiner combiner, Node *const *inputs, Node *iota) {
    return reduction(g, NODE_FOLD, combiner, inputs, iota, 0);
}

Node *ir_scan(Graph *g, Combiner combiner, Node *const *inputs, Node *iota, bool exclusive) {
    return reduction(g, NODE_SCAN, combiner, inputs, iota, exclusive ? EXCLUSIVE : 0);
}

Reduction ir_as_reduction(const Node *node) {
    int width = node->is.width;
    Node *const *results = node->in + width;
    Combiner combiner = {node->is.binder, width, results, results + width, node->is.flags & COMMUTES};
    return (Reduction){combiner, node->in, node->in[node->count - 1]};
}

static bool is_slot(const Node *node, Binder binder, int slot) {
    return node->is.kind == NODE_VAR && node->is.binder.id == binder.id && node->is.number == slot;
}

Node *ir_plain_member(Combiner combiner, int place) {
    Node *result = combiner.results[place];
    if (result->is.kind != NODE_OP || !op_table[result->is.op].commutes) return NULL;
    for (int left = 0; left < 2; left++)
        if (is_slot(result->in[left], combiner.binder, place) &&
            is_slot(result->in[1 - left], combiner.binder, combiner.width + place))
            return result;
    return NULL;
}

/* Operands: dests, values, the mask, the shape, the positions, the domain, any combiner's results. */
Node *ir_scatter(Graph *g, Scatter s) {
    expect_types(g, s.dests, s.values, s.width);
    expect_types(g, s.dests, s.combiner.results, s.combiner.width);
    Nodes in = {0};
    append(g, &in, s.dests, s.width);
    append(g, &in, s.values, s.width);
    PUSH(&g->arena, in, s.mask ? s.mask : ir_bool(g, true));
    append(g, &in, s.shape, s.rank);
    append(g, &in, s.at, s.rank);
    append(g, &in, s.domain, s.domain_rank);
    append(g, &in, s.combiner.results, s.combiner.width);
    Attributes is = {NODE_SCATTER, .number = s.rank, .axis = s.domain_rank, .width = s.width,
                     .flags = (s.unique ? UNIQUE : 0) | (s.combiner.width ? COMBINES : 0)};
    if (s.combiner.width) is.binder = s.combiner.binder;
    return ir_make(g, is, in.items, in.count);
}

Scatter ir_as_scatter(const Node *node) {
    Scatter s = {node->is.width, node->is.number, node->is.axis, node->in, .unique = node->is.flags & UNIQUE};
    s.values = s.dests + s.width;
    s.mask = s.values[s.width];
    s.shape = s.values + s.width + 1;
    s.at = s.shape + s.rank;
    s.domain = s.at + s.rank;
    if (node->is.flags & COMBINES)
        s.combiner = (Combiner){node->is.binder, s.width, s.domain + s.domain_rank, .commutes = true};
    return s;
}

int ir_scatter_batch(Scatter s) {
    int k = 0;
    while (k < s.rank && k < s.domain_rank && s.at[k] == s.shape[k] && s.at[k] == s.domain[k]) k++;
    return k;
}

Node *ir_sort(Graph *g, Node *keys, Node *iota, bool descending) {
    ir_expect(g, type_in(keys->is.type, REALS), "sort keys are not real");
    return ir_make(g, (Attributes){NODE_SORT, .width = 2, .flags = descending ? DESCENDING : 0},
                   (Node *[]){keys, iota}, 2);
}

/* Operands: outputs, inputs, numbers, the batch's iotas. */
Node *ir_foreign(Graph *g, Foreign call) {
    Nodes in = {0}, parts[] = {call.outputs, call.inputs, call.numbers, call.batch};
    for (int i = 0; i < COUNT_OF(parts); i++) append(g, &in, parts[i].items, parts[i].count);
    const char *name = call.name ? call.name : "";
    Attributes is = ir_with_data(g, NODE_FOREIGN, ARR_BOOL, name, strlen(name) + 1);
    is.number = (int)call.routine;
    is.width = call.outputs.count;
    is.axis = call.inputs.count;
    return ir_make(g, is, in.items, in.count);
}

Foreign ir_as_foreign(const Node *node) {
    Node **inputs = node->in + node->is.width, **numbers = inputs + node->is.axis;
    Node **end = node->in + node->count, **batch = end;
    while (batch[-1]->is.kind == NODE_IOTA) batch--;
    return (Foreign){(Routine)node->is.number,          node->is.data,
                     {node->in, node->is.width},        {inputs, node->is.axis},
                     {numbers, (int)(batch - numbers)}, {batch, (int)(end - batch)}};
}

/* Operands: variables, inits, nexts. */
Node *ir_loop(Graph *g, Loop loop) {
    expect_types(g, loop.vars, loop.inits, loop.width);
    expect_types(g, loop.vars, loop.nexts, loop.width);
    Nodes in = {0};
    append(g, &in, loop.vars, loop.width);
    append(g, &in, loop.inits, loop.width);
    append(g, &in, loop.nexts, loop.width);
    Attributes is = {NODE_LOOP, .width = loop.width,
                     .flags = (loop.in_thread ? IN_THREAD : 0) | (loop.chunked ? CHUNKED : 0) |
                              (loop.across_ranks ? ACROSS_RANKS : 0),
                     .binder = loop.vars[0]->is.binder};
    return ir_make(g, is, in.items, in.count);
}

WiderLoop ir_widen_loop(Graph *g, Loop loop) {
    int width = loop.width + 1;
    Node **vars = NEW(&g->arena, Node *, 3 * width), **inits = vars + width, **nexts = inits + width;
    for (int i = 0; i < loop.width; i++)
        vars[i] = loop.vars[i], inits[i] = loop.inits[i], nexts[i] = loop.nexts[i];
    return (WiderLoop){width, vars, inits, nexts};
}

Loop ir_as_loop(const Node *node) {
    int width = node->is.width;
    Node *const *inits = node->in + width;
    return (Loop){width,
                  node->in,
                  inits,
                  inits + width,
                  node->is.flags & IN_THREAD,
                  node->is.flags & CHUNKED,
                  node->is.flags & ACROSS_RANKS};
}

Node *ir_member(Graph *g, Node *tuple, int place) {
    ir_expect(g, place < tuple->is.width, "a tuple has no such member");
    Type type = tuple->is.kind == NODE_SORT && place == 1 ? ARR_I64 : tuple->in[place]->is.type;
    return ir_make(g, (Attributes){NODE_MEMBER, type, .number = place}, &tuple, 1);
}

Scalar ir_identity(Op op, Type type) {
    if (op == OP_AND) return scalar_of_int(type, -1);
    double value = op == OP_MIN ? INFINITY : op == OP_MAX ? -INFINITY : op == OP_MUL ? 1 : -0.0;
    return scalar_of_double(type, value); /* integers saturate */
}

bool ir_plain_identity(Combiner combiner, int place, Scalar *identity) {
    const Node *plain = ir_plain_member(combiner, place);
    if (!plain) return false;
    Op op = plain->is.op;
    *identity = ir_identity(op, plain->is.type);
    return op == OP_ADD || op == OP_MUL || op == OP_MIN || op == OP_MAX || op == OP_AND || op == OP_OR ||
           op == OP_XOR;
}
