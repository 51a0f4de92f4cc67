/* Events on the CPU. Its work is done by the time each call returns, so an event is only a time. */
#include "runtime/device.h"

#include <stdlib.h>
#include <time.h>

double host_milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

static bool record(Device *device, void **event) {
    if (!*event) *event = malloc(sizeof(double));
    if (!*event) return error_set(device->error, NOWHERE, "out of memory");
    *(double *)*event = host_milliseconds();
    return true;
}

static void destroy(Device *, void *event) { free(event); }

static bool pass(Device *, void *) { return true; }

static arr_progress poll(Device *, void *) { return ARR_DONE; }

static bool elapsed(Device *, void *start, void *end, double *milliseconds) {
    *milliseconds = *(double *)end - *(double *)start;
    return true;
}

const EventOps cpu_event_ops = {record, destroy, pass, poll, elapsed, pass};
