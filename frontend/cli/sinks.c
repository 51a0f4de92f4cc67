/* The files that -o names. Each is a draft until the whole run has succeeded. */
#include "frontend/cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Ending early */

static Destination *volatile unfinished; /* a list that ends with one that has no path */

static void remove_drafts(void) {
    for (const Destination *to = unfinished; to && to->path; to++)
        if (to->draft) unlink(to->draft);
}

/* Ends by the signal itself, so that a shell sees why. */
static void on_signal(int number) {
    const char *text = number == SIGPIPE ? ""
                       : number == SIGBUS
                           ? "arr: error: an input file was cut short, or failed, while it was read\n"
                           : "\narr: error: interrupted\n";
    remove_drafts();
    if (write(STDERR_FILENO, text, strlen(text)) < 0 || number == SIGBUS) _exit(EXIT_ERROR);
    signal(number, SIG_DFL);
    raise(number);
}

void end_cleanly(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGBUS};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (signal(numbers[i], on_signal) == SIG_IGN) signal(numbers[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead */
    atexit(remove_drafts);
}

/* ---- Callbacks */

static bool begin_npy(arr_type type, int rank, const int64_t *shape, void *env) {
    Destination *to = env;
    to->tensor = (Tensor){type, rank};
    for (int k = 0; k < rank; k++) to->tensor.shape[k] = shape[k];
    bool is_patched = rank && shape[0] == ARR_UNKNOWN;
    if (is_patched && ftell(to->output.file) < 0) return false;
    to->header_size = npy_write_header(to->output.file, &to->tensor, 0);
    return !ferror(to->output.file);
}

static bool write_npy(const void *data, size_t bytes, void *env) {
    const Destination *to = env;
    npy_write_elements(to->output.file, to->tensor.type, data, bytes);
    return !ferror(to->output.file);
}

static bool end_npy(int64_t length, void *env) {
    Destination *to = env;
    if (to->tensor.shape[0] == ARR_UNKNOWN) {
        to->tensor.shape[0] = length;
        if (fseek(to->output.file, 0, SEEK_SET) != 0) return false;
        npy_write_header(to->output.file, &to->tensor, to->header_size);
    }
    return !ferror(to->output.file) && fflush(to->output.file) == 0;
}

static bool write_raw(const void *data, size_t bytes, void *env) {
    FILE *file = ((const Destination *)env)->output.file;
    return fwrite(data, 1, bytes, file) == bytes && fflush(file) == 0;
}

/* ---- Lifetimes */

static bool is_standard(const char *path) { return strcmp(path, "-") == 0; }

void check_destinations(const Options *options) {
    Words paths = options->outputs;
    check_encodings(options);
    for (int i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *extension = file_extension(path);
        if (!is_raw(path) && !find_format(path) && (!extension || strcasecmp(extension, ".npy") != 0))
            fail(EXIT_USAGE, "cannot write %s: unknown format; expected " FORMAT_LIST ", or -", path);
        for (int k = 0; k < i && strncmp(path, "/dev/", strlen("/dev/")) != 0; k++)
            if (strcmp(path, paths.items[k]) == 0) fail(EXIT_USAGE, "-o %s is given twice", path);
    }
}

Destination *open_destinations(const Options *options, const Call *call, arr_sink *sinks) {
    Words paths = options->outputs;
    Destination *all = unfinished = allocate(paths.count + 1, sizeof *all);
    for (int i = 0; i < paths.count; i++) {
        Destination *to = &all[i];
        const char *path = to->path = paths.items[i];
        to->output.file = stdout;
        if (!is_standard(path)) open_output(&to->output, path);
        if (to->output.draft) to->draft = strcpy(allocate(strlen(to->output.draft) + 1, 1), to->output.draft);
        sinks[i] = is_raw(path)
                       ? (arr_sink){is_standard(path) ? "the output" : path, .write = write_raw, .env = to}
                       : (arr_sink){path, begin_npy, write_npy, end_npy, to};
        if (find_format(path)) sinks[i] = encoding_sink(to, options, call);
    }
    return all;
}

void close_destinations(Destination *all) {
    for (Destination *to = all; to->path; to++)
        if (!is_standard(to->path)) close_output(&to->output, to->path);
    unfinished = NULL;
    for (Destination *to = all; to->path; to++) free(to->draft);
    free(all);
}
