/* A GPU as a device: its memory and its kernels. */
#include "runtime/base/jobs.h"
#include "runtime/cache.h"
#include "runtime/cuda/replay.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>

struct Module {
    const Plan *plan;
    CUmodule handle;
    Replay *replay;
    CUfunction functions[];
};

static bool cuda_wait(Device *device) {
    Gpu *gpu = gpu_of(device);
    return CALL(gpu, cuStreamSynchronize, gpu->stream);
}

/* ---- Memory */

static void cuda_release(Device *device, void *address) {
    Gpu *gpu = gpu_of(device);
    replay_flush(gpu);
    TRY(gpu, cuStreamSynchronize, gpu->stream);
    TRY(gpu, cuMemFree, (CUdeviceptr)address);
}

static bool cuda_allocate(Device *device, size_t bytes, void **address) {
    Gpu *gpu = gpu_of(device);
    CUdeviceptr pointer = 0;
    CUresult result = TRY(gpu, cuMemAlloc, &pointer, bytes);
    *address = result == CUDA_SUCCESS ? (void *)pointer : NULL;
    return result == CUDA_ERROR_OUT_OF_MEMORY || gpu_check(gpu, result, "cuMemAlloc");
}

/* It is portable, so that every context sees it as pinned. */
static bool cuda_pin(Device *device, size_t bytes, void **address) {
    Gpu *gpu = gpu_of(device);
    CUresult result = TRY(gpu, cuMemHostAlloc, address, bytes, CU_MEMHOSTALLOC_PORTABLE);
    if (result != CUDA_SUCCESS) *address = NULL;
    return result == CUDA_ERROR_OUT_OF_MEMORY || gpu_check(gpu, result, "cuMemHostAlloc");
}

/* The driver gives zeros for memory that it does not know. */
bool cuda_is_pinned(Device *device, const void *address, size_t bytes) {
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    CUdeviceptr first = (CUdeviceptr)address, start = 0;
    unsigned type = 0;
    size_t size = 0;
    void *values[] = {&type, &start, &size};
    return TRY(gpu_of(device), cuPointerGetAttributes, COUNT_OF(names), names, values, first) ==
               CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_HOST && start <= first && first + bytes <= start + size;
}

static void cuda_unpin(Device *device, void *address) {
    Gpu *gpu = gpu_of(device);
    TRY(gpu, cuStreamSynchronize, gpu->stream);
    TRY(gpu, cuMemFreeHost, address);
}

static bool cuda_zero(Device *device, void *address, size_t bytes) {
    Gpu *gpu = gpu_of(device);
    if (bytes && gpu->holding) return replay_zero(gpu, address, bytes);
    return !bytes || CALL(gpu, cuMemsetD8Async, (CUdeviceptr)address, 0, bytes, gpu->stream);
}

static bool cuda_copy(Device *device, void *to, const void *from, size_t bytes, Direction direction) {
    Gpu *gpu = gpu_of(device);
    if (!bytes) return true;
    if (!replay_flush(gpu)) return false;
    switch (direction) {
    case UPLOAD: return CALL(gpu, cuMemcpyHtoDAsync, (CUdeviceptr)to, from, bytes, gpu->stream);
    case DOWNLOAD: return CALL(gpu, cuMemcpyDtoHAsync, to, (CUdeviceptr)from, bytes, gpu->stream);
    case WITHIN: return CALL(gpu, cuMemcpyDtoDAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, gpu->stream);
    }
    unreachable();
}

/* ---- Kernels */

typedef struct JitOptions {
    unsigned count;
    CUjit_option names[8];
    void *values[8];
} JitOptions;

/* A number goes in the place of a pointer. */
static void add_option(JitOptions *jit, CUjit_option name, uintptr_t value) {
    jit->names[jit->count] = name;
    jit->values[jit->count++] = (void *)value;
}

/* A plan's own kernels have no `options`. */
static JitOptions jit_options(const arr_jit_options *options, arr_jit_report *report) {
    JitOptions jit = {0};
    add_option(&jit, CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)report->errors);
    add_option(&jit, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, sizeof report->errors - 1);
    if (!options || options->line_info) add_option(&jit, CU_JIT_GENERATE_LINE_INFO, true);
    if (!options) return jit;
    add_option(&jit, CU_JIT_INFO_LOG_BUFFER, (uintptr_t)report->info);
    add_option(&jit, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, sizeof report->info - 1);
    add_option(&jit, CU_JIT_LOG_VERBOSE, true);
    if (options->max_registers) add_option(&jit, CU_JIT_MAX_REGISTERS, (uintptr_t)options->max_registers);
    if (options->optimisation) add_option(&jit, CU_JIT_OPTIMIZATION_LEVEL, options->optimisation - ARR_O0);
    return jit;
}

