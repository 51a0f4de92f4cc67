/* Events on a GPU's stream. */
#include "runtime/cuda/gpu.h"

/* An event has a flag of its own for sleeping, which is made to agree with the context's. */
static bool create(Gpu *gpu, void **event) {
    unsigned flags = 0;
    CUevent made = NULL;
    bool ok = CALL(gpu, cuCtxGetFlags, &flags) &&
              CALL(gpu, cuEventCreate, &made,
                   flags & CU_CTX_SCHED_BLOCKING_SYNC ? CU_EVENT_BLOCKING_SYNC : CU_EVENT_DEFAULT);
    *event = made;
    return ok;
}

static bool record(Device *device, void **event) {
    Gpu *gpu = gpu_of(device);
    return (*event || create(gpu, event)) && CALL(gpu, cuEventRecord, *event, gpu->stream);
}

static void destroy(Device *device, void *event) {
    if (event) TRY(gpu_of(device), cuEventDestroy, event);
}

static bool wait(Device *device, void *event) { return CALL(gpu_of(device), cuEventSynchronize, event); }

static arr_progress poll(Device *device, void *event) {
    Gpu *gpu = gpu_of(device);
    CUresult result = event ? TRY(gpu, cuEventQuery, event) : TRY(gpu, cuStreamQuery, gpu->stream);
    if (result == CUDA_ERROR_NOT_READY) return ARR_BUSY;
    return gpu_check(gpu, result, event ? "cuEventQuery" : "cuStreamQuery") ? ARR_DONE : ARR_FAILED;
}

static bool elapsed(Device *device, void *start, void *end, double *milliseconds) {
    float time = 0;
    bool ok = CALL(gpu_of(device), cuEventElapsedTime, &time, start, end);
    *milliseconds = time;
    return ok;
}

static bool follow(Device *device, void *event) {
    Gpu *gpu = gpu_of(device);
    return CALL(gpu, cuStreamWaitEvent, gpu->stream, event, CU_EVENT_WAIT_DEFAULT);
}

const EventOps cuda_event_ops = {record, destroy, wait, poll, elapsed, follow};

/* It writes nothing to the device, which another thread may be using. */
bool cuda_wait_for(Device *device, void *event, Error *error) {
    const Gpu *gpu = gpu_of(device);
    return driver_check(gpu->driver, TRY(gpu, cuEventSynchronize, event), "cuEventSynchronize", error);
}
