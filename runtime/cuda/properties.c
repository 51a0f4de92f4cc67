/* What the driver tells of a GPU with no context, and the flags of its primary context. */
#include "runtime/cuda/gpu.h"

#include <stdio.h>

typedef struct Attribute {
    CUdevice_attribute which;
    int *value;
} Attribute;

static bool read_attributes(const Gpu *gpu, arr_device_info *info) {
    int major = 0, minor = 0, mode = 0, ecc = 0, integrated = 0, time_limited = 0;
#define ROW(name, place)                                                                                     \
    {                                                                                                        \
        CU_DEVICE_ATTRIBUTE_##name, &(place)                                                                 \
    }
    const Attribute attributes[] = {
        ROW(COMPUTE_CAPABILITY_MAJOR, major),
        ROW(COMPUTE_CAPABILITY_MINOR, minor),
        ROW(MULTIPROCESSOR_COUNT, info->processors),
        ROW(PCI_DOMAIN_ID, info->pci_domain),
        ROW(PCI_BUS_ID, info->pci_bus),
        ROW(PCI_DEVICE_ID, info->pci_device),
        ROW(CLOCK_RATE, info->clock_khz),
        ROW(MEMORY_CLOCK_RATE, info->memory_clock_khz),
        ROW(GLOBAL_MEMORY_BUS_WIDTH, info->memory_bus_bits),
        ROW(L2_CACHE_SIZE, info->l2_cache),
        ROW(TOTAL_CONSTANT_MEMORY, info->constant_memory),
        ROW(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, info->shared_per_block),
        ROW(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, info->shared_per_processor),
        ROW(MAX_REGISTERS_PER_BLOCK, info->registers_per_block),
        ROW(MAX_REGISTERS_PER_MULTIPROCESSOR, info->registers_per_processor),
        ROW(WARP_SIZE, info->warp_size),
        ROW(MAX_THREADS_PER_BLOCK, info->threads_per_block),
        ROW(MAX_THREADS_PER_MULTIPROCESSOR, info->threads_per_processor),
        ROW(MAX_BLOCKS_PER_MULTIPROCESSOR, info->blocks_per_processor),
        ROW(MAX_BLOCK_DIM_X, info->max_block[0]),
        ROW(MAX_BLOCK_DIM_Y, info->max_block[1]),
        ROW(MAX_BLOCK_DIM_Z, info->max_block[2]),
        ROW(MAX_GRID_DIM_X, info->max_grid[0]),
        ROW(MAX_GRID_DIM_Y, info->max_grid[1]),
        ROW(MAX_GRID_DIM_Z, info->max_grid[2]),
        ROW(ASYNC_ENGINE_COUNT, info->copy_engines),
        ROW(COMPUTE_MODE, mode),
        ROW(ECC_ENABLED, ecc),
        ROW(INTEGRATED, integrated),
        ROW(KERNEL_EXEC_TIMEOUT, time_limited),
    };
#undef ROW
    for (int k = 0; k < COUNT_OF(attributes); k++)
        if (!ASK(gpu, cuDeviceGetAttribute, attributes[k].value, attributes[k].which, gpu->handle))
            return false;
    info->capability = 10 * major + minor;
    info->bandwidth = 2e3 * info->memory_clock_khz * info->memory_bus_bits / 8; /* two transfers a cycle */
    info->compute_mode = mode == CU_COMPUTEMODE_DEFAULT      ? ARR_COMPUTE_SHARED
                         : mode == CU_COMPUTEMODE_PROHIBITED ? ARR_COMPUTE_PROHIBITED
                                                             : ARR_COMPUTE_EXCLUSIVE;
    info->ecc = ecc, info->integrated = integrated, info->time_limited = time_limited;
    return true;
}

static bool find_handle(Gpu *gpu, int index) {
    gpu->driver = driver_load(gpu->device.error);
    return gpu->driver && ASK(gpu, cuDeviceGet, &gpu->handle, index);
}

bool gpu_identify(Gpu *gpu, int index) {
    arr_device_info *info = &gpu->device.info;
    snprintf(info->id, sizeof info->id, "cuda:%d", index);
    bool ok = find_handle(gpu, index) && ASK(gpu, cuDriverGetVersion, &info->driver_version) &&
              ASK(gpu, cuDeviceGetName, info->name, sizeof info->name - 1, gpu->handle) &&
              ASK(gpu, cuDeviceTotalMem, &info->memory, gpu->handle) && read_attributes(gpu, info);
    gpu->device.target = (Target){info->capability, info->processors, info->threads_per_processor,
                                  .shared_bytes = info->shared_per_processor, .cache_bytes = info->l2_cache};
    return ok;
}

int cuda_count(Error *error) {
    const Driver *driver = driver_load(error);
    int count = 0;
    if (!driver || !driver_check(driver, driver->cuDeviceGetCount(&count), "cuDeviceGetCount", error))
        return 0;
    if (!count) error_set(error, NOWHERE, "the CUDA driver finds no GPU");
    return count;
}

bool cuda_describe(int index, arr_device_info *info, Error *error) {
    Gpu gpu = {.device.error = error};
    if (!gpu_identify(&gpu, index)) return false;
    *info = gpu.device.info;
    return true;
}

/* ---- Scheduling */

static const unsigned scheduling_flags[] = {CU_CTX_SCHED_AUTO, CU_CTX_SCHED_SPIN, CU_CTX_SCHED_YIELD,
                                            CU_CTX_SCHED_BLOCKING_SYNC};

static bool read_flags(Gpu *gpu, int index, unsigned *flags) {
    return find_handle(gpu, index) && ASK(gpu, cuDevicePrimaryCtxGetState, gpu->handle, flags, &(int){0});
}

bool cuda_get_scheduling(int index, arr_scheduling *scheduling, Error *error) {
    unsigned flags;
    if (!read_flags(&(Gpu){.device.error = error}, index, &flags)) return false;
    for (int k = 0; k < COUNT_OF(scheduling_flags); k++)
        if (scheduling_flags[k] == (flags & CU_CTX_SCHED_MASK)) *scheduling = (arr_scheduling)k;
    return true;
}

/* The call overwrites every flag, and others in the process may have set some. MAP_HOST is always on. */
bool cuda_set_scheduling(int index, arr_scheduling scheduling, Error *error) {
    Gpu gpu = {.device.error = error};
    unsigned flags;
    return read_flags(&gpu, index, &flags) &&
           ASK(&gpu, cuDevicePrimaryCtxSetFlags, gpu.handle,
               (flags & ~(unsigned)(CU_CTX_SCHED_MASK | CU_CTX_MAP_HOST)) | scheduling_flags[scheduling]);
}
