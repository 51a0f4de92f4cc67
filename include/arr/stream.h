/* Work that overlaps with the caller's, and timing it. Include <arr/arr.h>, which has the rest.
 *
 * A context does its work in order, on its stream. The CPU takes the same calls, and does the work at once.
 */
#ifndef ARR_STREAM_H
#define ARR_STREAM_H

#include <arr/program.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Asynchronous runs
 *
 * arr_run waits for any kernel that can fail, such as one that checks an index. These calls do not: they wait
 * only for a size or a condition that depends on data. The first failure is reported later, and once: by
 * arr_wait, arr_poll, arr_array_read or a run that waits. The elements of results made from the failure until
 * then are unspecified. */

ARR_API bool arr_run_async(arr_program *program, arr_array *const *arguments, int count, arr_array **results,
                           int result_count);

/* Leaves the results in `outputs`, which are as `to` is for arr_array_copy. They may overlap the arguments
 * but not each other. Kernels write straight to an output that is on the device, aligned to 16 bytes and
 * apart from the arguments, if the result's size is known beforehand and it is not the state of a loop. */
ARR_API bool arr_run_into(arr_program *program, arr_array *const *arguments, int count,
                          arr_array *const *outputs, int output_count);

typedef enum arr_progress { ARR_FAILED = -1, ARR_BUSY, ARR_DONE } arr_progress;

/* As arr_wait, if that would not have to wait. */
ARR_API arr_progress arr_poll(arr_context *context);

/* ---- Copies */

/* A row-major array of zeros in page-locked host memory, at `*data`. Only copies to and from such memory
 * overlap with the caller's work, so leave it alone until those that use it are done. */
ARR_API arr_array *arr_array_pinned(arr_context *context, arr_type type, int rank, const int64_t *shape,
                                    void **data);

/* Copies the elements, on the stream of the context of `to`. That array must be row-major, with the type and
 * shape of `from`, and must not overlap it. If it wraps the caller's memory, that must be writable. */
ARR_API bool arr_array_copy(arr_array *to, const arr_array *from);

/* ---- Events: points in a stream. They tell nothing of a program's failure. */

typedef struct arr_event arr_event;

/* An event that is reached once the work so far on the context is done. */
ARR_API arr_event *arr_event_record(arr_context *context);
ARR_API void arr_event_free(arr_event *event);
ARR_API bool arr_event_wait(const arr_event *event);
ARR_API arr_progress arr_event_poll(const arr_event *event);

/* Waits for two events of one context, and gives the time between them. */
ARR_API bool arr_event_elapsed(const arr_event *start, const arr_event *end, double *milliseconds);

/* Holds the context's later work back until an event of any context is reached. */
ARR_API bool arr_follow(arr_context *context, const arr_event *event);

/* ---- Profiles */

/* The totals of all the launches of kernels with one name. */
typedef struct arr_kernel_profile {
    const char *name;
    int64_t launches;
    double milliseconds;
    double bytes; /* at most, counting each array that is read or written once for a launch; 0 if unknown */
} arr_kernel_profile;

typedef struct arr_profile {
    int kernel_count;
    const arr_kernel_profile *kernels; /* in the order of their first launches */
} arr_profile;

/* From the start to the stop, each launch is timed between two events, which adds a few microseconds to it.
 * Stopping waits for the last. The profile is valid until the next start, or until the context is freed. */
ARR_API bool arr_profile_start(arr_context *context);
ARR_API const arr_profile *arr_profile_stop(arr_context *context);

#ifdef __cplusplus
}
#endif

#endif
