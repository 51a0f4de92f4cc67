/* What a program that runs across ranks asks of them. Outside its passes, all have the same values. */
#include "frontend/builder/sequence.h"

static Node *call_routine(Builder *b, Routine routine, Node *output, Nodes numbers) {
    return ir_member(
        b->graph, ir_foreign(b->graph, (Foreign){routine, .outputs = {&output, 1}, .numbers = numbers}), 0);
}

Node *ask_rank(Builder *b, RankQuestion question) {
    Node *asked = INT(question);
    return natural(b,
                   call_routine(b, ROUTINE_RANK, ir_unset(b->graph, ARR_I64, NULL, 0), (Nodes){&asked, 1}));
}

Value *gathered(Builder *b, Value *value) {
    Values arrays = leaves_of(b, value);
    EACH (array, arrays) {
        Shape shape = shape_of(*array);
        Node *numbers[GATHER_NUMBERS] = {[GATHER_SERIAL] = INT(b->gathers++),
                                         [GATHER_ROWS] = shape.extents[0],
                                         [GATHER_ROW_SIZE] = size_of(b, some_axes(shape, 1, shape.rank))};
        Node *all = call_routine(b, ROUTINE_GATHER, stored(b, *array), (Nodes){numbers, GATHER_NUMBERS});
        *array = new_array(b, all, shape, (*array)->weak);
    }
    return from_leaves(b, value, arrays.items);
}

/* With as many rows as ranks, each one's stint is its own row. */
Value *from_first_ranks(Builder *b, Value *value, Node *count) {
    Value *ranks = new_scalar(b, ask_rank(b, RANK_COUNT)),
          *first = build_slice(b, NULL, new_scalar(b, natural(b, count)), NULL);
    return build_index(b, gathered(b, CALL(b, "_copies", value, ranks)), &first, 1);
}
