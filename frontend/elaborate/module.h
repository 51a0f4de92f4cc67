/* Modules: source files with their imports, parsed, and the names that they define. */
#pragma once

#include "frontend/syntax/ast.h"
#include "runtime/base/map.h"

typedef struct Module Module;

/* One name that a top-level `fn` or `let` defines. */
typedef struct Definition {
    const char *name;
    const Ast *ast;
    const Module *module;
    const struct Definition *shadowed; /* the one before it with this name, in its module or an import */
    int depth;                         /* how many those are */
} Definition;

struct Module {
    const Source *source;
    Asts items;
    Map names;                        /* the last Definition of each, imported ones included */
    LIST(const Definition *) visible; /* one for each of those names */
    bool library;                     /* its errors are reported at the user's call */
};

/* These give NULL, with the reason in the arena's error, on failure. `name` is the file name for messages and
 * imports. */
const Module *module_parse(Arena *arena, const char *name, const char *text, size_t size);
const Module *module_read(Arena *arena, const char *path);

/* A module whose one function, "eval", has these parameters, and `text` for the inside of its block. */
const Module *module_of_expression(Arena *arena, const char *text, const char *const *names, int count);

/* The files of frontend/library, as one module, which is parsed once and shared by all threads. Throws. */
const Module *module_library(Error *error);

/* What a name means inside the definition `from`, or at the end of the module if that is NULL: the nearest
 * definition above, or else the first below. Gives NULL if there is none. */
const Definition *module_find(const Module *module, const char *name, const Definition *from);
