/* What the executor needs of a processor. Work is ordered on the device's one stream, and may still be under
 * way when a call returns. A call that gives false has left the reason in `error`. */
#pragma once

#include "runtime/plan.h"

typedef struct Device Device;
typedef struct Module Module; /* a plan's kernels, loaded */

typedef enum Direction { UPLOAD, DOWNLOAD, WITHIN } Direction;

typedef struct DeviceOps {
    void (*close)(Device *device);
    bool (*wait)(Device *device);

    /* Running out of memory is no failure here: it leaves `*address` NULL. */
    bool (*allocate)(Device *device, size_t bytes, void **address);
    void (*release)(Device *device, void *address); /* once the stream has no more use for it */
    bool (*zero)(Device *device, void *address, size_t bytes);
    bool (*copy)(Device *device, void *to, const void *from, size_t bytes, Direction direction);

    /* A module that failed to load may be half made: unload it unless it is NULL. */
    bool (*load)(Device *device, const Plan *plan, Module **module);
    void (*unload)(Device *device, Module *module);
    bool (*launch)(Device *device, const Module *module, int kernel, int64_t blocks, void **operands);
} DeviceOps;

struct Device {
    const DeviceOps *ops;
    Error *error;
    arr_device_info info;
    Target target;
    arr_memory memory;      /* where its buffers are */
    void *context, *stream; /* CUDA's; NULL on the CPU */
};

/* Opens the device that `name` stands for, as in arr_context_new. */
Device *device_open(const char *name, Error *error);

arr_device_info cpu_describe(void);
Device *cpu_open(Error *error);

int cuda_count(Error *error); /* none comes with a reason */
bool cuda_describe(int index, arr_device_info *info, Error *error);
Device *cuda_open(int index, Error *error);
