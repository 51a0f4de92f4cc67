/* Writes the files of $ARR_DUMP, so that no other process ever sees half of one. */
#include "compiler/codegen/backend.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    bool whole = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && whole;
}

void dump_file(Gen *g, const char *folder, const char *name, const void *bytes, size_t size) {
    const char *path = arena_printf(g->arena, "%s/%s", folder, name);
    const char *draft = arena_printf(g->arena, "%s.%d", path, (int)gettid());
    mkdir(folder, 0777); /* if this matters, the write fails too */
    if (write_file(draft, bytes, size) && rename(draft, path) == 0) return;
    int cause = errno;
    remove(draft);
    gen_fail(g, "cannot write %s for ARR_DUMP: %s", path, strerror(cause));
}
