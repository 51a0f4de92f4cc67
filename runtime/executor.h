/* Runs plans on a context. Calls that fail leave the reason in context_error. */
#pragma once

#include "runtime/pack.h"

#include <arr/ranks.h>

/* A public call takes its turn on a context with HOLD, which lasts to the end of the block and may nest. A
 * context whose last reference goes meanwhile lasts as long. NULL is fine. */
#define HOLD(context)                                                                                        \
    [[maybe_unused, gnu::cleanup(context_release)]] arr_context *held = context_hold(context)
#define HOLD_FOR(object) HOLD((object) ? (object)->context : NULL)
arr_context *context_hold(arr_context *context);
void context_release(arr_context **held);

/* A public call starts with context_begin, which clears the last error, and ends a failure with context_fail,
 * which words it for arr_error while its source text is still alive, and gives false. A call with no context
 * passes NULL. */
Error *context_begin(arr_context *context);
Error *context_error(arr_context *context);
bool context_fail(arr_context *context);

arr_context *context_retain(arr_context *context); /* arr_context_free undoes it */
Target context_target(const arr_context *context);
void context_identify(arr_context *context, Packer *key); /* its device and driver, for the cache */

/* Whether a function of that name is registered for the context's device. A NULL context has none. */
bool context_implements(const arr_context *context, const char *name);

/* They stand around a run across ranks. The first is a context_begin. The second tells whether it went well
 * on all, and if not leaves the reason in words. */
void ranks_begin(arr_context *context, arr_ranks *ranks);
bool ranks_end(arr_context *context, bool ok);

/* Describes an array as a run on `context` would see it. Fails for one in the GPU memory of another. */
bool array_describe(arr_context *context, const arr_array *array, Argument *argument);

/* A plan made ready on one context. It owns the plan from here on, even if this fails. */
typedef struct Executable Executable;
Executable *executable_new(arr_context *context, Plan *plan);

/* Likewise from a packed plan, in two steps. The first is cheap, and is enough for executable_fits. */
Executable *executable_unpack(arr_context *context, Blob packed);
bool executable_load(Executable *executable);

void executable_free(Executable *executable);
const Plan *executable_plan(const Executable *executable);

/* Whether the arguments are in the plan's size class. */
bool executable_fits(Executable *executable, const Argument *arguments);

/* Runs it on the arguments that executable_fits has just accepted, and fills one of `results` for each of the
 * plan's. It waits for the device only to fetch, and at the end if a kernel that can fail has run. */
bool executable_run(Executable *executable, const arr_array *const *arrays, const Argument *arguments,
                    int count, arr_array **results);

/* Likewise, but they do not wait at the end: see <arr/stream.h>. */
bool executable_start(Executable *executable, const arr_array *const *arrays, const Argument *arguments,
                      int count, arr_array **results);
bool executable_start_into(Executable *executable, const arr_array *const *arrays, const Argument *arguments,
                           int count, arr_array **outputs);

/* Call it before a run. A source that the plan cannot read as it comes is read whole here. If a length in
 * `arguments` becomes known, `resized` is set, and the plan may no longer fit. */
bool executable_prepare_sources(const Executable *executable, const arr_array *const *arrays,
                                Argument *arguments, int count, bool *resized);

/* As executable_run, but results go to the sinks that were last set: one for each, or NULL. */
void executable_set_sinks(Executable *executable, const arr_sink *sinks);
bool executable_run_to_sinks(Executable *executable, const arr_array *const *arrays,
                             const Argument *arguments, int count, arr_array **results);
