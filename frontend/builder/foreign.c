/* Calls to code from outside. In a lambda, each is one call for the whole batch. */
#include "frontend/builder/internal.h"

Nodes batch_of(Builder *b, Values arrays) {
    Axes axes = 0;
    EACH (array, arrays) axes |= stored(b, *array)->axes;
    Nodes iotas = {0};
    EACH_AXIS (k, axes)
        if (k < b->depth) PUSH(b->arena, iotas, b->batch[k]);
    return iotas;
}

Node *blank_output(Builder *b, Type type, Shape shape, Nodes batch) {
    Nodes iotas = {0};
    EACH (iota, batch) PUSH(b->arena, iotas, *iota);
    for (int k = 0; k < shape.rank; k++) PUSH(b->arena, iotas, own_iota(b, shape, k));
    Node *output = ir_unset(b->graph, type, iotas.items, iotas.count);
    if (output->ragged) refuse_ragged(b, "store");
    return output;
}

static void add_shape(Builder *b, Nodes *numbers, Value *array, bool shared) {
    PUSH(b->arena, *numbers, BOOL(shared));
    PUSH(b->arena, *numbers, INT(array->rank));
    for (int k = 0; k < array->rank; k++) PUSH(b->arena, *numbers, array->extents[k]);
}

Node *holds_anywhere(Builder *b, Node *condition) {
    return reduce_bool(b, OP_OR, condition, condition->axes);
}

Value *build_foreign(Builder *b, const char *name, Value *const *arguments, int count, Value *like) {
    Values inputs = {0}, results = leaves_of(b, like);
    for (int i = 0; i < count; i++) {
        Values leaves = leaves_of(b, arguments[i]);
        EACH (leaf, leaves) PUSH(b->arena, inputs, *leaf);
    }
    Foreign call = {ROUTINE_USER, name, .batch = batch_of(b, inputs)};
    PUSH(b->arena, call.numbers, holds_anywhere(b, guard_here(b)));
    EACH (result, results) {
        PUSH(b->arena, call.outputs, blank_output(b, (*result)->type, shape_of(*result), call.batch));
        add_shape(b, &call.numbers, *result, false);
    }
    EACH (input, inputs) {
        Node *node = stored(b, *input);
        bool shared = call.batch.count && rank_of(node->axes) == (*input)->rank;
        PUSH(b->arena, call.inputs,
             shared ? node : ir_store(b->graph, node, call.batch.items, call.batch.count));
        add_shape(b, &call.numbers, *input, shared);
    }
    Nodes members = members_of(b, ir_foreign(b->graph, call));
    for (int i = 0; i < results.count; i++)
        results.items[i] = new_array(b, members.items[i], shape_of(results.items[i]), false);
    return from_leaves(b, like, results.items);
}
