/* The CUDA driver's interface, for one simulated GPU. All work is done by the time its call returns. */
#pragma GCC visibility push(default)
#include <cuda.h>
_Bool simulator_fail_call(long n);
#pragma GCC visibility pop

#include "tests/simulator/simulator.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum Kind { STREAM, MODULE } Kind;

/* What a stream's or a module's handle points at. */
typedef struct Object {
    struct Object *next;
    Kind kind;
    Translation translation;
} Object;

static struct CUctx_st {
    pthread_mutex_t lock;
    bool initialised, failed_as_asked;
    int capability, processors, retains;
    size_t memory;
    long until_failure;
    Fault fault;
    Object *objects;
} gpu = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local int pushes; /* of the only context */

static void unlock(pthread_mutex_t **lock) { pthread_mutex_unlock(*lock); }

#define LOCK()                                                                                               \
    __attribute__((cleanup(unlock))) pthread_mutex_t *held = &gpu.lock;                                      \
    pthread_mutex_lock(held)

#define REQUIRE(condition, code)                                                                             \
    if (!(condition)) return CUDA_ERROR_##code

enum { NEEDS_CONTEXT = 1, MAY_FAIL = 2, WORKS = NEEDS_CONTEXT | MAY_FAIL };

static CUresult admit(int traits) {
    REQUIRE(gpu.initialised, NOT_INITIALIZED);
    if (traits & NEEDS_CONTEXT) {
        REQUIRE(pushes && gpu.retains, INVALID_CONTEXT);
        if (gpu.fault.code != CUDA_SUCCESS) return gpu.fault.code;
    }
    if (!(traits & MAY_FAIL) || !gpu.until_failure || --gpu.until_failure) return CUDA_SUCCESS;
    gpu.failed_as_asked = true;
    return CUDA_ERROR_UNKNOWN;
}

/* Opens every call. */
#define ENTER(traits)                                                                                        \
    LOCK();                                                                                                  \
    CUresult admitted = admit(traits);                                                                       \
    if (admitted != CUDA_SUCCESS) return admitted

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
        gpu.capability = (int)setting("ARR_SIMULATOR_CAPABILITY", 90);
        gpu.processors = (int)setting("ARR_SIMULATOR_PROCESSORS", 4);
        gpu.memory = (size_t)setting("ARR_SIMULATOR_MEGABYTES", 4096) << 20;
        gpu.until_failure = setting("ARR_SIMULATOR_FAIL", 0);
        scheduler_seed(setting("ARR_SIMULATOR_SEED", 0));
        REQUIRE(gpu.processors > 0, NO_DEVICE);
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

/* ---- The device */

CUresult cuDeviceGetCount(int *count) {
    ENTER(MAY_FAIL);
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(MAY_FAIL);
    REQUIRE(ordinal == 0, INVALID_DEVICE);
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(device == 0, INVALID_DEVICE);
    snprintf(name, size, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(device == 0, INVALID_DEVICE);
    *bytes = gpu.memory;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(device == 0, INVALID_DEVICE);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = gpu.capability / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = gpu.capability % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = gpu.processors; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *value = THREADS_PER_PROCESSOR; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

/* ---- Handles */

static Object **link_to(Kind kind, const void *handle) {
    Object **link = &gpu.objects;
    while (*link && *link != handle) link = &(*link)->next;
    return *link && (*link)->kind == kind ? link : NULL;
}

static void *new_object(Kind kind, Translation translation) {
    Object *object = malloc(sizeof *object);
    if (!object) abort();
    *object = (Object){gpu.objects, kind, translation};
    return gpu.objects = object;
}

static CUresult destroy(Kind kind, void *handle) {
    Object **link = link_to(kind, handle), *object = handle;
    REQUIRE(link, INVALID_HANDLE);
    *link = object->next;
    translation_free(&object->translation);
    free(object);
    return CUDA_SUCCESS;
}

static bool is_stream(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD || link_to(STREAM, stream);
}

static bool is_function(const Kernel *kernel) {
    for (Object *object = gpu.objects; object; object = object->next)
        EACH (candidate, object->translation.plan.kernels)
            if (candidate == kernel) return true;
    return false;
}

/* ---- The context and streams */

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(device == 0, INVALID_DEVICE);
    gpu.retains++;
    *context = &gpu;
    return CUDA_SUCCESS;
}

/* After a fault nothing could be freed, so what is left is no leak. */
static void reset_context(void) {
    if (gpu.fault.code == CUDA_SUCCESS && (gpu.objects || region_total(SPACE_GLOBAL))) {
        fprintf(stderr, "simulator: the context was released with %zu bytes allocated%s\n",
                region_total(SPACE_GLOBAL), gpu.objects ? ", and a stream or a module" : "");
        abort();
    }
    while (gpu.objects) destroy(gpu.objects->kind, gpu.objects);
    region_free_all();
    gpu.fault.code = CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    ENTER(0);
    REQUIRE(device == 0 && gpu.retains, INVALID_CONTEXT);
    if (--gpu.retains == 0) reset_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    ENTER(0);
    REQUIRE(context == &gpu && gpu.retains, INVALID_CONTEXT);
    pushes++;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    ENTER(0);
    REQUIRE(pushes, INVALID_CONTEXT);
    pushes--;
    if (context) *context = &gpu;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER(WORKS);
    REQUIRE(flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *stream = new_object(STREAM, (Translation){0});
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    return destroy(STREAM, stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER(WORKS);
    return is_stream(stream) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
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
    memcpy(to, from, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    ENTER(WORKS);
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

CUresult cuModuleLoadDataEx(CUmodule *module, const void *ptx, unsigned count, CUjit_option *options,
                            void **values) {
    ENTER(WORKS);
    Error error = {0};
    Translation translation;
    if (translate(ptx, &translation, &error)) {
        *module = new_object(MODULE, translation);
        return CUDA_SUCCESS;
    }
    char *log = option_value(CU_JIT_ERROR_LOG_BUFFER, count, options, values);
    size_t size = (size_t)option_value(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, count, options, values);
    if (log) snprintf(log, size, "%s", error.message);
    return CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER(NEEDS_CONTEXT);
    return destroy(MODULE, module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER(WORKS);
    REQUIRE(link_to(MODULE, module), INVALID_HANDLE);
    EACH (kernel, ((Object *)module)->translation.plan.kernels) {
        if (strcmp(kernel->name, name) != 0) continue;
        *function = (CUfunction)kernel;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **operands, void **extra) {
    ENTER(WORKS);
    const Kernel *kernel = (const Kernel *)function;
    REQUIRE(is_function(kernel) && is_stream(stream), INVALID_HANDLE);
    REQUIRE(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && !shared && !extra, NOT_SUPPORTED);
    REQUIRE(grid_x && grid_x <= INT32_MAX && block_x && block_x <= MAX_THREADS, INVALID_VALUE);
    REQUIRE(!kernel->threads || kernel->threads == (int)block_x, INVALID_VALUE);
    scheduler_run((Launch){kernel, operands, grid_x, (int)block_x, gpu.processors}, &gpu.fault);
    return CUDA_SUCCESS;
}
