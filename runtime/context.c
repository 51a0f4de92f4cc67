/* Contexts, and the errors that they keep. */
#include "runtime/context.h"

#include "runtime/base/jobs.h"

#include <arr/cuda.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static thread_local Report without_context; /* for arr_error(NULL) */

/* The thread's last failure on a context, whose own report another thread may overwrite. */
static thread_local struct {
    const arr_context *context;
    Report report;
} latest;

static Error *report_begin(Report *report) {
    error_clear(&report->error);
    report->text[0] = '\0';
    report->settled = false;
    return &report->error;
}

static bool report_fail(Report *report) {
    if (!report->settled) error_format(&report->error, report->text, sizeof report->text);
    return false;
}

void report_settle(Report *report) {
    report_fail(report);
    report->settled = true;
    report->error.loc = NOWHERE;
}

static Report *report_of(arr_context *context) { return context ? &context->report : &without_context; }

Error *context_begin(arr_context *context) {
    if (latest.context == context) latest.context = NULL;
    return report_begin(report_of(context));
}

Error *context_error(arr_context *context) { return &report_of(context)->error; }

bool context_fail(arr_context *context) {
    report_fail(report_of(context));
    if (context) latest.context = context, latest.report = context->report;
    return false;
}

static const Report *told_of(const arr_context *context) {
    if (!context) return without_context.text[0] ? &without_context : NULL;
    return latest.context == context ? &latest.report : NULL;
}

const char *arr_error(const arr_context *context) { return told_of(context) ? told_of(context)->text : NULL; }

const char *arr_error_message(const arr_context *context) {
    return told_of(context) ? told_of(context)->error.message : NULL;
}

void *host_alloc(arr_context *context, size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) error_set(context_error(context), NOWHERE, "out of memory: %zu bytes are needed", bytes);
    return memory;
}

static bool make_room(Pool *pool) {
    return foreign_trim((arr_context *)((char *)pool - offsetof(arr_context, pool)));
}

static arr_context *context_on(Device *device) {
    arr_context *context = device ? calloc(1, sizeof *context) : NULL;
    if (!context) {
        if (device) device->ops->close(device);
        error_set(context_error(NULL), NOWHERE, "out of memory");
        context_fail(NULL);
        return NULL;
    }
    context->turn = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    device->error = context_begin(context);
    context->device = context->pool.device = device;
    context->host_threads = host_threads();
    context->pool.make_room = make_room;
    const char *exact = getenv("ARR_EXACT_MEMORY");
    context->pool.exact = exact && strcmp(exact, "1") == 0;
    return context_retain(context);
}

arr_context *arr_context_new(const char *devices) { return arr_context_of_rank(NULL, devices); }

/* Threads that outnumber the cores would spend their time waiting for each other. */
static void share_cores(arr_context *context, int ranks) {
    int share = (int)sysconf(_SC_NPROCESSORS_ONLN) / ranks;
    if (getenv("OMP_NUM_THREADS") || share >= context->host_threads) return;
    context->host_threads = share ? share : 1;
    Device *device = context->device;
    if (!device->target.capability)
        device->target.processors = device->info.processors = context->host_threads;
}

arr_context *arr_context_of_rank(const arr_ranks *ranks, const char *devices) {
    arr_context *context =
        context_on(device_open(devices, ranks ? ranks->local_rank : 0, context_begin(NULL)));
    if (context && ranks && ranks->local_count > 1) share_cores(context, ranks->local_count);
    return context;
}

arr_context *arr_cuda_adopt(void *cuda_context, void *stream) {
    return context_on(cuda_adopt(cuda_context, stream, context_begin(NULL)));
}

arr_context *context_retain(arr_context *context) {
    context->references++;
    return context;
}

static void destroy(arr_context *context) {
    profile_free(context);
    pool_trim(&context->pool);
    if (context->signal) context->device->ops->unpin(context->device, context->signal);
    context->device->ops->close(context->device);
    pthread_mutex_destroy(&context->turn);
    free(context);
}

/* Foreign functions end before the modules, since they may own some. */
void arr_context_free(arr_context *context) {
    HOLD(context);
    if (!context) return;
    if (context->references == context->modules + 1) foreign_close(context);
    context->references--;
}

arr_context *context_hold(arr_context *context) {
    if (!context) return NULL;
    pthread_mutex_lock(&context->turn);
    if (!context->holds++) context->callers_mode = float_mode_set_aside();
    return context;
}

void context_release(arr_context **held) {
    arr_context *context = *held;
    if (!context) return;
    if (!--context->holds) float_mode_restore(context->callers_mode);
    bool ends = !context->holds && !context->references;
    pthread_mutex_unlock(&context->turn);
    if (ends) destroy(context);
}

const arr_device_info *arr_context_device(const arr_context *context) {
    return context ? &context->device->info : NULL;
}

void *arr_cuda_context(const arr_context *context) { return context ? context->device->context : NULL; }
void *arr_cuda_stream(const arr_context *context) { return context ? context->device->stream : NULL; }

void arr_context_set_memory(arr_context *context, size_t bytes) {
    HOLD(context);
    if (!context) return;
    context->pool.budget = bytes;
    pool_trim(&context->pool);
}

Target context_target(const arr_context *context) { return context->device->target; }

void context_identify(arr_context *context, Packer *key) {
    context->device->ops->identify(context->device, key);
}

bool context_wait(arr_context *context) {
    if (!context->device->ops->wait(context->device)) return false;
    context->uploading = context->downloading = false;
    return true;
}
