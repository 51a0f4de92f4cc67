/* What a run does when it is shared among ranks. With none, it is rank 0 of 1. */
#include "runtime/flow/flow.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_RUN = 1024 };

/* Runs are as even as they can be, and the empty ones come last. Long ones start on a vector's boundary. */
static int64_t start_of_run(int64_t length, int rank, int count) {
    int64_t each = length / count, more = length % count, start = rank * each + (rank < more ? rank : more);
    return each >= LONG_RUN && rank < count ? start & -VECTOR_BYTES : start;
}

Stint own_stint(const arr_context *context, int64_t length) {
    const arr_ranks *ranks = context->ranks;
    if (!ranks) return (Stint){0, length};
    return (Stint){start_of_run(length, ranks->rank, ranks->count),
                   start_of_run(length, ranks->rank + 1, ranks->count)};
}

/* ---- Meetings */

enum { END_OF_RUN, START_OF_PASS, FIRST_GATHER };

/* The ranks' failure is worded already. Its message is the rest of its first line. */
static bool adopt_failure(arr_context *context) {
    const char *text = context->ranks->failure, *label = strstr(text, "error: ");
    const char *message = label ? label + strlen("error: ") : text;
    Report *report = &context->report;
    error_clear(&report->error);
    snprintf(report->text, sizeof report->text, "%s", text);
    report->settled = true;
    return error_set(&report->error, NOWHERE, "%.*s", (int)strcspn(message, "\n"), message);
}

static bool meet(arr_context *context, int64_t occasion, int64_t size) {
    arr_ranks *ranks = context->ranks;
    return ranks->meet(ranks, (uint64_t)occasion << 48 ^ (uint64_t)size, NULL) || adopt_failure(context);
}

bool agree_on_pass(arr_context *context, int64_t length) {
    return !context->ranks || (still_sound(context) && meet(context, START_OF_PASS, length));
}

bool others_are_sound(arr_context *context) {
    return !context->ranks || !context->ranks->is_awaited(context->ranks) || meet(context, END_OF_RUN, 0);
}

void ranks_begin(arr_context *context, arr_ranks *ranks) {
    context_begin(context);
    context->ranks = ranks;
    ranks->failure = NULL;
}

bool ranks_end(arr_context *context, bool ok) {
    arr_ranks *ranks = context->ranks;
    ok = (!ranks->failure && ranks->meet(ranks, END_OF_RUN, ok ? NULL : arr_error(context))) ||
         adopt_failure(context);
    context->ranks = NULL;
    return ok || context_fail(context);
}

/* ---- Routines */

bool tell_rank(arr_context *context, const Invocation *call) {
    Device *device = context->device;
    const arr_ranks *ranks = context->ranks;
    int64_t answers[] = {[RANK_OWN] = ranks ? ranks->rank : 0, [RANK_COUNT] = ranks ? ranks->count : 1};
    return device->ops->copy(device, call->arrays[0], &answers[call->numbers[0].i], sizeof *answers,
                             UPLOAD) &&
           context_wait(context);
}

static bool gather_on_host(arr_context *context, int64_t serial, char *data, const int64_t *starts) {
    arr_ranks *ranks = context->ranks;
    return still_sound(context) && meet(context, FIRST_GATHER + serial, starts[ranks->count]) &&
           (ranks->gather(ranks, data, starts) || adopt_failure(context));
}

static bool gather_on_gpu(arr_context *context, int64_t serial, char *data, const int64_t *starts) {
    Device *device = context->device;
    const int64_t *own = starts + context->ranks->rank;
    size_t bytes = (size_t)starts[context->ranks->count];
    char *staged = host_alloc(context, bytes + 1);
    bool ok =
        staged &&
        device->ops->copy(device, staged + own[0], data + own[0], (size_t)(own[1] - own[0]), DOWNLOAD) &&
        context_wait(context) && gather_on_host(context, serial, staged, starts) &&
        device->ops->copy(device, data, staged, bytes, UPLOAD) && context_wait(context);
    free(staged);
    return ok;
}

bool gather_rows(arr_context *context, const Invocation *call) {
    if (!context->ranks) return true;
    const Scalar *numbers = call->numbers;
    int count = context->ranks->count;
    int64_t row_bytes = numbers[GATHER_ROW_SIZE].i * (int64_t)arr_type_size(call->step->arrays.items[0].type);
    int64_t starts[count + 1];
    for (int rank = 0; rank <= count; rank++)
        starts[rank] = start_of_run(numbers[GATHER_ROWS].i, rank, count) * row_bytes;
    return (context->device->memory == ARR_DEVICE ? gather_on_gpu : gather_on_host)(
        context, numbers[GATHER_SERIAL].i, call->arrays[0], starts);
}
