/* What a graph that is being built from C holds. */
#pragma once

#include "frontend/api/program.h"
#include "frontend/elaborate/evaluator.h"

/* One run of a callback under a lambda, a loop or a guard. Its values mean nothing once it has ended. */
typedef struct Region {
    int depth, level;
    const struct Guard *guard;
    bool ended;
} Region;

struct arr_value {
    const arr_graph *graph;
    const Region *region;
    Value *value;
    const char *name; /* from arr_named */
};

struct arr_graph {
    _Atomic int references; /* programs on several threads may share it */
    Error error;
    Graph graph;
    Evaluator evaluator;
    Scope scope; /* the parameters and their sizes */
    Parameters parameters;
    Region top, *region;
    int callbacks;   /* that are running */
    Variable *state; /* of the innermost loop */

    arr_val result; /* these two once it is compiled */
    const Function *function;
};

/* The arguments of one public call; each uses a few. */
typedef struct Request {
    arr_graph *g;
    arr_val a, b, c;
    arr_list list;
    const char *text, *other_text;
    arr_callback *first, *second;
    void *env;
    int64_t number;
    Type type;
    double real, imaginary;
    const int64_t *shape;
    const void *data;
} Request;

/* Runs an action, which may throw, unless the graph has failed. No throw passes through the user's frames. */
typedef Value *Action(Builder *b, Request *request);
arr_val perform(Action *action, Request request);

/* These throw. */
Value *unwrap(arr_graph *g, arr_val handle);
const char *needed(Builder *b, const char *text); /* refuses NULL */
Value *call_back(arr_graph *g, arr_callback *callback, void *env, Value *const *values, int count);
