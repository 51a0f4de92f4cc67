/* What modules and programs hold. */
#pragma once

#include "frontend/elaborate/elaborate.h"
#include "runtime/executor.h"

#include <arr/graph.h>

struct arr_module {
    arr_context *context;
    int references;
    Arena arena;
    const Module *module;
    LIST(arr_function) functions;
    const char *const *names; /* once they have been asked for */
};

/* Generated code for one size class. */
typedef struct Variant {
    Executable *executable;
    bool unfused;
    uint64_t sinks;
    struct Variant *next;
} Variant;

/* The program as a graph, for one combination of argument types. */
typedef struct Instance {
    Graph graph; /* unused for a program built from C */
    const Function *function;
    bool across_ranks;
    Variant *variants;
    struct Instance *next;
    ArgumentType types[];
} Instance;

struct arr_program {
    arr_context *context;
    arr_module *module; /* one of these two */
    arr_graph *graph;
    Entry entry;
    bool unfused;
    Instance *instances;

    /* The arguments of the call in progress, kept here so that a run allocates nothing. There is a type for
     * each parameter; the other two lists have only those that are given. */
    ArgumentType *types;
    const arr_array **arrays;
    Argument *arguments;
    int given;
    const arr_sink *sinks; /* NULL, or one for each result */

    Plan *inspected;
    arr_listing listing;
};

/* Ends a public call that has failed, as context_fail does, and gives NULL. */
void *refuse(arr_context *context, const char *format, ...) PRINTF_LIKE(2);

/* For an architecture as arr_inspect takes one. */
bool find_target(arr_context *context, const char *architecture, Target *target);

/* Each retains what it is made from. */
arr_program *program_of_entry(arr_module *module, Entry entry);
arr_program *program_of_graph(arr_context *context, arr_graph *graph, Parameters parameters,
                              const Function *function);
arr_graph *graph_retain(arr_graph *graph);
bool graph_is_across_ranks(arr_graph *graph);

/* Notes the arguments in the program, and gives the instance for them. With `typical`, a typed parameter with
 * no argument and no default is as declared, and is not among the `given`. Ends the public call if it fails.
 */
Instance *program_instance(arr_program *program, arr_array *const *arguments, int count, bool typical);
