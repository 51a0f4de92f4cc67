/* Shared libraries that are loaded on first use, so that only the programs that call one need it. */
#pragma once

#include "runtime/base/error.h"

typedef struct Symbol {
    const char *name;
    void *pointer; /* to the function pointer that it fills */
} Symbol;

typedef struct SharedLibrary {
    const char *title, *file;
    const Symbol *symbols; /* up to a zeroed one */
    bool loaded;
} SharedLibrary;

#define SPELLED(text) #text
#define EXPANDED(text) SPELLED(text)

#define LIBRARY_FIELD(name) typeof(name) *name;
#define LIBRARY_SYMBOL(name) {SPELLED(name), &api.name},

/* Defines `api`, which has a field for each of FUNCTIONS with the type that the library's header gives it.
 * Where the header renames a function, the field and its symbol follow. */
#define DEFINE_API(FUNCTIONS)                                                                                \
    static struct {                                                                                          \
        FUNCTIONS(LIBRARY_FIELD)                                                                             \
    } api
#define SYMBOLS_OF(FUNCTIONS) ((const Symbol[]){FUNCTIONS(LIBRARY_SYMBOL){0}})

bool library_load(SharedLibrary *library, Error *error); /* from any thread */
const char *library_path(const SharedLibrary *library);  /* once it is loaded */
