/* Makes one loop of passes that are of one length, stand in one place and do not need each other. Their
 * chunks are then equal nodes, so each is read and computed once. */
#include "frontend/builder/sequence.h"

static Pass *pass_of(Builder *b, const Node *loop) {
    int origin = ir_loop_origin(loop);
    return map_get(&b->passes, &origin, sizeof origin);
}

static bool go_together(Builder *b, const Node *loop, const Node *other) {
    const Pass *x = pass_of(b, loop), *y = pass_of(b, other);
    return loop->is.flags == other->is.flags && x->entry && y->entry && x->binder.level == y->binder.level &&
           x->turn == y->turn && x->guard == y->guard && known_equal(b, x->length, y->length);
}

/* Loops that are to become one. That has the leader's binder and ChunkSlots, then the others of each loop. */
typedef struct Merger {
    Nodes loops;
    Node *leader;
    int width;
    int *first_slots; /* by a binder's id: where its own variables go; 0 for a loop that stays */
    bool *follows;    /* by id: it is one of the loops, or has one under it */
    Node **done;
} Merger;

/* Of two lengths, the one that has checked the other stays. */
static void add_loop(Builder *b, Merger *m, Node *loop) {
    if (!within(b, pass_of(b, m->leader)->length, pass_of(b, loop)->length)) m->leader = loop;
    PUSH(b->arena, m->loops, loop);
    m->first_slots[loop->is.binder.id] = m->width;
    m->width += loop->is.width - CHUNK_SLOTS;
    m->follows[loop->id] = true;
}

/* The loop, and the later ones that can run with it. */
static Merger find_company(Builder *b, Nodes nodes, Node *first) {
    Merger m = {.leader = first,
                CHUNK_SLOTS,
                NEW(b->arena, int, b->graph->binders + 1),
                NEW(b->arena, bool, b->graph->nodes.count)};
    add_loop(b, &m, first);
    EACH (each, nodes) {
        Node *node = *each;
        if (node->id <= first->id) continue;
        for (int i = 0; i < node->count; i++) m.follows[node->id] |= m.follows[node->in[i]->id];
        if (ir_is_chunked(node) && !m.follows[node->id] && go_together(b, m.leader, node))
            add_loop(b, &m, node);
    }
    return m;
}

static bool is_merged(const Merger *m, Binder binder) { return binder.id > 0 && m->first_slots[binder.id]; }

static int new_slot(const Merger *m, Binder binder, int slot) {
    return slot < CHUNK_SLOTS ? slot : slot - CHUNK_SLOTS + m->first_slots[binder.id];
}

static Node *moved(Builder *b, const Merger *m, Node *node) {
    const Attributes *is = &node->is;
    Node **in = NEW(b->arena, Node *, node->count);
    bool same = true;
    for (int i = 0; i < node->count; i++) same &= (in[i] = m->done[node->in[i]->id]) == node->in[i];
    build_at(b, node->loc);
    if (is->kind == NODE_VAR && is_merged(m, is->binder))
        return ir_var(b->graph, m->leader->is.binder, new_slot(m, is->binder, is->number), is->type, in,
                      node->count);
    if (is->kind == NODE_MEMBER && is_merged(m, node->in[0]->is.binder))
        return ir_member(b->graph, in[0], new_slot(m, node->in[0]->is.binder, is->number));
    return same ? node : ir_rebuild(b->graph, node, in);
}

static Node *merged_loop(Builder *b, const Merger *m) {
    Node **vars = NEW(b->arena, Node *, 3 * m->width), **inits = vars + m->width, **nexts = inits + m->width;
    Node *goes_on = BOOL(false);
    build_at(b, m->leader->loc);
    EACH (node, m->loops) {
        Loop loop = ir_as_loop(*node);
        for (int i = *node == m->leader ? 0 : CHUNK_SLOTS; i < loop.width; i++) {
            int slot = new_slot(m, (*node)->is.binder, i);
            vars[slot] = m->done[loop.vars[i]->id];
            inits[slot] = m->done[loop.inits[i]->id];
            nexts[slot] = m->done[loop.nexts[i]->id];
        }
        goes_on = BINARY(OR, goes_on, m->done[loop.nexts[0]->id]);
    }
    nexts[0] = goes_on;
    return ir_loop(b->graph,
                   (Loop){m->width, vars, inits, nexts, .chunked = true, ir_as_loop(m->leader).across_ranks});
}

static Nodes moved_roots(Builder *b, const Merger *m, Nodes roots) {
    Nodes moved = {0};
    EACH (root, roots) PUSH(b->arena, moved, m->done[(*root)->id]);
    return moved;
}

static void merge(Builder *b, Function *function, Nodes nodes, Merger m) {
    m.done = NEW(b->arena, Node *, b->graph->nodes.count);
    EACH (node, nodes)
        if (!m.follows[(*node)->id]) m.done[(*node)->id] = moved(b, &m, *node);
    Node *merged = merged_loop(b, &m);
    EACH (loop, m.loops) {
        m.done[(*loop)->id] = merged;
        Sequences read = *loop == m.leader ? (Sequences){0} : pass_of(b, *loop)->parameters;
        EACH (parameter, read) PUSH(b->arena, pass_of(b, m.leader)->parameters, *parameter);
    }
    EACH (node, nodes)
        if (!m.done[(*node)->id]) m.done[(*node)->id] = moved(b, &m, *node);
    function->preconditions = moved_roots(b, &m, function->preconditions);
    function->effects = moved_roots(b, &m, function->effects);
    function->results = moved_roots(b, &m, function->results);
}

static Nodes chunked_loops(Builder *b, Nodes nodes) {
    Nodes loops = {0};
    EACH (node, nodes)
        if (ir_is_chunked(*node)) PUSH(b->arena, loops, *node);
    return loops;
}

/* A merger only adds to what loops need, so one that has found no company never will. */
static bool merge_any(Builder *b, Function *function, Nodes nodes, Nodes loops) {
    EACH (loop, loops) {
        if (pass_of(b, *loop)->is_alone) continue;
        build_check_memory(b);
        Merger m = find_company(b, nodes, *loop);
        pass_of(b, *loop)->is_alone = m.loops.count == 1;
        if (m.loops.count == 1) continue;
        merge(b, function, nodes, m);
        return true;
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
