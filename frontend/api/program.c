/* Programs: a graph for each combination of argument types, and code for each size class, made on first use.
 */
#include "frontend/api/program.h"

#include "frontend/api/cached.h"

#include <arr/stream.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *refuse(arr_context *context, const char *format, ...) {
    char message[sizeof(Error){0}.message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_set(context_error(context), NOWHERE, "%s", message);
    context_fail(context);
    return NULL;
}

/* ---- Instances */

static Instance *instance_new(arr_program *program) {
    size_t bytes = (size_t)program->entry.parameters.count * sizeof(ArgumentType);
    Instance *instance = calloc(1, sizeof *instance + bytes);
    if (!instance) return refuse(program->context, "out of memory");
    memcpy(instance->types, program->types, bytes);
    instance->across_ranks = program->entry.across_ranks;
    instance->next = program->instances;
    return program->instances = instance;
}

static void drop_newest_instance(arr_program *program) {
    Instance *instance = program->instances;
    program->instances = instance->next;
    for (Variant *variant = instance->variants, *next; variant; variant = next) {
        next = variant->next;
        executable_free(variant->executable);
        free(variant);
    }
    graph_free(&instance->graph);
    free(instance);
}

/* The first parameter whose argument the instance was not made for; or the count of them all. */
static int first_mismatch(const arr_program *program, const Instance *instance) {
    int i = 0;
    for (; i < program->entry.parameters.count; i++) {
        ArgumentType a = program->types[i], b = instance->types[i];
        if (a.given != b.given || a.type != b.type || a.rank != b.rank || a.untyped != b.untyped) break;
    }
    return i;
}

/* A graph that was built from C has one instance, and no source to make another from. */
static Instance *refuse_mismatch(arr_program *program) {
    int place = first_mismatch(program, program->instances);
    const arr_parameter *wanted = &program->entry.parameters.items[place];
    ArgumentType got = program->types[place];
    if (!got.given) return refuse(program->context, "the argument %s is missing", wanted->name);
    if (got.type != wanted->type)
        return refuse(program->context, "the argument %s has type %s, and must have type %s", wanted->name,
                      arr_type_name(got.type), arr_type_name(wanted->type));
    return refuse(program->context, "the shape of the argument %s has rank %d, and must have rank %d",
                  wanted->name, got.rank, wanted->rank);
}

static Instance *find_instance(arr_program *program) {
    for (Instance *instance = program->instances; instance; instance = instance->next)
        if (first_mismatch(program, instance) == program->entry.parameters.count &&
            (program->graph || instance->across_ranks == program->entry.across_ranks))
            return instance;
    if (program->graph) return refuse_mismatch(program);
    Instance *instance = instance_new(program);
    if (!instance) return NULL;
    instance->function =
        elaborate(&instance->graph, context_error(program->context), &program->entry, instance->types);
    if (instance->function) return instance;
    context_fail(program->context);
    drop_newest_instance(program);
    return NULL;
}

static bool note_argument(arr_program *program, int place, const arr_array *array) {
    Argument *argument = &program->arguments[program->given];
    if (!array_describe(program->context, array, argument)) return context_fail(program->context);
    program->arrays[program->given++] = array;
    bool untyped = argument->untyped && !program->entry.parameters.items[place].typed;
    program->types[place] = (ArgumentType){true, argument->type, argument->rank, untyped};
    return true;
}

Instance *program_instance(arr_program *program, arr_array *const *arguments, int count, bool typical) {
    Parameters parameters = program->entry.parameters;
    if (count < 0 || count > parameters.count)
        return refuse(program->context, "%d arguments were given, and the program takes %d", count,
                      parameters.count);
    program->given = 0;
    for (int i = 0; i < parameters.count; i++) {
        const arr_parameter *parameter = &parameters.items[i];
        program->types[i] = (ArgumentType){0};
        if (arguments && i < count && arguments[i]) {
            if (!note_argument(program, i, arguments[i])) return NULL;
        } else if (typical && !parameter->typed && !parameter->has_default) {
            return refuse(program->context, "the parameter %s has no type, so an example argument is needed",
                          parameter->name);
        } else if (typical && (!arguments || !parameter->has_default)) {
            program->types[i] = as_declared(parameter);
        }
    }
    return find_instance(program);
}

