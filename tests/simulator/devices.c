/* The driver's calls for devices and contexts. */
#include "tests/simulator/driver.h"

#include <stdio.h>

enum { MAX_DEPTH = 16 };

static struct CUctx_st contexts[2 * MAX_DEVICES]; /* the primary ones, then those that were created */
static thread_local CUcontext stack[MAX_DEPTH];
static thread_local int depth;

static bool is_device(CUdevice device) { return device >= 0 && device < gpu.devices; }

int processors_of(CUdevice device) { return gpu.processors * (device + 1); }

CUresult cuDriverGetVersion(int *version) {
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER(MAY_FAIL);
    *count = gpu.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(ordinal), INVALID_DEVICE);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(device), INVALID_DEVICE);
    snprintf(name, size, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(device), INVALID_DEVICE);
    *bytes = gpu.memory;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(device), INVALID_DEVICE);
#define ANSWER(name, number)                                                                                 \
    case CU_DEVICE_ATTRIBUTE_##name: *value = number; return CUDA_SUCCESS
    switch (attribute) {
        ANSWER(COMPUTE_CAPABILITY_MAJOR, gpu.capability / 10);
        ANSWER(COMPUTE_CAPABILITY_MINOR, gpu.capability % 10);
        ANSWER(MULTIPROCESSOR_COUNT, processors_of(device));
        ANSWER(PCI_DOMAIN_ID, 0);
        ANSWER(PCI_BUS_ID, device + 1);
        ANSWER(PCI_DEVICE_ID, 0);
        ANSWER(CLOCK_RATE, 1500000);
        ANSWER(MEMORY_CLOCK_RATE, 1000000);
        ANSWER(GLOBAL_MEMORY_BUS_WIDTH, 256);
        ANSWER(L2_CACHE_SIZE, 4 << 20);
        ANSWER(TOTAL_CONSTANT_MEMORY, 64 << 10);
        ANSWER(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MAX_SHARED);
        ANSWER(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, MAX_SHARED + 1024);
        ANSWER(MAX_REGISTERS_PER_BLOCK, 65536);
        ANSWER(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536);
        ANSWER(WARP_SIZE, WARP);
        ANSWER(MAX_THREADS_PER_BLOCK, MAX_THREADS);
        ANSWER(MAX_THREADS_PER_MULTIPROCESSOR, THREADS_PER_PROCESSOR);
        ANSWER(MAX_BLOCKS_PER_MULTIPROCESSOR, 32);
        ANSWER(MAX_BLOCK_DIM_X, MAX_THREADS);
        ANSWER(MAX_BLOCK_DIM_Y, MAX_THREADS);
        ANSWER(MAX_BLOCK_DIM_Z, 64);
        ANSWER(MAX_GRID_DIM_X, INT32_MAX);
        ANSWER(MAX_GRID_DIM_Y, 65535);
        ANSWER(MAX_GRID_DIM_Z, 65535);
        ANSWER(ASYNC_ENGINE_COUNT, 2);
        ANSWER(COMPUTE_MODE, device == gpu.prohibited ? CU_COMPUTEMODE_PROHIBITED : CU_COMPUTEMODE_DEFAULT);
        ANSWER(ECC_ENABLED, device == 0);
        ANSWER(INTEGRATED, false);
        ANSWER(KERNEL_EXEC_TIMEOUT, false);
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
#undef ANSWER
}

/* ---- Making contexts */

static bool is_context(CUcontext context) {
    return context >= contexts && context < contexts + COUNT_OF(contexts) && context->retains;
}

static CUresult release(CUcontext context) {
    REQUIRE(is_context(context), INVALID_CONTEXT);
    context->retains--;
    for (int k = 0; k < COUNT_OF(contexts); k++)
        if (contexts[k].retains) return CUDA_SUCCESS;
    reset_machine();
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(device), INVALID_DEVICE);
    REQUIRE(device != gpu.prohibited, DEVICE_UNAVAILABLE);
    *context = &contexts[device];
    contexts[device].device = device;
    contexts[device].retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    ENTER(0);
    REQUIRE(is_device(device), INVALID_DEVICE);
    return release(&contexts[device]);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(device), INVALID_DEVICE);
    *flags = contexts[device].flags;
    *active = contexts[device].retains > 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(device), INVALID_DEVICE);
    contexts[device].flags = flags;
    return CUDA_SUCCESS;
}

static CUresult push(CUcontext context) {
    REQUIRE(is_context(context) && depth < MAX_DEPTH, INVALID_CONTEXT);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device) {
    ENTER(MAY_FAIL);
    REQUIRE(is_device(device), INVALID_DEVICE);
    REQUIRE(!parameters, NOT_SUPPORTED);
    for (int k = MAX_DEVICES; k < COUNT_OF(contexts); k++) {
        if (contexts[k].retains) continue;
        contexts[k] = (struct CUctx_st){device, 1, flags};
        return push(*context = &contexts[k]);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuCtxDestroy(CUcontext context) {
    ENTER(0);
    if (context == current_context()) depth--;
    return release(context);
}

/* ---- The current one */

CUcontext current_context(void) { return depth && stack[depth - 1]->retains ? stack[depth - 1] : NULL; }

CUresult cuCtxPushCurrent(CUcontext context) {
    ENTER(0);
    return push(context);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    ENTER(0);
    REQUIRE(depth, INVALID_CONTEXT);
    depth--;
    if (context) *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    ENTER(MAY_FAIL);
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    ENTER(WORKS);
    *device = current_context()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags) {
    ENTER(WORKS);
    *flags = current_context()->flags;
    return CUDA_SUCCESS;
}
