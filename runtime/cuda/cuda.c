/* A GPU as a device: a stream in its primary context, which other libraries in the process share. */
#include "runtime/cuda/driver.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Gpu {
    Device device;
    const Driver *driver;
    CUdevice handle;
    CUcontext context;
    CUstream stream;
} Gpu;

struct Module {
    const Plan *plan;
    CUmodule handle;
    CUfunction functions[];
};

static Gpu *gpu_of(Device *device) { return (Gpu *)device; }

static CUresult leave(const Gpu *gpu, CUresult result) {
    CUresult popped = gpu->driver->cuCtxPopCurrent(&(CUcontext){0});
    return result == CUDA_SUCCESS ? popped : result;
}

/* Calls the driver in the GPU's context, and leaves the thread's current context as it was. */
#define TRY(gpu, function, ...)                                                                              \
    __extension__({                                                                                          \
        CUresult pushed = (gpu)->driver->cuCtxPushCurrent((gpu)->context);                                   \
        pushed == CUDA_SUCCESS ? leave(gpu, (gpu)->driver->function(__VA_ARGS__)) : pushed;                  \
    })

/* These two record any failure, and tell whether there was none. ASK is for calls that need no context. */
#define CALL(gpu, function, ...) check(gpu, TRY(gpu, function, __VA_ARGS__), #function)
#define ASK(gpu, function, ...) check(gpu, (gpu)->driver->function(__VA_ARGS__), #function)

static bool check(const Gpu *gpu, CUresult result, const char *call) {
    return driver_check(gpu->driver, result, call, gpu->device.error);
}

static bool cuda_wait(Device *device) {
    Gpu *gpu = gpu_of(device);
    return CALL(gpu, cuStreamSynchronize, gpu->stream);
}

/* ---- Memory */

static void cuda_release(Device *device, void *address) {
    Gpu *gpu = gpu_of(device);
    TRY(gpu, cuStreamSynchronize, gpu->stream);
    TRY(gpu, cuMemFree, (CUdeviceptr)address);
}

static bool cuda_allocate(Device *device, size_t bytes, void **address) {
    Gpu *gpu = gpu_of(device);
    CUdeviceptr pointer = 0;
    CUresult result = TRY(gpu, cuMemAlloc, &pointer, bytes);
    *address = result == CUDA_SUCCESS ? (void *)pointer : NULL;
    return result == CUDA_ERROR_OUT_OF_MEMORY || check(gpu, result, "cuMemAlloc");
}

static bool cuda_zero(Device *device, void *address, size_t bytes) {
    Gpu *gpu = gpu_of(device);
    return !bytes || CALL(gpu, cuMemsetD8Async, (CUdeviceptr)address, 0, bytes, gpu->stream);
}

static bool cuda_copy(Device *device, void *to, const void *from, size_t bytes, Direction direction) {
    Gpu *gpu = gpu_of(device);
    if (!bytes) return true;
    switch (direction) {
    case UPLOAD: return CALL(gpu, cuMemcpyHtoDAsync, (CUdeviceptr)to, from, bytes, gpu->stream);
    case DOWNLOAD: return CALL(gpu, cuMemcpyDtoHAsync, to, (CUdeviceptr)from, bytes, gpu->stream);
    case WITHIN: return CALL(gpu, cuMemcpyDtoDAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, gpu->stream);
    }
    __builtin_unreachable();
}

/* ---- Kernels */

static bool load_ptx(Gpu *gpu, const char *ptx, CUmodule *handle) {
    char log[sizeof gpu->device.error->message] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUresult result = TRY(gpu, cuModuleLoadDataEx, handle, ptx, COUNT_OF(options), options, values);
    if (result == CUDA_SUCCESS || !log[0]) return check(gpu, result, "cuModuleLoadDataEx");
    return error_set(gpu->device.error, NOWHERE, "the CUDA driver refused the PTX (CUDA error %d): %s",
                     (int)result, log);
}

static bool cuda_load(Device *device, const Plan *plan, Module **loaded) {
    Gpu *gpu = gpu_of(device);
    if (!plan->ptx)
        return error_set(device->error, NOWHERE, "the program was compiled for the CPU, not a GPU");
    Module *module = *loaded = calloc(1, sizeof *module + (size_t)plan->kernels.count * sizeof(CUfunction));
    if (!module) return error_set(device->error, NOWHERE, "out of memory");
    module->plan = plan;
    bool ok = load_ptx(gpu, plan->ptx, &module->handle);
    for (int k = 0; ok && k < plan->kernels.count; k++)
        ok = CALL(gpu, cuModuleGetFunction, &module->functions[k], module->handle,
                  plan->kernels.items[k].name);
    return ok;
}

