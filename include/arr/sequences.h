/* Data that is larger than the device's memory. Include <arr/arr.h>, which has the rest.
 *
 * Callbacks run on the thread that runs the program, unless a sink allows otherwise, and must not use its
 * context. One that fails ends the run, and should leave the reason in errno. */
#ifndef ARR_SEQUENCES_H
#define ARR_SEQUENCES_H

#include <arr/program.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the context's memory budget, in bytes; 0, as at first, is none. Sequences run in chunks that take at
 * most half of it, but always hold an element. An allocation fails if the context's arrays would then take
 * more than the budget and more than 64 MiB. */
ARR_API void arr_context_set_memory(arr_context *context, size_t bytes);

/* The length of a sequence that has yet to end. */
#define ARR_UNKNOWN ((int64_t)1 << 48)

/* ---- Sources */

/* As read(2): gives how many bytes it has put at `to`, which is 0 only at the end; or -1. If the source's
 * length is given, and each call gives all that it is asked for, it is asked only for whole rows. */
typedef int64_t arr_reader(void *to, size_t bytes, void *env);

/* An argument for one run, whose row-major elements come from `read`. The first extent may be ARR_UNKNOWN. A
 * program that makes one pass over it reads it a chunk at a time; for any other, it is first read whole, and
 * must fit the budget. `name` is for messages. */
ARR_API arr_array *arr_array_source(arr_context *context, const char *name, arr_type type, int rank,
                                    const int64_t *shape, arr_reader *read, void *env);

/* Makes the next read or write start at that place along the first axis. */
typedef bool arr_seeker(int64_t row, void *env);

/* For a source whose length is given. It can then be read a chunk at a time in several passes and runs, in
 * overlapping windows, and in part by each rank. */
ARR_API bool arr_array_set_seeker(arr_array *source, arr_seeker *seek);

/* ---- Sinks */

/* Takes one result: its shape, whose first extent may be ARR_UNKNOWN; its row-major elements, in any number
 * of pieces; and the first extent as it turned out, or 1 for a single number. `begin` and `end` may be NULL.
 */
typedef struct arr_sink {
    const char *name; /* for messages */
    bool (*begin)(arr_type type, int rank, const int64_t *shape, void *env);
    bool (*write)(const void *data, size_t bytes, void *env);
    bool (*end)(int64_t length, void *env);
    void *env;
    arr_seeker *seek; /* NULL, or for arr_run_across to call after `begin` */
    bool concurrent;  /* `write` may be called on another thread, a piece at a time, while the run goes on */
} arr_sink;

/* As arr_run, with a sink for each result. Unless its `write` is NULL, the sink gets the result and `results`
 * gets NULL. A sequence, or a fromSeq that nothing else reads, is written as it is made and never held whole.
 * The run may still fail after a sink has ended. */
ARR_API bool arr_run_to(arr_program *program, arr_array *const *arguments, int count, const arr_sink *sinks,
                        arr_array **results, int result_count);

/* ---- Progress */

typedef struct arr_pass {
    int64_t done, length; /* in elements */
    double bytes;         /* read and written a chunk at a time in this pass */
} arr_pass;

/* Is called once the work on each chunk has been started. Giving false cancels the run. */
typedef bool arr_observer(const arr_pass *pass, void *env);

ARR_API void arr_context_set_observer(arr_context *context, arr_observer *observer, void *env); /* or NULL */

#ifdef __cplusplus
}
#endif

#endif
