/* What has been defined at the prompt. Each call prints its results or its error, and one that fails changes
 * nothing. */
#pragma once

#include "frontend/cli/cli.h"
#include "runtime/base/arena.h"

/* A statement that is replayed before each new one; or a name for an array that has been stored. */
typedef struct Line {
    const char *text; /* NULL once nothing can read it */
    const char *name;
    arr_array *array;
} Line;

typedef LIST(const char *) Names;

typedef struct Name {
    const char *text;
    bool is_var;
} Name;

typedef struct Session {
    const Options *options;
    arr_context *context;
    Error error;
    Arena arena;
    const char *imports;
    LIST(Line) lines;
    LIST(Name) names;
    int rate; /* of the last sound that was read, or 0 */
} Session;

void session_open(Session *s, const Options *options);
void session_close(Session *s);

/* Whether the text stops in the middle of a statement. */
bool session_wants_more(Session *s, const char *text);

bool session_enter(Session *s, const char *text);
bool session_save(Session *s, const char *path, const char *expression, const char *colormap);

/* What is imported, for the caller to free; or NULL. */
arr_module *session_module(Session *s);