static void cuda_unload(Device *device, Module *module) {
    Gpu *gpu = gpu_of(device);
    if (module->handle) {
        TRY(gpu, cuStreamSynchronize, gpu->stream);
        TRY(gpu, cuModuleUnload, module->handle);
    }
    free(module);
}

static bool cuda_launch(Device *device, const Module *module, int kernel, int64_t blocks, void **operands) {
    Gpu *gpu = gpu_of(device);
    unsigned threads = (unsigned)module->plan->kernels.items[kernel].threads;
    if (blocks > INT32_MAX)
        return error_set(device->error, NOWHERE,
                         "the arrays are too large: a kernel needs %" PRId64 " blocks, and a GPU takes %d",
                         blocks, INT32_MAX);
    return CALL(gpu, cuLaunchKernel, module->functions[kernel], (unsigned)blocks, 1, 1, threads, 1, 1, 0,
                gpu->stream, operands, NULL);
}

/* ---- Opening and closing */

static void cuda_close(Device *device) {
    Gpu *gpu = gpu_of(device);
    if (gpu->stream) {
        TRY(gpu, cuStreamSynchronize, gpu->stream);
        TRY(gpu, cuStreamDestroy, gpu->stream);
    }
    if (gpu->context) gpu->driver->cuDevicePrimaryCtxRelease(gpu->handle);
    free(gpu);
}

static const DeviceOps cuda_ops = {cuda_close, cuda_wait, cuda_allocate, cuda_release, cuda_zero,
                                   cuda_copy,  cuda_load, cuda_unload,   cuda_launch};

static bool attribute(const Gpu *gpu, CUdevice_attribute which, int *value) {
    return ASK(gpu, cuDeviceGetAttribute, value, which, gpu->handle);
}

static bool read_target(const Gpu *gpu, Target *target) {
    int major = 0, minor = 0;
    bool ok =
        attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major) &&
        attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor) &&
        attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &target->processors) &&
        attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &target->threads_per_processor);
    target->capability = 10 * major + minor;
    return ok;
}

/* Fills in all but the context and the stream. */
static bool identify(Gpu *gpu, int index, Error *error) {
    *gpu = (Gpu){.device = {.ops = &cuda_ops, .error = error, .memory = ARR_DEVICE},
                 .driver = driver_load(error)};
    arr_device_info *info = &gpu->device.info;
    bool ok = gpu->driver && ASK(gpu, cuDeviceGet, &gpu->handle, index) &&
              ASK(gpu, cuDeviceGetName, info->name, sizeof info->name - 1, gpu->handle) &&
              ASK(gpu, cuDeviceTotalMem, &info->memory, gpu->handle) && read_target(gpu, &gpu->device.target);
    snprintf(info->id, sizeof info->id, "cuda:%d", index);
    info->capability = gpu->device.target.capability;
    info->processors = gpu->device.target.processors;
    return ok;
}

int cuda_count(Error *error) {
    const Driver *driver = driver_load(error);
    int count = 0;
    if (!driver || !driver_check(driver, driver->cuDeviceGetCount(&count), "cuDeviceGetCount", error))
        return 0;
    if (!count) error_set(error, NOWHERE, "the CUDA driver finds no GPU");
    return count;
}

bool cuda_describe(int index, arr_device_info *info, Error *error) {
    Gpu gpu;
    if (!identify(&gpu, index, error)) return false;
    *info = gpu.device.info;
    return true;
}

/* The stream is a blocking one, so that it follows what the caller did on the default stream. */
Device *cuda_open(int index, Error *error) {
    Gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) {
        error_set(error, NOWHERE, "out of memory");
        return NULL;
    }
    if (identify(gpu, index, error) && ASK(gpu, cuDevicePrimaryCtxRetain, &gpu->context, gpu->handle) &&
        CALL(gpu, cuStreamCreate, &gpu->stream, CU_STREAM_DEFAULT)) {
        gpu->device.context = gpu->context;
        gpu->device.stream = gpu->stream;
        return &gpu->device;
    }
    cuda_close(&gpu->device);
    return NULL;
}
