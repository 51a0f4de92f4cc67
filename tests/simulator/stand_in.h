/* What the stand-ins for NVIDIA's libraries share. They reach the device's memory only through the driver,
 * which checks the context, the stream and the bounds. */
#pragma once

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Says which rule the caller broke, and returns `code`. */
#define REQUIRE(condition, code)                                                                             \
    if (!(condition)) return fprintf(stderr, "%s: it must be that %s\n", __func__, #condition), code

static inline void free_copy(char **copy) { free(*copy); }
#define HOST_COPY [[gnu::cleanup(free_copy)]] char *

static inline bool has_context(void) { return cuMemFree(0) == CUDA_SUCCESS; }

/* NULL unless all of it is the device's memory. */
static inline char *download(const void *from, size_t bytes, CUstream stream) {
    char *copy = malloc(bytes + 1);
    if (copy && cuMemcpyDtoHAsync(copy, (CUdeviceptr)from, bytes, stream) == CUDA_SUCCESS &&
        cuStreamSynchronize(stream) == CUDA_SUCCESS)
        return copy;
    free(copy);
    return NULL;
}

static inline bool upload(void *to, const void *from, size_t bytes, CUstream stream) {
    return cuMemcpyHtoDAsync((CUdeviceptr)to, from, bytes, stream) == CUDA_SUCCESS &&
           cuStreamSynchronize(stream) == CUDA_SUCCESS;
}

/* Fills it with NaNs. */
static inline bool spoil(void *memory, size_t bytes, CUstream stream) {
    return cuMemsetD8Async((CUdeviceptr)memory, 0xff, bytes, stream) == CUDA_SUCCESS;
}