/* ---- Programs */

static arr_program *program_new(arr_context *context, Entry entry) {
    arr_program *program = malloc(sizeof *program);
    if (!program) return refuse(context, "out of memory");
    entry.context = context;
    size_t count = (size_t)entry.parameters.count + 1;
    *program = (arr_program){
        context_retain(context), .entry = entry, .types = calloc(count, sizeof(ArgumentType)),
        .arrays = calloc(count, sizeof(arr_array *)), .arguments = calloc(count, sizeof(Argument))};
    if (!program->types || !program->arrays || !program->arguments) {
        arr_program_free(program);
        return refuse(context, "out of memory");
    }
    for (int i = 0; i < entry.parameters.count; i++)
        program->types[i] = as_declared(&entry.parameters.items[i]);
    return program;
}

arr_program *program_of_entry(arr_module *module, Entry entry) {
    arr_program *program = program_new(module->context, entry);
    if (!program) return NULL;
    program->module = module;
    module->references++;
    EACH (parameter, entry.parameters) {
        if (!parameter->typed) return program;
    }
    if (find_instance(program)) return program;
    arr_program_free(program);
    return NULL;
}

arr_program *program_of_graph(arr_context *context, arr_graph *graph, Parameters parameters,
                              const Function *function) {
    arr_program *program = program_new(context, (Entry){.parameters = parameters});
    if (!program || !instance_new(program)) {
        arr_program_free(program);
        return NULL;
    }
    program->graph = graph_retain(graph);
    program->instances->function = function;
    return program;
}

void arr_program_free(arr_program *program) {
    HOLD_FOR(program);
    if (!program) return;
    while (program->instances) drop_newest_instance(program);
    if (program->inspected) plan_free(program->inspected);
    free(program->types);
    free(program->arrays);
    free(program->arguments);
    arr_module_free(program->module);
    arr_graph_free(program->graph);
    arr_context_free(program->context);
    free(program);
}

void arr_program_set_unfused(arr_program *program, bool unfused) {
    HOLD_FOR(program);
    if (program) program->unfused = unfused;
}

int arr_program_parameter_count(const arr_program *program) {
    return program ? program->entry.parameters.count : 0;
}

const arr_parameter *arr_program_parameter(const arr_program *program, int index) {
    return index >= 0 && index < arr_program_parameter_count(program)
               ? &program->entry.parameters.items[index]
               : NULL;
}

int arr_program_check(arr_program *program, arr_array *const *arguments, int count) {
    HOLD_FOR(program);
    if (!program) return -1;
    context_begin(program->context);
    const Instance *instance = program_instance(program, arguments, count, true);
    return instance ? instance->function->results.count : -1;
}

/* ---- Running */

static uint64_t sinks_of(const arr_program *program, const Instance *instance) {
    uint64_t sinks = 0;
    for (int k = 0; program->sinks && k < instance->function->results.count && k < MAX_OUTLETS; k++)
        if (program->sinks[k].write && (program->sinks[k].seek || !program->entry.across_ranks))
            sinks |= (uint64_t)1 << k;
    return sinks;
}

static Executable *add_variant(arr_program *program, Instance *instance) {
    Error *error = context_error(program->context);
    CompileOptions options = {context_target(program->context), program->arguments,
                              .unfused = program->unfused, .sinks = sinks_of(program, instance)};
    const char *any_size = getenv("ARR_ANY_SIZE"); /* to test the plans that built libraries fall back on */
    options.any_size = any_size && strcmp(any_size, "1") == 0;
    Executable *executable = cached_executable(program->context, instance->function, &options);
    if (!executable) return NULL;
    Variant *variant = malloc(sizeof *variant);
    if (variant && executable_fits(executable, program->arguments)) {
        *variant = (Variant){executable, program->unfused, options.sinks, instance->variants};
        instance->variants = variant;
        return executable;
    }
    error_set(error, NOWHERE,
              variant ? "internal error: a plan does not fit the arguments that it was made for"
                      : "out of memory");
    free(variant);
    executable_free(executable);
    return NULL;
}

