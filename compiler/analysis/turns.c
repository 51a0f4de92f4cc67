/* Looks for a counter in the condition of a loop. */
#include "compiler/analysis/turns.h"

enum { BRIEF = 1 << 20 };

/* What a value is in a turn that counts. */
static const Node *while_active(Loop loop, const Node *node) {
    return ir_is_op(node, OP_SELECT) && node->in[0] == loop.vars[0] ? node->in[1] : node;
}

/* Whether it is the next value of a variable that starts near 0 and rises by 1. */
static bool counts_up(Loop loop, const Node *next) {
    next = while_active(loop, next);
    if (!ir_is_op(next, OP_ADD) || !ir_is_int(next->in[1], 1)) return false;
    for (int i = 1; i < loop.width; i++)
        if (next->in[0] == loop.vars[i] && while_active(loop, loop.nexts[i]) == next)
            return loop.inits[i]->low >= -BRIEF;
    return false;
}

static bool is_near(Compilation *c, Node *limit) {
    Graph *g = c->function.graph;
    if (limit->is.type == ARR_U64) return false;
    if (limit->high <= BRIEF) return true;
    return !limit->axes && !limit->free &&
           size_holds(&c->sizes, ir_binary(g, OP_LE, ir_convert(g, ARR_I64, limit), ir_int(g, BRIEF)));
}

/* A chain of && leans to the left, so the recursion is shallow. */
static Node *limit_in(Loop loop, const Node *condition) {
    for (; ir_is_op(condition, OP_AND); condition = condition->in[0]) {
        Node *limit = limit_in(loop, condition->in[1]);
        if (limit) return limit;
    }
    return ir_is_op(condition, OP_LT) && counts_up(loop, condition->in[0]) ? condition->in[1] : NULL;
}

Node *limit_of_turns(const Node *loop) { return limit_in(ir_as_loop(loop), ir_as_loop(loop).nexts[0]); }

bool loop_is_brief(Compilation *c, const Node *loop) {
    Node *limit = limit_of_turns(loop);
    return limit && is_near(c, limit);
}
