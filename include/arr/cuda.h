/* Working with other CUDA code. Include <arr/arr.h>, which has the rest.
 *
 * CUDA's handles are `void *` here, so that no CUDA header is needed. */
#ifndef ARR_CUDA_H
#define ARR_CUDA_H

#include <arr/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The CUcontext and the CUstream (which is also a cudaStream_t) that a context works in; NULL on the CPU. */
ARR_API void *arr_cuda_context(const arr_context *context);
ARR_API void *arr_cuda_stream(const arr_context *context);

#ifdef __cplusplus
}
#endif

#endif
