/* Branches and variables. An `if` is a select, and so is an assignment that it encloses. */
#include "frontend/builder/internal.h"

#include <limits.h>
#include <string.h>

static Value *run_guarded(Builder *b, Node *condition, Block block) {
    if (!block.run) return NULL;
    guard_push(b, condition);
    Value *value = block.run(b, NULL, block.env);
    guard_pop(b);
    return value;
}

/* An array of lower rank takes the other's leading axes, and stretches to the rest. */
static Value *raise_rank(Builder *b, Value *array, Value *other, Node *condition) {
    if (array->rank >= other->rank) return array;
    guard_push(b, condition);
    array = conform(b, array, shape_of(other));
    guard_pop(b);
    return array;
}

/* The array's element, for iotas whose extents are its own only where it is chosen. */
static Node *chosen_element(Builder *b, Lambda lambda, Value *array) {
    Axes partial = 0;
    for (int k = 0; k < array->rank; k++)
        if (!within(b, lambda.shape.extents[k], array->extents[k])) partial |= AXIS(k);
    return node_at(b, array, lambda.iotas, partial);
}

/* Where one side has checked that the extents are equal, the result has the one that needs no check. */
static Node *choose_extent(Builder *b, Node *condition, Shape x, Shape y, int axis) {
    Node *m = x.extents[axis], *n = y.extents[axis];
    if (condition->axes && stands_in_if(b, condition, m, n)) return n;
    if (condition->axes && stands_in_if(b, UNARY(NOT, condition), n, m)) return m;
    if (m == n || !known_equal(b, m, n)) {
        Node *chosen = SELECT(condition, m, n);
        facts_of(b, chosen)->unit |= is_unit(b, m) && is_unit(b, n);
        return chosen;
    }
    bool first_checks = within(b, m, n);
    guard_push(b, first_checks ? condition : UNARY(NOT, condition));
    require_equal(b, x, axis, y, axis);
    guard_pop(b);
    return first_checks ? n : m;
}

static Value *choose_array(Builder *b, Node *condition, Value *x, Value *y) {
    Kind kind = promote(b, kind_of(x), kind_of(y));
    x = raise_rank(b, adapt(b, x, kind), y, condition);
    y = raise_rank(b, adapt(b, y, kind), x, UNARY(NOT, condition));
    if (ir_is_const(condition)) return condition->is.value.i ? x : y;

    Shape shape = {0};
    for (int k = 0; k < x->rank; k++)
        add_axis(b, &shape, choose_extent(b, condition, shape_of(x), shape_of(y), k));
    Lambda lambda = lambda_open(b, shape);
    Node *yes = chosen_element(b, lambda, x), *no = chosen_element(b, lambda, y);
    Node *chosen = written_if(b, condition, yes, no);
    if (!chosen) chosen = written_if(b, UNARY(NOT, condition), no, yes);
    if (!chosen) chosen = SELECT(condition, yes, no);
    return lambda_close(b, lambda, with_flags(b, new_scalar(b, chosen), kind.weak, false));
}

static Value *choose(Builder *b, Node *condition, Value *x, Value *y) {
    if (x->kind == VALUE_ARRAY && y->kind == VALUE_ARRAY) return choose_array(b, condition, x, y);
    if (x == y || (x->kind == VALUE_NONE && y->kind == VALUE_NONE)) return x;
    if (x->kind == VALUE_TUPLE && y->kind == VALUE_TUPLE && x->count == y->count) {
        Value **items = NEW(b->arena, Value *, x->count);
        for (int i = 0; i < x->count; i++) items[i] = choose(b, condition, x->items[i], y->items[i]);
        return build_tuple(b, items, x->count);
    }
    if (ir_is_const(condition)) return condition->is.value.i ? x : y;
    build_fail(b, "wrong type: cannot choose at run time between %s and %s", build_describe(b, x),
               build_describe(b, y));
}

Value *build_if(Builder *b, Value *condition, Block then, Block otherwise, bool prune) {
    Node *taken = as_condition(b, condition);
    if (prune && ir_is_const(taken)) return run_guarded(b, BOOL(true), taken->is.value.i ? then : otherwise);
    Value *x = run_guarded(b, taken, then), *y = run_guarded(b, UNARY(NOT, taken), otherwise);
    return x && y ? choose(b, taken, x, y) : NULL;
}

/* ---- Guards that may be arrays. One bool guards its operand as it is built, and an array afterwards. */

static Value *run_deferring(Builder *b, Block block) {
    Node *asserted = b->asserted;
    bool deferring = b->deferring;
    b->asserted = NULL;
    b->deferring = true;
    Value *value = run_guarded(b, BOOL(true), block);
    if (value) value = with_assertions(b, value);
    b->deferring = deferring;
    b->asserted = asserted;
    return value;
}

static Value *run_operand(Builder *b, Value *condition, bool truth, Block block) {
    Value *value = condition->rank
                       ? run_deferring(b, block)
                       : run_guarded(b, truth ? condition->node : UNARY(NOT, condition->node), block);
    return value ? value : build_none(b);
}

/* The builder before the operands. */
typedef struct Mark {
    int clock, assertions;
} Mark;