static Executable *find_executable(arr_program *program, Instance *instance) {
    for (Variant *v = instance->variants; v; v = v->next)
        if (v->unfused == program->unfused && v->sinks == sinks_of(program, instance) &&
            executable_fits(v->executable, program->arguments))
            return v->executable;
    return add_variant(program, instance);
}

/* How a plan reads a source does not depend on its size class, but its class depends on the source's length.
 */
static Executable *ready_executable(arr_program *program, Instance *instance) {
    Executable *executable = find_executable(program, instance);
    bool resized = false;
    if (!executable || !executable_prepare_sources(executable, program->arrays, program->arguments,
                                                   program->given, &resized))
        return NULL;
    if (resized) executable = find_executable(program, instance);
    if (executable) executable_set_sinks(executable, program->sinks);
    return executable;
}

typedef bool Runner(Executable *, const arr_array *const *, const Argument *, int, arr_array **);

static Instance *begin_run(arr_program *program, arr_array *const *arguments, int count) {
    if (!program) return NULL;
    context_begin(program->context);
    return program_instance(program, arguments, count, false);
}

static bool run_instance(arr_program *program, Instance *instance, Runner *runner, arr_array **results,
                         int room) {
    if (room != instance->function->results.count)
        return refuse(program->context, "the program gives %d results, and there is room for %d",
                      instance->function->results.count, room);
    Executable *executable = ready_executable(program, instance);
    return (executable && runner(executable, program->arrays, program->arguments, program->given, results)) ||
           context_fail(program->context);
}

static bool run_for_results(arr_program *program, arr_array *const *arguments, int count, Runner *runner,
                            arr_array **results, int room) {
    Instance *instance = begin_run(program, arguments, count);
    for (int i = 0; i < room; i++) results[i] = NULL; /* only now: they may be where the arguments were */
    return instance && run_instance(program, instance, runner, results, room);
}

bool arr_run(arr_program *program, arr_array *const *arguments, int count, arr_array **results,
             int result_count) {
    HOLD_FOR(program);
    return run_for_results(program, arguments, count, executable_run, results, results ? result_count : 0);
}

bool arr_run_async(arr_program *program, arr_array *const *arguments, int count, arr_array **results,
                   int result_count) {
    HOLD_FOR(program);
    return run_for_results(program, arguments, count, executable_start, results, results ? result_count : 0);
}

bool arr_run_to(arr_program *program, arr_array *const *arguments, int count, const arr_sink *sinks,
                arr_array **results, int result_count) {
    HOLD_FOR(program);
    if (program) program->sinks = sinks;
    bool ok = run_for_results(program, arguments, count, executable_run_to_sinks, results,
                              results ? result_count : 0);
    if (program) program->sinks = NULL;
    return ok;
}

bool arr_run_across(arr_ranks *ranks, arr_program *program, arr_array *const *arguments, int count,
                    const arr_sink *sinks, arr_array **results, int result_count) {
    HOLD_FOR(program);
    if (!ranks || ranks->count == 1)
        return arr_run_to(program, arguments, count, sinks, results, result_count);
    if (!program) return ranks->meet(ranks, 0, "error: there is no program to run");
    arr_context *context = program->context;
    ranks_begin(context, ranks);
    program->entry.across_ranks = true;
    bool ran =
        program->graph && !graph_is_across_ranks(program->graph)
            ? refuse(context, "to run across ranks, a graph must come from arr_graph_new_across") != NULL
            : arr_run_to(program, arguments, count, sinks, results, result_count);
    program->entry.across_ranks = false;
    if (ranks_end(context, ran)) return true;
    for (int i = 0; results && i < result_count; i++) {
        if (ran) arr_array_free(results[i]);
        results[i] = NULL;
    }
    return false;
}

bool arr_run_into(arr_program *program, arr_array *const *arguments, int count, arr_array *const *outputs,
                  int output_count) {
    HOLD_FOR(program);
    Instance *instance = begin_run(program, arguments, count);
    return instance && run_instance(program, instance, executable_start_into, (arr_array **)outputs,
                                    outputs ? output_count : 0);
}
