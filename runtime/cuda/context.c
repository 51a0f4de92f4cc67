/* Where a GPU's work goes: to a stream of its own in the primary context, which other libraries in the
 * process share, or to the caller's context and stream. */
#include "runtime/cuda/gpu.h"

#include <stdlib.h>

void cuda_close(Device *device) {
    Gpu *gpu = gpu_of(device);
    if (gpu->owns_stream) {
        TRY(gpu, cuStreamSynchronize, gpu->stream);
        TRY(gpu, cuStreamDestroy, gpu->stream);
    }
    if (gpu->retains_context) gpu->driver->cuDevicePrimaryCtxRelease(gpu->handle);
    free(gpu);
}

static Gpu *gpu_new(Error *error) {
    const Driver *driver = driver_load(error);
    Gpu *gpu = driver ? malloc(sizeof *gpu) : NULL;
    if (gpu)
        *gpu = (Gpu){{.ops = &cuda_ops, .error = error, .memory = ARR_DEVICE}, driver};
    else
        error_set(error, NOWHERE, "out of memory");
    return gpu;
}

static Device *finish(Gpu *gpu, bool ready) {
    gpu->device.context = gpu->context;
    gpu->device.stream = gpu->stream;
    if (ready) return &gpu->device;
    cuda_close(&gpu->device);
    return NULL;
}

static bool retain_primary(Gpu *gpu, int index) {
    return gpu->retains_context =
               gpu_identify(gpu, index) && ASK(gpu, cuDevicePrimaryCtxRetain, &gpu->context, gpu->handle);
}

/* The stream is a blocking one, so that it follows what the caller did on the default stream. */
Device *cuda_open(int index, Error *error) {
    Gpu *gpu = gpu_new(error);
    if (!gpu) return NULL;
    gpu->owns_stream =
        retain_primary(gpu, index) && CALL(gpu, cuStreamCreate, &gpu->stream, CU_STREAM_DEFAULT);
    return finish(gpu, gpu->owns_stream);
}

/* It is ordered by events alone, even if the first is a default stream. */
Device *cuda_open_beside(const Device *device) {
    Gpu *gpu = gpu_new(device->error);
    if (!gpu) return NULL;
    gpu->context = device->context;
    gpu->owns_stream = CALL(gpu, cuStreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING);
    return finish(gpu, gpu->owns_stream);
}

/* ---- The caller's */

static bool identify_context(Gpu *gpu) {
    CUdevice wanted, handle;
    if (!CALL(gpu, cuCtxGetDevice, &wanted)) return false;
    for (int index = 0; ASK(gpu, cuDeviceGet, &handle, index); index++)
        if (handle == wanted) return gpu_identify(gpu, index);
    return false;
}

static bool is_default(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

/* With none named or current, the CUDA runtime would take the first GPU's primary context too. */
static bool settle_context(Gpu *gpu) {
    CUcontext implied = NULL;
    if (is_default(gpu->stream) ? !ASK(gpu, cuCtxGetCurrent, &implied)
                                : !ASK(gpu, cuStreamGetCtx, gpu->stream, &implied))
        return false;
    if (gpu->context && gpu->context != implied && !is_default(gpu->stream))
        return error_set(gpu->device.error, NOWHERE, "the stream belongs to another CUDA context");
    if (!gpu->context) gpu->context = implied;
    return gpu->context ? identify_context(gpu) : retain_primary(gpu, 0);
}

Device *cuda_adopt(void *context, void *stream, Error *error) {
    Gpu *gpu = gpu_new(error);
    if (!gpu) return NULL;
    gpu->context = context;
    gpu->stream = stream;
    return finish(gpu, settle_context(gpu));
}
