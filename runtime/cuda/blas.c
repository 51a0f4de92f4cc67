/* Products on cuBLAS, on the device's stream and with a workspace from its pool. cuBLAS is column-major, so
 * it sees each matrix transposed: the factors swap, and keep their forms. */
#include "runtime/cuda/blas.h"

#include "runtime/foreign/library.h"

#include <cublasLt.h>
#include <cublas_v2.h>

/* cuBLAS links cuBLASLt, so it finds those symbols too, and a handle of the one serves the other. */
#define FUNCTIONS(X)                                                                                         \
    X(cublasCreate)                                                                                          \
    X(cublasDestroy)                                                                                         \
    X(cublasGetStatusString)                                                                                 \
    X(cublasSetMathMode)                                                                                     \
    X(cublasSetStream)                                                                                       \
    X(cublasSetWorkspace)                                                                                    \
    X(cublasGemmEx_64)                                                                                       \
    X(cublasGemmStridedBatchedEx_64)                                                                         \
    X(cublasLtMatmulDescInit_internal)                                                                       \
    X(cublasLtMatmulDescSetAttribute)                                                                        \
    X(cublasLtMatrixLayoutInit_internal)                                                                     \
    X(cublasLtMatrixLayoutSetAttribute)                                                                      \
    X(cublasLtMatmulPreferenceInit_internal)                                                                 \
    X(cublasLtMatmulPreferenceSetAttribute)                                                                  \
    X(cublasLtMatmulAlgoGetHeuristic)                                                                        \
    X(cublasLtMatmul)

DEFINE_API(FUNCTIONS);
SharedLibrary cublas = {"cuBLAS", "libcublas.so." EXPANDED(CUBLAS_VER_MAJOR), SYMBOLS_OF(FUNCTIONS)};

