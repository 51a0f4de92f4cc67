/* Learns of the failures of kernels, perhaps long after the run that launched them has returned.
 *
 * Each executable has a status of its own, since a status names a site of its plan. Ordinals run on across
 * the runs that are unchecked, so the highest rank of all is the first failure. */
#include "runtime/context.h"

static void drop_status(arr_context *context, Watch *watch) {
    pool_drop(&context->pool, watch->buffer);
    watch->buffer = NULL;
}

/* A status stays zeroed from run to run, and is only replaced after one that failed. */
static bool make_status(arr_context *context, Watch *watch) {
    Device *device = context->device;
    watch->buffer = pool_take(&context->pool, sizeof(Status));
    static const Status clear; /* a zeroing might be held back for a replay, and lost if that fails */
    if (watch->buffer && device->ops->copy(device, watch->buffer->address, &clear, sizeof clear, UPLOAD))
        return true;
    drop_status(context, watch);
    return false;
}

void *watch_begin(arr_context *context, Watch *watch) {
    if (!watch->buffer && !make_status(context, watch)) return NULL;
    if (!watch->unchecked) {
        watch->unchecked = true;
        watch->next = context->unchecked;
        context->unchecked = watch;
    }
    return watch->buffer->address;
}

static bool read_statuses(arr_context *context) {
    Device *device = context->device;
    bool copied = true;
    for (Watch *watch = context->unchecked; watch && copied; watch = watch->next)
        copied = device->ops->copy(device, &watch->seen, watch->buffer->address, sizeof(Status), DOWNLOAD);
    return context_wait(context) && copied;
}

/* Waits, and notes any failure in the late report, in words: its source text may be gone when it is told. */
static void collect(arr_context *context) {
    Report *late = &context->late;
    context->device->error = &late->error;
    bool read = read_statuses(context);
    context->device->error = context_error(context);

    const Watch *first = NULL;
    for (Watch *watch = context->unchecked; watch; watch = watch->next) {
        if (read && watch->seen.rank > (first ? first->seen.rank : 0)) first = watch;
        if (!read || watch->seen.rank) drop_status(context, watch);
        watch->unchecked = false;
    }
    context->unchecked = NULL;
    context->ordinal = 0;
    if (first) site_fail(&first->plan->sites.items[first->seen.site], first->seen.details, &late->error);
    if (late->error.failed) report_settle(late);
}

void watch_end(arr_context *context, Watch *watch) {
    if (watch->unchecked) collect(context);
    drop_status(context, watch);
}

bool context_settle(arr_context *context) {
    collect(context);
    if (!context->late.error.failed) return true;
    context->late.error.handler = context->report.error.handler;
    context->report = context->late;
    context->late = (Report){0};
    return false;
}
