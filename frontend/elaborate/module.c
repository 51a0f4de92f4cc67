/* Reads source files and follows their imports. */
#include "frontend/elaborate/module.h"
#include "frontend/elaborate/library.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IMPORT_DEPTH = 100, MAX_IMPORTED = 1 << 21, MAX_REDEFINITIONS = 1000 };

typedef struct Loader {
    Arena *arena;
    const char *name, *text; /* what was asked for; no text means a file */
    size_t size;
    const char *const *parameters;
    int count;
    const Module *loaded;

    Map files; /* by real path, so each is parsed once */
    int depth;
    int imported; /* names, counted at each import */
    char *buffer; /* for reading files; kept here so that a throw does not leak it */
} Loader;

static const Module being_loaded;

/* ---- Names */

static const Definition *last_named(const Module *module, const char *name) {
    return map_get(&module->names, name, strlen(name));
}

static void publish(Arena *arena, Module *module, const Definition *definition) {
    void **slot = map_slot(arena, &module->names, definition->name, strlen(definition->name));
    if (!*slot) PUSH(arena, module->visible, definition);
    *slot = (void *)definition;
}

static void define(Arena *arena, Module *module, const char *name, const Ast *ast) {
    const Definition *shadowed = last_named(module, name);
    if (shadowed && shadowed->module == module && shadowed->ast->kind == AST_FN && ast->kind == AST_FN)
        error_throw(arena->error, ast->loc, "the function '%s' is already defined, on line %d", name,
                    loc_position(shadowed->ast->loc).line);
    Definition definition = {name, ast, module, shadowed, shadowed ? shadowed->depth + 1 : 0};
    if (definition.depth > MAX_REDEFINITIONS)
        error_throw(arena->error, ast->loc, "'%s' is defined again too often: the limit is %d times", name,
                    MAX_REDEFINITIONS);
    publish(arena, module, COPY(arena, Definition, &definition, 1));
}

static void define_pattern(Arena *arena, Module *module, const Ast *pattern, const Ast *let) {
    if (pattern->kind == AST_NAME && !is_blank(pattern)) define(arena, module, pattern->text, let);
    EACH (item, pattern->items) define_pattern(arena, module, *item, let);
}

static void define_all(Arena *arena, Module *module, Asts items) {
    EACH (item, items) {
        if ((*item)->kind == AST_FN) define(arena, module, (*item)->text, *item);
        if ((*item)->kind == AST_LET) define_pattern(arena, module, (*item)->pattern, *item);
    }
}

const Definition *module_find(const Module *module, const char *name, const Definition *from) {
    const Definition *below = NULL;
    for (const Definition *d = last_named(module, name); d; d = d->shadowed) {
        if (!from || d->module != module || d->ast->loc.offset < from->ast->loc.offset) return d;
        if (d->ast != from->ast)
            below = d;
        else if (d->ast->kind == AST_FN)
            return d;
    }
    return below;
}

/* ---- Files */

static const Module *load_file(Loader *loader, const char *path, Loc loc);

static void import(Loader *loader, Module *module, const Ast *ast) {
    const char *importer = module->source->name, *slash = strrchr(importer, '/');
    int folder = slash && ast->text[0] != '/' ? (int)(slash + 1 - importer) : 0;
    if (++loader->depth > MAX_IMPORT_DEPTH)
        error_throw(loader->arena->error, ast->loc, "imports are nested more than %d deep", MAX_IMPORT_DEPTH);
    const Module *imported =
        load_file(loader, arena_printf(loader->arena, "%.*s%s", folder, importer, ast->text), ast->loc);
    loader->depth--;
    if ((loader->imported += imported->visible.count) > MAX_IMPORTED)
        error_throw(loader->arena->error, ast->loc, "too many names are imported: the limit is %d",
                    MAX_IMPORTED);
    EACH (first, imported->visible) publish(loader->arena, module, last_named(imported, (*first)->name));
}

