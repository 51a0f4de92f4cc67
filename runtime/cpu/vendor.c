/* Transforms on FFTW, and products on OpenBLAS. */
#include "runtime/base/jobs.h"
#include "runtime/foreign/foreign.h"
#include "runtime/foreign/library.h"

#include <cblas.h>
#include <fftw3.h>
#include <limits.h>
#include <pthread.h>

#define FFTW_FUNCTIONS(X, P)                                                                                 \
    X(P##_init_threads)                                                                                      \
    X(P##_make_planner_thread_safe)                                                                          \
    X(P##_threads_set_callback)                                                                              \
    X(P##_planner_nthreads)                                                                                  \
    X(P##_plan_with_nthreads)                                                                                \
    X(P##_plan_guru64_dft)                                                                                   \
    X(P##_plan_guru64_dft_r2c)                                                                               \
    X(P##_plan_guru64_dft_c2r)                                                                               \
    X(P##_execute_dft)                                                                                       \
    X(P##_execute_dft_r2c)                                                                                   \
    X(P##_execute_dft_c2r)                                                                                   \
    X(P##_destroy_plan)
#define SINGLE_FUNCTIONS(X) FFTW_FUNCTIONS(X, fftwf)
#define DOUBLE_FUNCTIONS(X) FFTW_FUNCTIONS(X, fftw)
#define BLAS_FUNCTIONS(X) X(cblas_sgemm) X(cblas_dgemm) X(cblas_cgemm) X(cblas_zgemm)
#define FUNCTIONS(X) SINGLE_FUNCTIONS(X) DOUBLE_FUNCTIONS(X) BLAS_FUNCTIONS(X)

DEFINE_API(FUNCTIONS);
static SharedLibrary fftw_single = {"FFTW", "libfftw3f_threads.so.3", SYMBOLS_OF(SINGLE_FUNCTIONS)};
static SharedLibrary fftw_double = {"FFTW", "libfftw3_threads.so.3", SYMBOLS_OF(DOUBLE_FUNCTIONS)};
static SharedLibrary openblas = {"OpenBLAS", "libopenblas.so.0", SYMBOLS_OF(BLAS_FUNCTIONS)};

/* ---- FFTW */

enum { THREADED_ELEMENTS = 1 << 15 };

static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER; /* for its count of threads */

/* Calls a function in the precision of transform `f`. */
#define FFTW(f, name, ...) ((f)->is_double ? api.fftw_##name(__VA_ARGS__) : api.fftwf_##name(__VA_ARGS__))
#define FFTW_PLAN(f, name, ...)                                                                              \
    ((f)->is_double ? (void *)api.fftw_##name(__VA_ARGS__) : (void *)api.fftwf_##name(__VA_ARGS__))

typedef struct Pieces {
    void *(*work)(char *piece);
    char *first;
    size_t size;
} Pieces;

static void do_piece(void *env, int64_t index) {
    const Pieces *pieces = env;
    pieces->work(pieces->first + (size_t)index * pieces->size);
}

/* Threads of FFTW's own would take cores from arr's, and would hang if one were missing, as after a fork. */
static void share_pieces(void *(*work)(char *), char *first, size_t size, int count, void *) {
    run_jobs(do_piece, &(Pieces){work, first, size}, count, count);
}

/* Fills in the transformed axes, and gives the axis of the batch. */
static fftw_iodim64 lay_out(const Fourier *f, fftw_iodim64 *axes) {
    int64_t from = 1, to = 1;
    for (int k = f->rank - 1; k >= 0; k--) {
        int64_t length = f->lengths[k], bins = k == f->rank - 1 ? length / 2 + 1 : length;
        axes[k] = (fftw_iodim64){length, from, to};
        from *= f->routine == ROUTINE_IRFFT ? bins : length;
        to *= f->routine == ROUTINE_RFFT ? bins : length;
    }
    return (fftw_iodim64){f->batch, from, to};
}

/* An estimated plan leaves the arrays alone, and is the same on every run. It serves any others that are
 * aligned as these are, to VECTOR_BYTES. */
static void *estimate(const Fourier *f, const fftw_iodim64 *axes, fftw_iodim64 batch, void *to, void *from) {
    unsigned flags = FFTW_ESTIMATE | (f->routine == ROUTINE_IRFFT ? FFTW_DESTROY_INPUT : FFTW_PRESERVE_INPUT);
    if (f->routine == ROUTINE_RFFT)
        return FFTW_PLAN(f, plan_guru64_dft_r2c, f->rank, axes, 1, &batch, from, to, flags);
    if (f->routine == ROUTINE_IRFFT)
        return FFTW_PLAN(f, plan_guru64_dft_c2r, f->rank, axes, 1, &batch, from, to, flags);
    int sign = f->routine == ROUTINE_FFT ? FFTW_FORWARD : FFTW_BACKWARD;
    return FFTW_PLAN(f, plan_guru64_dft, f->rank, axes, 1, &batch, from, to, sign, flags);
}

static bool make_plan(Device *device, FourierPlan *plan, void *to, void *from) {
    const Fourier *f = &plan->fourier;
    if (!library_load(f->is_double ? &fftw_double : &fftw_single, device->error)) return false;
    fftw_iodim64 axes[MAX_FOURIER_RANK], batch = lay_out(f, axes);
    pthread_mutex_lock(&planner);
    FFTW(f, init_threads, );
    FFTW(f, make_planner_thread_safe, ); /* the host may plan too, as may a built library */
    FFTW(f, threads_set_callback, share_pieces, NULL);
    int hosts = FFTW(f, planner_nthreads, );
    FFTW(f, plan_with_nthreads, batch.n * batch.is < THREADED_ELEMENTS ? 1 : device->target.processors);
    plan->handle = (intptr_t)estimate(f, axes, batch, to, from);
    FFTW(f, plan_with_nthreads, hosts);
    pthread_mutex_unlock(&planner);
    return plan->handle || error_set(device->error, NOWHERE, "FFTW cannot plan this transform");
}

static bool transform(Device *, const FourierPlan *plan, void *to, void *from, void *) {
    const Fourier *f = &plan->fourier;
    void *handle = (void *)plan->handle;
    if (f->routine == ROUTINE_RFFT)
        FFTW(f, execute_dft_r2c, handle, from, to);
    else if (f->routine == ROUTINE_IRFFT)
        FFTW(f, execute_dft_c2r, handle, from, to);
    else
        FFTW(f, execute_dft, handle, from, to);
    return true;
}

static void free_plan(const FourierPlan *plan) { FFTW(&plan->fourier, destroy_plan, (void *)plan->handle); }

/* ---- OpenBLAS */

static void multiply_one(const Product *p, const void *left, const void *right, void *out) {
    static const enum CBLAS_TRANSPOSE forms[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
#define GEMM(function, alpha, beta)                                                                          \
    api.function(CblasRowMajor, forms[p->left.form], forms[p->right.form], (int)p->rows, (int)p->columns,    \
                 (int)p->depth, alpha, left, (int)p->left.lead, right, (int)p->right.lead, beta, out,        \
                 (int)p->columns)
    if (p->type == ARR_F32) GEMM(cblas_sgemm, p->alpha.f32, p->beta.f32);
    if (p->type == ARR_F64) GEMM(cblas_dgemm, p->alpha.f64, p->beta.f64);
    if (p->type == ARR_C64) GEMM(cblas_cgemm, p->alpha.c64, p->beta.c64);
    if (p->type == ARR_C128) GEMM(cblas_zgemm, p->alpha.c128, p->beta.c128);
#undef GEMM
}

static bool multiply(Pool *pool, void **, const Product *p) {
    Error *error = pool->device->error;
    if (!library_load(&openblas, error)) return false;
    if ((p->rows | p->columns | p->depth | p->left.lead | p->right.lead) > INT_MAX)
        return error_set(error, NOWHERE, "the shape is too large for OpenBLAS, which counts in 32 bits");
    int64_t size = (int64_t)arr_type_size(p->type);
    for (int64_t i = 0; i < p->batch; i++)
        multiply_one(p, p->left.data + i * p->left.stride * size, p->right.data + i * p->right.stride * size,
                     p->data + i * p->rows * p->columns * size);
    return true;
}

static bool enter(Device *) { return true; }
static void leave(Device *) {}

const Vendor cpu_vendor = {enter,    leave, make_plan,    transform, free_plan,
                           multiply, NULL,  &fftw_double, &openblas};
