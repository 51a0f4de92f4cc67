/* What every command needs: failing, memory, contexts and output files. */
#include "frontend/cli/cli.h"
#include "frontend/formats/literal.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* ---- Errors */

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* A line is a message, which starts with its place; or else, indented, a quotation or a caret. */
static void print_coloured(const char *line, int size) {
    const char *note = memmem(line, size, "note: ", 6), *error = memmem(line, size, "error: ", 7);
    const char *label = *line == ' ' ? NULL : error && (!note || error < note) ? error : note;
    if (label) {
        int place = (int)(label - line), word = label == error ? 6 : 5;
        fprintf(stderr, "\33[1m%.*s\33[%dm%.*s\33[0m%.*s\n", place, line, label == error ? 31 : 36, word,
                label, size - place - word, label + word);
    } else {
        bool is_caret = (int)strspn(line, " \t") == size - 1 && line[size - 1] == '^';
        fprintf(stderr, is_caret ? "\33[1;32m%.*s\33[0m\n" : "%.*s\n", size, line);
    }
}

void print_error(const char *text) {
    if (strncmp(text, "error: ", strlen("error: ")) == 0) fputs("arr: ", stderr);
    if (!wants_colour()) {
        fprintf(stderr, "%s\n", text);
        return;
    }
    for (const char *end; *text; text = end + (*end != 0)) {
        end = strchrnul(text, '\n');
        print_coloured(text, (int)(end - text));
    }
}

void fail(int status, const char *format, ...) {
    char text[8192] = "error: ";
    va_list args;
    va_start(args, format);
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, args);
    va_end(args);
    if (status == EXIT_USAGE)
        snprintf(text + strlen(text), sizeof text - strlen(text), "\nSee 'arr --help'.");
    end_with(status, text);
}

void fail_with(const char *text) { end_with(EXIT_ERROR, text); }

void fail_on(const arr_context *context) { fail_with(arr_error(context)); }

/* ---- The rest */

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

/* Only a command that just prints may end in silence when its reader leaves. */
void open_output(Output *output, const char *path) {
    signal(SIGPIPE, SIG_IGN);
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

bool print_array(const arr_array *array) {
    Tensor tensor = read_tensor(array);
    if (!tensor.data) return false;
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) /* only a terminal has a size */
        literal_display(stdout, &tensor, window.ws_col ? window.ws_col : 80);
    else
        literal_print(stdout, &tensor);
    free((void *)tensor.data);
    return true;
}
