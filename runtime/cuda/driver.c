/* Loads the CUDA driver, once. */
#include "runtime/cuda/driver.h"

#include <dlfcn.h>

#define QUOTED(text) #text

static Driver loaded;
static Error failure;
pthread_mutex_t driver_loading = PTHREAD_MUTEX_INITIALIZER;

bool driver_check(const Driver *driver, CUresult result, const char *call, Error *error) {
    if (result == CUDA_SUCCESS) return true;
    const char *reason = NULL;
    driver->cuGetErrorString(result, &reason);
    return error_set(error, NOWHERE, "%s failed: %s (CUDA error %d)", call,
                     reason ? reason : "no reason given", (int)result);
}

static void *find(void *library, const char *name) {
    void *function = dlsym(library, name);
    if (!function) error_set(&failure, NOWHERE, "the CUDA driver is too old: it lacks %s", name);
    return function;
}

/* The name has its version because plain libcuda.so may be the toolkit's stub. */
static void load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(&failure, NOWHERE, "cannot load the CUDA driver: %s", dlerror());
        return;
    }
#define X(name) loaded.name = (typeof(loaded.name))find(library, QUOTED(name));
    DRIVER_FUNCTIONS(X)
#undef X
    /* Its second version has the same type, but only came with CUDA 12.8. */
    loaded.cuEventElapsedTime = (typeof(loaded.cuEventElapsedTime))find(library, "cuEventElapsedTime");
    loaded.cuFuncGetParamInfo = (typeof(loaded.cuFuncGetParamInfo))dlsym(library, "cuFuncGetParamInfo");
    if (!failure.failed) driver_check(&loaded, loaded.cuInit(0), "cuInit", &failure);
}

const Driver *driver_load(Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!failure.failed) return &loaded;
    error_set(error, NOWHERE, "%s", failure.message);
    return NULL;
}
