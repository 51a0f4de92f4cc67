/* Lists the devices, and chooses one by name. */
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

static int gpu_count(void) { return cuda_count(&(Error){0}); }

int arr_device_count(void) { return gpu_count() + 1; }

bool arr_device_describe(int index, arr_device_info *info) {
    int gpus = gpu_count();
    if (!info || index < 0 || index > gpus) return false;
    if (index < gpus) return cuda_describe(index, info, &(Error){0});
    *info = cpu_describe();
    return true;
}

/* The best is the first of those with the most multiprocessors. */
static Device *open_best_gpu(Error *error) {
    int count = cuda_count(error), best = 0, most = 0;
    for (int index = 0; index < count; index++) {
        arr_device_info info;
        if (!cuda_describe(index, &info, error)) return NULL;
        if (info.processors > most) best = index, most = info.processors;
    }
    return count ? cuda_open(best, error) : NULL;
}

static Device *open_gpu(int index, Error *error) {
    int count = cuda_count(error);
    if (index < count) return cuda_open(index, error);
    error_set(error, NOWHERE, "there is no device cuda:%d; the last GPU is cuda:%d", index, count - 1);
    return NULL;
}

/* The N of "cuda:N", or -1. */
static int gpu_index(const char *name) {
    if (strncmp(name, "cuda:", 5) != 0) return -1;
    size_t digits = strspn(name + 5, "0123456789");
    return digits > 0 && digits < 9 && !name[5 + digits] ? (int)strtol(name + 5, NULL, 10) : -1;
}

Device *device_open(const char *name, Error *error) {
    if (!name) name = getenv("ARR_DEVICE");
    if (!name || !*name || strcmp(name, "auto") == 0) name = gpu_count() ? "cuda" : "cpu";
    if (strcmp(name, "cpu") == 0) return cpu_open(error);
    if (strcmp(name, "cuda") == 0) return open_best_gpu(error);
    if (gpu_index(name) >= 0) return open_gpu(gpu_index(name), error);
    error_set(error, NOWHERE, "unknown device '%s': use auto, cpu, cuda or cuda:N", name);
    return NULL;
}
