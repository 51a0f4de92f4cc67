/* Elaborates a function for its arguments, and interprets the graph. */
#include "tests/reference/script.h"

[[noreturn]] static void rethrow(Arena *arena) {
    error_throw(arena->error, NOWHERE, "failed for no stated reason");
}

typedef struct Call {
    Arena *arena;
    Function *function;
    Tensors arguments, results;
} Call;

static void interpret(void *env) {
    Call *call = env;
    call->results = reference_run(call->arena, call->function, call->arguments.items);
}

Tensors reference_call(Arena *arena, const Entry *entry, Tensors arguments) {
    if (arguments.count > entry->parameters.count) error_throw(arena->error, NOWHERE, "too many arguments");
    ArgumentType *types = NEW(arena, ArgumentType, entry->parameters.count);
    for (int k = 0; k < arguments.count; k++)
        types[k] = (ArgumentType){true, arguments.items[k].type, arguments.items[k].rank};
    Graph graph;
    Call call = {arena, elaborate(&graph, arena->error, entry, types), arguments};
    bool ok = call.function && error_catch(arena->error, interpret, &call);
    arena->error->loc.caller = NULL; /* it lies in the graph */
    graph_free(&graph);
    if (!ok) rethrow(arena);
    return call.results;
}

const Entry *reference_entry(Arena *arena, const Module *module, const char *name) {
    const Entry *entry = module ? entry_find(arena, module, name) : NULL;
    if (!entry) rethrow(arena);
    return entry;
}

Tensor reference_evaluate(Arena *arena, const char *text, const arr_parameter *parameter) {
    Entry entry = *reference_entry(arena, module_of_expression(arena, text, NULL, 0), "eval");
    entry.converts = parameter && parameter->typed;
    if (entry.converts) entry.result = parameter->type;
    Tensors results = reference_call(arena, &entry, (Tensors){0});
    if (results.count != 1) error_throw(arena->error, NOWHERE, "'%s' is not one array", text);
    return results.items[0];
}
