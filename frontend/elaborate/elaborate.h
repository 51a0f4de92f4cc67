/* From a function of a module to a graph. Functions, tuples, names and variables are evaluated away at
 * compile time, and only calls to the builder remain.
 *
 *     const Module *module = module_read(&arena, path);
 *     const Entry *entry = module ? entry_find(&arena, module, "main") : NULL;
 *     Function *function = entry ? elaborate(&graph, &error, entry, arguments) : NULL;
 */
#pragma once

#include "compiler/ir/ir.h"
#include "frontend/elaborate/module.h"

#include <arr/program.h>

typedef LIST(arr_parameter) Parameters;

/* A function as the host sees it, with tuples of parameters flattened. */
typedef struct Entry {
    const Definition *definition;
    Parameters parameters;
    const arr_context *context; /* has the implementations of foreign functions; may be NULL */
    bool across_ranks;

    /* Set these on a copy to have the result converted as a command-line argument is: to a float by rounding,
     * and to an integer or a bool only if it fits exactly. */
    bool converts;
    Type result;
} Entry;

/* Gives NULL, with the reason in the arena's error, on failure. */
const Entry *entry_find(Arena *arena, const Module *module, const char *name);

/* All that a graph knows of an argument. */
typedef struct ArgumentType {
    bool given; /* if not, the parameter takes its default */
    Type type;
    int rank;
    bool untyped;
} ArgumentType;

static inline ArgumentType as_declared(const arr_parameter *parameter) {
    return (ArgumentType){parameter->typed, parameter->type, parameter->rank};
}

/* `arguments` has one for each of the entry's parameters, and the function's parameters are the given ones,
 * in order. This starts `graph`, which the caller frees, also when it fails and gives NULL. The error must
 * outlive the graph. Places point into the module, and their callers, an error's too, into the graph. */
Function *elaborate(Graph *graph, Error *error, const Entry *entry, const ArgumentType *arguments);
