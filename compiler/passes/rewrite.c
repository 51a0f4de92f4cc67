/* Copies a function into a new graph, through a rule. */
#include "compiler/passes/passes.h"

Node **rewritten_all(Rewrite *r, Node *const *old, int count) {
    Node **nodes = NEW(r->c->arena, Node *, count);
    for (int i = 0; i < count; i++) nodes[i] = rewritten(r, old[i]);
    return nodes;
}

/* A source that has simplified may have lost an axis, and with it the test that gave 0 outside. */
static Node *keep_tests(Rewrite *r, Node *old, Node *index) {
    Node *at[MAX_AXES], *source = old->in[0];
    ir_positions(old, at);
    EACH_AXIS (k, old->is.partial & ~rewritten(r, source)->axes) {
        Node *inside = ir_in_range(r->g, rewritten(r, at[k]), rewritten(r, ir_extent(source->iotas[k])));
        index = ir_select(r->g, inside, index, ir_const(r->g, index->is.type, (Scalar){{0}}));
    }
    return index;
}

Node *copied(Rewrite *r, Node *old) {
    Node **in = rewritten_all(r, old->in, old->count);
    r->g->loc = old->loc;
    Node *node = ir_rebuild(r->g, old, in);
    return old->is.partial ? keep_tests(r, old, node) : node;
}

Node *rewritten(Rewrite *r, Node *old) {
    if (r->done[old->id]) return r->done[old->id];
    Loc outer = r->g->loc;
    r->g->loc = old->loc;
    Node *node = r->rule(r, old);
    r->done[old->id] = node ? node : copied(r, old);
    r->g->loc = outer;
    return r->done[old->id];
}

static Nodes rewritten_list(Rewrite *r, Nodes old) {
    return (Nodes){rewritten_all(r, old.items, old.count), old.count, old.count};
}

void rewrite(Compilation *c, Rule *rule, void *env) {
    Function *function = &c->function;
    Graph *g = NEW(c->arena, Graph, 1);
    graph_init(g, c->arena->error);
    g->binders = function->graph->binders;
    PUSH(c->arena, c->graphs, g);

    Rewrite r = {c, g, rule, env, NODE_TABLE_OF(c, Node *)};
    EACH (node, c->nodes) rewritten(&r, *node);
    function->preconditions = rewritten_list(&r, function->preconditions);
    function->effects = rewritten_list(&r, function->effects);
    function->results = rewritten_list(&r, function->results);
    function->graph = g;
    c->nodes = ir_reachable(c->arena, function);
}

Node *with_flag(Graph *g, const Node *node, int flag) {
    Node marked = *node;
    marked.is.flags |= flag;
    return ir_rebuild(g, &marked, marked.in);
}

typedef struct Marking {
    const bool *chosen;
    int flag;
} Marking;

static Node *mark(Rewrite *r, Node *old) {
    const Marking *marking = r->env;
    return marking->chosen[old->id] ? with_flag(r->g, copied(r, old), marking->flag) : NULL;
}

void mark_nodes(Compilation *c, const bool *chosen, int flag) {
    bool any = false;
    EACH (node, c->nodes) any |= chosen[(*node)->id];
    if (any) rewrite(c, mark, &(Marking){chosen, flag});
}

Combiner combiner_of(Graph *g, Op op, Type type, Node *identity, uint64_t free) {
    Binder binder = ir_combiner_binder(g, top_bit(free) + 1);
    Node *left = ir_var(g, binder, 0, type, NULL, 0), *right = ir_var(g, binder, 1, type, NULL, 0);
    Node **parts = COPY(&g->arena, Node *, ((Node *[]){ir_binary(g, op, left, right), identity}), 2);
    return (Combiner){binder, 1, parts, parts + 1, true};
}
