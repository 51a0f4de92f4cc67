/* The names in a built library. Each is NAME_ and a word, and none may mean anything else to C or C++. */
#include "frontend/aot/aot.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <gnu/lib-names.h>
#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Patterns for the words that header.c uses, and for whole names that the languages or the runtime do. */
static const char *const own_words[] = {"open",    "close", "error", "free",
                                        "context", "c64",   "c128",  "[biufc]*[0-9l]_[1-8]d"};
static const char *const reserved[] = {
    "*_t",       "*_cast",   "static_assert", "thread_local", "typeof_unqual", "co_await",
    "co_return", "co_yield", "and_eq",        "not_eq",       "or_eq",         "xor_eq",
    "va_list",   "va_start", "va_arg",        "va_copy",      "va_end"};

static bool matches_any(const char *name, const char *const *patterns, int count) {
    for (int k = 0; k < count; k++)
        if (fnmatch(patterns[k], name, 0) == 0) return true;
    return false;
}

/* Those that the library calls, or that they call. It would take their place. */
static bool is_in_system_library(const char *name) {
    void *library = dlopen(LIBM_SO, RTLD_LAZY);
    bool found = library && dlsym(library, name);
    if (library) dlclose(library);
    return found;
}

/* A name in capitals may be a macro, such as INT8_MAX. */
static bool is_reserved(const char *name) {
    bool like_a_macro = !strpbrk(name, LOWER) && name[strlen(name) - 1] != '_';
    return like_a_macro || matches_any(name, reserved, COUNT_OF(reserved)) || is_in_system_library(name);
}

void name_product(Product *p) {
    Arena *arena = p->arena;
    const char *slash = strrchr(p->path, '/');
    p->file = slash ? slash + 1 : p->path;
    p->folder = arena_printf(arena, "%s%.*s", *p->path == '/' ? "" : "./", (int)(p->file - p->path), p->path);
    if (fnmatch("lib[" LETTERS "]*.so", p->file, 0) != 0 || p->file[strspn(p->file, LETTERS "0123456789_-.")])
        error_throw(arena->error, NOWHERE,
                    "the library must be called libNAME.so, with a NAME of letters, digits, '_', '-' and '.' "
                    "that starts with a letter: not '%s'",
                    p->file);
    char *name =
        arena_printf(arena, "%.*s", (int)(strlen(p->file) - strlen("lib.so")), p->file + strlen("lib"));
    p->header = arena_printf(arena, "%s.h", name);
    for (char *mark; (mark = strpbrk(name, "-."));) *mark = '_';
    p->name = name;

    bool taken = strcmp(name, "arr") == 0 || strcmp(name, "arr_built") == 0;
    for (int k = 0; k < COUNT_OF(own_words); k++)
        taken |= is_reserved(arena_printf(arena, "%s_%s", name, own_words[k]));
    if (taken)
        error_throw(arena->error, NOWHERE,
                    "choose another name for the library: names that start with %s_ are in use", name);
}

static bool is_taken(const Product *p, const char *symbol) {
    EACH (export, p->exports)
        if (strcmp(export->symbol, symbol) == 0) return true;
    return matches_any(symbol + strlen(p->name) + 1, own_words, COUNT_OF(own_words)) || is_reserved(symbol);
}

const char *symbol_for(const Product *p, const char *function) {
    const char *symbol = arena_printf(p->arena, "%s_%s", p->name, function);
    while (is_taken(p, symbol)) symbol = arena_printf(p->arena, "%s_", symbol);
    return symbol;
}
