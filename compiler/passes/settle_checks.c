/* A kernel that can fail makes its run wait for the device. Many checks only ask about the arguments, such as
 * whether `max` has any elements. Where they hold, they become part of the size class instead. */
#include "compiler/passes/passes.h"

static bool is_settled(Sizes *sizes, const Node *node) {
    if (node->is.kind != NODE_CHECK || size_is_known(sizes, node->in[0])) return false;
    for (int i = 1; i < node->count; i++)
        if (node->in[i]->may_fail) return false;
    return size_holds(sizes, node->in[1]);
}

static Node *settle(Rewrite *r, Node *old) {
    const bool *settled = r->env;
    return settled[old->id] ? rewritten(r, old->in[0]) : NULL;
}

void settle_checks(Compilation *c) {
    bool *settled = NODE_TABLE_OF(c, bool), any = false;
    EACH (node, c->nodes) any |= settled[(*node)->id] = is_settled(&c->sizes, *node);
    if (any) rewrite(c, settle, settled);
}
