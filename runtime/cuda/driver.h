/* The CUDA driver, loaded on first use so that one binary runs with or without a GPU. */
#pragma once

#include "runtime/base/error.h"

#include <cuda.h>
#include <pthread.h>

/* Every function that arr calls. cuda.h renames some, such as cuMemAlloc to cuMemAlloc_v2; the fields and the
 * symbols that fill them follow it. */
#define DRIVER_FUNCTIONS(X)                                                                                  \
    X(cuInit)                                                                                                \
    X(cuDriverGetVersion)                                                                                    \
    X(cuGetErrorString)                                                                                      \
    X(cuDeviceGetCount)                                                                                      \
    X(cuDeviceGet)                                                                                           \
    X(cuDeviceGetName)                                                                                       \
    X(cuDeviceGetAttribute)                                                                                  \
    X(cuDeviceTotalMem)                                                                                      \
    X(cuDevicePrimaryCtxRetain)                                                                              \
    X(cuDevicePrimaryCtxRelease)                                                                             \
    X(cuDevicePrimaryCtxGetState)                                                                            \
    X(cuDevicePrimaryCtxSetFlags)                                                                            \
    X(cuCtxGetCurrent)                                                                                       \
    X(cuCtxGetDevice)                                                                                        \
    X(cuCtxGetFlags)                                                                                         \
    X(cuCtxPushCurrent)                                                                                      \
    X(cuCtxPopCurrent)                                                                                       \
    X(cuStreamCreate)                                                                                        \
    X(cuStreamDestroy)                                                                                       \
    X(cuStreamSynchronize)                                                                                   \
    X(cuStreamGetCtx)                                                                                        \
    X(cuStreamQuery)                                                                                         \
    X(cuStreamWaitEvent)                                                                                     \
    X(cuEventCreate)                                                                                         \
    X(cuEventDestroy)                                                                                        \
    X(cuEventRecord)                                                                                         \
    X(cuEventQuery)                                                                                          \
    X(cuEventSynchronize)                                                                                    \
    X(cuMemAlloc)                                                                                            \
    X(cuMemFree)                                                                                             \
    X(cuMemHostAlloc)                                                                                        \
    X(cuPointerGetAttributes)                                                                                \
    X(cuMemFreeHost)                                                                                         \
    X(cuMemsetD8Async)                                                                                       \
    X(cuMemcpyHtoDAsync)                                                                                     \
    X(cuMemcpyDtoHAsync)                                                                                     \
    X(cuMemcpyDtoDAsync)                                                                                     \
    X(cuModuleLoadDataEx)                                                                                    \
    X(cuModuleUnload)                                                                                        \
    X(cuModuleGetFunction)                                                                                   \
    X(cuFuncGetAttribute)                                                                                    \
    X(cuFuncSetAttribute)                                                                                    \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                           \
    X(cuGraphCreate)                                                                                         \
    X(cuGraphDestroy)                                                                                        \
    X(cuGraphAddKernelNode)                                                                                  \
    X(cuGraphAddMemsetNode)                                                                                  \
    X(cuGraphInstantiate)                                                                                    \
    X(cuGraphExecDestroy)                                                                                    \
    X(cuGraphExecKernelNodeSetParams)                                                                        \
    X(cuGraphExecMemsetNodeSetParams)                                                                        \
    X(cuGraphLaunch)                                                                                         \
    X(cuLaunchCooperativeKernel)                                                                             \
    X(cuLaunchKernel)

typedef struct Driver {
#define X(name) typeof(name) *name;
    DRIVER_FUNCTIONS(X)
#undef X
    typeof(cuEventElapsedTime) *cuEventElapsedTime;
    typeof(cuFuncGetParamInfo) *cuFuncGetParamInfo; /* NULL before CUDA 12.4 */
} Driver;

/* The driver, initialised; or NULL and the reason. */
const Driver *driver_load(Error *error);

/* Held while a module loads or cuFFT plans. The driver takes those one at a time anyway, and under
 * compute-sanitizer the two can deadlock inside it. */
extern pthread_mutex_t driver_loading;

/* Tells whether `result` is success, and if not records that `call` failed, and why. */
bool driver_check(const Driver *driver, CUresult result, const char *call, Error *error);
