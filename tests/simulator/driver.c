/* The driver's calls for errors, memory and kernels, and the state behind all of its calls. */
#include "tests/simulator/driver.h"

#include "runtime/cuda/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((visibility("default"))) bool simulator_fail_call(long n);

Machine gpu = {.lock = PTHREAD_MUTEX_INITIALIZER};

CUresult admit(int traits) {
    REQUIRE(gpu.initialised, NOT_INITIALIZED);
    if (traits & NEEDS_CONTEXT) {
        REQUIRE(current_context(), INVALID_CONTEXT);
        if (gpu.fault.code != CUDA_SUCCESS) return gpu.fault.code;
    }
    if (!(traits & MAY_FAIL) || !gpu.until_failure || --gpu.until_failure) return CUDA_SUCCESS;
    gpu.failed_as_asked = true;
    return CUDA_ERROR_UNKNOWN;
}

bool simulator_fail_call(long n) {
    LOCK();
    bool failed = gpu.failed_as_asked;
    gpu.failed_as_asked = false;
    gpu.until_failure = n;
    return failed;
}

static long setting(const char *name, long usual) {
    const char *text = getenv(name);
    return text && *text ? strtol(text, NULL, 10) : usual;
}

CUresult cuInit(unsigned flags) {
    LOCK();
    REQUIRE(!flags, INVALID_VALUE);
    if (!gpu.initialised) {
        gpu.devices = (int)setting("ARR_SIMULATOR_DEVICES", 1);
        gpu.prohibited = (int)setting("ARR_SIMULATOR_PROHIBITED", -1);
        gpu.capability = (int)setting("ARR_SIMULATOR_CAPABILITY", 90);
        gpu.processors = (int)setting("ARR_SIMULATOR_PROCESSORS", 4);
        gpu.memory = (size_t)setting("ARR_SIMULATOR_MEGABYTES", 4096) << 20;
        gpu.until_failure = setting("ARR_SIMULATOR_FAIL", 0);
        scheduler_seed(setting("ARR_SIMULATOR_SEED", 0));
        REQUIRE(gpu.processors > 0 && gpu.devices > 0 && gpu.devices <= MAX_DEVICES, NO_DEVICE);
        gpu.initialised = true;
    }
    return admit(MAY_FAIL);
}

static const char *describe(CUresult code) {
    switch (code) {
    case CUDA_SUCCESS: return "no error";
    case CUDA_ERROR_INVALID_VALUE: return "invalid argument";
    case CUDA_ERROR_OUT_OF_MEMORY: return "out of memory";
    case CUDA_ERROR_INVALID_CONTEXT: return "invalid device context";
    case CUDA_ERROR_INVALID_HANDLE: return "invalid resource handle";
    case CUDA_ERROR_DEVICE_UNAVAILABLE: return "CUDA-capable device(s) is/are busy or unavailable";
    case CUDA_ERROR_NOT_FOUND: return "named symbol not found";
    case CUDA_ERROR_UNKNOWN: return "simulator: this call was asked to fail";
    default: return code == gpu.fault.code ? gpu.fault.message : "simulator: the call was refused";
    }
}

CUresult cuGetErrorString(CUresult code, const char **text) {
    LOCK();
    *text = describe(code);
    return CUDA_SUCCESS;
}

/* ---- Handles */

static Object **link_to(Kind kind, const void *handle) {
    Object **link = &gpu.objects;
    while (*link && *link != handle) link = &(*link)->next;
    return *link && (*link)->kind == kind ? link : NULL;
}

Object *object_new(Kind kind) {
    Object *object = malloc(sizeof *object);
    if (!object) abort();
    *object = (Object){gpu.objects, kind, current_context()};
    return gpu.objects = object;
}

Object *object_find(Kind kind, const void *handle) { return link_to(kind, handle) ? (Object *)handle : NULL; }

bool object_is_here(Kind kind, const void *handle) {
    const Object *object = object_find(kind, handle);
    return object && object->context == current_context();
}

CUresult object_destroy(Kind kind, void *handle) {
    Object **link = link_to(kind, handle), *object = handle;
    REQUIRE(link, INVALID_HANDLE);
    *link = object->next;
    translation_free(&object->translation);
    free(object->bytes);
    free(object);
    return CUDA_SUCCESS;
}

/* After a fault nothing could be freed, so what is left is no leak. */
void reset_machine(void) {
    if (gpu.fault.code == CUDA_SUCCESS && (gpu.objects || region_total(SPACE_GLOBAL))) {
        fprintf(stderr, "simulator: the last context was released with %zu bytes allocated%s\n",
                region_total(SPACE_GLOBAL), gpu.objects ? ", and a handle that is alive" : "");
        abort();
    }
    land_downloads(gpu.work);
    while (gpu.objects) object_destroy(gpu.objects->kind, gpu.objects);
    region_free_all();
    gpu.fault.code = CUDA_SUCCESS;
}