static const cublasOperation_t forms[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
static const cudaDataType types[] = {[ARR_F16] = CUDA_R_16F, [ARR_BF16] = CUDA_R_16BF,
                                     [ARR_F32] = CUDA_R_32F, [ARR_F64] = CUDA_R_64F,
                                     [ARR_C64] = CUDA_C_32F, [ARR_C128] = CUDA_C_64F};

/* Records any failure in the error of `device`, and tells whether there was none. */
#define CUBLAS(function, ...) check(device, api.function(__VA_ARGS__), #function)

static bool check(Device *device, cublasStatus_t status, const char *call) {
    return status == CUBLAS_STATUS_SUCCESS ||
           error_set(device->error, NOWHERE, "%s failed: %s (cuBLAS error %d)", call,
                     api.cublasGetStatusString(status), (int)status);
}

void cuda_free_blas(void *blas) { api.cublasDestroy(blas); }

/* The default mode has no TF32. The flag keeps the partial sums of halves in f32. */
static bool open_blas(Device *device, void **blas) {
    cublasHandle_t handle;
    if (!library_load(&cublas, device->error) || !CUBLAS(cublasCreate, &handle)) return false;
    if (CUBLAS(cublasSetMathMode, handle,
               CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION))
        *blas = handle;
    else
        cuda_free_blas(handle);
    return *blas;
}

/* The workspace is set after the stream, which would discard it. */
static bool gemm(Device *device, cublasHandle_t handle, const Product *p, const Buffer *work) {
    if (!CUBLAS(cublasSetStream, handle, device->stream) ||
        !CUBLAS(cublasSetWorkspace, handle, work->address, work->bytes))
        return false;
    alignas(cuDoubleComplex) Scalar alpha = p->alpha, beta = p->beta;
    cublasComputeType_t compute = type_in(p->type, DOUBLES) ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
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

/* ---- With a bias, as an epilogue of cuBLASLt */

enum { MOST_ALIGNMENT = 256, BIAS_ALIGNMENT = 16 };

typedef struct Matmul {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a, b, out;
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t choice;
} Matmul;

/* These tell whether they succeeded. */
#define INIT(kind, object, ...)                                                                              \
    !api.cublasLt##kind##Init_internal(object, sizeof *(object)__VA_OPT__(, ) __VA_ARGS__)
#define SET(kind, object, attribute, type, value)                                                            \
    !api.cublasLt##kind##SetAttribute(object, CUBLASLT_##attribute, &(type){value}, sizeof(type))

static uint32_t alignment_of(const Product *p, Factor matrix) {
    uintptr_t steps = (uintptr_t)(matrix.lead | (p->batch > 1 ? matrix.stride : 0)) * arr_type_size(p->type);
    return 1u << __builtin_ctzl((uintptr_t)matrix.data | steps | MOST_ALIGNMENT);
}

/* `rows` and `columns` are as the product reads it. */
static bool lay_out(cublasLtMatrixLayout_t layout, const Product *p, Factor matrix, int64_t rows,
                    int64_t columns) {
    bool plain = matrix.form == FORM_PLAIN;
    return INIT(MatrixLayout, layout, types[p->type], (uint64_t)(plain ? columns : rows),
                (uint64_t)(plain ? rows : columns), matrix.lead) &&
           SET(MatrixLayout, layout, MATRIX_LAYOUT_BATCH_COUNT, int32_t, (int32_t)p->batch) &&
           SET(MatrixLayout, layout, MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
               p->batch > 1 ? matrix.stride : 0);
}

static bool describe(cublasLtMatmulDesc_t operation, const Product *p) {
    return INIT(MatmulDesc, operation, CUBLAS_COMPUTE_32F, CUDA_R_32F) &&
           SET(MatmulDesc, operation, MATMUL_DESC_TRANSA, int32_t, forms[p->right.form]) &&
           SET(MatmulDesc, operation, MATMUL_DESC_TRANSB, int32_t, forms[p->left.form]) &&
           SET(MatmulDesc, operation, MATMUL_DESC_EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS) &&
           SET(MatmulDesc, operation, MATMUL_DESC_BIAS_POINTER, const void *, p->bias);
}

/* Unless it is told, the heuristic takes every address for aligned, and may keep partial sums in halves. */
static bool prefer(cublasLtMatmulPreference_t preference, const Product *p, Factor out, size_t work_bytes) {
#define PREFER(attribute, type, value) SET(MatmulPreference, preference, MATMUL_PREF_##attribute, type, value)
    return INIT(MatmulPreference, preference) && PREFER(MAX_WORKSPACE_BYTES, uint64_t, work_bytes) &&
           PREFER(REDUCTION_SCHEME_MASK, uint32_t, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) &&
           PREFER(MIN_ALIGNMENT_A_BYTES, uint32_t, alignment_of(p, p->right)) &&
           PREFER(MIN_ALIGNMENT_B_BYTES, uint32_t, alignment_of(p, p->left)) &&
           PREFER(MIN_ALIGNMENT_C_BYTES, uint32_t, alignment_of(p, out)) &&
           PREFER(MIN_ALIGNMENT_D_BYTES, uint32_t, alignment_of(p, out));
#undef PREFER
}

static bool find_kernel(Matmul *m, cublasLtHandle_t handle, const Product *p, size_t work_bytes) {
    Factor out = {FORM_PLAIN, p->data, p->columns, p->rows * p->columns};
    int found = 0;
    return (uintptr_t)p->bias % BIAS_ALIGNMENT == 0 && p->batch <= INT32_MAX && describe(&m->operation, p) &&
           lay_out(&m->a, p, p->right, p->depth, p->columns) &&
           lay_out(&m->b, p, p->left, p->rows, p->depth) && lay_out(&m->out, p, out, p->rows, p->columns) &&
           prefer(&m->preference, p, out, work_bytes) &&
           !api.cublasLtMatmulAlgoGetHeuristic(handle, &m->operation, &m->a, &m->b, &m->out, &m->out,
                                               &m->preference, 1, &m->choice, &found) &&
           found;
}

/* Fills each row of the output with the bias, by doubling. */
static bool spread_bias(Device *device, const Product *p) {
    size_t done = (size_t)p->columns * arr_type_size(p->type), all = (size_t)(p->batch * p->rows) * done;
    bool ok = device->ops->copy(device, p->data, p->bias, done, WITHIN);
    for (; ok && done < all; done *= 2)
        ok =
            device->ops->copy(device, p->data + done, p->data, done < all - done ? done : all - done, WITHIN);
    return ok;
}

static bool gemm_with_bias(Device *device, void *handle, const Product *p, const Buffer *work) {
    Matmul m;
    if (find_kernel(&m, handle, p, work->bytes))
        return CUBLAS(cublasLtMatmul, handle, &m.operation, &p->alpha, p->right.data, &m.a, p->left.data,
                      &m.b, &p->beta, p->data, &m.out, p->data, &m.out, &m.choice.algo, work->address,
                      work->bytes, device->stream);
    Product sum = *p;
    sum.beta.f32 = 1;
    return spread_bias(device, p) && gemm(device, handle, &sum, work);
}

/* The workspace has the size that NVIDIA advises. */
bool cuda_multiply(Pool *pool, void **blas, const Product *product) {
    Device *device = pool->device;
    while (!*blas && !open_blas(device, blas))
        if (!pool_reclaim(pool)) return false;
    Buffer *work = pool_take(pool, (size_t)(device->target.capability >= 90 ? 32 : 4) << 20);
    bool ok = work && (product->bias ? gemm_with_bias(device, *blas, product, work)
                                     : gemm(device, *blas, product, work));
    pool_drop(pool, work);
    return ok;
}
