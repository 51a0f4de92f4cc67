/* Guards work that is already built. The arms of where() are whole arrays before they meet its condition, so
 * their checks learn of it afterwards: the condition travels down through the nodes, changing axes as they
 * do, and joins each check that it finds. */
#include "frontend/builder/internal.h"

enum { MAX_DEPTH = 4096 };

typedef struct Reguard {
    Builder *b;
    int mark, depth;
    Map done;
    Map evaluated; /* what the condition itself needs, and so fails whatever is chosen */
} Reguard;

static Node *visit(Reguard *r, Node *node, Node *wanted, bool at_top);

/* Notes the nodes under `root` that may fail. Gives the lowest level into which they cannot all move: a
 * combiner would take that level's variables for its own, and a loop can move into none. */
static int find_failing(Builder *b, Node *root, Map *found) {
    Nodes pending = {0};
    int lowest = MAX_LEVELS;
    PUSH(b->arena, pending, root);
    while (pending.count) {
        Node *node = pending.items[--pending.count];
        if (!node->may_fail) continue;
        void **slot = map_slot(b->arena, found, &node->id, sizeof node->id);
        for (int i = 0; !*slot && i < node->count; i++) PUSH(b->arena, pending, node->in[i]);
        *slot = node;
        if (node->is.kind == NODE_LOOP) lowest = 0;
        if (node->is.binder.id && node->is.binder.level < lowest) lowest = node->is.binder.level;
    }
    return lowest;
}

/* A loop whose extents change is tied to the iotas of its results, so it cannot be replaced. */
static bool is_fixed(const Node *node) {
    for (int i = 0; node->is.kind == NODE_LOOP && i < node->is.width; i++)
        EACH_AXIS (k, node->in[i]->axes)
            if (node->in[i]->iotas[k]->free & LEVEL(node->is.binder.level)) return true;
    return false;
}

/* Extents belong to no element, so their checks stand. */
static bool needs_guard(Reguard *r, const Node *node) {
    return node->may_fail && node->touched > r->mark && !facts_of(r->b, node)->natural && !is_fixed(node) &&
           !map_get(&r->evaluated, &node->id, sizeof node->id);
}

static Node *narrowed(Builder *b, Node *wanted, Axes axes) { return reduce_bool(b, OP_OR, wanted, ~axes); }

/* The axes along which an element of the node needs only the same element of each operand. */
static Axes independent_axes(const Node *node) {
    NodeKind kind = node->is.kind;
    if (kind == NODE_SCAN || kind == NODE_SORT)
        return node->axes & ~AXIS(node->in[node->count - 1]->is.number);
    return kind == NODE_SCATTER ? separate_axes(node) : node->axes;
}

/* ---- Through an index: which elements of its source are wanted */

/* For an index that only gives the axes other numbers; else NULL. */
static Node *renamed_back(Builder *b, Node *source, Node *const *at, Node *wanted) {
    Node *back[MAX_AXES] = {0};
    Axes axes = 0, needed = 0, partial = 0;
    EACH_AXIS (k, source->axes) {
        int axis = at[k]->is.number;
        if (at[k]->is.kind != NODE_IOTA || back[axis]) return NULL;
        back[axis] = source->iotas[k];
        axes |= AXIS(axis);
        needed |= at[k]->axes;
        if (ir_extent(at[k]) != ir_extent(back[axis])) partial |= AXIS(axis);
    }
    return needed == axes ? ir_index(b->graph, narrowed(b, wanted, axes), back, MAX_AXES, partial) : NULL;
}

static Node *scattered_back(Builder *b, Node *source, Node *const *at, Node *wanted) {
    Nodes shape = ir_shape(b->graph, source), positions = {0}, domain = {0};
    Node *iotas[MAX_AXES] = {0};
    EACH_AXIS (k, wanted->axes) iotas[k] = wanted->iotas[k];
    EACH_AXIS (k, source->axes) {
        PUSH(b->arena, positions, at[k]);
        EACH_AXIS (axis, at[k]->axes) iotas[axis] = at[k]->iotas[axis];
    }
    for (int k = 0; k < MAX_AXES; k++)
        if (iotas[k]) PUSH(b->arena, domain, iotas[k]);
    Node *no = BOOL(false), *yes = BOOL(true);
    Scatter s = {1,    shape.count,   domain.count, &no, shape.items, positions.items, domain.items,
                 &yes, .mask = wanted};
    return ir_member(b->graph, ir_scatter(b->graph, s), 0);
}