bool gpu_load(Gpu *gpu, const void *image, const arr_jit_options *options, arr_jit_report *report,
              CUmodule *module) {
    JitOptions jit = jit_options(options, report);
#if CUDA_VERSION >= 13000 /* then it can compile the kernels side by side */
    if (!options && gpu->device.info.driver_version >= 13000)
        add_option(&jit, CU_JIT_SPLIT_COMPILE, (uintptr_t)compiler_threads());
#endif
    pthread_mutex_lock(&driver_loading);
    CUresult result = TRY(gpu, cuModuleLoadDataEx, module, image, jit.count, jit.names, jit.values);
    pthread_mutex_unlock(&driver_loading);
    if (result == CUDA_SUCCESS) return true;
    *module = NULL;
    if (!report->errors[0]) return gpu_check(gpu, result, "cuModuleLoadDataEx");
    return error_set(gpu->device.error, NOWHERE, "the CUDA driver refused the PTX (CUDA error %d): %s",
                     (int)result, report->errors);
}

void gpu_unload(Gpu *gpu, CUmodule module) {
    TRY(gpu, cuStreamSynchronize, gpu->stream);
    TRY(gpu, cuModuleUnload, module);
}

/* The NVTX range costs nothing unless a profiler is attached. */
bool gpu_launch(Gpu *gpu, CUfunction function, const char *name, const arr_launch *launch, void **operands) {
    const int64_t *grid = launch->grid;
    const int *block = launch->block;
    nvtxRangePushA(name);
    bool ok = CALL(gpu, cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                   launch->shared_bytes, gpu->stream, operands, NULL);
    nvtxRangePop();
    return ok;
}

static bool cuda_load(Device *device, Plan *plan, Module **loaded) {
    Gpu *gpu = gpu_of(device);
    if (!plan->units.count || !plan->units.items->ptx)
        return error_set(device->error, NOWHERE, "the program was compiled for the CPU, not a GPU");
    Module *module = *loaded = calloc(1, sizeof *module + (size_t)plan->kernels.count * sizeof(CUfunction));
    if (!module) return error_set(device->error, NOWHERE, "out of memory");
    module->plan = plan;
    bool ok = gpu_load(gpu, plan->units.items->ptx, NULL, &(arr_jit_report){0}, &module->handle);
    for (int k = 0; ok && k < plan->kernels.count; k++)
        ok = CALL(gpu, cuModuleGetFunction, &module->functions[k], module->handle,
                  plan->kernels.items[k].name);
    return ok;
}

static void cuda_unload(Device *device, Module *module) {
    replay_free(gpu_of(device), module->replay);
    if (module->handle) gpu_unload(gpu_of(device), module->handle);
    free(module);
}

static bool launch_together(Gpu *gpu, CUfunction function, const Kernel *kernel, int64_t blocks,
                            void **operands) {
    int each = 0;
    if (!CALL(gpu, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, function, kernel->threads, 0))
        return false;
    int64_t most = (int64_t)each * gpu->device.info.processors;
    nvtxRangePushA(kernel->name);
    bool ok = CALL(gpu, cuLaunchCooperativeKernel, function, blocks < most ? blocks : most, 1, 1,
                   kernel->threads, 1, 1, 0, gpu->stream, operands);
    nvtxRangePop();
    return ok;
}

static bool cuda_launch(Device *device, const Module *module, int index, int64_t blocks, void **operands) {
    const Kernel *kernel = &module->plan->kernels.items[index];
    if (kernel->cooperative)
        return launch_together(gpu_of(device), module->functions[index], kernel, blocks, operands);
    if (blocks > INT32_MAX)
        return error_set(device->error, NOWHERE,
                         "the arrays are too large: a kernel needs %" PRId64 " blocks, and a GPU takes %d",
                         blocks, INT32_MAX);
    if (gpu_of(device)->holding)
        return replay_launch(gpu_of(device), module->functions[index], kernel, blocks, operands);
    arr_launch launch = {{blocks, 1, 1}, {kernel->threads, 1, 1}};
    return gpu_launch(gpu_of(device), module->functions[index], kernel->name, &launch, operands);
}

static bool cuda_replay(Device *device, Module *module, int batch) {
    return replay_turn(gpu_of(device), &module->replay, batch);
}

/* Many releases of the driver have one version of CUDA, so its file counts too. */
static void cuda_identify(Device *device, Packer *key) {
    Dl_info driver = {0};
    dladdr((void *)gpu_of(device)->driver->cuInit, &driver);
    pack_file_version(key, driver.dli_fname);
    PACK(key, device->info.driver_version);
    pack_text(key, &(const char *){device->info.name});
}

const DeviceOps cuda_ops = {cuda_close, cuda_wait,       cuda_allocate, cuda_release, cuda_zero,
                            cuda_copy,  cuda_load,       cuda_unload,   cuda_launch,  cuda_pin,
                            cuda_unpin, &cuda_event_ops, cuda_identify, cuda_replay};
