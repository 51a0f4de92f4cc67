/* Places in source text, and errors that name them. */
#pragma once

#include <setjmp.h>
#include <stddef.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Both count from 1; a column is a character, not a byte. */
typedef struct Position {
    int line, column;
} Position;

enum { MARK_BYTES = 256 };

typedef struct Source {
    const char *name, *text;
    size_t size;
    const Position *marks; /* NULL, or that of every MARK_BYTES-th byte, so that others are soon found */
} Source;

typedef struct Loc {
    const Source *source; /* NULL where there is no text, as in a graph built from C */
    size_t offset;
    const struct Caller *caller; /* how the function that it is in was reached; NULL in the entry */
} Loc;

typedef struct Caller {
    const char *function; /* that was called */
    Loc loc;
} Caller;

enum { MOST_NOTES = 6 }; /* an error shows the innermost callers */

#define NOWHERE ((Loc){0})

/* The first error sticks until it is cleared. A zeroed Error is a clear one. */
typedef struct Error {
    bool failed;
    Loc loc;
    char message[1024];
    jmp_buf *handler;
} Error;

/* Records an error and gives false, for `return error_set(...)`. */
bool error_set(Error *error, Loc loc, const char *format, ...) PRINTF_LIKE(3);

/* Records an error and unwinds to the nearest error_catch. Code that throws keeps its memory in arenas. */
[[noreturn]] void error_throw(Error *error, Loc loc, const char *format, ...) PRINTF_LIKE(3);

/* Runs `body`, and tells whether it ended with no error. */
bool error_catch(Error *error, void (*body)(void *), void *env);

void error_clear(Error *error);

Position loc_position(Loc loc);

/* Writes "file:line:column: error: message", then the line and a caret under the place, then a note for each
 * call that led there. */
void error_format(const Error *error, char *out, size_t size);
