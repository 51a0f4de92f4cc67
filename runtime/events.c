/* Waiting for a context's stream, or for a point in it. */
#include "runtime/context.h"

#include <arr/cuda.h>
#include <stdlib.h>

struct arr_event {
    arr_context *context;
    void *handle;
};

static const EventOps *ops_of(const arr_context *context) { return context->device->ops->events; }

static bool on_gpu(const arr_context *context) { return context->device->memory == ARR_DEVICE; }

static arr_progress poll(arr_context *context, void *handle) {
    context_begin(context);
    arr_progress progress = ops_of(context)->poll(context->device, handle);
    if (progress == ARR_FAILED) context_fail(context);
    return progress;
}

bool arr_wait(arr_context *context) {
    HOLD(context);
    if (!context) return false;
    context_begin(context);
    return context_settle(context) || context_fail(context);
}

arr_progress arr_poll(arr_context *context) {
    HOLD(context);
    arr_progress progress = context ? poll(context, NULL) : ARR_FAILED;
    return progress != ARR_DONE || arr_wait(context) ? progress : ARR_FAILED;
}

arr_event *arr_event_record(arr_context *context) {
    HOLD(context);
    if (!context) return NULL;
    context_begin(context);
    arr_event *event = host_alloc(context, sizeof *event);
    if (event) *event = (arr_event){context_retain(context)};
    if (event && ops_of(context)->record(context->device, &event->handle)) return event;
    context_fail(context);
    arr_event_free(event);
    return NULL;
}

void arr_event_free(arr_event *event) {
    HOLD_FOR(event);
    if (!event) return;
    ops_of(event->context)->destroy(event->context->device, event->handle);
    arr_context_free(event->context);
    free(event);
}

bool arr_event_wait(const arr_event *event) {
    HOLD_FOR(event);
    if (!event) return false;
    arr_context *context = event->context;
    context_begin(context);
    return ops_of(context)->wait(context->device, event->handle) || context_fail(context);
}

arr_progress arr_event_poll(const arr_event *event) {
    HOLD_FOR(event);
    return event ? poll(event->context, event->handle) : ARR_FAILED;
}

bool arr_event_elapsed(const arr_event *start, const arr_event *end, double *milliseconds) {
    HOLD_FOR(start);
    if (!start || !end) return false;
    arr_context *context = start->context;
    Error *error = context_begin(context);
    if (end->context != context) error_set(error, NOWHERE, "the two events belong to different contexts");
    if (!milliseconds) error_set(error, NOWHERE, "there is nowhere to put the time");
    if (error->failed) return context_fail(context);
    return arr_event_wait(start) && arr_event_wait(end) &&
           (ops_of(context)->elapsed(context->device, start->handle, end->handle, milliseconds) ||
            context_fail(context));
}

/* The CPU's stream is the calling thread, which has to wait itself. */
bool arr_follow(arr_context *context, const arr_event *event) {
    HOLD(context);
    if (!context) return false;
    Error *error = context_begin(context);
    if (!event)
        error_set(error, NOWHERE, "there is no event to follow");
    else if (on_gpu(event->context) && on_gpu(context))
        ops_of(context)->follow(context->device, event->handle);
    else if (on_gpu(event->context))
        cuda_wait_for(event->context->device, event->handle, error);
    return !error->failed || context_fail(context);
}

void *arr_cuda_event(const arr_event *event) {
    return event && on_gpu(event->context) ? event->handle : NULL;
}
