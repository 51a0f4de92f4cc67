/* Evenly spaced integers, which are counted exactly however far apart their bounds are. */
#include "frontend/builder/internal.h"

#include "compiler/ir/linear.h"

Node *steps_within(Builder *b, Node *length, Node *step) {
    if (step->is.type == ARR_I64 && (ir_is_int(step, 1) || ir_is_int(step, -1))) return length;
    Node *stride = step->is.type == ARR_I64 ? UNARY(ABS, step) : step;
    Wide longest = step->high > -(Wide)step->low ? step->high : -(Wide)step->low;
    if (is_natural(b, length) && length->high + longest <= INT64_MAX)
        return BINARY(IDIV, BINARY(ADD, length, BINARY(SUB, stride, INT(1))), stride);

    Node *last = ir_convert(b->graph, ARR_U64, BINARY(SUB, length, INT(1)));
    Node *more = ir_convert(b->graph, ARR_I64, BINARY(QUOT, last, ir_convert(b->graph, ARR_U64, stride)));
    Node *count = SELECT(BINARY(EQ, length, INT(0)), INT(0), BINARY(ADD, more, INT(1)));
    return is_natural(b, length) ? natural(b, count) : count;
}

/* The graph's bounds on an i64, or better ones for an extent or a loop's counter. */
static Range known_bounds(Builder *b, Node *node) {
    const Facts *facts = facts_of(b, node);
    return (Range){facts->natural && node->low < 0 ? 0 : node->low,
                   facts->below ? (Wide)facts->below->high - 1 : node->high};
}

static bool fits(Range range) { return range.low >= INT64_MIN && range.high <= INT64_MAX; }

/* Those, also where a constant is added. */
static Range bounds_of(Builder *b, Node *node) {
    if (!ir_is_op(node, OP_ADD) || !ir_is_const(node->in[1])) return known_bounds(b, node);
    Range base = known_bounds(b, node->in[0]);
    Range sum = {base.low + node->in[1]->is.value.i, base.high + node->in[1]->is.value.i};
    return fits(sum) ? sum : known_bounds(b, node);
}

static bool may_be_far_apart(Builder *b, Node *low, Node *high) {
    Range from = bounds_of(b, low), to = bounds_of(b, high);
    return low->is.type == ARR_U64 || !fits((Range){to.low - from.high, to.high - from.low});
}

static Node *signed_bits(Builder *b, Node *node) { return ir_convert(b->graph, ARR_I64, node); }

/* How many lie from `start` up or down to `stop`. 2^63 or more are a negative number. */
static Node *count_steps(Builder *b, Node *start, Node *stop, Node *step) {
    Node *forward = BINARY(LT, number(b, step->is.type, 0), step);
    Node *low = SELECT(forward, start, stop), *high = SELECT(forward, stop, start);
    Node *span = BINARY(SUB, signed_bits(b, high), signed_bits(b, low));
    bool wraps = may_be_far_apart(b, low, high);
    return steps_within(b, wraps ? SELECT(BINARY(LT, low, high), span, INT(0)) : clip(b, span), step);
}

/* Whether the bounds are like k and k + 3, whose difference varies less than they do. */
static bool move_together(const Node *start, const Node *stop, const Node *span) {
    if (ir_is_const(span)) return !ir_is_const(start);
    return span->axes != (start->axes | stop->axes) || span->free != (start->free | stop->free);
}

/* _range(start, stop, step), of integers or bools. The library refuses a step of 0. */
static Value *range(Builder *b, Value **in) {
    Type type = ARR_I64;
    for (int i = 0; i < 3; i++)
        if (in[i]->type == ARR_U64) type = ARR_U64;
    Node *start = convert_node(b, in[0]->node, type), *stop = convert_node(b, in[1]->node, type);
    Node *step = convert_node(b, in[2]->node, type);
    step = SELECT(BINARY(NE, step, number(b, type, 0)), step, number(b, type, 1));
    Node *first = signed_bits(b, start), *span = BINARY(SUB, stop, start);

    if (type == ARR_I64 && move_together(start, stop, span) && may_be_far_apart(b, start, stop)) {
        Node *ok = BINARY(EQ, BINARY(LT, start, stop), BINARY(LT, INT(0), span));
        Failure failure = {"a bound of the range from {} to {} has wrapped around", 2, {start, stop}};
        if (ok->axes)
            first = checked(b, first, ok, failure); /* an assertion would take a pass of its own */
        else
            require(b, ok, failure);
        start = INT(0), stop = span; /* so that the extent is as plain as that difference */
    }
    Node *count = count_steps(b, start, stop, step);
    if (!is_natural(b, count)) count = checked_extent(b, clip(b, count), BINARY(LE, INT(0), count), too_many);
    Lambda lambda = lambda_open(b, (Shape){1, {count}});
    Node *element = BINARY(ADD, first, BINARY(MUL, lambda.iotas[0], signed_bits(b, step)));
    return lambda_close(b, lambda, new_scalar(b, element));
}

const Primitive range_primitives[] = {
    {"_range", range, 3, .params = {"start", "stop", "step"}},
    {0},
};