static Mark mark_for(Builder *b, Value *condition) {
    return condition->rank ? (Mark){b->graph->clock, b->assertions} : (Mark){INT_MAX, INT_MAX};
}

/* Assertions that have moved into the result's elements are checked even if nothing needs those. */
static Value *keep_assertions(Builder *b, Mark mark, Value *result) {
    Values leaves = b->assertions > mark.assertions ? leaves_of(b, result) : (Values){0};
    EACH (leaf, leaves) {
        Node *node = spread(b, *leaf, shape_of(*leaf))->node;
        Node *kept =
            ir_convert(b->graph, ARR_I64, type_in(node->is.type, COMPLEXES) ? UNARY(REAL, node) : node);
        Node *computed = ir_index(b->graph, BOOL(true), &kept, 1, 0);
        add_asserted(b, reduce_bool(b, OP_AND, computed, ~(AXIS(b->depth) - 1)));
    }
    return result;
}

Value *build_where(Builder *b, Value *condition, Block then, Block otherwise) {
    Mark mark = mark_for(b, as_bools(b, condition, "the condition of where"));
    Value *x = run_operand(b, condition, true, then), *y = run_operand(b, condition, false, otherwise);
    return keep_assertions(b, mark, where(b, condition, x, y, mark.clock));
}

static Value *build_logical(Builder *b, Op op, Value *left, Block right) {
    Mark mark = mark_for(b, as_bools(b, left, op == OP_AND ? "an operand of &&" : "an operand of ||"));
    return keep_assertions(b, mark,
                           logical(b, op, left, run_operand(b, left, op == OP_AND, right), mark.clock));
}

Value *build_and(Builder *b, Value *left, Block right) { return build_logical(b, OP_AND, left, right); }
Value *build_or(Builder *b, Value *left, Block right) { return build_logical(b, OP_OR, left, right); }

/* Sets all that says which lambdas, loops and guards enclose the place. */
static void take_place_of(Builder *b, const Builder *other) {
    b->depth = other->depth;
    memcpy(b->batch, other->batch, sizeof b->batch);
    b->level = other->level;
    b->private = other->private;
    b->guard = other->guard;
    b->turn = other->turn;
    b->asserted = other->asserted;
    b->deferring = other->deferring;
    b->assertions = other->assertions;
}

Value *build_outermost(Builder *b, Block block) {
    static const Builder outermost;
    const Builder *inside = COPY(b->arena, Builder, b, 1); /* it is large, and this call may nest deeply */
    take_place_of(b, &outermost);
    Value *value = block.run(b, NULL, block.env);
    if (b->asserted) PUSH(b->arena, b->function.effects, b->asserted);
    take_place_of(b, inside);
    return value;
}

/* ---- Variables */

Variable *build_variable(Builder *b, const char *name, Value *first) {
    if (first->kind != VALUE_TUPLE) as_array(b, first, "a var");
    Variable *variable = NEW(b->arena, Variable, 1);
    first = computed(b, first);
    *variable = (Variable){arena_printf(b->arena, "%s", name), b->frame, b->guard, first, first};
    return variable;
}

Value *build_read(Builder *, Variable *variable) { return variable->value; }

static void expect_assignable(Builder *b, const Variable *variable) {
    if (variable->frame != b->frame)
        build_fail(b, "a function cannot assign to %s, a var outside itself", variable->name);
}

/* A var that began untyped takes the widest type that it is given. */
static Kind assigned_kind(Builder *b, Value *first, Value *old, Value *value) {
    return first->weak ? promote(b, kind_of(old), kind_of(value)) : kind_of(old);
}

void build_assign(Builder *b, Variable *variable, Value *value) {
    expect_assignable(b, variable);
    Node *guard = guard_since(b, variable->guard);
    Values firsts = leaves_of(b, variable->first), olds = leaves_of(b, variable->value);
    Values news = leaves_like(b, variable->value, value, false);
    for (int i = 0; i < news.count; i++) {
        Value *old = olds.items[i], *new = news.items[i];
        if (new->rank > old->rank)
            build_fail(b, "wrong type or shape: cannot assign %s to %s, which is %s", build_describe(b, new),
                       variable->name, build_describe(b, old));
        new = widen(b, new, assigned_kind(b, firsts.items[i], old, new), variable->name);
        news.items[i] =
            ir_is_int(guard, true) ? raise_rank(b, new, old, guard) : choose_array(b, guard, new, old);
    }
    variable->value = computed(b, from_leaves(b, variable->value, news.items));
}

void build_assign_at(Builder *b, Variable *variable, Value *const *indices, int count, const char *operator,
                     Value *value) {
    expect_assignable(b, variable);
    Node *guard = guard_since(b, variable->guard);
    Values firsts = leaves_of(b, variable->first), olds = leaves_of(b, variable->value);
    Values parts = leaves_like(b, variable->value, value, true);
    for (int i = 0; i < olds.count; i++) {
        Value *old = unclipped(b, olds.items[i], ALL_AXES);
        old = adapt(b, old, assigned_kind(b, firsts.items[i], old, parts.items[i]));
        olds.items[i] = update(b, old, as_indices(b, indices, count), operator, parts.items[i], guard);
    }
    variable->value = computed(b, from_leaves(b, variable->value, olds.items));
}
