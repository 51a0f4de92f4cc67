/* Contexts, and the errors that they keep. */
#include "runtime/context.h"

#include <arr/cuda.h>
#include <stdlib.h>

static _Thread_local Report without_context; /* for arr_error(NULL) */

static Error *report_begin(Report *report) {
    error_clear(&report->error);
    report->text[0] = '\0';
    return &report->error;
}

static bool report_fail(Report *report) {
    error_format(&report->error, report->text, sizeof report->text);
    return false;
}

static const Report *report_of(const arr_context *context) {
    return context ? &context->report : &without_context;
}

Error *context_begin(arr_context *context) { return report_begin(&context->report); }
Error *context_error(arr_context *context) { return &context->report.error; }
bool context_fail(arr_context *context) { return report_fail(&context->report); }

const char *arr_error(const arr_context *context) {
    return report_of(context)->text[0] ? report_of(context)->text : NULL;
}

const char *arr_error_message(const arr_context *context) {
    return arr_error(context) ? report_of(context)->error.message : NULL;
}

arr_context *arr_context_new(const char *name) {
    Error *error = report_begin(&without_context);
    arr_context *context = calloc(1, sizeof *context);
    if (!context) error_set(error, NOWHERE, "out of memory");
    Device *device = context ? device_open(name, error) : NULL;
    if (!device) {
        free(context);
        report_fail(&without_context);
        return NULL;
    }
    device->error = context_error(context);
    context->device = context->pool.device = device;
    return context_retain(context);
}

arr_context *context_retain(arr_context *context) {
    context->references++;
    return context;
}

void arr_context_free(arr_context *context) {
    if (!context || --context->references > 0) return;
    pool_drop(&context->pool, context->status);
    pool_trim(&context->pool);
    context->device->ops->close(context->device);
    free(context);
}

const arr_device_info *arr_context_device(const arr_context *context) {
    return context ? &context->device->info : NULL;
}

void *arr_cuda_context(const arr_context *context) { return context ? context->device->context : NULL; }
void *arr_cuda_stream(const arr_context *context) { return context ? context->device->stream : NULL; }

Target context_target(const arr_context *context) { return context->device->target; }

bool arr_wait(arr_context *context) {
    if (!context) return false;
    context_begin(context);
    return context->device->ops->wait(context->device) || context_fail(context);
}
