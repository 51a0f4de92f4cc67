/* A kernel that can fail makes its run wait for the device. Many checks only ask about the arguments, such as
 * whether `max` has any elements, or whether `i // 2` stays in range. Where they hold, they become part of
 * the size class instead. */
#include "compiler/passes/passes.h"

/* The last value of a position that is never negative and never falls along any axis; else NULL. */
static Node *last_of(Compilation *c, Graph *g, Node *node) {
    if (node->low < 0 || node->high == INT64_MAX || !node->formula || node->ragged) return NULL;
    if (!node->axes) return size_is_known(&c->sizes, node) ? node : NULL;
    if (node->is.kind == NODE_IOTA)
        return ir_binary(g, OP_SUB, ir_binary(g, OP_MAX, ir_extent(node), ir_int(g, 1)), ir_int(g, 1));
    Op op = node->is.op;
    if (op != OP_ADD && op != OP_MUL && (op != OP_IDIV || node->in[1]->axes)) return NULL;
    Node *a = last_of(c, g, node->in[0]), *b = last_of(c, g, node->in[1]);
    return a && b ? ir_binary(g, op, a, b) : NULL;
}

static bool stays_below(Compilation *c, Graph *g, Node *position, Node *end) {
    Node *last = position->is.type == ARR_I64 && !end->axes ? last_of(c, g, position) : NULL;
    return last && size_holds(&c->sizes, ir_binary(g, OP_LT, last, end));
}

static bool always_holds(Compilation *c, Graph *g, Node *ok) {
    if (!ok->axes) return size_holds(&c->sizes, ok);
    if (!ok->formula) return false;
    if (ir_is_op(ok, OP_OR))
        return (ok->in[0]->axes && always_holds(c, g, ok->in[0])) ||
               (ok->in[1]->axes && always_holds(c, g, ok->in[1]));
    return ir_is_op(ok, OP_LT) && stays_below(c, g, ok->in[0], ok->in[1]);
}

static Node *settle_check(Rewrite *r, Node *check) {
    bool can = check->is.kind == NODE_CHECK && !size_is_known(&r->c->sizes, check->in[0]);
    for (int i = 1; can && i < check->count; i++) can = !check->in[i]->may_fail;
    return can && always_holds(r->c, r->g, check->in[1]) ? check->in[0] : check;
}

/* A position that has lost its check needs no test either. */
static Node *settle_tests(Rewrite *r, Node *index) {
    if (index->is.kind != NODE_INDEX) return index;
    Node *at[MAX_AXES], tested = *index;
    ir_positions(index, at);
    EACH_AXIS (k, index->is.partial)
        if (at[k]->axes && stays_below(r->c, r->g, at[k], ir_extent(index->in[0]->iotas[k])))
            tested.is.partial &= ~AXIS(k);
    return ir_rebuild(r->g, &tested, tested.in);
}

static Node *settle(Rewrite *r, Node *old) {
    if (old->is.kind == NODE_CHECK) return settle_check(r, copied(r, old));
    return old->is.kind == NODE_INDEX && old->is.partial ? settle_tests(r, copied(r, old)) : NULL;
}

void settle_checks(Compilation *c) { rewrite(c, settle, NULL); }
