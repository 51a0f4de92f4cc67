/* One run, shared among several processes. Include <arr/arr.h>, which has the rest; <arr/mpi.h> gives the
 * ranks of an MPI communicator.
 *
 * Every rank runs the same program on the same arguments, on the same kind of device. Each takes a run of
 * every sequence that is folded, scanned or stacked, and all get the same results. */
#ifndef ARR_RANKS_H
#define ARR_RANKS_H

#include <arr/graph.h>
#include <arr/sequences.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The processes, and their way of talking. A call that gives false has set `failure`. */
typedef struct arr_ranks arr_ranks;
struct arr_ranks {
    int rank, count;
    int local_rank, local_count; /* among those on this machine */
    const char *failure;         /* worded as by arr_error; valid until the next call */

    /* Waits for all. It fails on all if their places differ, or if any brings a failure: the lowest rank's.
     */
    bool (*meet)(arr_ranks *ranks, uint64_t place, const char *failure);

    /* Whether another has brought a failure to the next meeting. It does not wait. */
    bool (*is_awaited)(arr_ranks *ranks);

    /* Rank r has the bytes from starts[r] up to starts[r + 1]; afterwards each has them all. */
    bool (*gather)(arr_ranks *ranks, void *data, const int64_t *starts);

    void (*free)(arr_ranks *ranks); /* all must call it */
};

/* As arr_context_new, but the ranks on one machine take its GPUs in turn, and share out its cores. NULL is a
 * process by itself. */
ARR_API arr_context *arr_context_of_rank(const arr_ranks *ranks, const char *devices);

/* As arr_run_to, and all ranks must call it. If it fails on one, it fails on all with that one's message.
 *
 * A sink that can seek gets only its rank's rows, and any other gets the whole result; a result's sinks must
 * be alike on all ranks. A source that cannot seek is read whole. */
ARR_API bool arr_run_across(arr_ranks *ranks, arr_program *program, arr_array *const *arguments, int count,
                            const arr_sink *sinks, arr_array **results, int result_count);

/* As arr_graph_new, for a program that arr_run_across can run too. */
ARR_API arr_graph *arr_graph_new_across(void);

#ifdef __cplusplus
}
#endif

#endif
