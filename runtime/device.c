/* Lists the devices, and chooses one by name or by its properties. */
#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GPUS = 64, MAX_NAMES = 256, CPU = -1 };

static thread_local char default_names[MAX_NAMES];

/* ---- Candidates */

/* Devices in an order of preference: each is a GPU's index, or CPU. */
typedef struct Candidates {
    int count, items[MAX_GPUS];
} Candidates;

/* The best GPU is the first of those with the most multiprocessors. */
static Candidates ranked_gpus(Error *error) {
    Candidates gpus = {0};
    int processors[MAX_GPUS], count = cuda_count(error);
    for (int index = 0; index < count && index < MAX_GPUS; index++) {
        arr_device_info info = {0};
        if (count > 1 && !cuda_describe(index, &info, error)) continue;
        processors[index] = info.processors;
        int place = gpus.count++;
        for (; place > 0 && processors[gpus.items[place - 1]] < info.processors; place--)
            gpus.items[place] = gpus.items[place - 1];
        gpus.items[place] = index;
    }
    return gpus;
}

static Candidates numbered_gpu(int index, Error *error) {
    int count = cuda_count(error);
    if (index < count) return (Candidates){1, {index}};
    error_set(error, NOWHERE, "there is no device cuda:%d; the last GPU is cuda:%d", index, count - 1);
    return (Candidates){0};
}

static int gpu_count(void) { return cuda_count(&(Error){0}); }

/* ---- Names. Each ends at a comma, or with its text. */

static size_t name_size(const char *name) { return strcspn(name, ","); }

static const char *next_name(const char *name) {
    const char *comma = strchr(name, ',');
    return comma ? comma + 1 : NULL;
}

static bool name_is(const char *name, const char *word) {
    return name_size(name) == strlen(word) && strncmp(name, word, strlen(word)) == 0;
}

/* The N of "cuda:N", or -1. */
static int gpu_index(const char *name) {
    if (strncmp(name, "cuda:", 5) != 0) return -1;
    size_t digits = strspn(name + 5, "0123456789");
    return digits > 0 && digits < 9 && name_size(name) == 5 + digits ? (int)strtol(name + 5, NULL, 10) : -1;
}

static bool check_names(const char *names, Error *error) {
    for (const char *name = names; name; name = next_name(name))
        if (!name_is(name, "auto") && !name_is(name, "cpu") && !name_is(name, "cuda") && gpu_index(name) < 0)
            return error_set(error, NOWHERE, "unknown device '%.*s': use auto, cpu, cuda or cuda:N",
                             (int)name_size(name), name);
    return true;
}

static Candidates candidates_for(const char *name, Error *error) {
    if (name_is(name, "cpu") || (name_is(name, "auto") && !gpu_count())) return (Candidates){1, {CPU}};
    return gpu_index(name) < 0 ? ranked_gpus(error) : numbered_gpu(gpu_index(name), error);
}

/* Tells whether a candidate will do, and if not may say why. */
typedef bool Trial(int candidate, void *env, Error *error);

/* Goes name by name, so that the driver is not loaded if the CPU comes first. If none will do, the first
 * reason is the error. */
static bool try_from(const char *names, int turn, Trial *trial, void *env, Error *error) {
    if (!names) names = *default_names ? default_names : getenv("ARR_DEVICE");
    if (!names || !*names) names = "auto";
    if (!check_names(names, error)) return false;
    for (const char *name = names; name; name = next_name(name)) {
        Candidates candidates = candidates_for(name, error);
        for (int k = 0; k < candidates.count; k++)
            if (trial(candidates.items[(turn + k) % candidates.count], env, error)) {
                error_clear(error);
                return true;
            }
    }
    return false;
}

static bool try_each(const char *names, Trial *trial, void *env, Error *error) {
    return try_from(names, 0, trial, env, error);
}

/* ---- Trials */

static bool opens(int candidate, void *device, Error *error) {
    Device **opened = (Device **)device;
    *opened = candidate == CPU ? cpu_open(error) : cuda_open(candidate, error);
    return *opened;
}

