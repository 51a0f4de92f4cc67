/* Transforms on cuFFT, and products on cuBLAS. Both work on the device's stream, in memory from its pool. */
#include "runtime/cuda/driver.h"
#include "runtime/foreign/foreign.h"
#include "runtime/foreign/library.h"

#include <cublas_v2.h>
#include <cufftXt.h>

#define CUFFT_FUNCTIONS(X)                                                                                   \
    X(cufftCreate)                                                                                           \
    X(cufftDestroy)                                                                                          \
    X(cufftSetAutoAllocation)                                                                                \
    X(cufftMakePlanMany64)                                                                                   \
    X(cufftSetStream)                                                                                        \
    X(cufftSetWorkArea)                                                                                      \
    X(cufftXtExec)
#define CUBLAS_FUNCTIONS(X)                                                                                  \
    X(cublasCreate)                                                                                          \
    X(cublasDestroy)                                                                                         \
    X(cublasGetStatusString)                                                                                 \
    X(cublasSetMathMode)                                                                                     \
    X(cublasSetStream)                                                                                       \
    X(cublasSetWorkspace)                                                                                    \
    X(cublasGemmEx_64)                                                                                       \
    X(cublasGemmStridedBatchedEx_64)
#define FUNCTIONS(X) CUFFT_FUNCTIONS(X) CUBLAS_FUNCTIONS(X)

DEFINE_API(FUNCTIONS);
static SharedLibrary cufft = {"cuFFT", "libcufft.so." EXPANDED(CUFFT_VER_MAJOR), SYMBOLS_OF(CUFFT_FUNCTIONS)};
static SharedLibrary cublas = {"cuBLAS", "libcublas.so." EXPANDED(CUBLAS_VER_MAJOR),
                               SYMBOLS_OF(CUBLAS_FUNCTIONS)};

/* These record any failure in the error of `device`, and tell whether there was none. */
#define CUFFT(function, ...) check_cufft(device, api.function(__VA_ARGS__), #function)
#define CUBLAS(function, ...) check_cublas(device, api.function(__VA_ARGS__), #function)

/* ---- cuFFT */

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

static bool make_plan(Device *device, FourierPlan *plan, void *to UNUSED, void *from UNUSED) {
    const Fourier *f = &plan->fourier;
    long long lengths[MAX_FOURIER_RANK];
    for (int k = 0; k < f->rank; k++) lengths[k] = f->lengths[k];
    cufftHandle handle;
    if (!library_load(&cufft, device->error) || !CUFFT(cufftCreate, &handle)) return false;
    plan->handle = handle;
    bool ok = CUFFT(cufftSetAutoAllocation, handle, false) &&
              CUFFT(cufftMakePlanMany64, handle, f->rank, lengths, NULL, 1, 0, NULL, 1, 0, kind_of(f),
                    f->batch, &plan->work_bytes);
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

/* ---- cuBLAS */

static bool check_cublas(Device *device, cublasStatus_t status, const char *call) {
    return status == CUBLAS_STATUS_SUCCESS ||
           error_set(device->error, NOWHERE, "%s failed: %s (cuBLAS error %d)", call,
                     api.cublasGetStatusString(status), (int)status);
}

static void free_blas(void *blas) { api.cublasDestroy(blas); }

/* The default mode has no TF32. The flag keeps the partial sums of halves in f32. */
static bool open_blas(Device *device, void **blas) {
    cublasHandle_t handle;
    if (!library_load(&cublas, device->error) || !CUBLAS(cublasCreate, &handle)) return false;
    if (CUBLAS(cublasSetMathMode, handle,
               CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION))
        *blas = handle;
    else
        free_blas(handle);
    return *blas;
}

/* cuBLAS is column-major, so it sees each matrix transposed: the factors swap, and keep their forms. */
static bool gemm(Device *device, cublasHandle_t handle, const Product *p) {
    static const cublasOperation_t forms[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
    static const cudaDataType types[] = {
        [ARR_F16] = CUDA_R_16F, [ARR_BF16] = CUDA_R_16BF, [ARR_F32] = CUDA_R_32F,
        [ARR_F64] = CUDA_R_64F, [ARR_C64] = CUDA_C_32F,   [ARR_C128] = CUDA_C_64F};
    bool is_double = p->type == ARR_F64 || p->type == ARR_C128;
    Type scale = is_double ? ARR_C128 : ARR_C64; /* a real factor is the first half of one of these */
    _Alignas(cuDoubleComplex) Scalar alpha = scalar_of_double(scale, p->alpha),
                                     beta = scalar_of_double(scale, p->beta);
    cublasComputeType_t compute = is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    cudaDataType in = types[p->factor_type], out = types[p->type];
    Factor a = p->right, b = p->left;
    if (p->batch == 1)
        return CUBLAS(cublasGemmEx_64, handle, forms[a.form], forms[b.form], p->columns, p->rows, p->depth,
                      &alpha, a.data, in, a.lead, b.data, in, b.lead, &beta, p->data, out, p->columns,
                      compute, CUBLAS_GEMM_DEFAULT);
    return CUBLAS(cublasGemmStridedBatchedEx_64, handle, forms[a.form], forms[b.form], p->columns, p->rows,
                  p->depth, &alpha, a.data, in, a.lead, a.stride, b.data, in, b.lead, b.stride, &beta,
                  p->data, out, p->columns, p->rows * p->columns, p->batch, compute, CUBLAS_GEMM_DEFAULT);
}

/* The workspace has the size that NVIDIA advises, and is set after the stream, which would discard it. */
static bool multiply(Pool *pool, void **blas, const Product *product) {
    Device *device = pool->device;
    if (!*blas && !open_blas(device, blas)) return false;
    Buffer *work = pool_take(pool, (size_t)(device->target.capability >= 90 ? 32 : 4) << 20);
    bool ok = work && CUBLAS(cublasSetStream, *blas, device->stream) &&
              CUBLAS(cublasSetWorkspace, *blas, work->address, work->bytes) && gemm(device, *blas, product);
    pool_drop(pool, work);
    return ok;
}

/* ---- Both work in the thread's current context. */

static bool enter(Device *device) {
    const Driver *driver = driver_load(device->error);
    return driver_check(driver, driver->cuCtxPushCurrent(device->context), "cuCtxPushCurrent", device->error);
}

static void leave(Device *device) { driver_load(device->error)->cuCtxPopCurrent(&(CUcontext){0}); }

const Vendor gpu_vendor = {enter, leave, make_plan, transform, free_plan, multiply, free_blas};
