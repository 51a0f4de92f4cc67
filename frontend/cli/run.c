/* arr run, arr eval and arr bench. */
#include "frontend/cli/cli.h"

#include <stdlib.h>
#include <string.h>

typedef struct Run {
    Call call;
    int count;
    arr_array **results;
    arr_sink *sinks; /* NULL, or one for each result */
    bool watched;
} Run;

static void prepare(Run *run, const Options *options) {
    Call *call = &run->call;
    call_bind(call, options);
    run->count = arr_program_check(call->program, call->arguments, call->count);
    if (run->count < 0) fail_on(call->context);
    run->results = allocate(run->count, sizeof(arr_array *));
}

static void execute(Run *run) {
    free_arrays(run->results, run->count);
    Call *call = &run->call;
    Progress progress = {0};
    if (run->watched) progress_start(&progress, call->context);
    bool ok = arr_run_across(all_ranks(), call->program, call->arguments, call->count, run->sinks,
                             run->results, run->count);
    progress_stop(&progress, call->context);
    if (!ok) fail_on(call->context);
}

static void execute_with_profile(Run *run) {
    arr_context *context = run->call.context;
    if (!arr_profile_start(context)) fail_on(context);
    execute(run);
    const arr_profile *profile = arr_profile_stop(context);
    if (!profile) fail_on(context);
    if (is_first_rank()) print_profile(profile, arr_context_device(context));
}

static int finish(Run *run) {
    if (!arr_wait(run->call.context)) fail_on(run->call.context);
    free_arrays(run->results, run->count);
    free(run->results);
    free(run->sinks);
    call_free(&run->call);
    return 0;
}

/* ---- Results */

static int run_once(Run *run, const Options *options) {
    Words outputs = options->outputs;
    prepare(run, options);
    if (outputs.count && outputs.count != run->count)
        fail(EXIT_ERROR, "expected one -o for each result: %d, not %d", run->count, outputs.count);
    end_cleanly();
    run->watched = true;
    run->sinks = allocate(run->count, sizeof(arr_sink));
    Destination *destinations = open_destinations(options, &run->call, run->sinks);
    if (options->profile)
        execute_with_profile(run);
    else
        execute(run);
    close_destinations(destinations);
    for (int i = 0; i < run->count && !outputs.count && is_first_rank(); i++) {
        if (!print_array(run->results[i])) fail_on(run->call.context);
    }
    return finish(run);
}

int command_run(const Options *options) {
    check_destinations(options);
    Run run = {.call.context = open_chosen_context(options)};
    call_compile(&run.call, options);
    return run_once(&run, options);
}

int command_eval(const Options *options) {
    check_destinations(options);
    int count = options->operands.count - 1;
    const char **words = options->operands.items + 1;
    for (int i = 0; i < count; i++)
        if (!argument_name_size(words[i])) fail(EXIT_USAGE, "expected NAME=ARG, not '%s'", words[i]);

    Run run = {.call.context = open_chosen_context(options)};
    char **names = allocate(count, sizeof(char *));
    for (int i = 0; i < count; i++) {
        size_t size = argument_name_size(words[i]);
        names[i] = memcpy(allocate(size + 1, 1), words[i], size);
    }
    run.call.program = arr_compile_expression(run.call.context, options->operands.items[0],
                                              (const char *const *)names, count);
    for (int i = 0; i < count; i++) free(names[i]);
    free(names);
    if (!run.call.program) fail_on(run.call.context);
    return run_once(&run, options);
}

/* ---- Timing */

enum { BATCHES = 5, BATCH_MS = 50, MOST_CALLS = 1000 };

/* The time of one call among several back to back. */
static double batch_ms(Run *run, int calls) {
    double start = now_ms();
    for (int i = 0; i < calls; i++) execute(run);
    if (!arr_wait(run->call.context)) fail_on(run->call.context);
    return (now_ms() - start) / calls;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double total_bytes(arr_array *const *arrays, int count) {
    double bytes = 0;
    for (int i = 0; i < count; i++)
        if (arrays[i])
            bytes += (double)(arr_array_size(arrays[i]) * arr_type_size(arr_array_type(arrays[i])));
    return bytes;
}

int command_bench(const Options *options) {
    setenv("ARR_CACHE_MEGABYTES", "0", true); /* the first call is to compile, in arr and in the driver */
    setenv("CUDA_CACHE_DISABLE", "1", true);
    Run run = {.call.context = open_chosen_context(options)};
    const arr_device_info *device = arr_context_device(run.call.context);
    run.call.repeats = true;
    run.call.resident = device->capability > 0;
    call_compile(&run.call, options);
    prepare(&run, options);
    if (!arr_wait(run.call.context)) fail_on(run.call.context);

    double first = batch_ms(&run, 1), fitting = BATCH_MS / batch_ms(&run, 1), times[BATCHES];
    int calls = fitting < MOST_CALLS ? (int)fitting + 1 : MOST_CALLS;
    for (int i = 0; i < BATCHES; i++) times[i] = batch_ms(&run, calls);
    qsort(times, BATCHES, sizeof *times, ascending);
    double median = times[BATCHES / 2];
    double bytes = total_bytes(run.call.arguments, run.call.count) + total_bytes(run.results, run.count);

    printf("device      %s, %s\n", device->id, device->name);
    printf("first call  %.1f ms, compiling included\n", first);
    printf("each call   %.4f ms, the median of %d batches of %d (%.4f to %.4f)\n", median, BATCHES, calls,
           times[0], times[BATCHES - 1]);
    printf("bandwidth   %.1f GB/s, counting arguments and results once\n", bytes / median * 1e-6);
    return finish(&run);
}
