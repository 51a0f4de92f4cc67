/* Writes a draft beside the file, and renames it when it is complete. */
#include "frontend/formats/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool finish(Output *output, bool ok) {
    int cause = errno;
    if (!ok && output->file && output->draft) unlink(output->draft);
    free(output->path);
    free(output->draft);
    *output = (Output){0};
    errno = cause;
    return ok;
}

bool output_open(Output *output, const char *path) {
    *output = (Output){0};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return (output->file = fopen(path, "wb")) != NULL;
    if (exists && access(path, W_OK) != 0) return false;

    char *draft;
    output->path = exists ? realpath(path, NULL) : strdup(path); /* a link stays a link */
    if (!output->path || asprintf(&draft, "%s.%d.part", output->path, getpid()) < 0)
        return finish(output, false);
    output->draft = draft;
    output->file = fopen(draft, "wbx");
    if (!output->file) return finish(output, false);
    if (exists) fchmod(fileno(output->file), old.st_mode & 0777);
    return true;
}

bool output_close(Output *output) {
    bool ok = !ferror(output->file);
    ok &= fclose(output->file) == 0;
    return finish(output, ok && (!output->draft || rename(output->draft, output->path) == 0));
}

void output_discard(Output *output) {
    fclose(output->file);
    finish(output, false);
}
