#include "runtime/foreign/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool load(const SharedLibrary *library, Error *error) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return error_set(error, NOWHERE, "this needs %s (%s), which cannot be loaded: %s", library->title,
                         library->file, dlerror());
    for (const Symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *function = dlsym(handle, symbol->name);
        if (!function)
            return error_set(error, NOWHERE, "this needs a newer %s: %s lacks %s", library->title,
                             library->file, symbol->name);
        memcpy(symbol->pointer, (const void *)&function, sizeof function);
    }
    return true;
}

bool library_load(SharedLibrary *library, Error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool loaded = library->loaded = library->loaded || load(library, error);
    pthread_mutex_unlock(&lock);
    return loaded;
}

const char *library_path(const SharedLibrary *library) {
    Dl_info info;
    return dladdr(*(void **)library->symbols->pointer, &info) ? info.dli_fname : library->file;
}