Device *device_open(const char *names, int turn, Error *error) {
    Device *device = NULL;
    try_from(names, turn, opens, (void *)&device, error);
    return device;
}

static bool describe(int candidate, arr_device_info *info, Error *error) {
    if (candidate != CPU) return cuda_describe(candidate, info, error);
    *info = cpu_describe();
    return true;
}

typedef struct Search {
    arr_device_needs needs;
    int found;
    arr_device_info info;
} Search;

static bool suits(int candidate, void *env, Error *error) {
    Search *search = env;
    const arr_device_needs *needs = &search->needs;
    const arr_device_info *info = &search->info;
    search->found = candidate;
    if (!describe(candidate, &search->info, error)) return false;
    if (info->compute_mode == ARR_COMPUTE_PROHIBITED)
        return error_set(error, NOWHERE, "the compute mode of %s prohibits its use", info->id);
    return info->capability >= needs->capability && info->processors >= needs->processors &&
           info->memory >= needs->memory && info->shared_per_block >= needs->shared_per_block &&
           info->ecc >= needs->ecc;
}

/* ---- The public calls */

static bool give(const arr_device_info *found, arr_device_info *info, Error *error) {
    if (!info) return error_set(error, NOWHERE, "there is nowhere to describe the device to");
    *info = *found;
    return true;
}

int arr_device_count(void) { return gpu_count() + 1; }

bool arr_device_describe(int index, arr_device_info *info) {
    Error *error = context_begin(NULL);
    int gpus = gpu_count();
    arr_device_info found;
    if (index < 0 || index > gpus)
        error_set(error, NOWHERE, "there is no device number %d; the last is %d", index, gpus);
    return (!error->failed && describe(index < gpus ? index : CPU, &found, error) &&
            give(&found, info, error)) ||
           context_fail(NULL);
}

bool arr_device_get(const char *names, arr_device_info *info) {
    Error *error = context_begin(NULL);
    Search search = {0};
    return (try_each(names, suits, &search, error) && give(&search.info, info, error)) || context_fail(NULL);
}

bool arr_device_set(const char *names) {
    Error *error = context_begin(NULL);
    if (!names) names = "";
    if (strlen(names) >= MAX_NAMES)
        error_set(error, NOWHERE, "the list of devices is longer than %d characters", MAX_NAMES - 1);
    if (error->failed || (*names && !try_each(names, suits, &(Search){0}, error))) return context_fail(NULL);
    memcpy(default_names, names, strlen(names) + 1);
    return true;
}

bool arr_device_choose(const arr_device_needs *needs, arr_device_info *info) {
    Error *error = context_begin(NULL);
    Search search = {needs ? *needs : (arr_device_needs){0}};
    if (!try_each("cuda,cpu", suits, &search, &(Error){0}))
        error_set(error, NOWHERE, "no device meets the needs");
    return (!error->failed && give(&search.info, info, error)) || context_fail(NULL);
}

bool arr_device_set_scheduling(const char *names, arr_scheduling scheduling) {
    Error *error = context_begin(NULL);
    Search search = {0};
    if ((unsigned)scheduling > ARR_SCHEDULE_BLOCKING)
        error_set(error, NOWHERE, "unknown kind of scheduling %d", (int)scheduling);
    bool ok = !error->failed && try_each(names, suits, &search, error) &&
              (search.found == CPU || cuda_set_scheduling(search.found, scheduling, error));
    return ok || context_fail(NULL);
}

bool arr_device_get_scheduling(const char *names, arr_scheduling *scheduling) {
    Error *error = context_begin(NULL);
    Search search = {0};
    if (scheduling)
        *scheduling = ARR_SCHEDULE_AUTO;
    else
        error_set(error, NOWHERE, "there is nowhere to put the kind of scheduling");
    bool ok = scheduling && try_each(names, suits, &search, error) &&
              (search.found == CPU || cuda_get_scheduling(search.found, scheduling, error));
    return ok || context_fail(NULL);
}
