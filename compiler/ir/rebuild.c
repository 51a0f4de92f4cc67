/* Walks over graphs, and copies of nodes on new operands. */
#include "compiler/ir/make.h"

static Node *rebuild_index(Graph *g, const Node *node, Node *const *in) {
    Node **at = NEW(&g->arena, Node *, MAX_AXES + node->count);
    int next = 1, count = MAX_AXES;
    EACH_AXIS (k, node->in[0]->axes) at[k] = in[next++];
    while (next < node->count) at[count++] = in[next++];
    return ir_index(g, in[0], at, count, node->is.partial);
}

Node *ir_rebuild(Graph *g, const Node *node, Node *const *in) {
    Attributes is = node->is;
    switch (is.kind) {
    case NODE_OP: return ir_op(g, is.op, is.type, in);
    case NODE_CHECK: return ir_check(g, in[0], in[1], is.data, in + 2, node->count - 2);
    case NODE_INDEX: return rebuild_index(g, node, in);
    case NODE_TABLE: return ir_table(g, is.type, is.data, ir_extent(node->in[0])->is.value.i);
    case NODE_STORE:
        if (is.flags & UNSET) return ir_unset(g, is.type, in + 1, node->count - 1);
        return ir_store(g, in[0], in + 1, node->count - 1);
    case NODE_CONST:
    case NODE_PROPERTY:
    case NODE_PARAM:
    case NODE_IOTA:
    case NODE_VAR:
    case NODE_FOLD:
    case NODE_SCAN:
    case NODE_SCATTER:
    case NODE_SORT:
    case NODE_FOREIGN:
    case NODE_LOOP:
    case NODE_MEMBER: break;
    }
    return ir_make(g, is, in, node->count);
}

/* The extents of arrays may be variables too, so single numbers come first. */
static Node **renamed_variables(Graph *g, Node *const *vars, int width) {
    int level = vars[0]->is.binder.level;
    Binder binder = ir_loop_binder(g, level);
    Node **renamed = NEW(&g->arena, Node *, width);
    for (int arrays = 0; arrays < 2; arrays++)
        for (int i = 0; i < width; i++) {
            if ((vars[i]->count > 0) != arrays) continue;
            Node **iotas = COPY(&g->arena, Node *, vars[i]->in, vars[i]->count);
            ir_substitute(g, iotas, vars[i]->count, level, renamed);
            renamed[i] = ir_var(g, binder, i, vars[i]->is.type, iotas, vars[i]->count);
        }
    return renamed;
}

Node *ir_rebuild_beside(Graph *g, const Node *node, Node *const *in) {
    if (node->is.kind != NODE_LOOP) return ir_rebuild(g, node, in);
    int width = node->is.width;
    Node **parts = COPY(&g->arena, Node *, in, node->count), **vars = renamed_variables(g, in, width);
    ir_substitute(g, parts + (ptrdiff_t)2 * width, width, node->is.binder.level, vars);
    for (int i = 0; i < width; i++) parts[i] = vars[i];
    Attributes is = node->is;
    is.number = ir_loop_origin(node);
    is.binder = vars[0]->is.binder;
    return ir_make(g, is, parts, node->count);
}

typedef struct Substitution {
    Graph *g;
    int level;
    Node *const *values;
    Map done;
} Substitution;

/* NULL if it is yet to be made. */
static Node *substitute_for(const Substitution *s, Node *node) {
    if (!(node->free & LEVEL(s->level))) return node;
    if (node->is.kind == NODE_VAR && node->is.binder.level == s->level) return s->values[node->is.number];
    return map_get(&s->done, &node->id, sizeof node->id);
}

/* The graph may be deeper than the stack of whoever builds it, so the way down is a list. */
static Node *substitute(Substitution *s, Node *root) {
    Arena *arena = &s->g->arena;
    Nodes pending = {0};
    if (!substitute_for(s, root)) PUSH(arena, pending, root);
    while (pending.count) {
        Node *node = pending.items[pending.count - 1];
        int waiting = pending.count;
        for (int i = node->count - 1; i >= 0; i--)
            if (!substitute_for(s, node->in[i])) PUSH(arena, pending, node->in[i]);
        if (pending.count > waiting) continue;
        pending.count--;
        if (substitute_for(s, node)) continue;
        Node **in = NEW(arena, Node *, node->count);
        for (int i = 0; i < node->count; i++) in[i] = substitute_for(s, node->in[i]);
        s->g->loc = node->loc;
        *map_slot(arena, &s->done, &node->id, sizeof node->id) = ir_rebuild_beside(s->g, node, in);
    }
    return substitute_for(s, root);
}

void ir_substitute(Graph *g, Node **roots, int count, int level, Node *const *values) {
    Substitution s = {g, level, values};
    Loc loc = g->loc;
    for (int i = 0; i < count; i++) roots[i] = substitute(&s, roots[i]);
    g->loc = loc;
}

Nodes ir_reachable(Arena *arena, const Function *function) {
    Nodes all = function->graph->nodes, reached = {0};
    bool *live = NEW(arena, bool, all.count);
    EACH (root, function->preconditions) live[(*root)->id] = true;
    EACH (root, function->effects) live[(*root)->id] = true;
    EACH (root, function->results) live[(*root)->id] = true;
    for (int id = all.count - 1; id >= 0; id--) {
        const Node *node = all.items[id];
        if (!live[id]) continue;
        for (int i = 0; i < node->count; i++) live[node->in[i]->id] = true;
        EACH_AXIS (k, node->axes) live[node->iotas[k]->id] = true;
    }
    EACH (node, all)
        if (live[(*node)->id]) PUSH(arena, reached, *node);
    return reached;
}
