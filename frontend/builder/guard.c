/* Guards, checks and assertions. The graph has no branches: both sides of an `if` are built, and each check
 * carries the condition under which it is reached. */
#include "frontend/builder/internal.h"

Guard *guard_push(Builder *b, Node *condition) {
    Guard *guard = NEW(b->arena, Guard, 1);
    *guard = (Guard){.outer = b->guard, .condition = condition};
    return b->guard = guard;
}

/* The guard of work that depends on the binders `free`. What is the same in every turn of a loop is reached
 * if the first turn is, and so can leave the loop. */
static Node *guard_of(Builder *b, uint64_t free) {
    Node *all = BOOL(true);
    for (const Guard *guard = b->guard; guard; guard = guard->outer) {
        all = BINARY(AND, all, guard->condition);
        if (!guard->entry) continue;
        bool varies = guard->active && (free | all->free) & LEVEL(guard->active->is.binder.level);
        return BINARY(AND, all, varies ? guard->active : guard->entry);
    }
    return all;
}

Node *guard_here(Builder *b) { return guard_of(b, UINT64_MAX); }

/* Guards outside a loop do not count: where they are false it has no turns. */
Node *guard_since(Builder *b, const Guard *since) {
    Node *all = BOOL(true);
    for (const Guard *guard = b->guard; guard && guard != since; guard = guard->outer) {
        all = BINARY(AND, all, guard->condition);
        if (guard->entry) return guard->active ? BINARY(AND, all, guard->active) : all;
    }
    return all;
}

static Node *reduce_axis(Builder *b, Op op, Node *condition, int axis) {
    Node *iota = condition->iotas[axis];
    if (condition->axes >> axis > 1) { /* folds go along the last axis */
        Node *at[MAX_AXES] = {0};
        at[axis] = iota = ir_iota(b->graph, MAX_AXES - __builtin_clz(condition->axes), ir_extent(iota));
        condition = ir_index(b->graph, condition, at, MAX_AXES, 0);
    }
    int level = b->level;
    while (condition->free >> level) level++;
    Combiner combiner = plain_combiner(b, level, &op, &(Type){ARR_BOOL}, 1);
    return ir_member(b->graph, ir_fold(b->graph, combiner, &condition, iota), 0);
}

Node *reduce_bool(Builder *b, Op op, Node *condition, Axes axes) {
    EACH_AXIS (k, condition->axes) /* an axis cannot outlive those that its extent varies along */
        if (ir_extent(condition->iotas[k])->axes & axes) axes |= AXIS(k);
    for (int k = MAX_AXES - 1; k >= 0; k--)
        if ((condition->axes & axes) >> k & 1) condition = reduce_axis(b, op, condition, k);
    return condition;
}

/* `ok`, or else that the check is not reached. Along a batch axis that the check lacks, it is reached if any
 * element reaches it; asking that once keeps invariant work invariant. */
static Node *guarded(Builder *b, const Node *value, Node *ok) {
    if (ir_is_int(ok, true)) return ok;
    Axes axes = value->axes | ok->axes;
    Node *guard = guard_of(b, value->free | ok->free);
    bool asks_once = !(guard->axes & axes) && !(guard->free & b->private);
    for (int k = b->depth - 1; k >= 0; k--) {
        if (axes >> k & 1) continue;
        if (!(guard->axes >> k & 1))
            guard = BINARY(AND, guard, BINARY(LT, INT(0), ir_extent(b->batch[k])));
        else if (asks_once)
            guard = reduce_bool(b, OP_OR, guard, AXIS(k));
    }
    return BINARY(OR, UNARY(NOT, guard), ok);
}

Node *checked(Builder *b, Node *value, Node *ok, Failure failure) {
    return ir_check(b->graph, value, guarded(b, value, ok), failure.message, failure.details, failure.count);
}

Node *checked_extent(Builder *b, Node *value, Node *ok, Failure failure) {
    Node *check = checked(b, value, ok, failure);
    bool varies = check->axes != (value->axes | ok->axes) || check->free != (value->free | ok->free);
    bool too_soon = b->deferring && !facts_of(b, check)->natural; /* unless it is checked anyway */
    if (!varies && !too_soon) return natural(b, check);
    require(b, ok, failure);
    return value;
}

void add_asserted(Builder *b, Node *asserted) {
    if (!ir_is_const(asserted)) b->asserted = b->asserted ? BINARY(AND, b->asserted, asserted) : asserted;
}

Node *after_asserted(Builder *b, Node *value, Node *asserted) {
    return asserted ? ir_check(b->graph, value, asserted, "an assertion failed", NULL, 0) : value;
}

void require(Builder *b, Node *ok, Failure failure) { add_asserted(b, checked(b, BOOL(true), ok, failure)); }

void build_assert(Builder *b, Value *condition, const char *message) {
    Node *ok = as_condition(b, condition);
    b->assertions += !ir_is_int(ok, true);
    require(b, ok, (Failure){.message = message});
}
