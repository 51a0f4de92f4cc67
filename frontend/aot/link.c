/* Has the C compiler link a built library, in a folder beside it that it leaves once it is whole. */
#include "frontend/aot/aot.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_FOUND = 127 }; /* the shell's status */

/* The runtime as one object file, which shows only the calls of runtime/built.h. It is made by runtime.sh. */
extern const Blob runtime_object;

typedef enum Part { SOURCE, RUNTIME, LOG, HEADER, LIBRARY, PART_COUNT } Part;

typedef struct Workshop {
    const Product *p;
    char *folder;
    const char *paths[PART_COUNT];
} Workshop;

[[noreturn]] static void cannot_write(const Product *p, const char *path) {
    error_throw(p->arena->error, NOWHERE, "cannot write %s: %s", path, strerror(errno));
}

static const char *header_path(const Product *p) {
    return arena_printf(p->arena, "%s%s", p->folder, p->header);
}

/* Gives "" for a file that cannot be read. */
static const char *start_of_file(Arena *arena, const char *path) {
    enum { MOST = 700 };
    char *text = NEW(arena, char, MOST + 1);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0 && read(file, text, MOST) < 0) *text = '\0';
    if (file >= 0) close(file);
    return text;
}

void check_destination(const Product *p) {
    const char *header = header_path(p);
    if (access(p->folder, W_OK) != 0) cannot_write(p, p->path);
    if (access(header, F_OK) == 0 &&
        strncmp(start_of_file(p->arena, header), HEADER_MARK, strlen(HEADER_MARK)) != 0)
        error_throw(p->arena->error, NOWHERE,
                    "%s is in the way of the header, and arr build did not write it", header);
}

static void write_part(const Workshop *w, Part part, Blob contents) {
    FILE *file = fopen(w->paths[part], "wbe");
    bool whole = file && fwrite(contents.bytes, 1, contents.size, file) == contents.size;
    if (!file || fclose(file) != 0 || !whole) cannot_write(w->p, w->p->path);
}

static void write_text(const Workshop *w, Part part, const char *text) {
    write_part(w, part, (Blob){text, strlen(text)});
}

/* The shell splits $CC into words, as make's does. The paths reach it only as arguments. */
static int run_compiler(const Workshop *w) {
    const char *words[] = {
        "sh",
        "-c",
        "exec ${CC:-cc} \"$@\"",
        "sh",
        "-shared",
        "-fPIC",
        "-O1",
        "-s",
        "-w",
        w->paths[SOURCE],
        w->paths[RUNTIME],
        "-o",
        w->paths[LIBRARY],
        arena_printf(w->p->arena, "-Wl,-soname,%s,--gc-sections,--as-needed,-z,nodelete", w->p->file),
        "-lm",
        NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, w->paths[LOG], O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int cause = posix_spawn(&child, "/bin/sh", &actions, NULL, (char *const *)words, environ), status = 0;
    posix_spawn_file_actions_destroy(&actions);
    if (cause) error_throw(w->p->arena->error, NOWHERE, "cannot start the C compiler: %s", strerror(cause));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void make_parts(void *env) {
    Workshop *w = env;
    const Product *p = w->p;
    static const char *const names[] = {"library.c", "runtime.o", "log", "library.h", "library.so"};
    for (int k = 0; k < PART_COUNT; k++) w->paths[k] = arena_printf(p->arena, "%s/%s", w->folder, names[k]);
    const char *header = write_header(p), *header_place = header_path(p);
    write_text(w, HEADER, header);
    write_text(w, SOURCE, arena_printf(p->arena, "%s%s", header, write_wrappers(p)));
    write_part(w, RUNTIME, runtime_object);

    int status = run_compiler(w);
    const char *log = start_of_file(p->arena, w->paths[LOG]);
    if (status == NOT_FOUND)
        error_throw(
            p->arena->error, NOWHERE,
            "no linker was found: building a library needs a C compiler, so install gcc or clang, or set CC");
    if (status != 0 || access(w->paths[LIBRARY], F_OK) != 0)
        error_throw(p->arena->error, NOWHERE, "the C compiler could not link the library:\n%s", log);
    if (rename(w->paths[LIBRARY], p->path) != 0) cannot_write(p, p->path);
    if (rename(w->paths[HEADER], header_place) != 0) cannot_write(p, header_place);
}

void link_product(const Product *p) {
    Workshop w = {p, arena_printf(p->arena, "%s.arr-build-XXXXXX", p->folder)};
    if (!mkdtemp(w.folder)) cannot_write(p, p->path);
    error_catch(p->arena->error, make_parts, &w);
    for (int k = 0; k < PART_COUNT && w.paths[k]; k++) unlink(w.paths[k]);
    rmdir(w.folder);
}
