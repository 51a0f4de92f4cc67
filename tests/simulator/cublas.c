/* A stand-in for cuBLAS. It is column-major, and holds its caller to the real one's rules and to full
 * precision. */
#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

#include "runtime/base/error.h"
#include "runtime/scalar.h"
#include "tests/simulator/stand_in.h"

#include <complex.h>

typedef double complex Number;

struct cublasContext {
    cublasMath_t mode;
    cudaStream_t stream;
    void *work;
    size_t work_bytes;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    REQUIRE(has_context(), CUBLAS_STATUS_NOT_INITIALIZED);
    return (*handle = calloc(1, sizeof **handle)) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    REQUIRE(has_context(), CUBLAS_STATUS_NOT_INITIALIZED);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t) { return "the stand-in refused the call"; }

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    handle->mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    handle->work = NULL;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *work, size_t bytes) {
    REQUIRE((uintptr_t)work % 256 == 0, CUBLAS_STATUS_INVALID_VALUE);
    handle->work = work, handle->work_bytes = bytes;
    return CUBLAS_STATUS_SUCCESS;
}

/* ---- Elements */

static Type type_of(cudaDataType type) {
    switch (type) {
    case CUDA_R_16F: return ARR_F16;
    case CUDA_R_16BF: return ARR_BF16;
    case CUDA_R_32F: return ARR_F32;
    case CUDA_R_64F: return ARR_F64;
    case CUDA_C_32F: return ARR_C64;
    case CUDA_C_64F: return ARR_C128;
    default: return ARR_BOOL;
    }
}

static Number get(Type type, const char *data, int64_t i) {
    Scalar x = scalar_load(type, data + i * (int64_t)arr_type_size(type));
    if (type == ARR_C64) return x.c64[0] + I * x.c64[1];
    return type == ARR_C128 ? x.c128[0] + I * x.c128[1] : scalar_to_double(type, x);
}

static void put(Type type, char *data, int64_t i, Number value) {
    Scalar x = scalar_of_double(type, creal(value));
    if (type == ARR_C64) x.c64[1] = (float)cimag(value);
    if (type == ARR_C128) x.c128[1] = cimag(value);
    memcpy(data + i * (int64_t)arr_type_size(type), &x, arr_type_size(type));
}

/* A batch of matrices, each `rows` by `columns` once `op` is applied. */
typedef struct Matrix {
    cublasOperation_t op;
    Type type;
    int64_t rows, columns, lead, stride;
} Matrix;

static int64_t place(Matrix m, int64_t instance, int64_t row, int64_t column) {
    return instance * m.stride + (m.op == CUBLAS_OP_N ? row + column * m.lead : column + row * m.lead);
}

static Number element(Matrix m, const char *data, int64_t instance, int64_t row, int64_t column) {
    Number x = get(m.type, data, place(m, instance, row, column));
    return m.op == CUBLAS_OP_C ? conj(x) : x;
}

static bool is_valid(Matrix m) {
    return m.op <= CUBLAS_OP_C && m.rows > 0 && m.columns > 0 && m.stride >= 0 &&
           m.lead >= (m.op == CUBLAS_OP_N ? m.rows : m.columns);
}

static size_t bytes_of(Matrix m, int64_t batch) {
    return (size_t)(place(m, batch - 1, m.rows - 1, m.columns - 1) + 1) * arr_type_size(m.type);
}

/* ---- Products. As in any BLAS, what is scaled by 0 is not read. */

cublasStatus_t cublasGemmStridedBatchedEx_64(cublasHandle_t handle, cublasOperation_t a_op,
                                             cublasOperation_t b_op, int64_t m, int64_t n, int64_t k,
                                             const void *alpha, const void *a_data, cudaDataType a_type,
                                             int64_t a_lead, long long a_stride, const void *b_data,
                                             cudaDataType b_type, int64_t b_lead, long long b_stride,
                                             const void *beta, void *c_data, cudaDataType c_type,
                                             int64_t c_lead, long long c_stride, int64_t batch,
                                             cublasComputeType_t compute, cublasGemmAlgo_t) {
    Matrix a = {a_op, type_of(a_type), m, k, a_lead, a_stride},
           b = {b_op, type_of(b_type), k, n, b_lead, b_stride};
    Matrix c = {CUBLAS_OP_N, type_of(c_type), m, n, c_lead, c_stride};
    Type wide = type_in(a.type, HALVES) ? ARR_F32 : a.type;
    REQUIRE(a.type != ARR_BOOL && a.type == b.type && (c.type == a.type || c.type == wide),
            CUBLAS_STATUS_NOT_SUPPORTED);
    REQUIRE(compute == (wide == ARR_F64 || wide == ARR_C128 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F),
            CUBLAS_STATUS_NOT_SUPPORTED);
    REQUIRE(handle->mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, CUBLAS_STATUS_NOT_SUPPORTED);
    REQUIRE(((uintptr_t)alpha | (uintptr_t)beta) % arr_type_size(wide) == 0, CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(batch > 0 && is_valid(a) && is_valid(b) && is_valid(c), CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(c_data != a_data && c_data != b_data, CUBLAS_STATUS_INVALID_VALUE);
    REQUIRE(handle->work && spoil(handle->work, handle->work_bytes, handle->stream),
            CUBLAS_STATUS_INVALID_VALUE);
    HOST_COPY x = download(a_data, bytes_of(a, batch), handle->stream);
    HOST_COPY y = download(b_data, bytes_of(b, batch), handle->stream);
    HOST_COPY z = download(c_data, bytes_of(c, batch), handle->stream);
    REQUIRE(x && y && z, CUBLAS_STATUS_EXECUTION_FAILED);

    Number p = get(wide, alpha, 0), q = get(wide, beta, 0);
    for (int64_t i = 0; i < batch * m * n; i++) {
        int64_t instance = i / (m * n), row = i % m, column = i / m % n;
        Number sum = 0;
        for (int64_t j = 0; p && j < k; j++)
            sum += element(a, x, instance, row, j) * element(b, y, instance, j, column);
        put(c.type, z, place(c, instance, row, column),
            p * sum + (q ? q * element(c, z, instance, row, column) : 0));
    }
    REQUIRE(upload(c_data, z, bytes_of(c, batch), handle->stream), CUBLAS_STATUS_EXECUTION_FAILED);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op,
                               int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                               cudaDataType a_type, int64_t a_lead, const void *b, cudaDataType b_type,
                               int64_t b_lead, const void *beta, void *c, cudaDataType c_type, int64_t c_lead,
                               cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    return cublasGemmStridedBatchedEx_64(handle, a_op, b_op, m, n, k, alpha, a, a_type, a_lead, 0, b, b_type,
                                         b_lead, 0, beta, c, c_type, c_lead, 0, 1, compute, algorithm);
}
