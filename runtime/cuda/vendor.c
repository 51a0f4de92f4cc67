/* NVIDIA's libraries as a Vendor, with transforms on cuFFT: on the device's stream, in memory from its pool.
 */
#include "runtime/cuda/blas.h"
#include "runtime/cuda/driver.h"
#include "runtime/foreign/foreign.h"
#include "runtime/foreign/library.h"

#include <cufftXt.h>

#define CUFFT_FUNCTIONS(X)                                                                                   \
    X(cufftCreate)                                                                                           \
    X(cufftDestroy)                                                                                          \
    X(cufftSetAutoAllocation)                                                                                \
    X(cufftMakePlanMany64)                                                                                   \
    X(cufftSetStream)                                                                                        \
    X(cufftSetWorkArea)                                                                                      \
    X(cufftXtExec)

DEFINE_API(CUFFT_FUNCTIONS);
static SharedLibrary cufft = {"cuFFT", "libcufft.so." EXPANDED(CUFFT_VER_MAJOR), SYMBOLS_OF(CUFFT_FUNCTIONS)};

/* Records any failure in the error of `device`, and tells whether there was none. */
#define CUFFT(function, ...) check_cufft(device, api.function(__VA_ARGS__), #function)

static bool check_cufft(Device *device, cufftResult result, const char *call) {
    const char *reason = result == CUFFT_ALLOC_FAILED   ? ": out of memory"
                         : result == CUFFT_INVALID_SIZE ? ": it does not take this shape"
                                                        : "";
    return result == CUFFT_SUCCESS ||
           error_set(device->error, NOWHERE, "%s failed%s (cuFFT error %d)", call, reason, (int)result);
}

static cufftType kind_of(const Fourier *f) {
    if (f->routine == ROUTINE_RFFT) return f->is_double ? CUFFT_D2Z : CUFFT_R2C;
    if (f->routine == ROUTINE_IRFFT) return f->is_double ? CUFFT_Z2D : CUFFT_C2R;
    return f->is_double ? CUFFT_Z2Z : CUFFT_C2C;
}

static void free_plan(const FourierPlan *plan) { api.cufftDestroy((cufftHandle)plan->handle); }

static bool make_plan(Device *device, FourierPlan *plan, void *, void *) {
    const Fourier *f = &plan->fourier;
    long long lengths[MAX_FOURIER_RANK];
    for (int k = 0; k < f->rank; k++) lengths[k] = f->lengths[k];
    cufftHandle handle;
    if (!library_load(&cufft, device->error) || !CUFFT(cufftCreate, &handle)) return false;
    plan->handle = handle;
    pthread_mutex_lock(&driver_loading);
    bool ok = CUFFT(cufftSetAutoAllocation, handle, false) &&
              CUFFT(cufftMakePlanMany64, handle, f->rank, lengths, NULL, 1, 0, NULL, 1, 0, kind_of(f),
                    f->batch, &plan->work_bytes);
    pthread_mutex_unlock(&driver_loading);
    if (!ok) free_plan(plan);
    return ok;
}

static bool transform(Device *device, const FourierPlan *plan, void *to, void *from, void *work) {
    cufftHandle handle = (cufftHandle)plan->handle;
    Routine routine = plan->fourier.routine;
    int direction = routine == ROUTINE_FFT || routine == ROUTINE_RFFT ? CUFFT_FORWARD : CUFFT_INVERSE;
    return CUFFT(cufftSetStream, handle, device->stream) && CUFFT(cufftSetWorkArea, handle, work) &&
           CUFFT(cufftXtExec, handle, from, to, direction);
}

/* The libraries work in the thread's current context. */
static bool enter(Device *device) {
    const Driver *driver = driver_load(device->error);
    return driver_check(driver, driver->cuCtxPushCurrent(device->context), "cuCtxPushCurrent", device->error);
}

static void leave(Device *device) { driver_load(device->error)->cuCtxPopCurrent(&(CUcontext){0}); }

const Vendor gpu_vendor = {enter,         leave,          make_plan, transform, free_plan,
                           cuda_multiply, cuda_free_blas, &cufft,    &cublas};
