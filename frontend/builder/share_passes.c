/* Makes one loop of passes that are of one length, stand in one place and do not need each other. Their
 * chunks are then equal nodes, so each is read and computed once. */
#include "frontend/builder/sequence.h"

static Pass *pass_of(Builder *b, const Node *loop) {
    int origin = ir_loop_origin(loop);
    return map_get(&b->passes, &origin, sizeof origin);
}

/* By id: whether a node has either loop under it. */
static bool *find_followers(Builder *b, Nodes nodes, const Node *first, const Node *second) {
    bool *follows = NEW(b->arena, bool, b->graph->nodes.count);
    EACH (each, nodes) {
        const Node *node = *each;
        follows[node->id] = node == first || node == second;
        for (int i = 0; i < node->count; i++) follows[node->id] |= follows[node->in[i]->id];
    }
    return follows;
}

typedef struct Merger {
    Node *kept, *gone; /* the second's own variables go after the first's */
    Node **done;
} Merger;

static int new_slot(const Merger *m, int slot) {
    return slot < CHUNK_SLOTS ? slot : slot - CHUNK_SLOTS + m->kept->is.width;
}

static Node *moved(Builder *b, const Merger *m, Node *node) {
    const Attributes *is = &node->is;
    Node **in = NEW(b->arena, Node *, node->count);
    bool same = true;
    for (int i = 0; i < node->count; i++) same &= (in[i] = m->done[node->in[i]->id]) == node->in[i];
    build_at(b, node->loc);
    if (is->kind == NODE_VAR && is->binder.id == m->gone->is.binder.id)
        return ir_var(b->graph, m->kept->is.binder, new_slot(m, is->number), is->type, in, node->count);
    if (is->kind == NODE_MEMBER && node->in[0] == m->gone)
        return ir_member(b->graph, in[0], new_slot(m, is->number));
    return same ? node : ir_rebuild(b->graph, node, in);
}

static Node *merged_loop(Builder *b, const Merger *m) {
    Loop kept = ir_as_loop(m->kept), gone = ir_as_loop(m->gone);
    int width = new_slot(m, gone.width);
    Node **in = NEW(b->arena, Node *, 3 * width), **inits = in + width, **nexts = inits + width;
    for (int part = 0; part < 3; part++) {
        for (int i = 0; i < kept.width; i++)
            in[part * width + i] = m->done[m->kept->in[part * kept.width + i]->id];
        for (int i = CHUNK_SLOTS; i < gone.width; i++)
            in[part * width + new_slot(m, i)] = m->done[m->gone->in[part * gone.width + i]->id];
    }
    nexts[0] = BINARY(OR, nexts[0], m->done[gone.nexts[0]->id]);
    build_at(b, m->kept->loc);
    return ir_loop(b->graph, (Loop){width, in, inits, nexts, .chunked = true, kept.across_ranks});
}

static Nodes moved_roots(Builder *b, const Merger *m, Nodes roots) {
    Nodes moved = {0};
    EACH (root, roots) PUSH(b->arena, moved, m->done[(*root)->id]);
    return moved;
}

static void merge(Builder *b, Function *function, Nodes nodes, Node *kept, Node *gone) {
    const bool *follows = find_followers(b, nodes, kept, gone);
    Merger m = {kept, gone, NEW(b->arena, Node *, b->graph->nodes.count)};
    EACH (node, nodes)
        if (!follows[(*node)->id]) m.done[(*node)->id] = moved(b, &m, *node);
    m.done[kept->id] = m.done[gone->id] = merged_loop(b, &m);
    EACH (node, nodes)
        if (!m.done[(*node)->id]) m.done[(*node)->id] = moved(b, &m, *node);
    function->requires = moved_roots(b, &m, function->requires);
    function->effects = moved_roots(b, &m, function->effects);
    function->results = moved_roots(b, &m, function->results);
    EACH (parameter, pass_of(b, gone)->parameters) PUSH(b->arena, pass_of(b, kept)->parameters, *parameter);
}

static bool go_together(Builder *b, const Pass *x, const Pass *y) {
    return x->entry && y->entry && x->binder.level == y->binder.level && x->turn == y->turn &&
           x->guard == y->guard && known_equal(b, x->length, y->length);
}

static Nodes chunked_loops(Builder *b, Nodes nodes) {
    Nodes loops = {0};
    EACH (node, nodes)
        if (ir_is_chunked(*node)) PUSH(b->arena, loops, *node);
    return loops;
}

/* Of two lengths, the one that has checked the other stays. */
static bool merge_any(Builder *b, Function *function, Nodes nodes, Nodes loops) {
    for (int i = 0; i < loops.count; i++) {
        Node *first = loops.items[i];
        const bool *follows = find_followers(b, nodes, first, NULL);
        for (int k = i + 1; k < loops.count; k++) {
            Node *second = loops.items[k];
            const Pass *x = pass_of(b, first), *y = pass_of(b, second);
            if (follows[second->id] || first->is.flags != second->is.flags || !go_together(b, x, y)) continue;
            bool keeps_first = within(b, x->length, y->length);
            merge(b, function, nodes, keeps_first ? first : second, keeps_first ? second : first);
            return true;
        }
    }
    return false;
}

static void refuse_second_reading(Builder *b, const Pass *first, const Pass *second) {
    EACH (parameter, first->parameters)
        EACH (again, second->parameters) {
            if (*again != *parameter) continue;
            build_at(b, second->loc);
            build_fail(
                b,
                "the sequence %s is read once, and this needs a second pass over it; to read it twice, "
                "declare an array and use toSeq",
                (*again)->parameter);
        }
}

void share_passes(Builder *b, Function *function) {
    if (!b->passes.count) return;
    Loc loc = b->graph->loc;
    Nodes nodes = ir_reachable(b->arena, function), loops = chunked_loops(b, nodes);
    EACH (loop, loops)
        if (ir_as_loop(*loop).inits[0] != pass_of(b, *loop)->entry) pass_of(b, *loop)->entry = NULL;
    while (merge_any(b, function, nodes, loops)) {
        nodes = ir_reachable(b->arena, function);
        loops = chunked_loops(b, nodes);
    }
    for (int i = 0; i < loops.count && !b->across_ranks; i++) /* there, a scan alone takes two passes */
        for (int k = i + 1; k < loops.count; k++)
            refuse_second_reading(b, pass_of(b, loops.items[i]), pass_of(b, loops.items[k]));
    build_at(b, loc);
}
