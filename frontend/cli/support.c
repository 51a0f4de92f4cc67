/* What every command needs: failing, memory, contexts and output files. */
#include "frontend/cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void fail(int status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("arr: error: ", stderr);
    vfprintf(stderr, format, args);
    fputs(status == EXIT_USAGE ? "\nSee 'arr --help'.\n" : "\n", stderr);
    va_end(args);
    exit(status);
}

void fail_on(const arr_context *context) {
    const char *text = arr_error(context);
    bool placed = strncmp(text, "error: ", strlen("error: ")) != 0;
    fprintf(stderr, "%s%s\n", placed ? "" : "arr: ", text);
    exit(EXIT_ERROR);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fail(EXIT_ERROR, "out of memory");
    return memory;
}

double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

arr_context *open_context(const char *device) {
    arr_context *context = arr_context_new(device);
    if (!context) fail_on(NULL);
    return context;
}

arr_context *open_chosen_context(const Options *options) {
    arr_context *context = open_context(options->device);
    for (int i = 0; i < options->plugins.count; i++)
        if (!arr_plugin_load(context, options->plugins.items[i])) fail_on(context);
    return context;
}

void open_output(Output *output, const char *path) {
    if (!output_open(output, path)) fail(EXIT_ERROR, "cannot write %s: %s", path, strerror(errno));
}

void close_output(Output *output, const char *path) {
    if (!output_close(output)) fail(EXIT_ERROR, "cannot write %s: %s", path, strerror(errno));
}

void free_arrays(arr_array **arrays, int count) {
    for (int i = 0; i < count; i++) {
        arr_array_free(arrays[i]);
        arrays[i] = NULL;
    }
}

Tensor read_tensor(const arr_array *array) {
    Tensor tensor = {.type = arr_array_type(array), .rank = arr_array_rank(array)};
    for (int axis = 0; axis < tensor.rank; axis++) tensor.shape[axis] = arr_array_shape(array)[axis];
    void *data = allocate(arr_array_size(array), arr_type_size(tensor.type));
    if (arr_array_read(array, data))
        tensor.data = data;
    else
        free(data);
    return tensor;
}
