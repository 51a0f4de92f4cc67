/* A stand-in for cuFFT, which refuses or spoils all that the real one may. */
#pragma GCC visibility push(default)
#include <cufftXt.h>
long simulator_cufft_plans(_Bool alive);
#pragma GCC visibility pop

#include "tests/reference/dft.h"
#include "tests/simulator/stand_in.h"

#include <stdatomic.h>

enum { MAX_PLANS = 256, WORK_BYTES = 3000, TABLE_BYTES = 1 << 20 };

typedef struct Transform {
    atomic_bool alive;
    bool allocates, has_stream;
    int rank;
    int64_t lengths[MAX_FOURIER_RANK], batch;
    cufftType type;
    cudaStream_t stream;
    void *work;
    CUdeviceptr table; /* of its own, as the real one has */
} Transform;

static Transform plans[MAX_PLANS];
static atomic_long made, destroyed;

/* How many there are, or have ever been. */
long simulator_cufft_plans(bool alive) { return alive ? made - destroyed : made; }

#define FIND(plan, handle)                                                                                   \
    REQUIRE((handle) >= 0 && (handle) < MAX_PLANS && plans[handle].alive, CUFFT_INVALID_PLAN);               \
    Transform *plan = &plans[handle]

cufftResult cufftCreate(cufftHandle *handle) {
    REQUIRE(has_context(), CUFFT_INTERNAL_ERROR);
    *handle = 0;
    while (*handle < MAX_PLANS && atomic_exchange(&plans[*handle].alive, true)) ++*handle;
    FIND(plan, *handle);
    plan->allocates = true, plan->has_stream = false, plan->rank = 0, plan->work = NULL, plan->table = 0;
    made++;
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
    FIND(plan, handle);
    REQUIRE(has_context(), CUFFT_INTERNAL_ERROR);
    cuMemFree(plan->table);
    plan->alive = false;
    destroyed++;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
    FIND(plan, handle);
    REQUIRE(!plan->rank, CUFFT_INVALID_PLAN);
    plan->allocates = allocates;
    return CUFFT_SUCCESS;
}

/* With no embeddings, strides and distances are ignored. */
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *n, long long *inembed, long long,
                                long long, long long *onembed, long long, long long, cufftType type,
                                long long batch, size_t *work_bytes) {
    FIND(plan, handle);
    REQUIRE(!plan->rank && !inembed && !onembed, CUFFT_NOT_SUPPORTED);
    REQUIRE(rank >= 1 && rank <= MAX_FOURIER_RANK && batch >= 1, CUFFT_INVALID_SIZE);
    for (int k = 0; k < rank; k++) {
        REQUIRE(n[k] >= 1, CUFFT_INVALID_SIZE);
        plan->lengths[k] = n[k];
    }
    if (cuMemAlloc(&plan->table, TABLE_BYTES)) return CUFFT_ALLOC_FAILED;
    plan->rank = rank, plan->batch = batch, plan->type = type;
    *work_bytes = WORK_BYTES;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
    FIND(plan, handle);
    plan->stream = stream, plan->has_stream = true;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *work) {
    FIND(plan, handle);
    plan->work = work;
    return CUFFT_SUCCESS;
}

static Routine routine_of(cufftType type, int direction) {
    if (type == CUFFT_R2C || type == CUFFT_D2Z) return ROUTINE_RFFT;
    if (type == CUFFT_C2R || type == CUFFT_Z2D) return ROUTINE_IRFFT;
    return direction == CUFFT_FORWARD ? ROUTINE_FFT : ROUTINE_IFFT;
}

/* In real numbers, for the input of a routine. */
static size_t size_of(const Transform *plan, Routine routine) {
    int64_t n = plan->lengths[plan->rank - 1];
    int64_t size = routine == ROUTINE_RFFT ? n : routine == ROUTINE_IRFFT ? 2 * (n / 2 + 1) : 2 * n;
    for (int k = 0; k < plan->rank - 1; k++) size *= plan->lengths[k];
    return (size_t)(size * plan->batch);
}

cufftResult cufftXtExec(cufftHandle handle, void *from, void *to, int direction) {
    FIND(plan, handle);
    Routine routine = routine_of(plan->type, direction);
    Routine inverse = routine == ROUTINE_RFFT    ? ROUTINE_IRFFT
                      : routine == ROUTINE_IRFFT ? ROUTINE_RFFT
                                                 : routine;
    Type part =
        plan->type == CUFFT_Z2Z || plan->type == CUFFT_D2Z || plan->type == CUFFT_Z2D ? ARR_F64 : ARR_F32;
    size_t size = arr_type_size(part), from_bytes = size * size_of(plan, routine),
           to_bytes = size * size_of(plan, inverse);
    REQUIRE(plan->rank && plan->has_stream && from != to, CUFFT_INVALID_VALUE);
    REQUIRE(((uintptr_t)from | (uintptr_t)to) % (2 * size) == 0, CUFFT_INVALID_VALUE);
    REQUIRE(plan->allocates || spoil(plan->work, WORK_BYTES, plan->stream), CUFFT_NO_WORKSPACE);
    HOST_COPY input = download(from, from_bytes, plan->stream);
    HOST_COPY output = download(to, to_bytes, plan->stream);
    REQUIRE(input && output, CUFFT_EXEC_FAILED);
    dft(routine, part, plan->batch, plan->rank, plan->lengths, output, input);
    REQUIRE(upload(to, output, to_bytes, plan->stream), CUFFT_EXEC_FAILED);
    REQUIRE(routine != ROUTINE_IRFFT || spoil(from, from_bytes, plan->stream), CUFFT_EXEC_FAILED);
    return CUFFT_SUCCESS;
}

/* ---- The short forms */

cufftResult cufftPlan1d(cufftHandle *handle, int n, cufftType type, int batch) {
    cufftResult created = cufftCreate(handle);
    if (created != CUFFT_SUCCESS) return created;
    return cufftMakePlanMany64(*handle, 1, &(long long){n}, NULL, 1, 0, NULL, 1, 0, type, batch,
                               &(size_t){0});
}

cufftResult cufftExecR2C(cufftHandle handle, cufftReal *from, cufftComplex *to) {
    return cufftXtExec(handle, from, to, CUFFT_FORWARD);
}
