/* Working with other CUDA code. Include <arr/arr.h>, which has the rest.
 *
 * CUDA's handles are `void *` here, so that no CUDA header is needed. No call of arr changes the thread's
 * current CUDA context. */
#ifndef ARR_CUDA_H
#define ARR_CUDA_H

#include <arr/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sharing a context and a stream */

/* A context that works in the caller's CUcontext and on its CUstream or cudaStream_t, which must outlive it
 * and all that is made on it. A NULL stream is the legacy default one. A NULL context is the stream's; for a
 * default stream, that is the thread's current context, or else the primary context of cuda:0. Gives NULL on
 * failure, and arr_error(NULL) then says why. */
ARR_API arr_context *arr_cuda_adopt(void *cuda_context, void *stream);

/* The CUcontext and the CUstream that a context works in, and an event's CUevent; NULL on the CPU. */
ARR_API void *arr_cuda_context(const arr_context *context);
ARR_API void *arr_cuda_stream(const arr_context *context);
ARR_API void *arr_cuda_event(const arr_event *event);

/* ---- Your own kernels */

typedef enum arr_optimisation { ARR_O_DEFAULT, ARR_O0, ARR_O1, ARR_O2, ARR_O3, ARR_O4 } arr_optimisation;

/* How the driver compiles PTX. A zero leaves the choice to it. */
typedef struct arr_jit_options {
    int max_registers; /* for each thread, from 16 to 255 */
    arr_optimisation optimisation;
    bool line_info;
} arr_jit_options;

typedef struct arr_jit_report {
    double milliseconds; /* to compile and load */
    char info[8192], errors[8192];
} arr_jit_report;

typedef struct arr_cuda_module arr_cuda_module;

/* Loads `size` bytes of PTX, a cubin or a fatbin; they need not end in NUL, nor outlive the call. `options`
 * and `report` may be NULL. The report is filled on failure too. With one, PTX is always compiled afresh;
 * with none, it may come from the driver's cache. */
ARR_API arr_cuda_module *arr_cuda_load(arr_context *context, const void *image, size_t size,
                                       const arr_jit_options *options, arr_jit_report *report);
ARR_API void arr_cuda_module_free(arr_cuda_module *module); /* waits for its kernels */

typedef struct arr_cuda_kernel {
    const char *name;
    void *function;                /* the CUfunction */
    int parameter_count;           /* -1 if the driver is older than CUDA 12.4 */
    int registers, local_bytes;    /* for each thread */
    int max_threads, shared_bytes; /* for each block; the bytes are the static ones */
} arr_cuda_kernel;

/* The kernel lives as long as its module. */
ARR_API const arr_cuda_kernel *arr_cuda_find(arr_cuda_module *module, const char *name);

typedef struct arr_launch {
    int64_t grid[3];     /* blocks along x, y and z; if any is 0, nothing runs */
    int block[3];        /* threads */
    size_t shared_bytes; /* dynamic shared memory, up to the device's shared_per_block */
} arr_launch;

/* Starts the kernel on its context's stream. Each of the `count` arguments points at a parameter's value. */
ARR_API bool arr_cuda_launch(const arr_cuda_kernel *kernel, const arr_launch *launch, void *const *arguments,
                             int count);

#ifdef __cplusplus
}
#endif

#endif