/* What cannot move into a later loop cannot be asked for just what each turn reads.
 * Inlined, its arrays would be in each frame of the walk. */
[[gnu::noinline]] static Node *wanted_of_source(Builder *b, const Node *index, Node *const *in,
                                                Node *wanted) {
    Node *source = index->in[0], *at[MAX_AXES] = {0};
    Axes unmoved = 0;
    int next = 1;
    uint64_t moves_with = 0;
    EACH_AXIS (k, source->axes) {
        at[k] = in[next++];
        moves_with |= at[k]->free;
        if (at[k] == source->iotas[k]) unmoved |= AXIS(k);
    }
    Node *back = renamed_back(b, source, at, wanted);
    if (back) return back;
    bool by_turn = top_bit(moves_with) > top_bit(source->free | wanted->free);
    bool whole = source->ragged || (by_turn && find_failing(b, source, &(Map){0}) <= top_bit(moves_with));
    return whole ? narrowed(b, wanted, unmoved) : scattered_back(b, source, at, wanted);
}

/* ---- The walk */

static Node *rebuild(Reguard *r, Node *node, Node *wanted, bool at_top) {
    Builder *b = r->b;
    NodeKind kind = node->is.kind;
    /* Only the arithmetic at the top may gain the condition's axes. */
    at_top &= kind == NODE_OP || kind == NODE_CHECK || kind == NODE_INDEX;
    if (!at_top) wanted = narrowed(b, wanted, independent_axes(node));

    Node **in = COPY(b->arena, Node *, node->in, node->count);
    for (int i = kind == NODE_INDEX; i < node->count; i++) in[i] = visit(r, in[i], wanted, at_top);
    if (kind == NODE_INDEX && needs_guard(r, in[0]))
        in[0] = visit(r, in[0], wanted_of_source(b, node, in, wanted), false);
    if (kind == NODE_CHECK) in[1] = BINARY(OR, UNARY(NOT, wanted), in[1]);
    if (kind == NODE_FOREIGN && node->is.number == ROUTINE_USER) {
        Node **is_called = in + (ir_as_foreign(node).numbers.items - node->in);
        *is_called = BINARY(AND, *is_called, holds_anywhere(b, wanted));
    }
    if (kind == NODE_LOOP) in[node->is.width] = BINARY(AND, in[node->is.width], wanted);

    Loc loc = build_at(b, node->loc);
    Node *result = ir_rebuild_beside(b->graph, node, in);
    build_at(b, loc);
    return result;
}

/* It was made before the loop or combiner that the condition belongs to, so its checks stand. */
static bool comes_before(const Node *node, const Node *wanted) {
    return node->is.binder.id && node->is.binder.level <= top_bit(wanted->free);
}

static Node *visit(Reguard *r, Node *node, Node *wanted, bool at_top) {
    if (!needs_guard(r, node) || comes_before(node, wanted)) return node;
    int key[] = {node->id, wanted->id, at_top};
    void **slot = map_slot(r->b->arena, &r->done, key, sizeof key);
    if (*slot) return *slot;
    if (++r->depth > MAX_DEPTH)
        build_fail(r->b, "the guarded expression is too deep: the limit is %d", MAX_DEPTH);
    *slot = rebuild(r, node, wanted, at_top);
    r->depth--;
    return *slot;
}

Node *reguard(Builder *b, Node *node, Node *condition, int mark) {
    if (!node->may_fail || ir_is_int(condition, true)) return node;
    Reguard r = {b, .mark = mark};
    find_failing(b, condition, &r.evaluated);
    return visit(&r, node, condition, true);
}