static const Module *load_text(Loader *loader, const char *name, const char *text, size_t size) {
    Module *module = NEW(loader->arena, Module, 1);
    module->source = source_new(loader->arena, name, text, size);
    module->items = parse_file(loader->arena, module->source);
    EACH (item, module->items) {
        if ((*item)->kind == AST_IMPORT) import(loader, module, *item);
    }
    define_all(loader->arena, module, module->items);
    return module;
}

/* Reads one byte more than a source may have, so that a longer one is refused. */
static size_t read_file(Loader *loader, const char *path, Loc loc) {
    if (!loader->buffer && !(loader->buffer = malloc(MAX_SOURCE_BYTES + 1)))
        error_throw(loader->arena->error, loc, "out of memory");
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(loader->buffer, 1, MAX_SOURCE_BYTES + 1, file) : 0;
    int reason = errno;
    bool failed = !file || ferror(file);
    if (file) fclose(file);
    if (failed) error_throw(loader->arena->error, loc, "cannot read %s: %s", path, strerror(reason));
    return size;
}

static const Module *load_file(Loader *loader, const char *path, Loc loc) {
    char real[PATH_MAX];
    const char *key = realpath(path, real) ? real : path;
    void **slot = map_slot(loader->arena, &loader->files, key, strlen(key));
    if (*slot == &being_loaded)
        error_throw(loader->arena->error, loc, "this import recurs: %s imports itself, in a cycle", path);
    if (*slot) return *slot;
    *slot = (void *)&being_loaded;
    size_t size = read_file(loader, path, loc);
    return *slot = (void *)load_text(loader, path, loader->buffer, size);
}

static void load(void *env) {
    Loader *loader = env;
    loader->loaded = loader->text ? load_text(loader, loader->name, loader->text, loader->size)
                                  : load_file(loader, loader->name, NOWHERE);
}

static void load_expression(void *env) {
    Loader *loader = env;
    Arena *arena = loader->arena;
    Module *module = NEW(arena, Module, 1);
    module->source = source_new(arena, "<expression>", loader->text, strlen(loader->text));
    Ast *fn = NEW(arena, Ast, 1);
    *fn = (Ast){AST_FN, .text = "eval", .body = parse_block(arena, module->source)};
    fn->loc = fn->body->loc;
    for (int i = 0; i < loader->count; i++) {
        Ast name = {AST_NAME, fn->loc, .text = arena_printf(arena, "%s", loader->parameters[i])};
        Ast param = {AST_PARAM, fn->loc, .pattern = COPY(arena, Ast, &name, 1)};
        PUSH(arena, fn->items, COPY(arena, Ast, &param, 1));
    }
    check_parameters(arena, fn->items);
    define(arena, module, fn->text, fn);
    loader->loaded = module;
}

static const Module *attempt(void (*job)(void *), Loader loader) {
    error_catch(loader.arena->error, job, &loader);
    free(loader.buffer);
    return loader.loaded;
}

const Module *module_parse(Arena *arena, const char *name, const char *text, size_t size) {
    return attempt(load, (Loader){arena, .name = name, .text = text, .size = size});
}

const Module *module_read(Arena *arena, const char *path) {
    return attempt(load, (Loader){arena, .name = path});
}

const Module *module_of_expression(Arena *arena, const char *text, const char *const *names, int count) {
    return attempt(load_expression, (Loader){arena, .text = text, .parameters = names, .count = count});
}

static void load_library(void *env) {
    Loader *loader = env;
    Module *module = NEW(loader->arena, Module, 1);
    module->library = true;
    for (const Source *source = library_sources; source->name; source++)
        define_all(loader->arena, module, parse_file(loader->arena, source));
    loader->loaded = module;
}

const Module *module_library(Error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arena;
    static const Module *library;
    pthread_mutex_lock(&lock);
    arena.error = error;
    if (!library) library = attempt(load_library, (Loader){&arena});
    if (!library) arena_free(&arena);
    const Module *loaded = library;
    pthread_mutex_unlock(&lock);
    if (!loaded) error_throw(error, NOWHERE, "the library cannot be loaded");
    return loaded;
}
