/* Times launches between pairs of events, which are read in batches so that the stream seldom runs dry. */
#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 256 };

typedef struct Interval {
    void *start, *end;
    int kernel;
} Interval;

struct Profile {
    arr_profile view;
    arr_kernel_profile *kernels;
    int depth; /* of the launches under way: those inside another count as part of it */
    int unread;
    Interval intervals[BATCH];
};

static bool read_intervals(Profile *profile, Device *device) {
    const EventOps *events = device->ops->events;
    int count = profile->unread;
    profile->unread = 0;
    if (count && !events->wait(device, profile->intervals[count - 1].end)) return false;
    for (const Interval *each = profile->intervals; each < profile->intervals + count; each++) {
        double milliseconds;
        if (!events->elapsed(device, each->start, each->end, &milliseconds)) return false;
        profile->kernels[each->kernel].milliseconds += milliseconds;
    }
    return true;
}

/* Gives -1 if there is no memory for a new one. */
static int find_kernel(Profile *profile, const char *name) {
    int count = profile->view.kernel_count;
    for (int k = 0; k < count; k++)
        if (strcmp(profile->kernels[k].name, name) == 0) return k;
    arr_kernel_profile *kernels = realloc(profile->kernels, (size_t)(count + 1) * sizeof *kernels);
    if (!kernels) return -1;
    profile->view.kernels = profile->kernels = kernels;
    kernels[count] = (arr_kernel_profile){strdup(name)};
    return kernels[count].name ? profile->view.kernel_count++ : -1;
}

static bool open_interval(Profile *profile, Device *device, const char *name, double bytes) {
    if (profile->unread == BATCH && !read_intervals(profile, device)) return false;
    Interval *interval = &profile->intervals[profile->unread];
    interval->kernel = find_kernel(profile, name);
    if (interval->kernel < 0) return error_set(device->error, NOWHERE, "out of memory");
    profile->kernels[interval->kernel].launches++;
    profile->kernels[interval->kernel].bytes += bytes;
    /* The end is made now, so that making it is not timed. */
    const EventOps *events = device->ops->events;
    return (interval->end || events->record(device, &interval->end)) &&
           events->record(device, &interval->start);
}

bool profile_enter(arr_context *context, const char *name, double bytes) {
    if (!context->profiling) return true;
    Profile *profile = context->profile;
    if (!profile->depth && !open_interval(profile, context->device, name, bytes)) return false;
    profile->depth++;
    return true;
}

bool profile_leave(arr_context *context, bool succeeded) {
    Profile *profile = context->profile;
    if (!context->profiling || --profile->depth > 0 || !succeeded) return succeeded;
    if (!context->device->ops->events->record(context->device, &profile->intervals[profile->unread].end))
        return false;
    profile->unread++;
    return true;
}

void profile_free(arr_context *context) {
    Profile *profile = context->profile;
    if (!profile) return;
    for (int k = 0; k < BATCH; k++) {
        context->device->ops->events->destroy(context->device, profile->intervals[k].start);
        context->device->ops->events->destroy(context->device, profile->intervals[k].end);
    }
    for (int k = 0; k < profile->view.kernel_count; k++) free((void *)profile->kernels[k].name);
    free(profile->kernels);
    free(profile);
}

bool arr_profile_start(arr_context *context) {
    HOLD(context);
    if (!context) return false;
    Error *error = context_begin(context);
    if (context->profiling) {
        error_set(error, NOWHERE, "a profile has already been started");
        return context_fail(context);
    }
    profile_free(context);
    context->profile = calloc(1, sizeof(Profile));
    context->profiling = context->profile;
    return context->profiling || error_set(error, NOWHERE, "out of memory") || context_fail(context);
}

const arr_profile *arr_profile_stop(arr_context *context) {
    HOLD(context);
    if (!context) return NULL;
    Error *error = context_begin(context);
    bool ok = context->profiling ? read_intervals(context->profile, context->device)
                                 : error_set(error, NOWHERE, "no profile has been started");
    context->profiling = false;
    return ok || context_fail(context) ? &context->profile->view : NULL;
}
