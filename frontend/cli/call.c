/* Turns the words of a command line into a program's arguments. */
#include "frontend/cli/cli.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int argument_name_size(const char *word) {
    int size = 0;
    if (!isalpha((unsigned char)*word) && *word != '_') return 0;
    while (isalnum((unsigned char)word[size]) || word[size] == '_' || word[size] == '.') size++;
    return word[size] == '=' && word[size + 1] != '=' && word[size + 1] != '>' ? size : 0;
}

const char *file_extension(const char *word) {
    const char *dot = strrchr(word, '.');
    if (!dot || !dot[1]) return NULL;
    for (const char *at = dot + 1; *at; at++)
        if (!isalpha((unsigned char)*at)) return NULL;
    return dot;
}

void call_read(Call *call, const Options *options) {
    call->module = arr_module_read(call->context, options->operands.items[0]);
    if (!call->module) fail_on(call->context);
}

void call_compile(Call *call, const Options *options) {
    if (!call->module) call_read(call, options);
    call->program = arr_compile_function(call->module, options->entry);
    if (!call->program) fail_on(call->context);
}

static arr_array *load_file(Call *call, const char *path, const arr_parameter *parameter, Npy *file) {
    const char *problem = strcasecmp(file_extension(path), ".npy") == 0 ? npy_open(file, path)
                                                                        : "unknown format; expected .npy";
    if (problem) fail(EXIT_ERROR, "cannot read %s: %s", path, problem);
    arr_array *array = arr_array_wrap(call->context, file->type, file->rank, file->shape, file->strides,
                                      file->data, ARR_HOST);
    arr_type type = parameter->typed ? parameter->type : file->type;
    if (array && (type != file->type || call->resident)) {
        arr_array *mapped = array;
        array = arr_convert(call->context, mapped, type);
        arr_array_free(mapped);
    }
    if (!array) fail(EXIT_ERROR, "%s, for '%s': %s", path, parameter->name, arr_error_message(call->context));
    return array;
}

static void bind(Call *call, int index, const char *text) {
    const arr_parameter *parameter = arr_program_parameter(call->program, index);
    if (call->arguments[index]) fail(EXIT_ERROR, "'%s' is given twice", parameter->name);
    call->arguments[index] = file_extension(text) ? load_file(call, text, parameter, &call->files[index])
                                                  : arr_evaluate(call->context, text, parameter);
    if (!call->arguments[index]) fail_on(call->context);
}

static int find_parameter(const Call *call, const char *name, int size) {
    for (int i = 0; i < call->count; i++) {
        const char *candidate = arr_program_parameter(call->program, i)->name;
        if (strncmp(candidate, name, size) == 0 && !candidate[size]) return i;
    }
    fail(EXIT_ERROR, "unknown parameter '%.*s'", size, name);
}

void call_bind(Call *call, const Options *options) {
    arr_context_set_memory(call->context, options->memory);
    arr_program_set_unfused(call->program, options->unfused);
    call->count = arr_program_parameter_count(call->program);
    call->arguments = allocate(call->count, sizeof(arr_array *));
    call->files = allocate(call->count, sizeof(Npy));
    for (int i = 1, next = 0; i < options->operands.count; i++) {
        const char *word = options->operands.items[i];
        int size = argument_name_size(word);
        if (size)
            bind(call, find_parameter(call, word, size), word + size + 1);
        else if (next < call->count)
            bind(call, next++, word);
        else
            fail(EXIT_ERROR, "too many arguments: the function takes %d", call->count);
    }
}

void call_free(Call *call) {
    free_arrays(call->arguments, call->count);
    arr_program_free(call->program);
    arr_module_free(call->module);
    arr_context_free(call->context);
    for (int i = 0; i < call->count; i++) npy_close(&call->files[i]);
    free(call->arguments);
    free(call->files);
}
