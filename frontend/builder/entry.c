/* The entry function: its arguments, and the roots of its graph. */
#include "frontend/builder/sequence.h"

static Node *argument_extent(Builder *b, int number, int axis) {
    return ir_property(b->graph, number, PROPERTY_EXTENT, axis, ARR_I64);
}

Value *build_argument_size(Builder *b, int number, int axis) {
    return new_scalar(b, argument_extent(b, number, axis));
}

/* The argument takes the declared extent, so that a size is one node wherever it recurs. */
static Node *declare_extent(Builder *b, const char *name, int axis, Node *actual, Value *declared) {
    if (!declared) return actual;
    Node *extent = as_integer(b, declared, "an extent");
    const char *message =
        arena_printf(b->arena, "%s has the wrong shape: axis %d has extent {}, not {}", name, axis);
    Node *check =
        ir_check(b->graph, BOOL(true), BINARY(EQ, actual, extent), message, (Node *[]){actual, extent}, 2);
    if (!ir_is_const(check)) PUSH(b->arena, b->function.preconditions, check);
    return extent;
}

Value *build_parameter(Builder *b, int number, const char *name, Type type, Value *const *extents, int rank) {
    Shape shape = {0};
    Node *iotas[MAX_RANK];
    for (int k = 0; k < rank; k++) {
        add_axis(b, &shape,
                 declare_extent(b, name, k, argument_extent(b, number, k), extents ? extents[k] : NULL));
        iotas[k] = own_iota(b, shape, k);
    }
    if (number >= b->function.param_count) b->function.param_count = number + 1;
    return new_array(b, ir_param(b->graph, number, type, iotas, rank), shape, false);
}

Value *build_untyped(Builder *b, Value *number) { return with_flags(b, number, true, false); }

Function *build_finish(Builder *b, const char *name, Value *result) {
    if (result) result = stack_sequences(b, result);
    Function *function = COPY(b->arena, Function, &b->function, 1);
    function->name = arena_printf(b->arena, "%s", name);
    bool is_nothing = !result || result->kind == VALUE_NONE;
    if (!is_nothing && result->kind != VALUE_TUPLE) as_array(b, result, "the result of the entry function");
    Values arrays = is_nothing ? (Values){0} : leaves_of(b, result);
    EACH (array, arrays) {
        const Node *node = (*array)->node;
        if (node->is.kind != NODE_MEMBER || !ir_is_chunked(node->in[0])) size_of(b, shape_of(*array));
        PUSH(b->arena, function->results, (*array)->rank ? stored(b, *array) : (*array)->node);
    }
    if (b->asserted) PUSH(b->arena, function->effects, b->asserted);
    share_passes(b, function);
    return function;
}
