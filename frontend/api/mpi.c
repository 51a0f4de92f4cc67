/* The ranks of an MPI communicator.
 *
 * All that they do together starts with a meeting, to which a rank that has failed also comes. So none is
 * left waiting for it, and nothing need be aborted. It first sends an alarm, for those that are far from
 * their next meeting. */
#include <arr/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALARM, MOST_BYTES = 1 << 30 /* in one call, whose counts are ints */ };

typedef struct Report {
    uint64_t place, failed;
} Report;

typedef struct Group {
    arr_ranks ranks;
    MPI_Comm communicator;
    bool owns_mpi;
    Report *reports; /* this and the next two have an entry for each rank */
    int *counts, *offsets;
    char text[4096];
} Group;

static bool fail(Group *group, const char *text) {
    group->ranks.failure = text;
    return false;
}

static bool went_well(Group *group, int code) {
    if (code == MPI_SUCCESS) return true;
    char reason[MPI_MAX_ERROR_STRING] = "";
    MPI_Error_string(code, reason, &(int){0});
    snprintf(group->text, sizeof group->text, "error: MPI failed: %s", reason);
    return fail(group, group->text);
}

#define CALL(group, function, ...) went_well(group, function(__VA_ARGS__))

/* MPI ends the process on most calls before its start or after its end. */
static bool has_started(void) {
    int started = 0;
    MPI_Initialized(&started);
    return started;
}

static bool has_ended(void) {
    int ended = 0;
    MPI_Finalized(&ended);
    return ended;
}

/* ---- Meetings */

static bool raise_alarm(Group *group) {
    for (int rank = 0; rank < group->ranks.count; rank++) {
        MPI_Request request;
        if (!CALL(group, MPI_Isend, NULL, 0, MPI_BYTE, rank, ALARM, group->communicator, &request) ||
            !CALL(group, MPI_Request_free, &request))
            return false;
    }
    return true;
}

static bool is_awaited(arr_ranks *ranks) {
    int alarmed = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, ALARM, ((Group *)ranks)->communicator, &alarmed, MPI_STATUS_IGNORE);
    return alarmed;
}

/* The message names its rank, unless all have failed. */
static bool share_failure(Group *group, const char *failure) {
    int count = group->ranks.count, first = 0, failed = 0;
    for (int rank = count - 1; rank >= 0; rank--) {
        if (!group->reports[rank].failed) continue;
        first = rank, failed++;
        if (!CALL(group, MPI_Recv, NULL, 0, MPI_BYTE, rank, ALARM, group->communicator, MPI_STATUS_IGNORE))
            return false;
    }
    char text[sizeof group->text] = "";
    if (first == group->ranks.rank)
        snprintf(text, sizeof text, failed < count ? "%s\n(on rank %d of %d)" : "%s", failure, first, count);
    if (!CALL(group, MPI_Bcast, text, sizeof text, MPI_CHAR, first, group->communicator)) return false;
    return fail(group, memcpy(group->text, text, sizeof text));
}

static bool meet(arr_ranks *ranks, uint64_t place, const char *failure) {
    Group *group = (Group *)ranks;
    Report own = {place, failure != NULL};
    if (has_ended()) return fail(group, "error: MPI has been finalised");
    ranks->failure = NULL;
    if ((failure && !raise_alarm(group)) || !CALL(group, MPI_Allgather, &own, 2, MPI_UINT64_T, group->reports,
                                                  2, MPI_UINT64_T, group->communicator))
        return false;
    bool together = true;
    for (int rank = 0; rank < ranks->count; rank++) {
        if (group->reports[rank].failed) return share_failure(group, failure);
        together &= group->reports[rank].place == place;
    }
    return together || fail(group, "error: the ranks are out of step: they need the same program, the same "
                                   "arguments and the same kind of device");
}

/* ---- Data */

static int clipped(int64_t bytes) { return bytes < 0 ? 0 : bytes > MOST_BYTES ? MOST_BYTES : (int)bytes; }

static bool gather(arr_ranks *ranks, void *data, const int64_t *starts) {
    Group *group = (Group *)ranks;
    for (int64_t done = 0; done < starts[ranks->count]; done += MOST_BYTES) {
        for (int rank = 0; rank < ranks->count; rank++) {
            group->offsets[rank] = clipped(starts[rank] - done);
            group->counts[rank] = clipped(starts[rank + 1] - done) - group->offsets[rank];
        }
        if (!CALL(group, MPI_Allgatherv, MPI_IN_PLACE, 0, MPI_BYTE, (char *)data + done, group->counts,
                  group->offsets, MPI_BYTE, group->communicator))
            return false;
    }
    return true;
}

/* ---- Lifetimes */

static void free_group(arr_ranks *ranks) {
    Group *group = (Group *)ranks;
    if (group->communicator != MPI_COMM_NULL && !has_ended()) MPI_Comm_free(&group->communicator);
    if (group->owns_mpi && !has_ended()) MPI_Finalize();
    free(group->reports);
    free(group->counts);
    free(group->offsets);
    free(group);
}

static bool find_neighbours(Group *group) {
    MPI_Comm local;
    return CALL(group, MPI_Comm_split_type, group->communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                &local) &&
           CALL(group, MPI_Comm_rank, local, &group->ranks.local_rank) &&
           CALL(group, MPI_Comm_size, local, &group->ranks.local_count) && CALL(group, MPI_Comm_free, &local);
}

static bool join(Group *group, MPI_Comm communicator) {
    if (!CALL(group, MPI_Comm_dup, communicator, &group->communicator) ||
        !CALL(group, MPI_Comm_set_errhandler, group->communicator, MPI_ERRORS_RETURN) ||
        !CALL(group, MPI_Comm_rank, group->communicator, &group->ranks.rank) ||
        !CALL(group, MPI_Comm_size, group->communicator, &group->ranks.count) || !find_neighbours(group))
        return false;
    size_t count = (size_t)group->ranks.count;
    group->reports = calloc(count, sizeof(Report));
    group->counts = calloc(count, sizeof(int));
    group->offsets = calloc(count, sizeof(int));
    return group->reports && group->counts && group->offsets;
}

arr_ranks *arr_mpi_ranks(MPI_Comm communicator) {
    Group *group =
        has_started() && !has_ended() && communicator != MPI_COMM_NULL ? malloc(sizeof *group) : NULL;
    if (!group) return NULL;
    *group = (Group){{.meet = meet, .is_awaited = is_awaited, .gather = gather, .free = free_group},
                     MPI_COMM_NULL};
    if (join(group, communicator)) return &group->ranks;
    free_group(&group->ranks);
    return NULL;
}

arr_ranks *arr_mpi_start(void) {
    if (has_started() || MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0}) != MPI_SUCCESS)
        return NULL;
    arr_ranks *ranks = arr_mpi_ranks(MPI_COMM_WORLD);
    if (ranks) ((Group *)ranks)->owns_mpi = true;
    return ranks;
}
