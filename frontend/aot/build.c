/* Chooses the functions of a built library, and the plans that each one gets. */
#include "compiler/pipeline.h"
#include "frontend/aot/aot.h"
#include "frontend/api/program.h"
#include "runtime/cpu/identity.h"

#include <arr/build.h>
#include <string.h>

#define USUAL_GPU "sm_90"
#define OLDEST_GPU "sm_75"

typedef struct Build {
    Product product;
    arr_module *module;
    const char *architecture;
    LIST(const arr_example) examples;
    LIST(Target) tuned;    /* get plans for the examples, and for large arguments */
    LIST(Target) fallback; /* get plans for any size */

    /* Held here, so that a throw does not leak them. */
    Graph graph;
    Plan *plan;
} Build;

static Error *error_of(const Build *b) { return b->product.arena->error; }

/* Passes on the error of a call that does not throw. */
static void require(const Build *b, bool ok) {
    if (!ok) error_throw(error_of(b), NOWHERE, "internal error: a step failed with no reason");
}

static Target target_named(const Build *b, const char *architecture) {
    Target target;
    require(b, find_target(b->module->context, architecture, &target));
    return target;
}

static void choose_targets(Build *b) {
    const char *architecture = b->architecture;
    Arena *arena = b->product.arena;
    if (!architecture && !context_target(b->module->context).capability)
        architecture = HAS_CUDA ? USUAL_GPU : "cpu";
    Target cpu = {.processors = 1, .threads_per_processor = 1, .level = BEST_LEVEL};
    PUSH(arena, b->tuned, cpu);
    PUSH(arena, b->fallback, cpu);
    cpu.level = 1;
    if (BEST_LEVEL > 1) PUSH(arena, b->fallback, cpu);
    if (architecture && strcmp(architecture, "cpu") == 0) return;
    PUSH(arena, b->tuned, target_named(b, architecture));
    PUSH(arena, b->fallback, target_named(b, OLDEST_GPU));
}

/* ---- Plans */

static void add_plan(Build *b, BuiltFunction *built, const Function *function, CompileOptions options) {
    Arena *arena = b->product.arena;
    require(b, (b->plan = compile(function, &options, error_of(b))));
    BuiltPlan plan = {options.target, plan_pack(arena, b->plan)};
    plan_free(b->plan);
    b->plan = NULL;
    EACH (other, built->plans)
        if (blobs_equal(other->packed, plan.packed)) return;
    PUSH(arena, built->plans, plan);
}

static const Argument *describe_example(const Build *b, const arr_example *example, Parameters parameters) {
    Argument *arguments = NEW(b->product.arena, Argument, parameters.count), *next = arguments;
    if (example->count > parameters.count)
        error_throw(error_of(b), NOWHERE, "an example for %s has too many arguments", example->function);
    for (int i = 0; i < parameters.count; i++) {
        const arr_parameter *parameter = &parameters.items[i];
        const arr_array *array = example->arguments && i < example->count ? example->arguments[i] : NULL;
        if (!parameter->typed) continue;
        if (array) require(b, array_describe(b->module->context, array, next));
        if (!array || next->type != parameter->type || next->rank != parameter->rank)
            error_throw(error_of(b), NOWHERE, "an example for %s needs an argument %s of type %s and rank %d",
                        example->function, parameter->name, arr_type_name(parameter->type), parameter->rank);
        next++->dense = true;
    }
    return arguments;
}

static void add_plans(Build *b, BuiltFunction *built, const Function *function, Parameters parameters) {
    EACH (example, b->examples) {
        if (strcmp(example->function, function->name) != 0) continue;
        const Argument *arguments = describe_example(b, example, parameters);
        EACH (target, b->tuned) add_plan(b, built, function, (CompileOptions){*target, arguments});
    }
    EACH (target, b->tuned) add_plan(b, built, function, (CompileOptions){*target});
    EACH (target, b->fallback) add_plan(b, built, function, (CompileOptions){*target, .any_size = true});
}

/* ---- Functions */

/* Gives NULL unless each parameter has a type, or else a default, which it then takes. */
static const Entry *typed_entry(const Build *b, const char *name) {
    const Entry *entry = entry_find(b->product.arena, b->module->module, name);
    require(b, entry);
    EACH (parameter, entry->parameters)
        if (!parameter->typed && !parameter->has_default) return NULL;
    return entry->definition->ast->foreign ? NULL : entry;
}

static void add_function(Build *b, const char *name, const Entry *entry) {
    Arena *arena = b->product.arena;
    Export export = {name, symbol_for(&b->product, name)};
    BuiltFunction built = {0};
    ArgumentType *types = NEW(arena, ArgumentType, entry->parameters.count), *type = types;
    EACH (parameter, entry->parameters) {
        *type++ = as_declared(parameter);
        if (!parameter->typed) continue;
        PUSH(arena, export.parameters, *parameter);
        PUSH(arena, built.values, (ValueType){parameter->type, parameter->rank});
    }
    built.parameter_count = built.values.count;

    const Function *function = elaborate(&b->graph, error_of(b), entry, types);
    require(b, function);
    EACH (result, function->results)
        PUSH(arena, built.values, (ValueType){(*result)->is.type, rank_of((*result)->axes)});
    add_plans(b, &built, function, entry->parameters);
    graph_free(&b->graph);
    PUSH(arena, b->product.exports, export);
    PUSH(arena, b->product.functions, built);
}

static void check_examples(const Build *b) {
    EACH (example, b->examples) {
        bool known = false;
        EACH (function, b->module->functions)
            known |= example->function && strcmp(example->function, function->name) == 0;
        if (!known || !typed_entry(b, example->function))
            error_throw(error_of(b), NOWHERE, "an example is for %s, which is not a typed function of %s",
                        example->function ? example->function : "NULL", b->module->module->source->name);
    }
}

static void build(void *env) {
    Build *b = env;
    name_product(&b->product);
    check_destination(&b->product);
    check_examples(b);
    choose_targets(b);
    EACH (function, b->module->functions) {
        const Entry *entry = typed_entry(b, function->name);
        if (entry) add_function(b, function->name, entry);
    }
    if (!b->product.exports.count)
        error_throw(error_of(b), NOWHERE,
                    "there is nothing to build: no function of %s has types for all its parameters",
                    b->module->module->source->name);
    link_product(&b->product);
}

bool arr_build(arr_module *module, const char *path, const char *architecture, const arr_example *examples,
               int example_count) {
    HOLD_FOR(module);
    if (!module) return false;
    Arena arena = {.error = context_begin(module->context)};
    Build b = {{&arena, path ? path : ""}, module, architecture, {examples, examples ? example_count : 0}};
    bool ok = error_catch(arena.error, build, &b) || context_fail(module->context);
    plan_free(b.plan);
    graph_free(&b.graph);
    arena_free(&arena);
    return ok;
}
