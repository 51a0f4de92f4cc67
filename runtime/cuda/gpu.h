/* A GPU as the files of this folder see it, and how they call the driver for it. */
#pragma once

#include "runtime/cuda/driver.h"
#include "runtime/device.h"

#include <arr/cuda.h>

typedef struct Gpu {
    Device device;
    const Driver *driver;
    CUdevice handle;
    CUcontext context;
    CUstream stream;
    bool retains_context, owns_stream; /* if not, they are the caller's */
    struct Replay *holding;            /* in a loop whose launches are held back */
} Gpu;

static inline Gpu *gpu_of(Device *device) { return (Gpu *)device; }

static inline CUresult gpu_leave(const Gpu *gpu, CUresult result) {
    CUresult popped = gpu->driver->cuCtxPopCurrent(&(CUcontext){0});
    return result == CUDA_SUCCESS ? popped : result;
}

static inline bool gpu_check(const Gpu *gpu, CUresult result, const char *call) {
    return driver_check(gpu->driver, result, call, gpu->device.error);
}

/* Calls the driver in the GPU's context, and leaves the thread's current context as it was. */
#define TRY(gpu, function, ...)                                                                              \
    __extension__({                                                                                          \
        CUresult pushed = (gpu)->driver->cuCtxPushCurrent((gpu)->context);                                   \
        pushed == CUDA_SUCCESS ? gpu_leave(gpu, (gpu)->driver->function(__VA_ARGS__)) : pushed;              \
    })

/* These two record any failure, and tell whether there was none. ASK is for calls that need no context. */
#define CALL(gpu, function, ...) gpu_check(gpu, TRY(gpu, function, __VA_ARGS__), #function)
#define ASK(gpu, function, ...) gpu_check(gpu, (gpu)->driver->function(__VA_ARGS__), #function)

/* Fills in the handle, the description and the target (properties.c). */
bool gpu_identify(Gpu *gpu, int index);

/* The image is PTX that ends in NUL, or a binary. With no options, only the error log is filled. */
bool gpu_load(Gpu *gpu, const void *image, const arr_jit_options *options, arr_jit_report *report,
              CUmodule *module);
void gpu_unload(Gpu *gpu, CUmodule module);
bool gpu_launch(Gpu *gpu, CUfunction function, const char *name, const arr_launch *launch, void **operands);

void cuda_close(Device *device);
extern const DeviceOps cuda_ops;
extern const EventOps cuda_event_ops;
