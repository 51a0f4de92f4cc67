/* Arguments that are raw elements, in a .bin file or on standard input. The parameter gives their type and
 * shape, but for one extent, which follows from how many there are. */
#include "frontend/cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

bool is_standard(const char *word) { return strcmp(word, "-") == 0; }
bool is_raw(const char *word) { return is_standard(word) || has_extension(word, ".bin"); }

/* ---- The shape */

/* Or -1. */
static int64_t natural_number(const char *text) {
    char *end;
    int64_t number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && number < ARR_UNKNOWN ? number : -1;
}

static int64_t extent_from_words(Words words, const char *extent) {
    for (int i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        int size = argument_name_size(word);
        if (!size || strncmp(word, extent, size) != 0 || extent[size]) continue;
        int64_t number = natural_number(word + size + 1);
        if (number < 0)
            fail(EXIT_ERROR, "the size %s must be a whole number, not '%s'", extent, word + size + 1);
        return number;
    }
    return -1;
}

static int64_t extent_from_arguments(const Call *call, const char *extent) {
    for (int i = 0; i < call->count && strcmp(extent, "_") != 0; i++) {
        const arr_parameter *parameter = arr_program_parameter(call->program, i);
        const arr_array *argument = call->arguments[i];
        if (!argument || arr_array_rank(argument) != parameter->rank) continue;
        for (int k = 0; k < parameter->rank; k++)
            if (strcmp(parameter->extents[k], extent) == 0 && arr_array_shape(argument)[k] != ARR_UNKNOWN)
                return arr_array_shape(argument)[k];
    }
    return -1;
}

/* Fills in the shape, and gives the axis that is still ARR_UNKNOWN, or -1. */
static int find_shape(const Call *call, Words words, const arr_parameter *parameter, int64_t *shape) {
    int open = -1;
    for (int k = 0; k < parameter->rank; k++) {
        const char *extent = parameter->extents[k];
        shape[k] = natural_number(extent);
        if (shape[k] < 0) shape[k] = extent_from_words(words, extent);
        if (shape[k] < 0) shape[k] = extent_from_arguments(call, extent);
        if (shape[k] >= 0) continue;
        if (open >= 0)
            fail(EXIT_ERROR, "raw elements do not tell the shape of '%s': give the size %s, as in %s=1024",
                 parameter->name, extent, extent);
        shape[open = k] = ARR_UNKNOWN;
    }
    return open;
}

/* ---- The elements */

static arr_array *map_raw(Call *call, const char *path, const arr_parameter *parameter, int64_t *shape,
                          int open, Npy *file) {
    const char *problem = npy_open_raw(file, path, parameter->type);
    if (problem) fail(EXIT_ERROR, "cannot read %s: %s", path, problem);
    size_t unit = arr_type_size(parameter->type);
    for (int k = 0; k < parameter->rank; k++)
        if (k != open && ckd_mul(&unit, unit, shape[k]))
            fail(EXIT_ERROR, "the shape of '%s' is too large", parameter->name);
    size_t count = open < 0 ? 1 : unit ? file->mapped / unit : 0;
    if (count * unit != file->mapped)
        fail(EXIT_ERROR, "cannot read %s: it has %zu bytes, and the shape of '%s' needs %s%zu", path,
             file->mapped, parameter->name, open < 0 ? "" : "a multiple of ", unit);
    if (open >= 0) shape[open] = (int64_t)count;
    return arr_array_wrap(call->context, parameter->type, parameter->rank, shape, NULL, file->data, ARR_HOST);
}

static int64_t read_stream(void *to, size_t bytes, void *env) { return read((int)(intptr_t)env, to, bytes); }

/* The stream stays open until the command ends. */
static arr_array *open_stream(Call *call, const char *path, const arr_parameter *parameter,
                              const int64_t *shape) {
    bool is_input = is_standard(path);
    if (has_company())
        fail(EXIT_ERROR, "ranks cannot share the stream %s: '%s' needs a file", path, parameter->name);
    if (is_input && call->reads_input) fail(EXIT_USAGE, "only one argument can come from standard input");
    call->reads_input |= is_input;
    int stream = is_input ? STDIN_FILENO : open(path, O_RDONLY);
    if (stream < 0) fail(EXIT_ERROR, "cannot read %s: %s", path, strerror(errno));
    fcntl(stream, F_SETPIPE_SZ, PIPE_BYTES); /* so that a pipe's writer goes on during a chunk's work */
    return arr_array_source(call->context, is_input ? "standard input" : path, parameter->type,
                            parameter->rank, shape, read_stream, (void *)(intptr_t)stream);
}

arr_array *load_raw(Call *call, Words words, int index, const char *path) {
    const arr_parameter *parameter = arr_program_parameter(call->program, index);
    if (!parameter->typed)
        fail(EXIT_ERROR, "'%s' needs a declared type to be read from raw elements", parameter->name);
    int64_t shape[ARR_MAX_RANK];
    int open = find_shape(call, words, parameter, shape);
    struct stat info;
    if (!is_standard(path) && stat(path, &info) == 0 && S_ISREG(info.st_mode))
        return map_raw(call, path, parameter, shape, open, &call->files[index]);
    if (open > 0)
        fail(EXIT_ERROR, "a stream does not tell the shape of '%s': give the size %s, as in %s=1024",
             parameter->name, parameter->extents[open], parameter->extents[open]);
    return open_stream(call, path, parameter, shape);
}
