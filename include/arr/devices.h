/* Listing and choosing devices. Include <arr/arr.h>, which has the rest.
 *
 * A device is named "cpu" or "cuda:N". "cuda" stands for all the GPUs, the best first, and "auto" for those,
 * or for the CPU where there are none. Names with commas between them are an order of preference, as in
 * "cuda:1,cuda,cpu". NULL stands for the thread's default: see arr_device_set.
 *
 * A call that fails gives false, and arr_error(NULL) says why. */
#ifndef ARR_DEVICES_H
#define ARR_DEVICES_H

#include <arr/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Who may use a GPU: any process, one at a time, or none. */
typedef enum arr_compute_mode {
    ARR_COMPUTE_SHARED,
    ARR_COMPUTE_EXCLUSIVE,
    ARR_COMPUTE_PROHIBITED
} arr_compute_mode;

typedef struct arr_device_info {
    char id[16]; /* "cpu" or "cuda:N" */
    char name[256];
    int capability; /* 90 for sm_90; 0 for the CPU */
    int processors; /* multiprocessors, or the CPU's threads */
    size_t memory;  /* bytes */

    /* The rest is 0 for the CPU. */
    int driver_version; /* the newest CUDA that the driver supports: 13000 for 13.0 */
    int pci_domain, pci_bus, pci_device;
    int clock_khz, memory_clock_khz, memory_bus_bits;
    double bandwidth; /* the memory's peak, in bytes a second */
    int l2_cache, constant_memory, shared_per_block, shared_per_processor; /* bytes; the most to be had */
    int registers_per_block, registers_per_processor;
    int warp_size, threads_per_block, threads_per_processor, blocks_per_processor;
    int max_block[3], max_grid[3];
    int copy_engines;
    arr_compute_mode compute_mode;
    bool ecc;
    bool integrated;   /* it shares the host's memory */
    bool time_limited; /* kernels that run for long are stopped, as on a GPU with a display */
} arr_device_info;

/* The devices are the GPUs in the driver's order, then the CPU; so there is always one. */
ARR_API int arr_device_count(void);
ARR_API bool arr_device_describe(int index, arr_device_info *info);
ARR_API const arr_device_info *arr_context_device(const arr_context *context);

/* Describes the first device among `names` that is present and not prohibited. */
ARR_API bool arr_device_get(const char *names, arr_device_info *info);

/* Makes `names` the calling thread's default, if arr_device_get finds a device among them. NULL restores the
 * usual one: $ARR_DEVICE, or else "auto". Contexts that exist, and CUDA's current device, do not change. */
ARR_API bool arr_device_set(const char *names);

/* The least that a device must have. A zero asks for nothing. */
typedef struct arr_device_needs {
    int capability, processors;
    size_t memory;
    int shared_per_block;
    bool ecc;
} arr_device_needs;

/* Describes the best device that meets the needs: the GPU with the most multiprocessors, or else the CPU. */
ARR_API bool arr_device_choose(const arr_device_needs *needs, arr_device_info *info);

/* What a thread does while it waits for a GPU: as the driver sees fit, spin, yield, or sleep. */
typedef enum arr_scheduling {
    ARR_SCHEDULE_AUTO,
    ARR_SCHEDULE_SPIN,
    ARR_SCHEDULE_YIELD,
    ARR_SCHEDULE_BLOCKING
} arr_scheduling;

/* For the device that arr_device_get finds. The setting takes effect at once, for all in the process that use
 * that GPU's primary context, as the CUDA runtime does. Nothing waits for the CPU, which stays on auto. */
ARR_API bool arr_device_set_scheduling(const char *names, arr_scheduling scheduling);
ARR_API bool arr_device_get_scheduling(const char *names, arr_scheduling *scheduling);

/* What arr loads when a program first needs it: the driver, libdevice, cuFFT, cuBLAS, FFTW and OpenBLAS. */
typedef struct arr_library_info {
    const char *name, *purpose;
    const char *remedy; /* how to get it */
    bool found;
    char detail[1024]; /* its path or its version; or why it cannot be used */
} arr_library_info;

/* Loads the library, to see whether it can. An index past the last gives false. */
ARR_API bool arr_library_describe(int index, arr_library_info *info);

#ifdef __cplusplus
}
#endif

#endif
