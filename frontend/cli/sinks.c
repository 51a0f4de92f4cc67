/* The files that -o names. Each is a draft until the whole run has succeeded. */
#include "frontend/cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Ending early */

static Destination *volatile unfinished; /* a list that ends with one that has no path */
static volatile sig_atomic_t is_quiet;   /* it is enough that the first rank speaks */

static void remove_drafts(void) {
    for (const Destination *to = unfinished; to && to->path; to++)
        if (to->draft) unlink(to->draft);
}

/* Ends by the signal itself, so that a shell sees why. */
static void on_signal(int number) {
    const char *text = number == SIGBUS
                           ? "arr: error: an input file was cut short, or failed, while it was read\n"
                       : number == SIGPIPE || is_quiet ? ""
                                                       : "\narr: error: interrupted\n";
    remove_drafts();
    if (write(STDERR_FILENO, text, strlen(text)) < 0 || number == SIGBUS) _exit(EXIT_ERROR);
    signal(number, SIG_DFL);
    raise(number);
}

void end_cleanly(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGBUS};
    is_quiet = !is_first_rank();
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (signal(numbers[i], on_signal) == SIG_IGN) signal(numbers[i], SIG_IGN);
    atexit(remove_drafts);
}

/* ---- Callbacks */

void note_shape(Destination *to, arr_type type, int rank, const int64_t *shape) {
    to->tensor = (Tensor){type, rank};
    for (int k = 0; k < rank; k++) to->tensor.shape[k] = shape[k];
    to->element_size = arr_type_size(type);
}

static bool begin_raw(arr_type type, int rank, const int64_t *shape, void *env) {
    note_shape(env, type, rank, shape);
    return true;
}

/* Every rank writes the same header. */
static bool begin_npy(arr_type type, int rank, const int64_t *shape, void *env) {
    Destination *to = env;
    note_shape(to, type, rank, shape);
    if (type == ARR_BF16) to->element_size = sizeof(float);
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

static bool seek_row(int64_t row, void *env) {
    const Destination *to = env;
    off_t offset = row * (off_t)to->element_size;
    for (int k = 1; k < to->tensor.rank; k++) offset *= to->tensor.shape[k];
    return fseeko(to->output.file, to->header_size + offset, SEEK_SET) == 0;
}

/* ---- Lifetimes */

void check_destinations(const Options *options) {
    Words paths = options->outputs;
    check_encodings(options);
    for (int i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (!is_raw(path) && !is_known_file(path))
            fail(EXIT_USAGE,
                 "cannot write %s: unknown format; expected " FORMAT_LIST "; or for raw elements, .bin or -",
                 path);
        for (int k = 0; k < i && strncmp(path, "/dev/", strlen("/dev/")) != 0; k++)
            if (strcmp(path, paths.items[k]) == 0) fail(EXIT_USAGE, "-o %s is given twice", path);
    }
}

static void note_draft(Destination *to, const char *draft) {
    to->draft = strcpy(allocate(strlen(draft) + 1, 1), draft);
}

/* The first rank has opened the destination. All write their parts of a .npy or .bin file, and it alone
 * anything else. */
static void share_destination(Destination *to, arr_sink *sink) {
    char draft[PATH_MAX] = "";
    if (to->draft && !find_format(to->path)) snprintf(draft, sizeof draft, "%s", to->draft);
    share_from_first_rank(draft, sizeof draft);
    if (*draft) sink->seek = seek_row;
    if (is_first_rank()) return;
    if (!*draft) {
        sink->write = NULL;
        return;
    }
    note_draft(to, draft);
    if (!(to->output.file = fopen(draft, "r+b")))
        fail(EXIT_ERROR, "cannot write %s, which all ranks must be able to reach: %s", to->path,
             strerror(errno));
}

Destination *open_destinations(const Options *options, const Call *call, arr_sink *sinks) {
    Words paths = options->outputs;
    Destination *all = unfinished = allocate(paths.count + 1, sizeof *all);
    for (int i = 0; i < paths.count; i++) {
        Destination *to = &all[i];
        const char *path = to->path = paths.items[i];
        to->output.file = stdout;
        if (!is_standard(path) && is_first_rank()) open_output(&to->output, path);
        if (to->output.draft) note_draft(to, to->output.draft);
        sinks[i] = is_raw(path)
                       ? (arr_sink){is_standard(path) ? "the output" : path, begin_raw, write_raw, .env = to}
                       : (arr_sink){path, begin_npy, write_npy, end_npy, to};
        if (find_format(path)) sinks[i] = encoding_sink(to, options, call);
        sinks[i].concurrent = true;
        if (has_company()) share_destination(to, &sinks[i]);
    }
    return all;
}

static void close_files(Destination *all) {
    for (Destination *to = all; to->path; to++)
        if (to->output.file != stdout) close_output(&to->output, to->path);
}

/* The first rank gives a draft its name, so it goes last. */
void close_destinations(Destination *all) {
    if (!is_first_rank()) close_files(all);
    meet_ranks();
    if (is_first_rank()) close_files(all);
    unfinished = NULL;
    for (Destination *to = all; to->path; to++) free(to->draft);
    free(all);
}
