/* What the executor needs of a processor. Work is ordered on the device's one stream, and may still be under
 * way when a call returns. A call that gives false has left the reason in `error`. */
#pragma once

#include "runtime/pack.h"

#include <arr/devices.h>
#include <arr/stream.h>

typedef struct Device Device;
typedef struct Module Module; /* a plan's kernels, loaded */

typedef enum Direction { UPLOAD, DOWNLOAD, WITHIN } Direction;

/* An event is a point in the stream. */
typedef struct EventOps {
    bool (*record)(Device *device, void **event); /* makes one if it is NULL, perhaps even on failure */
    void (*destroy)(Device *device, void *event); /* NULL is fine */
    bool (*wait)(Device *device, void *event);
    arr_progress (*poll)(Device *device, void *event); /* NULL stands for the end of the stream */
    bool (*elapsed)(Device *device, void *start, void *end, double *milliseconds); /* once both are reached */
    bool (*follow)(Device *device, void *event); /* of any device of the same kind */
} EventOps;

typedef struct DeviceOps {
    void (*close)(Device *device);
    bool (*wait)(Device *device);

    /* Running out of memory is no failure here: it leaves `*address` NULL. */
    bool (*allocate)(Device *device, size_t bytes, void **address);
    void (*release)(Device *device, void *address); /* once the stream has no more use for it */
    bool (*zero)(Device *device, void *address, size_t bytes);
    bool (*copy)(Device *device, void *to, const void *from, size_t bytes, Direction direction);

    /* A module that failed to load may be half made: unload it unless it is NULL. */
    bool (*load)(Device *device, Plan *plan, Module **module);
    void (*unload)(Device *device, Module *module);
    bool (*launch)(Device *device, const Module *module, int kernel, int64_t blocks, void **operands);

    /* As allocate and release, for host memory that copies can overlap with the host's work. */
    bool (*pin)(Device *device, size_t bytes, void **address);
    void (*unpin)(Device *device, void *address);
    const EventOps *events;

    void (*identify)(Device *device, Packer *key); /* what tells it and its driver from others */

    /* Comes before each turn of a loop that never waits, with the number of launches that the device may
     * gather and send together; and with 0 after the last. Only a GPU's plans ask for it. */
    bool (*replay)(Device *device, Module *module, int batch);
} DeviceOps;

struct Device {
    const DeviceOps *ops;
    Error *error;
    arr_device_info info;
    Target target;
    arr_memory memory;      /* where its buffers are */
    void *context, *stream; /* CUDA's; NULL on the CPU */
};

/* Opens a device, as arr_context_new does. Where a name stands for several GPUs, it starts at the `turn`th.
 */
Device *device_open(const char *names, int turn, Error *error);

arr_device_info cpu_describe(void);
Device *cpu_open(Error *error);
extern const EventOps cpu_event_ops;
double host_milliseconds(void);

int cuda_count(Error *error); /* none comes with a reason */
bool cuda_describe(int index, arr_device_info *info, Error *error);
Device *cuda_open(int index, Error *error);
Device *cuda_open_beside(const Device *device);                         /* another stream in its context */
bool cuda_is_pinned(Device *device, const void *address, size_t bytes); /* by anyone, and in one piece */
Device *cuda_adopt(void *context, void *stream, Error *error);
bool cuda_get_scheduling(int index, arr_scheduling *scheduling, Error *error);
bool cuda_set_scheduling(int index, arr_scheduling scheduling, Error *error);
bool cuda_wait_for(Device *device, void *event, Error *error);
