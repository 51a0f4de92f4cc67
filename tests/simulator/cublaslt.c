/* A stand-in for cuBLASLt's product with a bias, on top of the one for cuBLAS. Like the real one, it believes
 * what its heuristic is told of alignment. It has no kernel for a depth of 23, so that tests reach that case.
 */
#pragma GCC visibility push(default)
#include <cublasLt.h>
#include <cublas_v2.h>
#pragma GCC visibility pop

#include "runtime/base/error.h"
#include "tests/simulator/stand_in.h"

enum { NO_KERNEL_DEPTH = 23 };

/* Each description is an array of its attributes. Those that arr sets stay apart where they wrap round. */
#define FIELD(object, attribute) (object)->data[(attribute) % (sizeof *(object) / sizeof *(object)->data)]
#define DEFINE_SET(kind, Attribute)                                                                          \
    cublasStatus_t cublasLt##kind##SetAttribute(cublasLt##kind##_t object, Attribute attribute,              \
                                                const void *value, size_t size) {                            \
        REQUIRE(size <= sizeof *object->data, CUBLAS_STATUS_INVALID_VALUE);                                  \
        FIELD(object, attribute) = 0;                                                                        \
        memcpy(&FIELD(object, attribute), value, size);                                                      \
        return CUBLAS_STATUS_SUCCESS;                                                                        \
    }
DEFINE_SET(MatmulDesc, cublasLtMatmulDescAttributes_t)
DEFINE_SET(MatrixLayout, cublasLtMatrixLayoutAttribute_t)
DEFINE_SET(MatmulPreference, cublasLtMatmulPreferenceAttributes_t)

#define OPERATION(name) FIELD(operation, CUBLASLT_MATMUL_DESC_##name)
#define LAYOUT(matrix, name) ((int64_t)FIELD(matrix, CUBLASLT_MATRIX_LAYOUT_##name))
#define PREFERRED(name) FIELD(preference, CUBLASLT_MATMUL_PREF_##name)

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, size_t size,
                                               cublasComputeType_t compute, cudaDataType scale) {
    REQUIRE(size == sizeof *operation && compute == CUBLAS_COMPUTE_32F && scale == CUDA_R_32F,
            CUBLAS_STATUS_NOT_SUPPORTED);
    memset(operation, 0, size);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matrix, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t columns,
                                                 int64_t lead) {
    REQUIRE(size == sizeof *matrix && (uint64_t)lead >= rows, CUBLAS_STATUS_INVALID_VALUE);
    *matrix = (cublasLtMatrixLayoutOpaque_t){{[CUBLASLT_MATRIX_LAYOUT_TYPE] = type,
                                              [CUBLASLT_MATRIX_LAYOUT_ROWS] = rows,
                                              [CUBLASLT_MATRIX_LAYOUT_COLS] = columns,
                                              [CUBLASLT_MATRIX_LAYOUT_LD] = (uint64_t)lead,
                                              [CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = 1}};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference, size_t size) {
    REQUIRE(size == sizeof *preference, CUBLAS_STATUS_INVALID_VALUE);
    memset(preference, 0, size);
    PREFERRED(MIN_ALIGNMENT_A_BYTES) = PREFERRED(MIN_ALIGNMENT_B_BYTES) = PREFERRED(MIN_ALIGNMENT_D_BYTES) =
        256;
    return CUBLAS_STATUS_SUCCESS;
}

static int64_t rows_of(cublasLtMatrixLayout_t matrix, bool transposed) {
    return transposed ? LAYOUT(matrix, COLS) : LAYOUT(matrix, ROWS);
}

/* The algorithm that it gives is the alignments that it counts on. */
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t preference, int,
                                              cublasLtMatmulHeuristicResult_t results[], int *found) {
    results->algo =
        (cublasLtMatmulAlgo_t){{PREFERRED(MIN_ALIGNMENT_A_BYTES), PREFERRED(MIN_ALIGNMENT_B_BYTES),
                                PREFERRED(MIN_ALIGNMENT_D_BYTES), PREFERRED(REDUCTION_SCHEME_MASK)}};
    *found = rows_of(b, OPERATION(TRANSB)) != NO_KERNEL_DEPTH;
    return *found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void *alpha,
                              const void *a_data, cublasLtMatrixLayout_t a, const void *b_data,
                              cublasLtMatrixLayout_t b, const void *beta, const void *,
                              cublasLtMatrixLayout_t, void *d_data, cublasLtMatrixLayout_t d,
                              const cublasLtMatmulAlgo_t *algorithm, void *work, size_t work_bytes,
                              cudaStream_t stream) {
    const uint64_t *counted_on = algorithm->data;
    int64_t m = LAYOUT(d, ROWS), n = LAYOUT(d, COLS), k = rows_of(b, OPERATION(TRANSB)),
            batch = LAYOUT(d, BATCH_COUNT);
    REQUIRE((uintptr_t)a_data % counted_on[0] == 0 && (uintptr_t)b_data % counted_on[1] == 0 &&
                (uintptr_t)d_data % counted_on[2] == 0 && OPERATION(BIAS_POINTER) % 16 == 0,
            CUBLAS_STATUS_EXECUTION_FAILED);
    REQUIRE(counted_on[3] == CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE &&
                OPERATION(EPILOGUE) == CUBLASLT_EPILOGUE_BIAS && !*(const float *)beta,
            CUBLAS_STATUS_NOT_SUPPORTED);
    REQUIRE(rows_of(a, OPERATION(TRANSA)) == m && rows_of(a, !OPERATION(TRANSA)) == k &&
                rows_of(b, !OPERATION(TRANSB)) == n && LAYOUT(a, BATCH_COUNT) == batch &&
                LAYOUT(b, BATCH_COUNT) == batch,
            CUBLAS_STATUS_INVALID_VALUE);

    int64_t size = LAYOUT(d, TYPE) == CUDA_R_32F ? 4 : 2;
    for (int64_t i = 0; i < batch * n; i++) {
        int64_t column = i / n * LAYOUT(d, STRIDED_BATCH_OFFSET) + i % n * LAYOUT(d, LD);
        REQUIRE(!cuMemcpyDtoDAsync((CUdeviceptr)d_data + (size_t)(column * size), OPERATION(BIAS_POINTER),
                                   (size_t)(m * size), stream),
                CUBLAS_STATUS_EXECUTION_FAILED);
    }
    cublasHandle_t blas = (cublasHandle_t)handle;
    cublasSetStream(blas, stream);
    cublasSetWorkspace(blas, work, work_bytes);
#define MATRIX(data, layout)                                                                                 \
    data, (cudaDataType)LAYOUT(layout, TYPE), LAYOUT(layout, LD), LAYOUT(layout, STRIDED_BATCH_OFFSET)
    return cublasGemmStridedBatchedEx_64(blas, (cublasOperation_t)OPERATION(TRANSA),
                                         (cublasOperation_t)OPERATION(TRANSB), m, n, k, alpha,
                                         MATRIX(a_data, a), MATRIX(b_data, b), &(float){1}, MATRIX(d_data, d),
                                         batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
