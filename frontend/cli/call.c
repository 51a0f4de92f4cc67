/* Turns the words of a command line into a program's arguments. */
#include "frontend/cli/cli.h"
#include "frontend/syntax/guess.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

bool has_extension(const char *word, const char *extension) {
    return file_extension(word) && strcasecmp(file_extension(word), extension) == 0;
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

/* ---- Files */

/* A large file that changes type as it is read, on a context of its own, since the run's is busy. */
typedef struct Conversion {
    arr_context *host;
    const char *path;
    const arr_parameter *parameter;
    const Npy *file;
    int64_t done;
    struct Conversion *next;
} Conversion;

enum { LARGE_FILE = 1 << 20 }; /* bytes; a smaller one is sooner converted whole */

/* A source of known length is asked only for whole elements. */
static int64_t read_converted(void *to, size_t bytes, void *env) {
    Conversion *c = env;
    int64_t count = (int64_t)(bytes / arr_type_size(c->parameter->type));
    const char *from = c->file->data + c->done * (int64_t)arr_type_size(c->file->type);
    arr_array *part = arr_array_wrap(c->host, c->file->type, 1, &count, NULL, from, ARR_HOST);
    arr_array *converted = arr_convert(c->host, part, c->parameter->type);
    if (!converted || !arr_array_read(converted, to))
        fail(EXIT_ERROR, "%s, for '%s': %s", c->path, c->parameter->name, arr_error_message(c->host));
    arr_array_free(part);
    arr_array_free(converted);
    c->done += count;
    return (int64_t)bytes;
}

static bool seek_converted(int64_t row, void *env) {
    Conversion *c = env;
    c->done = row * c->file->strides[0];
    return true;
}

static arr_array *convert_as_read(Call *call, const char *path, const arr_parameter *parameter,
                                  const Npy *file) {
    Conversion *c = allocate(1, sizeof *c);
    *c = (Conversion){open_context("cpu"), path, parameter, file, .next = call->conversions};
    call->conversions = c;
    arr_array *source =
        arr_array_source(call->context, path, parameter->type, file->rank, file->shape, read_converted, c);
    arr_array_set_seeker(source, seek_converted);
    return source;
}

static arr_array *load_file(Call *call, const char *path, const arr_parameter *parameter, Npy *file) {
    Complaint complaint;
    if (!open_file(file, path, parameter, &call->rate, &complaint)) fail_with(complaint.text);
    bool may_stream = file->mapped > LARGE_FILE && (parameter->sequence || file->mapped > call->memory / 4);
    if (may_stream && parameter->typed && parameter->type != file->type && !file->column_major &&
        !call->repeats)
        return convert_as_read(call, path, parameter, file);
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

/* ---- Words */

static arr_array *load(Call *call, const Options *options, int index, const char *text) {
    const arr_parameter *parameter = arr_program_parameter(call->program, index);
    if (!is_raw(text)) {
        arr_array *value = file_extension(text) ? NULL : arr_evaluate(call->context, text, parameter);
        bool is_file = !value && (file_extension(text) || access(text, F_OK) == 0);
        return is_file ? load_file(call, text, parameter, &call->files[index]) : value;
    }
    arr_array *array = load_raw(call, options->operands, index, text);
    if (!array || !call->repeats) return array;
    arr_array *copy = arr_convert(call->context, array, parameter->type);
    arr_array_free(array);
    return copy;
}

static bool names(const char *word, int size, const char *name) {
    return strncmp(name, word, size) == 0 && !name[size];
}

/* Or -1. */
static int find_parameter(const Call *call, const char *word, int size) {
    for (int i = 0; i < call->count; i++)
        if (names(word, size, arr_program_parameter(call->program, i)->name)) return i;
    return -1;
}

static bool is_raw_size(const Call *call, const char *const *texts, const char *word, int size) {
    for (int i = 0; i < call->count; i++) {
        const arr_parameter *parameter = arr_program_parameter(call->program, i);
        for (int k = 0; texts[i] && is_raw(texts[i]) && k < parameter->rank; k++)
            if (names(word, size, parameter->extents[k])) return true;
    }
    return false;
}

[[noreturn]] static void refuse_parameter(const Call *call, const char *word, int size) {
    char name[128];
    snprintf(name, sizeof name, "%.*s", size, word);
    Guess guess = {name};
    for (int i = 0; i < call->count; i++) guess_offer(&guess, arr_program_parameter(call->program, i)->name);
    fail(EXIT_ERROR, "unknown parameter '%s'%s", name, guess.advice);
}

/* What each parameter is given, or NULL. */
static const char **match_words(const Call *call, Words words) {
    const char **texts = allocate(call->count, sizeof(char *));
    for (int i = 1, next = 0; i < words.count; i++) {
        const char *word = words.items[i];
        int size = argument_name_size(word), index = size ? find_parameter(call, word, size) : next++;
        if (index >= call->count) fail(EXIT_ERROR, "too many arguments: the function takes %d", call->count);
        if (index >= 0 && texts[index])
            fail(EXIT_ERROR, "'%s' is given twice", arr_program_parameter(call->program, index)->name);
        if (index >= 0) texts[index] = size ? word + size + 1 : word;
    }
    for (int i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        int size = argument_name_size(word);
        if (size && find_parameter(call, word, size) < 0 && !is_raw_size(call, texts, word, size))
            refuse_parameter(call, word, size);
    }
    return texts;
}

/* Raw elements come last, since the other arguments may tell their sizes. */
void call_bind(Call *call, const Options *options) {
    arr_context_set_memory(call->context, options->memory);
    call->memory = options->memory ? options->memory : arr_context_device(call->context)->memory;
    arr_program_set_unfused(call->program, options->unfused);
    call->count = arr_program_parameter_count(call->program);
    call->arguments = allocate(call->count, sizeof(arr_array *));
    call->files = allocate(call->count, sizeof(Npy));
    const char **texts = match_words(call, options->operands);
    for (int raw = 0; raw < 2; raw++)
        for (int i = 0; i < call->count; i++)
            if (texts[i] && is_raw(texts[i]) == raw &&
                !(call->arguments[i] = load(call, options, i, texts[i])))
                fail_on(call->context);
    free(texts);
}

void call_free(Call *call) {
    free_arrays(call->arguments, call->count);
    arr_program_free(call->program);
    arr_module_free(call->module);
    arr_context_free(call->context);
    for (int i = 0; i < call->count; i++) npy_close(&call->files[i]);
    for (Conversion *c = call->conversions, *next; c; c = next) {
        next = c->next;
        arr_context_free(c->host);
        free(c);
    }
    free(call->arguments);
    free(call->files);
}
