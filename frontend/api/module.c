/* Programs from source text. */
#include "frontend/api/program.h"
#include "frontend/elaborate/evaluator.h"

#include <stdlib.h>
#include <string.h>

static arr_module *module_begin(arr_context *context, const char *text_or_path) {
    if (!context) return NULL;
    Error *error = context_begin(context);
    if (!text_or_path) return refuse(context, "the source is NULL");
    arr_module *module = malloc(sizeof *module);
    if (!module) return refuse(context, "out of memory");
    *module = (arr_module){context_retain(context), .references = 1, .arena = {.error = error}};
    return module;
}

static void list_functions(void *env) {
    arr_module *module = env;
    EACH (item, module->module->items)
        if ((*item)->kind == AST_FN)
            PUSH(&module->arena, module->functions,
                 (arr_function){(*item)->text, loc_position((*item)->loc).line});
}

static arr_module *module_end(arr_module *module, const Module *loaded) {
    module->module = loaded;
    if (loaded && error_catch(module->arena.error, list_functions, module)) return module;
    context_fail(module->context);
    arr_module_free(module);
    return NULL;
}

arr_module *arr_module_parse(arr_context *context, const char *text, const char *name) {
    HOLD(context);
    arr_module *module = module_begin(context, text);
    if (!module) return NULL;
    return module_end(module, module_parse(&module->arena, name ? name : "<source>", text, strlen(text)));
}

arr_module *arr_module_read(arr_context *context, const char *path) {
    HOLD(context);
    arr_module *module = module_begin(context, path);
    return module ? module_end(module, module_read(&module->arena, path)) : NULL;
}

static arr_module *expression_module(arr_context *context, const char *text, const char *const *names,
                                     int count) {
    arr_module *module = module_begin(context, text);
    if (!module) return NULL;
    for (int i = 0; i < count; i++)
        if (!names || !names[i])
            error_set(module->arena.error, NOWHERE, "the name of parameter %d is NULL", i + 1);
    bool named = !module->arena.error->failed;
    return module_end(module, named ? module_of_expression(&module->arena, text, names, count) : NULL);
}

void arr_module_free(arr_module *module) {
    HOLD_FOR(module);
    if (!module || --module->references) return;
    arena_free(&module->arena);
    arr_context_free(module->context);
    free(module);
}

const char *arr_module_text(const arr_module *module) { return module ? module->module->source->text : NULL; }

static void list_names(void *env) {
    arr_module *module = env;
    Spellings names = names_in_force(&module->arena, module->module);
    PUSH(&module->arena, names, NULL);
    module->names = names.items;
}

const char *const *arr_module_names(arr_module *module) {
    if (!module) return NULL;
    HOLD_FOR(module);
    if (!module->names && !error_catch(context_begin(module->context), list_names, module))
        context_fail(module->context);
    return module->names;
}

int arr_module_function_count(const arr_module *module) { return module ? module->functions.count : 0; }

const arr_function *arr_module_function(const arr_module *module, int index) {
    return index >= 0 && index < arr_module_function_count(module) ? &module->functions.items[index] : NULL;
}

/* ---- Compiling. A NULL module comes from a call that failed, whose error is left as it is. */

static arr_program *compile_entry(arr_module *module, const char *name, const Type *result) {
    if (!module) return NULL;
    context_begin(module->context);
    const Entry *found = entry_find(&module->arena, module->module, name);
    if (!found) return context_fail(module->context), NULL;
    Entry entry = *found;
    entry.converts = result;
    if (result) entry.result = *result;
    return program_of_entry(module, entry);
}

static arr_program *compile_and_free(arr_module *module, const char *name, const Type *result) {
    arr_program *program = compile_entry(module, name, result);
    arr_module_free(module);
    return program;
}

arr_program *arr_compile_function(arr_module *module, const char *entry) {
    HOLD_FOR(module);
    return compile_entry(module, entry ? entry : "main", NULL);
}

arr_program *arr_compile_source(arr_context *context, const char *text) {
    HOLD(context);
    return compile_and_free(arr_module_parse(context, text, NULL), "main", NULL);
}

arr_program *arr_compile_file(arr_context *context, const char *path) {
    HOLD(context);
    return compile_and_free(arr_module_read(context, path), "main", NULL);
}

arr_program *arr_compile_expression(arr_context *context, const char *text, const char *const *names,
                                    int count) {
    HOLD(context);
    return compile_and_free(expression_module(context, text, names, count), "eval", NULL);
}

/* ---- Arguments */

/* The value of `text`, in which x is `argument` if that is not NULL. */
static arr_array *evaluate_as(arr_context *context, const char *text, arr_array *argument, const Type *type) {
    if (context && type && (unsigned)*type >= TYPE_COUNT)
        return context_begin(context), refuse(context, "unknown type %d", (int)*type);
    int count = argument != NULL;
    arr_program *program =
        compile_and_free(expression_module(context, text, (const char *[]){"x"}, count), "eval", type);
    arr_array *value = NULL;
    int results = arr_program_check(program, &argument, count);
    if (results == 1)
        arr_run(program, &argument, count, &value, 1);
    else if (results >= 0)
        refuse(context, "an argument is one array, and this expression gives %d: its type is wrong", results);
    arr_program_free(program);
    return value;
}

arr_array *arr_evaluate(arr_context *context, const char *text, const arr_parameter *parameter) {
    HOLD(context);
    return evaluate_as(context, text, NULL, parameter && parameter->typed ? &parameter->type : NULL);
}

arr_array *arr_convert(arr_context *context, const arr_array *array, arr_type type) {
    HOLD(context);
    return array ? evaluate_as(context, "x", (arr_array *)array, &type) : NULL;
}
