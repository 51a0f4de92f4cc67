/* The interpreter on graphs made by hand: chiefly, that it notices those that break the rules. */
#include "tests/reference/reference.h"

#include <stdarg.h>

#include <cmocka.h>

typedef struct Example {
    Node *(*build)(Graph *g);
    const char *error; /* or else the elements */
    int64_t elements[4];
} Example;

static Node *iota(Graph *g, int axis, int64_t extent) { return ir_iota(g, axis, ir_int(g, extent)); }
static Node *digits(Graph *g) { return ir_table(g, ARR_I64, (int64_t[]){3, 0, 2, 3}, 4); }
static Node *add(Graph *g, Node *a, Node *b) { return ir_binary(g, OP_ADD, a, b); }
static Node *next_digit(Graph *g) { return add(g, digits(g), ir_int(g, 1)); }

static Node *partial_gather(Graph *g) {
    return ir_index(g, digits(g), (Node *[]){next_digit(g)}, 1, AXIS(0));
}
static Node *wild_gather(Graph *g) { return ir_index(g, digits(g), (Node *[]){next_digit(g)}, 1, 0); }

static Node *failing_check(Graph *g) {
    Node *ok = ir_binary(g, OP_NE, digits(g), ir_int(g, 2));
    return ir_check(g, digits(g), ok, "bad at {}", (Node *[]){iota(g, 0, 4)}, 1);
}

/* For each digit d, d ones are joined by p + q + d, whose identity is -d and not the stated 0. */
static Node *ragged_fold(Graph *g) {
    Binder binder = ir_combiner_binder(g, 0);
    Node *p = ir_var(g, binder, 0, ARR_I64, NULL, 0), *q = ir_var(g, binder, 1, ARR_I64, NULL, 0);
    Node *sum = add(g, add(g, p, q), digits(g)), *zero = ir_int(g, 0), *one = ir_int(g, 1);
    return ir_member(g, ir_fold(g, (Combiner){binder, 1, &sum, &zero}, &one, ir_iota(g, 1, digits(g))), 0);
}

static Node *scatter_digits(Graph *g, bool unique) {
    Node *i = iota(g, 0, 4), *dest = ir_int(g, -1), *at = digits(g);
    return ir_member(g, ir_scatter(g, (Scatter){1, 1, 1, &dest, &i, &at, &i, &i, .unique = unique}), 0);
}

static Node *last_write(Graph *g) { return scatter_digits(g, false); }
static Node *meeting_writes(Graph *g) { return scatter_digits(g, true); }

static Node *count_up(Graph *g, bool guarded) {
    Binder binder = ir_loop_binder(g, 0);
    Node *i = iota(g, 0, 4), *going = ir_var(g, binder, 0, ARR_BOOL, &i, 1),
         *x = ir_var(g, binder, 1, ARR_I64, &i, 1);
    Node *next = add(g, x, ir_int(g, 2)), *start = ir_int(g, 0);
    if (guarded) next = ir_select(g, going, next, x);
    Node *inits[] = {ir_binary(g, OP_LT, start, digits(g)), start};
    Node *nexts[] = {ir_binary(g, OP_LT, next, digits(g)), next};
    return ir_member(g, ir_loop(g, (Loop){2, (Node *[]){going, x}, inits, nexts}), 1);
}

static Node *batched_loop(Graph *g) { return count_up(g, true); }
static Node *restless_loop(Graph *g) { return count_up(g, false); }

typedef struct Run {
    Graph graph;
    const Example *example;
    Tensors results;
} Run;

static void interpret(void *env) {
    Run *run = env;
    Node *result = ir_store(&run->graph, run->example->build(&run->graph), NULL, 0);
    run->results = reference_run(&run->graph.arena, &(Function){&run->graph, .results = {&result, 1}}, NULL);
}

static void check_example(void **state) {
    Error error = {0};
    const Example *example = *state;
    Run run = {.example = example};
    graph_init(&run.graph, &error);
    error_catch(&error, interpret, &run);
    assert_string_equal(error.message, example->error ? example->error : "");
    if (!example->error)
        assert_memory_equal(run.results.items->data, example->elements, sizeof example->elements);
    graph_free(&run.graph);
}

#define EXAMPLE(build, ...)                                                                                  \
    {                                                                                                        \
        #build, check_example, .initial_state = &(Example) { build, __VA_ARGS__ }                            \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        EXAMPLE(partial_gather, .elements = {0, 0, 3, 0}),
        EXAMPLE(wild_gather, "broken graph: a position is out of range, and not partial"),
        EXAMPLE(failing_check, "bad at 2"),
        EXAMPLE(ragged_fold, .elements = {15, 0, 8, 15}),
        EXAMPLE(last_write, .elements = {1, -1, 2, 3}),
        EXAMPLE(meeting_writes, "broken graph: two writes of a unique scatter meet"),
        EXAMPLE(batched_loop, .elements = {4, 0, 2, 4}),
        EXAMPLE(restless_loop, "broken graph: a turn changes an element that has stopped"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