/* ---- Memory */

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    ENTER(WORKS);
    REQUIRE(size, INVALID_VALUE);
    REQUIRE(size <= gpu.memory - region_total(SPACE_GLOBAL), OUT_OF_MEMORY);
    *address = region_new(SPACE_GLOBAL, size);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr address) {
    ENTER(NEEDS_CONTEXT);
    return !address || region_free(SPACE_GLOBAL, address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    ENTER(WORKS);
    REQUIRE(is_stream(stream), INVALID_HANDLE);
    REQUIRE(!size || region_find(to, size), INVALID_VALUE);
    if (size) memset(region_find(to, size), value, size);
    return CUDA_SUCCESS;
}

/* Both are host addresses, or NULL where the caller's were wrong. */
static CUresult copy(void *to, const void *from, size_t size, CUstream stream) {
    REQUIRE(is_stream(stream), INVALID_HANDLE);
    if (!size) return CUDA_SUCCESS;
    REQUIRE(to && from && !is_device_address((uint64_t)to) && !is_device_address((uint64_t)from),
            INVALID_VALUE);
    gpu.work++;
    if (!defer_download(to, from, size)) memcpy(to, from, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    ENTER(WORKS);
    land_downloads(gpu.work);
    return copy(region_find(to, size), from, size, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER(WORKS);
    return copy(to, region_find(from, size), size, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER(WORKS);
    return copy(region_find(to, size), region_find(from, size), size, stream);
}

/* ---- Kernels */

static void *option_value(CUjit_option wanted, unsigned count, const CUjit_option *options, void **values) {
    for (unsigned i = 0; i < count; i++)
        if (options[i] == wanted) return values[i];
    return NULL;
}

/* Like the driver, it logs nothing for PTX that it has seen; but it remembers only the last. */
static bool is_new(const char *ptx) {
    static char *last;
    bool seen = last && strcmp(last, ptx) == 0;
    free(last);
    last = strdup(ptx);
    return !seen;
}

static bool translate_as_dumped(const char *ptx, Translation *translation, Error *error) {
    const char *comment = strstr(ptx, FRESH_COMMENT);
    char *dumped = strndup(ptx, comment ? (size_t)(comment - ptx) : SIZE_MAX);
    if (!dumped) abort();
    bool ok = translate(dumped, translation, error);
    free(dumped);
    return ok;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *ptx, unsigned count, CUjit_option *options,
                            void **values) {
    ENTER(WORKS);
#define OPTION(name) option_value(CU_JIT_##name, count, options, values)
    Error error = {0};
    Translation translation;
    if (!translate_as_dumped(ptx, &translation, &error)) {
        snprintf(OPTION(ERROR_LOG_BUFFER), (size_t)OPTION(ERROR_LOG_BUFFER_SIZE_BYTES), "%s", error.message);
        return CUDA_ERROR_INVALID_PTX;
    }
    Object *object = object_new(MODULE);
    object->translation = translation;
    *module = (CUmodule)object;
    if (OPTION(LOG_VERBOSE) && is_new(ptx))
        snprintf(OPTION(INFO_LOG_BUFFER), (size_t)OPTION(INFO_LOG_BUFFER_SIZE_BYTES),
                 "simulator: at most %zu registers, at level %zu", (size_t)OPTION(MAX_REGISTERS),
                 (size_t)OPTION(OPTIMIZATION_LEVEL));
    return CUDA_SUCCESS;
#undef OPTION
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER(NEEDS_CONTEXT);
    return object_destroy(MODULE, module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER(WORKS);
    REQUIRE(object_is_here(MODULE, module), INVALID_HANDLE);
    EACH (kernel, ((Object *)module)->translation.plan.kernels) {
        if (strcmp(kernel->name, name) != 0) continue;
        *function = (CUfunction)kernel;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

static bool is_function(const Kernel *kernel) {
    for (Object *object = gpu.objects; object; object = object->next)
        EACH (candidate, object->translation.plan.kernels)
            if (candidate == kernel) return object->context == current_context();
    return false;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    ENTER(WORKS);
    REQUIRE(is_function((const Kernel *)function), INVALID_HANDLE);
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? MAX_THREADS : 0;
    return CUDA_SUCCESS;
}

/* No kernel that runs here has dynamic shared memory. */
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_ERROR_NOT_SUPPORTED; }

/* It only tells whether there is such a parameter. */
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    ENTER(WORKS);
    const Kernel *kernel = (const Kernel *)function;
    REQUIRE(is_function(kernel), INVALID_HANDLE);
    *offset = *size = 0;
    return index < (size_t)kernel->operands.count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

enum { BLOCKS_PER_PROCESSOR = 1 }; /* of a cooperative kernel: few, so that blocks stride over the work */

static CUresult launch(CUfunction function, unsigned grid_x, unsigned block_x, bool is_plain, CUstream stream,
                       void **operands, bool together) {
    const Kernel *kernel = (const Kernel *)function;
    REQUIRE(is_function(kernel) && is_stream(stream), INVALID_HANDLE);
    REQUIRE(is_plain, NOT_SUPPORTED);
    REQUIRE(grid_x && grid_x <= INT32_MAX && block_x && block_x <= MAX_THREADS, INVALID_VALUE);
    REQUIRE(!kernel->threads || kernel->threads == (int)block_x, INVALID_VALUE);
    int processors = processors_of(current_context()->device);
    REQUIRE(!together || grid_x <= (unsigned)processors * BLOCKS_PER_PROCESSOR, COOPERATIVE_LAUNCH_TOO_LARGE);
    gpu.launches++, gpu.work++;
    scheduler_run((Launch){kernel, operands, grid_x, (int)block_x, processors, together}, &gpu.fault);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **operands, void **extra) {
    ENTER(WORKS);
    bool is_plain = grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && !shared && !extra;
    return launch(function, grid_x, block_x, is_plain, stream, operands, false);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void **operands) {
    ENTER(WORKS);
    bool is_plain = grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && !shared;
    return launch(function, grid_x, block_x, is_plain, stream, operands, true);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared) {
    ENTER(WORKS);
    REQUIRE(is_function((const Kernel *)function), INVALID_HANDLE);
    REQUIRE(threads > 0 && !shared, INVALID_VALUE);
    *blocks = BLOCKS_PER_PROCESSOR;
    return CUDA_SUCCESS;
}
